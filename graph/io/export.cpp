#include "graph/io/export.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/io/export_links.hpp"
#include "graph/io/export_ops.hpp"
#include "graph/io/utf8.hpp"

namespace hugrun {
namespace {

using model::Core;
using model::Id;
using RegionKind = model::Region::Kind;

/// Walks the tree depth first, with a stack of its own, so the result does not depend on node numbers.
class Exporter {
  public:
    Exporter(const Graph& graph, std::uint64_t& spare_bytes)
        : graph_(graph),
          hierarchy_(graph),
          terms_(graph, builder_, spare_bytes),
          ops_(hierarchy_, builder_, terms_),
          links_(graph, builder_),
          order_keys_(graph.node_count()) {}

    model::Module run() {
        model::Module& module = builder_.module();
        try {
            std::vector<Id> meta;
            add_metadata(Graph::root(), meta);
            module.root = region(Graph::root(), {.kind = RegionKind::Module}, meta);
            while (!pending_.empty()) {
                const Node node = current_ = pending_.back();
                pending_.pop_back();
                add_node(node);
            }
        } catch (const Error& error) {
            const std::optional<Node> function = graph_.enclosing_function(graph_.parent(current_));
            fail(error.code(), "cannot write node {} ({}){}: {}", current_.index,
                 to_string(graph_.op(current_)),
                 function ? ", in function " + printable(graph_.op(*function).name()) : "", error.what());
        }
        for (const auto& [id, owner] : scopes_) module.regions[id].scope = links_.counts(owner);
        ops_.name_symbols();
        for (const model::Symbol& symbol : module.symbols) {
            if (!is_utf8(symbol.name)) fail(Code::Unsupported, "cannot write a name that is not UTF-8");
        }
        return std::move(module);
    }

  private:
    void add_node(Node node) {
        const Op& op = graph_.op(node);
        const bool is_function = op.kind() == OpKind::FuncDefn || op.kind() == OpKind::FuncDecl;
        terms_.enter(is_function ? node : links_.scope_of(node));
        const Id id = terms_.node(node);
        std::vector<Id> meta;
        model::Node entry = ops_.node(node, meta);
        entry.inputs = links_.inputs(node);
        entry.outputs = links_.outputs(node);
        add_metadata(node, meta);
        if (order_keys_[node.index] != 0) meta.push_back(terms_.apply(Core::OrderKey, {key(node)}));
        entry.meta = builder_.run(meta);

        std::vector<Id> regions;
        if (op.has_dataflow_body()) regions = {dataflow_region(node, {})};
        if (op.kind() == OpKind::Cfg) regions = {control_region(node)};
        if (op.kind() == OpKind::Conditional) regions = cases(node);
        if (!op.is_container()) require_leaf(node);
        if (op.is_dataflow() && !graph_.op(graph_.parent(node)).has_dataflow_body() &&
            !graph_.targets({node, graph_.output_count(node) - 1}).empty()) {
            fail(Code::OutOfScope, "it has an order edge outside a dataflow region");
        }
        entry.regions = builder_.run(regions);
        builder_.module().nodes[id] = entry;
    }

    void require_leaf(Node node) const {
        if (!hierarchy_.children(node).empty())
            fail(Code::WrongChildren, "{} cannot have children", to_string(graph_.op(node)));
    }

    /// Nodes that the model leaves implicit have their items wrapped in `carrier`.
    void add_metadata(Node node, std::vector<Id>& meta, Core carrier = Core::None) {
        const auto add = [&](Id item) {
            meta.push_back(carrier == Core::None ? item : terms_.apply(carrier, {item}));
        };
        for (const Metadata& item : graph_.metadata(node)) add(terms_.metadata(item));
        if (node == graph_.entry_point() && node != Graph::root()) add(terms_.apply(Core::EntryPoint));
    }

    /// The first two children, which must be of these kinds.
    std::pair<Node, Node> leading_children(Node node, OpKind first, OpKind second) const {
        const std::span children = hierarchy_.children(node);
        if (children.size() < 2 || graph_.op(children[0]).kind() != first ||
            graph_.op(children[1]).kind() != second) {
            fail(Code::WrongChildren, "its first two children must be {} and {}", to_string(first),
                 to_string(second));
        }
        require_leaf(children[1]);
        return {children[0], children[1]};
    }

    std::vector<Id> cases(Node conditional) {
        const std::span children = hierarchy_.children(conditional);
        std::vector<Id> regions(children.size());
        // The last one goes first, so that the first one's nodes end up on top of the stack.
        for (std::size_t i = children.size(); i-- > 0;) {
            if (graph_.op(children[i]).kind() != OpKind::Case)
                fail(Code::WrongChildren, "its children must be cases");
            std::vector<Id> meta;
            add_metadata(children[i], meta);
            regions[i] = dataflow_region(children[i], std::move(meta));
        }
        return regions;
    }

