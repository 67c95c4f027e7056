#include "graph/io/import.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/io/import_ops.hpp"
#include "graph/io/link_scope.hpp"

namespace hugrun {
namespace {

using model::Core;
using model::Id;

/// Walks the model's regions depth first, with a stack of its own, and so numbers nodes as upstream does.
class Importer {
  public:
    Importer(const model::Module& module, Graph& graph, ImportBudget& budget)
        : module_(module),
          graph_(graph),
          budget_(budget),
          terms_(module, graph, budget),
          ops_(module, graph, terms_, budget),
          nodes_(module.nodes.size()),
          opened_(module.regions.size()),
          scopes_(1) {}

    void run() {
        try {
            steps_.push_back({Step::OpenRegion, module_.root, Graph::root(), 0});
            while (!steps_.empty()) {
                current_ = steps_.back();
                steps_.pop_back();
                take(current_);
            }
            scopes_.back().connect(graph_);
        } catch (const Error& error) {
            fail(error.code(), "{}: {}", place(), error.what());
        }
        for (const auto& [callee, user] : function_uses_) {
            if (nodes_[callee] == Graph::root()) {
                fail(Code::MalformedModel, "node {} uses the function {}, which is in no region", user.index,
                     printable(terms_.symbol(callee).name));
            }
            graph_.connect({nodes_[callee], 0}, {user, graph_.input_count(user) - 2});
        }
    }

  private:
    struct Step {
        enum Kind : std::uint8_t { OpenRegion, AddCase, AddChildren, AddExit, AddNode, CloseRegion } kind;
        Id id;  // A region; for AddNode, a node.
        Node parent;
        std::uint32_t depth;       // Of `parent`.
        std::uint32_t next = 0;    // For AddChildren.
        Id skip = model::kAbsent;  // For AddChildren: the position of a CFG's entry block.
    };

    std::string place() const {
        const std::optional<Node> function = graph_.enclosing_function(current_.parent);
        std::string text =
            function ? "in function " + printable(graph_.op(*function).name()) : "in the module";
        if (function && function != current_.parent) {
            text += fmt::format(", under node {} ({})", current_.parent.index,
                                to_string(graph_.op(current_.parent)));
        }
        return text;
    }

    void take(const Step& step) {
        switch (step.kind) {
            case Step::OpenRegion: return open(step);
            case Step::AddNode: return add_node(step.id, step);
            case Step::CloseRegion: return close(step);
            case Step::AddChildren: return add_children(step);
            case Step::AddCase: {
                const Node node = add(step, ops_.implicit(OpKind::Case, ops_.region(step.id)));
                return steps_.push_back({Step::OpenRegion, step.id, node, step.depth + 1});
            }
            case Step::AddExit: {
                const model::Region& region = ops_.region(step.id);
                const Node exit = add(step, ops_.implicit(OpKind::ExitBlock, region));
                return scopes_.back().add_inputs(graph_, exit, module_[region.targets]);
            }
        }
    }

    Node add(const Step& step, OpId op) { return budget_.add_node(graph_, step.parent, op, step.depth + 1); }

    void open(const Step& step) {
        using Kind = model::Region::Kind;
        const model::Region& region = ops_.region(step.id);
        if (opened_[step.id]) fail(Code::MalformedModel, "region {} is used twice", step.id);
        opened_[step.id] = true;
        const bool is_root = step.parent == Graph::root();
        const bool is_cfg = graph_.op(step.parent).kind() == OpKind::Cfg;
        if (!is_root && region.kind != (is_cfg ? Kind::ControlFlow : Kind::Dataflow)) {
            fail(Code::MalformedModel, "expected a {} region", is_cfg ? "control-flow" : "dataflow");
        }
        if (region.scope) scopes_.emplace_back();
        steps_.push_back({Step::CloseRegion, step.id, step.parent, step.depth});
        steps_.push_back({Step::AddChildren, step.id, step.parent, step.depth});
        if (is_cfg) {
            const Id entry = steps_.back().skip = entry_position(region);
            steps_.push_back({Step::AddExit, step.id, step.parent, step.depth});
            steps_.push_back({Step::AddNode, module_[region.children][entry], step.parent, step.depth});
        } else if (!is_root) {
            const Node input = add(step, ops_.implicit(OpKind::Input, region));
            const Node output = add(step, ops_.implicit(OpKind::Output, region));
            scopes_.back().add_outputs(graph_, input, module_[region.sources]);
            scopes_.back().add_inputs(graph_, output, module_[region.targets]);
        }
    }

    Id entry_position(const model::Region& region) const {
        if (region.sources.size != 1) fail(Code::MalformedModel, "a CFG needs one source link");
        const std::span children = module_[region.children];
        const auto entry = std::ranges::find_if(children, [&](Id child) {
            return std::ranges::count(module_[terms_.node(child).inputs], module_[region.sources][0]) != 0;
        });
        if (entry == children.end()) fail(Code::MalformedModel, "no block takes the CFG's source link");
        return static_cast<Id>(entry - children.begin());
    }

