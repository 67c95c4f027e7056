// The `hugrun` command, inside Python. `hugrun._command` is the other half.

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "cli/command_line.hpp"
#include "cli/parser.hpp"
#include "cli/python.hpp"
#include "hugrun/extension/registry.hpp"
#include "hugrun/runtime/modules.hpp"
#include "python/core/calls.hpp"

namespace hugrun::python {
namespace {

/// An argument may be a path that is not UTF-8, so it is decoded as Python decodes its own arguments.
nb::object from_argument(const std::string& text) {
    return nb::module_::import_("os").attr("fsdecode")(to_bytes(text));
}

nb::list from_arguments(const std::vector<std::string>& texts) {
    nb::list list;
    for (const std::string& text : texts) list.append(from_argument(text));
    return list;
}

int run_command(const nb::list& arguments, const nb::object& add_plugins, const nb::object& make_hooks) {
    std::vector<std::string> words;
    for (const nb::handle argument : arguments) words.emplace_back(nb::cast<nb::bytes>(argument).c_str());
    cli::python_package().add_plugins = [add = hold(add_plugins)](
                                            Registry& registry, const std::vector<std::string>& references) {
        call_python(
            [&] { (*add)(nb::cast(&registry, nb::rv_policy::reference), from_arguments(references)); });
    };
    cli::python_package().add_hooks = [make = hold(make_hooks)](ModuleOptions& options,
                                                                const cli::PythonFlags& flags) {
        call_python([&] {
            nb::dict modules;
            for (const auto& [name, reference] : flags.modules)
                modules[from_argument(name)] = from_argument(reference);
            options.python_hooks =
                nb::cast<ModuleOptions>((*make)(modules, from_arguments(flags.decoders), flags.wasm_limits))
                    .python_hooks;
        });
    };
    const nb::gil_scoped_release released;
    return static_cast<int>(cli::run_command_line(std::move(words)));
}

/// Describes each subcommand and its flags, for the manual's reference.
nb::list describe_commands() {
    nb::list commands;
    for (const cli::Command& command : cli::all_commands()) {
        nb::list flags;
        for (const cli::Flag& flag : command.flags) {
            const bool is_repeated = std::holds_alternative<std::vector<std::string>*>(flag.target);
            flags.append(nb::make_tuple(flag.name, flag.placeholder, flag.choices, flag.help,
                                        cli::is_required(flag), is_repeated));
        }
        commands.append(nb::make_tuple(command.name, command.help, flags));
    }
    return commands;
}

}  // namespace

void bind_command(nb::module_& module) {
    module.def("run_command", run_command);
    module.def("describe_commands", describe_commands);
}

}  // namespace hugrun::python
