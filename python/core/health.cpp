// What `hugrun.doctor` calls.

#include "runtime/program/health.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/core/bindings.hpp"

namespace hugrun::python {
namespace {

template <class Examine>
nb::list findings_of(const Examine& examine) {
    std::vector<Finding> findings;
    {
        const nb::gil_scoped_release released;
        findings = examine();
    }
    nb::list rows;
    for (const auto& [subject, works, detail] : findings)
        rows.append(nb::make_tuple(to_str(subject), works, to_str(detail)));
    return rows;
}

}  // namespace

void bind_health(nb::module_& module) {
    module.def("parse_architectures",
               [](const std::vector<std::string>& texts) { return parse_architectures(texts); });
    module.def("examine_back_ends",
               [](unsigned card) { return findings_of([&] { return examine_back_ends(card); }); });
    module.def("examine_program", [](const std::vector<int>& architectures, unsigned card,
                                     const std::function<void(Device)>& load) {
        return findings_of([&] { return examine_program(architectures, card, load); });
    });
}

}  // namespace hugrun::python
