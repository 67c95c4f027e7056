// Tracing one shot, and counting resources.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "hugrun/runtime/resources.hpp"
#include "hugrun/runtime/trace.hpp"
#include "python/core/bindings.hpp"
#include "python/core/stop_request.hpp"

namespace hugrun::python {
namespace {

using Faults = std::vector<std::pair<std::uint64_t, std::string>>;

ShotTrace trace(const Program& program, RunOptions run, StopRequest& stop,
                const std::optional<Faults>& faults, std::vector<std::string> shrink,
                std::vector<std::string> discards) {
    run.stop = &stop.is_set;
    TraceOptions options{std::move(run), std::nullopt, std::move(shrink), std::move(discards)};
    if (faults) {
        options.faults.emplace();
        for (const auto& [site, name] : *faults) options.faults->push_back({site, name});
    }
    return trace_shot(program, options);
}

ResourceCounts count(const Program& program, RunOptions run, StopRequest& stop) {
    run.stop = &stop.is_set;
    return count_resources(program, run);
}

template <class Found>
nb::list notes_of(const Found& found) {
    nb::list notes;
    for (const std::string& note : found.notes) notes.append(to_str(note));
    return notes;
}

}  // namespace

void bind_explain(nb::module_& module) {
    nb::class_<StopRequest>(module, "StopRequest").def(nb::init<>()).def("set", [](StopRequest& stop) {
        stop.is_set = true;
    });
    nb::class_<ShotTrace>(module, "ShotTrace")
        .def_prop_ro("notes", notes_of<ShotTrace>)
        .def_prop_ro("is_complete", [](const ShotTrace& trace) { return trace.result.has_value(); })
        .def("__len__", [](const ShotTrace& trace) { return trace.events.size(); })
        .def("line",
             [](const ShotTrace& trace, std::size_t index) {
                 const TraceEvent& event = trace.events.at(index);
                 return nb::make_tuple(to_str(to_json(trace, event)), to_str(to_string(trace, event)));
             })
        .def("svg", [](const ShotTrace& trace) { return to_str(draw_trace(trace)); });
    nb::class_<ResourceCounts>(module, "ResourceCounts")
        .def_prop_ro("notes", notes_of<ResourceCounts>)
        .def("json", [](const ResourceCounts& counts) { return to_str(to_json(counts)); })
        .def("text", [](const ResourceCounts& counts) { return to_str(to_string(counts)); });
    module.def("trace_shot", trace, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(),
               nb::call_guard<nb::gil_scoped_release>());
    module.def("most_trace_events", TraceOptions::most_events);
    module.def("count_resources", count, nb::call_guard<nb::gil_scoped_release>());
    module.def("read_faults", [](const nb::bytes& lines, const std::string& subject) {
        Faults faults;
        for (const auto& [site, name] : read_faults({lines.c_str(), lines.size()}, subject))
            faults.emplace_back(site, name);
        return faults;
    });
}

}  // namespace hugrun::python
