#include "hugrun/graph/link.hpp"

#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/diagnostics.hpp"
#include "graph/link/modules.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun {
namespace linking {

void Modules::report(std::size_t module, Diagnostic fault) {
    if (faults.size() >= Diagnostics::kMost) return;
    Diagnostics placed(*graphs[module]);
    placed.add(std::move(fault));
    faults.push_back(placed.take().front());
    faults.back().module = module;
}

void Modules::stop_at_faults() {
    if (!faults.empty()) throw Rejected(std::move(faults));
}

namespace {

struct Origin {
    std::size_t module = 0;
    Node node;
    friend bool operator==(const Origin&, const Origin&) = default;
};

class Linker {
  public:
    explicit Linker(std::span<const Package> packages) {
        for (const Package& package : packages) {
            const std::size_t first = modules_.graphs.size();
            for (const Graph& graph : package.modules) modules_.graphs.push_back(&graph);
            for (Diagnostic& fault : validate(package)) {
                if (fault.module || package.modules.size() == 1)
                    fault.module = first + fault.module.value_or(0);
                modules_.faults.push_back(std::move(fault));
            }
        }
        modules_.stop_at_faults();
    }

    Graph link(const LinkOptions& options) {
        Graph linked(merge_registries(modules_));
        const std::size_t count = modules_.graphs.size();
        for (std::size_t i = 0; i < count; ++i) match_names(i);
        const std::optional<Origin> entry = options.keep_entry_point ? find_entry_point() : std::nullopt;
        modules_.stop_at_faults();

        renamings_ = rename_variants(modules_);
        for (std::size_t i = 0; i < count; ++i) copy_nodes(i, linked);
        modules_.stop_at_faults();
        for (std::size_t i = 0; i < count; ++i) copy_edges(i, linked);
        merge_metadata(modules_, nodes_, is_kept_, renamings_, linked);
        if (entry) linked.set_entry_point(nodes_[entry->module][entry->node.index]);
        return linked;
    }

  private:
    const Op& op_at(Origin origin) const { return modules_.graphs[origin.module]->op(origin.node); }

    /// The function that takes this node's place, or the node itself.
    Origin survivor(Origin origin) const {
        const Op& op = op_at(origin);
        return op.visibility() == Visibility::Public ? public_names_.at(op.name()) : origin;
    }

    void match_names(std::size_t module) {
        for (const Node node : modules_.graphs[module]->children(Graph::root())) {
            const Op& op = op_at({module, node});
            if (op.visibility() != Visibility::Public) continue;
            const auto [entry, is_new] = public_names_.emplace(op.name(), Origin{module, node});
            if (!is_new) match(entry->second, {module, node});
        }
    }

    void match(Origin& known, Origin found) {
        const Op& earlier = op_at(known);
        const Op& op = op_at(found);
        const auto verb = [](const Op& function) {
            return function.kind() == OpKind::FuncDefn ? "defined" : "declared";
        };
        if (op.kind() == OpKind::FuncDefn && earlier.kind() == OpKind::FuncDefn) {
            modules_.report(
                found.module,
                {.code = Code::DuplicateName,
                 .where = found.node,
                 .message =
                     fmt::format("{} is already defined in module {}", printable(op.name()), known.module),
                 .hint = "keep one definition and declare it in the other module, or make one private"});
        } else if (op.scheme() != earlier.scheme()) {
            modules_.report(found.module,
                            {.code = Code::SignatureMismatch,
                             .where = found.node,
                             .message = fmt::format("{} is {} here as {}, but {} in module {} as {}",
                                                    printable(op.name()), verb(op), to_string(op.scheme()),
                                                    verb(earlier), known.module, to_string(earlier.scheme())),
                             .hint = "give both the same type parameters, inputs and outputs",
                             .expected = to_string(earlier.scheme()),
                             .found = to_string(op.scheme())});
        } else if (op.kind() == OpKind::FuncDefn) {
            known = found;
        }
    }

    std::optional<Origin> find_entry_point() {
        std::optional<Origin> entry;
        for (std::size_t i = 0; i < modules_.graphs.size(); ++i) {
            const Node node = modules_.graphs[i]->entry_point();
            if (node == Graph::root()) continue;
            if (!entry) {
                entry = {i, node};
                continue;
            }
            modules_.report(i,
                            {.code = Code::InvalidEntryPoint,
                             .where = node,
                             .message = fmt::format("module {} already has an entry point, {}", entry->module,
                                                    describe(*modules_.graphs[entry->module], entry->node)),
                             .hint = "mark one in only one module, or name the function to run"});
        }
        return entry;
    }

    void copy_nodes(std::size_t module, Graph& linked) {
        const Graph& graph = *modules_.graphs[module];
        std::vector<Node>& nodes = nodes_.emplace_back(graph.node_count());
        std::vector<bool>& is_kept = is_kept_.emplace_back(graph.node_count());
        std::vector<std::optional<OpId>> ops(graph.op_count());
        for (Node node{1}; node.index < graph.node_count(); ++node.index) {
            if (survivor({module, node}) != Origin{module, node}) continue;
            std::optional<OpId>& id = ops[static_cast<std::size_t>(graph.op_id(node))];
            if (!id) {
                const Op& op = graph.op(node);
                id = linked.add_op(op.kind() == OpKind::Extension
                                       ? carry_over(modules_, module, node, linked.registry())
                                       : renamed(op, renamings_[module]));
            }
            nodes[node.index] = linked.add_node(nodes[graph.parent(node).index], *id);
            is_kept[node.index] = true;
        }
        for (const Requirement& requirement : graph.requirements()) linked.require(requirement);
    }

    void copy_edges(std::size_t module, Graph& linked) {
        const Graph& graph = *modules_.graphs[module];
        std::vector<Node>& nodes = nodes_[module];
        for (const Node function : graph.children(Graph::root())) {
            const Origin origin = survivor({module, function});
            nodes[function.index] = nodes_[origin.module][origin.node.index];
        }
        for (Node node{1}; node.index < graph.node_count(); ++node.index) {
            for (std::uint32_t offset = 0; offset < graph.input_count(node); ++offset) {
                for (const OutPort source : graph.sources({node, offset})) {
                    linked.connect({nodes[source.node.index], source.offset}, {nodes[node.index], offset});
                }
            }
        }
    }

    Modules modules_;
    std::unordered_map<std::string_view, Origin> public_names_;
    std::vector<Renaming> renamings_;
    NodeMap nodes_;
    std::vector<std::vector<bool>> is_kept_;
};

}  // namespace
}  // namespace linking

Graph link(std::span<const Package> packages, const LinkOptions& options) {
    return linking::Linker(packages).link(options);
}
Graph link(const Package& package, const LinkOptions& options) { return link({&package, 1}, options); }

}  // namespace hugrun
