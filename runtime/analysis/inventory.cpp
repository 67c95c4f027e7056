#include "runtime/analysis/inventory.hpp"

#include "runtime/modules/contexts.hpp"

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

}  // namespace hugrun::analysis
