// Reading, validating and compiling, and the errors that they throw.

#include "hugrun/runtime/program.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include "graph/validate/files.hpp"
#include "hugrun/graph/link.hpp"
#include "python/core/calls.hpp"
#include "runtime/bytecode/argument_rows.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/gpu/module_sources.hpp"
#include "runtime/ops/built_in.hpp"

namespace hugrun::python {
namespace {

/// Lists each diagnostic's JSON and its text for people.
nb::list to_python(std::span<const Diagnostic> diagnostics) {
    nb::list list;
    for (const Diagnostic& diagnostic : diagnostics)
        list.append(nb::make_tuple(to_str(to_json(diagnostic)), to_str(to_string(diagnostic))));
    return list;
}

nb::list check(const nb::bytes& envelope, const Registry& registry) {
    const std::string_view bytes(envelope.c_str(), envelope.size());
    std::vector<Diagnostic> diagnostics;
    {
        const nb::gil_scoped_release released;
        diagnostics = validate_file(bytes, {registry});
    }
    return to_python(diagnostics);
}

Program compile(const nb::bytes& envelope, const Registry& registry, const CompileOptions& options) {
    const std::string_view bytes(envelope.c_str(), envelope.size());
    const nb::gil_scoped_release released;
    const Package package = read_package(bytes, {.registry = registry, .skip_built_in_definitions = true});
    if (package.modules.size() == 1) return Program(package.modules[0], options);
    return Program(link(package, {.keep_entry_point = options.entry.empty()}), options);
}

nb::list module_sources(const std::filesystem::path& path) {
    std::vector<gpu::SourceFile> files;
    {
        const nb::gil_scoped_release released;
        files = gpu::module_sources(path);
    }
    const auto decoded = [](const std::string& name) {
        return nb::steal(PyUnicode_DecodeFSDefault(name.c_str()));
    };
    nb::list list;
    for (const auto& [file, name] : files)
        list.append(nb::make_tuple(decoded(file), name ? decoded(*name) : nb::none()));
    return list;
}

/// Returns the length of each argument that is an array, and None for the others.
nb::dict argument_lengths(const Program& program) {
    nb::dict lengths;
    for (const bytecode::Parameter& parameter : program.executable().parameters)
        lengths[to_str(parameter.name)] = length_of(parameter);
    return lengths;
}

/// Describes every version of each built-in extension, for the manual's reference.
nb::list describe_extensions() {
    const lower::Library& library = ops::built_in_library();
    nb::list extensions;
    for (const Extension* extension : Registry::built_in()) {
        nb::list types;
        for (const auto& [name, type] : extension->types()) {
            types.append(nb::make_tuple(name, to_string(type.parameters), type.description,
                                        library.types.contains(type.qualified_name)));
        }
        nb::list operations;
        for (const auto& [name, op] : extension->ops()) {
            operations.append(nb::make_tuple(name, op.scheme ? to_string(*op.scheme) : "", op.description,
                                             library.ops.contains(op.qualified_name)));
        }
        extensions.append(
            nb::make_tuple(extension->name(), to_string(extension->version()), types, operations));
    }
    return extensions;
}

void translate(const std::exception_ptr& thrown, void*) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const nb::object raised =
            nb::module_::import_("hugrun._errors").attr("error_of")(to_python(diagnostics_of(error)));
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

}  // namespace

void bind_program(nb::module_& module) {
    nb::register_exception_translator(translate);
    bind_calls(module);
    bind_plugins(module);
    bind_modules(module);
    nb::class_<Program>(module, "Program", nb::dynamic_attr())
        .def_prop_ro("argument_lengths", argument_lengths)
        .def_prop_ro("notes", [](const Program& program) {
            nb::list notes;
            for (const std::string& note : program.notes()) notes.append(to_str(note));
            return notes;
        });
    module.attr("most_bytes") = Limits().bytes;
    module.def("built_in_definition",
               [](const std::string& name) { return to_str(Registry().find(name)->to_json()); });
    module.def("describe_extensions", describe_extensions);
    module.def("validate", check);
    module.def("compile", compile);
    module.def("module_sources", module_sources);
}

}  // namespace hugrun::python