    Id dataflow_region(Node parent, std::vector<Id> meta) {
        const auto [input, output] = leading_children(parent, OpKind::Input, OpKind::Output);
        require_leaf(input);
        const Op& op = graph_.op(parent);
        const Type type =
            Term::function(graph_.op(input).signature().type()[1], graph_.op(output).signature().type()[0]);
        // The model records no other type for the rest.
        if (op.kind() != OpKind::FuncDefn && op.kind() != OpKind::Dfg && type != op.scheme().body.type()) {
            fail(Code::RowMismatch, "its body must be {}, found {}", to_string(op.scheme().body),
                 to_string(type));
        }
        add_metadata(input, meta, Core::InputMeta);
        add_metadata(output, meta, Core::OutputMeta);
        add_order_edges(parent, meta);
        return region(parent,
                      {.signature = terms_.term(type),
                       .sources = links_.outputs(input),
                       .targets = links_.inputs(output)},
                      meta);
    }

    Id control_region(Node cfg) {
        const auto [entry, exit] = leading_children(cfg, OpKind::Block, OpKind::ExitBlock);
        std::vector<Id> meta;
        add_metadata(exit, meta, Core::OutputMeta);
        return region(cfg,
                      {.kind = RegionKind::ControlFlow,
                       .signature = ops_.control(graph_.op(cfg).signature().inputs(),
                                                 graph_.op(exit).scheme().body.inputs()),
                       .sources = links_.inputs(entry),
                       .targets = links_.inputs(exit)},
                      meta);
    }

    /// Completes a region with the children of `parent`.
    Id region(Node parent, model::Region region, std::vector<Id>& meta) {
        const std::size_t first = pending_.size();
        std::vector<Id> children;
        for (const Node child : hierarchy_.children(parent)) {
            // The region itself stands for Input, Output and the exit block.
            if (hierarchy_.position(child) == 0 && region.kind == RegionKind::Dataflow) continue;
            if (hierarchy_.position(child) == 1 && region.kind != RegionKind::Module) continue;
            if (graph_.op(child).kind() == OpKind::Const) continue;
            children.push_back(terms_.node(child));
            pending_.push_back(child);
        }
        // Last, because they are read back last, and their place must not change the bytes.
        for (const Node child : hierarchy_.children(parent)) {
            if (graph_.op(child).kind() == OpKind::Const) add_constant(child, meta);
        }
        std::reverse(pending_.begin() + first, pending_.end());
        region.children = builder_.run(children);
        region.meta = builder_.run(meta);
        const Id id = builder_.add(region);
        if (parent == Graph::root() || graph_.op(parent).kind() == OpKind::FuncDefn)
            scopes_.emplace_back(id, parent);
        return id;
    }

    /// A constant that is loaded is written at each load.
    void add_constant(Node node, std::vector<Id>& meta) {
        require_leaf(node);
        const bool is_loaded = !graph_.targets({node, 0}).empty();
        if (is_loaded && node == graph_.entry_point())
            fail(Code::InvalidEntryPoint, "a constant is the entry point");
        if (is_loaded) return;
        std::vector<Id> items;
        add_metadata(node, items);
        const Constant& value = graph_.op(node).value();
        meta.push_back(terms_.apply(
            Core::UnusedConst, {terms_.term(value.type()), terms_.constant(value), builder_.list(items)}));
    }

    Id key(Node node) { return builder_.nat(order_keys_[node.index]); }

    void add_order_edges(Node parent, std::vector<Id>& meta) {
        const std::span children = hierarchy_.children(parent);
        std::uint32_t keys = 0;
        for (const Node source : children) {
            const Op& op = graph_.op(source);
            if (!op.is_dataflow() || op.kind() == OpKind::Output) continue;
            for (const InPort target : graph_.targets({source, graph_.output_count(source) - 1})) {
                if (graph_.parent(target.node) != parent) {
                    fail(Code::OutOfScope, "the order edge from node {} to node {} leaves its region",
                         source.index, target.node.index);
                }
                for (const Node end : {source, target.node}) {
                    if (order_keys_[end.index] == 0) order_keys_[end.index] = ++keys;
                }
                meta.push_back(terms_.apply(Core::Order, {key(source), key(target.node)}));
            }
        }
        if (order_keys_[children[0].index] != 0)
            meta.push_back(terms_.apply(Core::OrderInputKey, {key(children[0])}));
        if (order_keys_[children[1].index] != 0)
            meta.push_back(terms_.apply(Core::OrderOutputKey, {key(children[1])}));
    }

    const Graph& graph_;
    Hierarchy hierarchy_;
    model::Builder builder_;
    TermExporter terms_;
    OpExporter ops_;
    LinkExporter links_;
    std::vector<std::uint32_t> order_keys_;  // By node; 0 for none.
    std::vector<Node> pending_;
    std::vector<std::pair<Id, Node>> scopes_;  // The regions that number their links, and their owners.
    Node current_;
};

}  // namespace

model::Module export_module(const Graph& graph, std::uint64_t& spare_bytes) {
    return Exporter(graph, spare_bytes).run();
}

}  // namespace hugrun
