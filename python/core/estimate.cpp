#include "hugrun/runtime/estimate.hpp"

#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "python/core/bindings.hpp"
#include "python/core/stop_request.hpp"

namespace hugrun::python {
namespace {

/// Returns the estimate as JSON. `note` gets a summary after each batch of shots.
std::string estimate_as_json(const Program& program, RunOptions run, StopRequest& stop,
                             std::vector<std::string> tags, std::vector<std::string> discards,
                             double relative_error, std::size_t method,
                             std::optional<std::uint64_t> max_shots,
                             const std::function<void(std::string)>& note) {
    run.stop = &stop.is_set;
    const EstimateOptions options{std::move(tags), std::move(discards),
                                  relative_error,  static_cast<EstimateMethod>(method),
                                  max_shots,       [&](const Estimate& so_far) { note(summarise(so_far)); }};
    return to_json(estimate(program, run, options));
}

}  // namespace

void bind_estimate(nb::module_& module) {
    module.attr("estimate_methods") =
        std::vector<std::string>(std::begin(kEstimateMethodNames), std::end(kEstimateMethodNames));
    module.def("estimate", estimate_as_json, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg().none(), nb::arg(), nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace hugrun::python
