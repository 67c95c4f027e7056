// The table of options, and the structures that it fills in.

#include "runtime/program/options.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "python/core/bindings.hpp"

namespace hugrun::python {
namespace {

/// These are in the order of `Topic`, and of the alternatives of `option::Type`.
constexpr const char* kTopics[] = {"shots", "arguments", "noise",   "simulation", "outputs",   "work",
                                   "time",  "entry",     "modules", "device",     "extensions"};
constexpr const char* kTypes[] = {"whole", "real",   "choice",      "switch",       "text",
                                  "texts", "wholes", "named texts", "probabilities"};
static_assert(std::size(kTopics) == static_cast<std::size_t>(Topic::Extensions) + 1);
static_assert(std::size(kTypes) == std::variant_size_v<option::Type>);

/// Returns the names that a choice or a set of probabilities allows.
std::vector<std::string_view> names_of(const Option& row) {
    const auto names = [](const auto& type) {
        if constexpr (requires { type.names; }) return type.names;
        return std::vector<std::string_view>();
    };
    return std::visit(names, row.type);
}

/// Describes the numbers that an option accepts. It is empty for other options.
std::string range_of(const Option& row) {
    const auto range = [](const auto& type) {
        if constexpr (requires { type.range(); }) return type.range();
        return std::string();
    };
    return std::visit(range, row.type);
}

bool accepts(const Option& row, nb::handle number) {
    if (const auto* real = std::get_if<option::Real>(&row.type))
        return real->accepts(nb::cast<double>(number));
    std::uint64_t whole = 0;
    return nb::try_cast(number, whole) && std::get<option::Whole>(row.type).accepts(whole);
}

template <class Value>
void call_setter(option::Setter<Value> set, RunOptions& options, nb::handle value) {
    set(options, nb::cast<Value>(value));
}

bool is_stored(const Option& row) {
    return std::visit([](const auto& type) { return type.set != nullptr; }, row.type);
}

void store(const Option& row, RunOptions& options, nb::handle value) {
    if (!is_stored(row)) throw nb::key_error("RunOptions does not hold this option");
    std::visit([&](const auto& type) { call_setter(type.set, options, value); }, row.type);
}

template <class Value>
void set_rows(RunOptions& options, const std::string& name,
              const nb::ndarray<const Value, nb::c_contig, nb::device::cpu>& rows) {
    options.shot_arguments[name] = std::vector<Value>(rows.data(), rows.data() + rows.size());
}

/// The durations are in nanoseconds, in the order of `NativeOp::Kind` from `Reset` on.
void set_error_model(SimulationOptions& simulation, std::string library, std::vector<std::string> arguments,
                     const std::vector<std::uint64_t>& durations) {
    ErrorModelPlugin& plugin =
        simulation.error_model.emplace(ErrorModelPlugin{std::move(library), std::move(arguments)});
    for (auto kind = static_cast<unsigned>(NativeOp::Kind::Reset); const std::uint64_t duration : durations)
        plugin.nanoseconds[static_cast<NativeOp::Kind>(kind++)] = duration;
}

void bind_table(nb::module_& module) {
    nb::class_<Option>(module, "Option")
        .def_ro("keyword", &Option::keyword)
        .def_ro("usage", &Option::usage)
        .def_ro("help", &Option::help)
        .def_ro("python_type", &Option::python_type)
        .def_prop_ro("topic",
                     [](const Option& row) { return row.topic ? kTopics[static_cast<int>(*row.topic)] : ""; })
        .def_prop_ro("type", [](const Option& row) { return kTypes[row.type.index()]; })
        .def_prop_ro("default_text", &Option::default_text)
        .def_prop_ro("names", names_of)
        .def_prop_ro("range", range_of)
        .def_prop_ro("is_stored", is_stored)
        .def("accepts", accepts)
        .def("store", store);
    module.def("all_options", [] { return std::vector(all_options().begin(), all_options().end()); });
}

}  // namespace

void bind_options(nb::module_& module) {
    nb::class_<Device>(module, "Device").def_ro("card", &Device::card);
    module.def("parse_device", [](const std::string& name) { return parse_device(name); });
    module.def("noise_model_json",
               [](const std::string& source) { return to_json(*load_noise_model(source)); });
    module.attr("device_names") = std::string(kDeviceNames);
    nb::class_<ModuleOptions>(module, "ModuleOptions")
        .def_rw("files", &ModuleOptions::files)
        .def_rw("configs", &ModuleOptions::configs)
        .def_rw("folders", &ModuleOptions::folders)
        .def_rw("are_loaded", &ModuleOptions::are_loaded)
        .def_rw("resident", &ModuleOptions::resident)
        .def_rw("device", &ModuleOptions::device);
    nb::class_<CompileOptions>(module, "CompileOptions")
        .def(nb::init<>())
        .def_rw("entry", &CompileOptions::entry)
        .def_rw("modules", &CompileOptions::modules);
    nb::class_<SimulationOptions>(module, "Simulation")
        .def("set_error_model", set_error_model)
        .def("set_replay", [](SimulationOptions& simulation, std::vector<bool> outcomes, bool then_measure) {
            simulation.replay = Replay{std::move(outcomes), then_measure};
        });
    // `Option.store` sets every option. These are the fields that the package reads back, or changes as a run
    // goes on.
    nb::class_<RunOptions>(module, "RunOptions")
        .def(nb::init<>())
        .def_rw("shots", &RunOptions::shots)
        .def_rw("shot_offset", &RunOptions::shot_offset)
        .def_rw("threads", &RunOptions::threads)
        .def_rw("arguments", &RunOptions::arguments)
        .def_rw("simulation", &RunOptions::simulation)
        .def("clear_rows", [](RunOptions& options) { options.shot_arguments.clear(); })
        .def("set_rows", set_rows<bool>, nb::arg(), nb::arg().noconvert())
        .def("set_rows", set_rows<std::int64_t>, nb::arg(), nb::arg().noconvert())
        .def("set_rows", set_rows<std::uint64_t>, nb::arg(), nb::arg().noconvert())
        .def("set_rows", set_rows<double>, nb::arg(), nb::arg().noconvert());
    bind_table(module);
}

}  // namespace hugrun::python