    void add_children(Step step) {
        const std::span children = module_[ops_.region(step.id).children];
        if (step.next == step.skip) ++step.next;
        if (step.next == children.size()) return;
        const Id child = children[step.next++];
        steps_.push_back(step);
        add_node(child, step);
    }

    void add_node(Id id, const Step& step) {
        const model::Node& source = terms_.node(id);
        if (source.kind >= model::Node::Kind::Import) return;
        if (nodes_[id] != Graph::root()) fail(Code::MalformedModel, "node {} of the model is used twice", id);
        const ImportedOp imported = ops_.node(id);
        const Node node = nodes_[id] = add(step, imported.op);
        scopes_.back().add_inputs(graph_, node, module_[source.inputs]);
        scopes_.back().add_outputs(graph_, node, module_[source.outputs]);
        add_metadata(node, source.meta);
        if (imported.constant) graph_.connect({add(step, *imported.constant), 0}, {node, 0});
        if (imported.callee) function_uses_.emplace_back(*imported.callee, node);

        const Op& op = graph_.op(node);
        if (!op.is_container()) {
            if (source.regions.size > 0) fail(Code::WrongChildren, "{} cannot have regions", to_string(op));
            return;
        }
        const auto kind = op.kind() == OpKind::Conditional ? Step::AddCase : Step::OpenRegion;
        const std::span regions = module_[source.regions];
        for (std::size_t i = regions.size(); i-- > 0;)
            steps_.push_back({kind, regions[i], node, step.depth + 1});
    }

    void add_metadata(Node node, model::Ids items) {
        for (const Id item : module_[items]) {
            const auto [symbol, arguments] = terms_.core(item);
            if (symbol == Core::EntryPoint) graph_.set_entry_point(node);
            if (symbol != Core::MetaJson) continue;
            terms_.string(arguments[0]);
            terms_.string(arguments[1]);
            graph_.add_metadata(node, {terms_.term(arguments[0]), terms_.term(arguments[1])});
        }
    }

    void close(const Step& step) {
        const model::Region& region = ops_.region(step.id);
        if (graph_.op(step.parent).has_dataflow_body()) add_order_edges(region, step.parent);
        add_metadata(step.parent, region.meta);
        if (!region.scope) return;
        scopes_.back().connect(graph_);
        scopes_.pop_back();
    }

    void add_order_edges(const model::Region& region, Node parent) {
        std::vector<std::pair<std::uint64_t, Node>> keys;
        for (const Id child : module_[region.children]) {
            for (const Id item : module_[module_.nodes[child].meta]) {
                const auto [symbol, arguments] = terms_.core(item);
                if (symbol != Core::OrderKey) continue;
                if (!graph_.op(nodes_[child]).is_dataflow()) {
                    fail(Code::NoSuchPort, "an order key is on a node that has no order port");
                }
                keys.emplace_back(terms_.nat(arguments[0]), nodes_[child]);
            }
        }
        const Node input = graph_.children(parent).front();
        for (const Id item : module_[region.meta]) {
            const auto [symbol, arguments] = terms_.core(item);
            if (symbol == Core::OrderInputKey) keys.emplace_back(terms_.nat(arguments[0]), input);
            if (symbol == Core::OrderOutputKey)
                keys.emplace_back(terms_.nat(arguments[0]), Node{input.index + 1});
        }
        const auto key_of = &std::pair<std::uint64_t, Node>::first;
        std::ranges::sort(keys, {}, key_of);
        if (const auto twice = std::ranges::adjacent_find(keys, {}, key_of); twice != keys.end()) {
            fail(Code::MalformedModel, "the order key {} is used twice", twice->first);
        }
        const auto keyed = [&](Id term) {
            const std::uint64_t key = terms_.nat(term);
            const auto found = std::ranges::lower_bound(keys, key, {}, key_of);
            if (found == keys.end() || found->first != key) {
                fail(Code::MalformedModel, "no node has the order key {}", key);
            }
            return found->second;
        };
        for (const Id item : module_[region.meta]) {
            const auto [symbol, arguments] = terms_.core(item);
            if (symbol == Core::Order) graph_.order(keyed(arguments[0]), keyed(arguments[1]));
        }
    }

    const model::Module& module_;
    Graph& graph_;
    ImportBudget& budget_;
    TermImporter terms_;
    OpImporter ops_;
    std::vector<Node> nodes_;  // By model node; the root until it is imported.
    std::vector<bool> opened_;
    std::vector<LinkScope> scopes_;
    std::vector<Step> steps_;
    Step current_ = {};
    std::vector<std::pair<Id, Node>> function_uses_;
};

}  // namespace

Graph import_module(const model::Module& module, std::shared_ptr<const Registry> registry,
                    ImportBudget& budget) {
    Graph graph(std::move(registry));
    Importer(module, graph, budget).run();
    return graph;
}

}  // namespace hugrun
