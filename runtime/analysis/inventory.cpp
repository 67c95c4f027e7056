#include "runtime/analysis/inventory.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "runtime/decoders/cudaq_qec.hpp"
#include "runtime/modules/contexts.hpp"
#include "runtime/noise/hardware_noise.hpp"
#include "runtime/ops/latency.hpp"

namespace hugrun::analysis {

std::shared_ptr<const modules::Linked> modules_of(const bytecode::Executable& executable,
                                                  modules::Dialect dialect) {
    static const std::atomic<bool> never = false;
    for (const auto& make : executable.resources) {
        const std::shared_ptr<bytecode::Resources> resources = make(never);
        const auto* const contexts = dynamic_cast<const modules::Contexts*>(resources.get());
        if (contexts != nullptr && contexts->linked().dialect == dialect)
            return {resources, &contexts->linked()};
    }
    return nullptr;
}

void check_latencies(const bytecode::Executable& executable, const Noise& noise) {
    if (!noise.model) return;
    if (noise.model->decoder_latency > 0 || !noise.model->latency_by_decoder.empty()) {
        const std::shared_ptr<const modules::Linked> linked = modules_of(executable, modules::Dialect::Gpu);
        if (!linked ||
            std::ranges::count(linked->modules, decoders::kModuleName, &modules::Linked::Entry::name) == 0) {
            fail(Code::InvalidOption,
                 "the noise model has a decoder_latency, but the program does not call the built-in module "
                 "{}; "
                 "for a module of your own, use function_latency",
                 decoders::kModuleName);
        }
    }
    if (noise.model->function_latency.empty()) return;
    std::set<std::string> names;
    for (const modules::Dialect dialect : {modules::Dialect::Gpu, modules::Dialect::Wasm}) {
        const std::shared_ptr<const modules::Linked> linked = modules_of(executable, dialect);
        if (!linked) continue;
        for (const modules::Lookup& lookup : linked->lookups) names.insert(ops::latency_name(lookup));
    }
    for (const auto& [name, seconds] : noise.model->function_latency) {
        if (names.contains(name)) continue;
        fail(Code::InvalidOption,
             "the noise model has a latency for the function {}, but the program calls {}", printable(name),
             names.empty() ? "no module" : printable(with_commas(names)));
    }
}

}  // namespace hugrun::analysis
