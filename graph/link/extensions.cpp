// An op can name its extension's version, so two versions' ops may share a graph. A type cannot: it must
// mean the same to every module.

#include <algorithm>
#include <set>

#include "extension/difference.hpp"
#include "extension/fail.hpp"
#include "graph/link/modules.hpp"

namespace hugrun::linking {
namespace {

void report_conflict(Modules& modules, std::size_t module, std::string message, Place where = {}) {
    modules.report(module, {.code = Code::Conflict,
                            .where = where,
                            .message = std::move(message),
                            .hint = "build both modules against one version of the extension"});
}

/// Compares a module's definitions with those of the earlier modules.
class DefinitionMerger {
  public:
    DefinitionMerger(Modules& modules, Registry& merged) : modules_(modules), merged_(merged) {}

    void add(std::size_t module, const std::shared_ptr<const Extension>& extension) {
        auto& versions = known_[extension->name()];
        for (const auto& [version, known] : versions) {
            if (known.extension == extension.get()) return;
            const auto name =
                known.module == module ? std::nullopt : find_difference(*known.extension, *extension);
            if (!name) continue;
            return report_conflict(modules_, module,
                                   fmt::format("extension {} {} differs in {} from version {} in module {}",
                                               printable(extension->name()), to_string(extension->version()),
                                               printable(*name), to_string(version), known.module));
        }
        if (versions.emplace(extension->version(), Known{module, extension.get()}).second)
            merged_.add(extension);
    }

  private:
    struct Known {
        std::size_t module;
        const Extension* extension;
    };

    Modules& modules_;
    Registry& merged_;
    std::map<std::string_view, std::map<Version, Known>> known_;
};

void check_requirements(Modules& modules) {
    std::map<std::string_view, std::map<Version, std::size_t>> first_needs;
    for (std::size_t i = 0; i < modules.graphs.size(); ++i) {
        for (const auto& [extension, version] : modules.graphs[i]->requirements()) {
            std::map<Version, std::size_t>& needs = first_needs[extension];
            if (!needs.emplace(version, i).second) continue;
            for (const auto& [other, module] : needs) {
                if (module == i || other.satisfies(version) || version.satisfies(other)) continue;
                report_conflict(
                    modules, i,
                    fmt::format("its types need extension {} {}, and those of module {} need {}",
                                printable(extension), to_string(version), module, to_string(other)));
                break;
            }
        }
    }
}

}  // namespace

std::shared_ptr<const Registry> merge_registries(Modules& modules) {
    const auto merged =
        std::make_shared<Registry>(modules.graphs.empty() ? Registry() : modules.graphs[0]->registry());
    DefinitionMerger merger(modules, *merged);
    std::set<const Registry*> seen;
    for (std::size_t i = 0; i < modules.graphs.size(); ++i) {
        const Registry& registry = modules.graphs[i]->registry();
        if (!seen.insert(&registry).second) continue;
        for (const auto& extension : registry.added()) merger.add(i, extension);
    }
    check_requirements(modules);
    return merged;
}

Op carry_over(Modules& modules, std::size_t module, Node node, const Registry& merged) {
    const Graph& graph = *modules.graphs[module];
    ExtensionOp op = graph.op(node).extension_op();
    const auto find_fault = [&]() -> std::optional<std::string> {
        try {
            merged.resolve(op);
            return std::nullopt;
        } catch (const Error& error) {
            return error.what();
        }
    };
    // An op without a version takes the newest, which another module may have brought.
    if (!find_fault()) return op;
    op.version = graph.registry().resolve(op).version;
    if (const std::optional<std::string> fault = find_fault()) {
        report_conflict(modules, module, "with the other modules' extensions, " + *fault, node);
    }
    return op;
}

}  // namespace hugrun::linking
