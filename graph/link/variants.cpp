// A function's metadata may name its controlled and daggered variants. Such a name must still find the
// module's own function once an earlier module has brought another of that name.

#include <set>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "graph/link/modules.hpp"

namespace hugrun::linking {
namespace {

struct Variants {
    std::vector<std::string> names;
    bool is_list = false;
};

/// None for other metadata, or if it is neither a name nor a list of names.
Variants variants_in(const Metadata& item) {
    const std::string_view key = item.key.text();
    if (key != "tket.daggered" && key != "tket.controlled" && key != "tket.ctrl_daggered") return {};
    try {
        const JsonDocument document(item.json.text(), Code::MalformedModel, "metadata");
        const JsonView root = document.root();
        Variants variants{.is_list = root.is_array()};
        for (const JsonView name : variants.is_list ? root.items() : std::vector{root})
            variants.names.emplace_back(name.string());
        return variants;
    } catch (const Error&) {
        return {};
    }
}

}  // namespace

std::vector<std::string> variant_names(const Metadata& item) { return variants_in(item).names; }

std::vector<Renaming> rename_variants(const Modules& modules) {
    std::vector<Renaming> renamings;
    std::set<std::string, std::less<>> taken;
    for (const Graph* graph : modules.graphs) {
        Renaming& renaming = renamings.emplace_back();
        const Graph::Children functions = graph->children(Graph::root());
        std::set<std::string> clashes;
        for (const Node function : functions) {
            for (const Metadata& item : graph->metadata(function)) {
                for (const std::string& name : variants_in(item).names) {
                    if (taken.contains(name)) clashes.insert(name);
                }
            }
        }
        for (const Node function : functions) {
            const Op& op = graph->op(function);
            taken.insert(op.name());
            if (op.visibility() == Visibility::Public) clashes.erase(op.name());
        }
        for (const Node function : functions) {
            const std::string& name = graph->op(function).name();
            if (graph->op(function).kind() != OpKind::FuncDefn || clashes.erase(name) == 0) continue;
            std::string fresh = fmt::format("{}#{}", name, renamings.size() - 1);
            while (!taken.insert(fresh).second) fresh += '#';
            renaming.emplace(name, std::move(fresh));
        }
    }
    return renamings;
}

Op renamed(const Op& op, const Renaming& renaming) {
    const auto entry = op.kind() == OpKind::FuncDefn ? renaming.find(op.name()) : renaming.end();
    return entry == renaming.end() ? op : Op::function(entry->second, op.scheme());
}

Metadata renamed(Metadata item, const Renaming& renaming) {
    const Variants variants = renaming.empty() ? Variants() : variants_in(item);
    const std::string json = separated_by(",", variants.names, [&](const std::string& name) {
        const auto entry = renaming.find(name);
        return json_quoted(entry == renaming.end() ? name : entry->second);
    });
    if (!json.empty()) item.json = Term::string(variants.is_list ? "[" + json + "]" : json);
    return item;
}

}  // namespace hugrun::linking
