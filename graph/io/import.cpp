#include "graph/io/import.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/diagnostics.hpp"
#include "graph/io/import_metadata.hpp"
#include "graph/io/import_ops.hpp"
#include "graph/io/link_scopes.hpp"
#include "graph/io/text_keywords.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun {
namespace {

using model::Core;
using model::Id;

/// A guess at the links of one direction in the largest scope.
std::size_t most_links(const model::Module& module) {
    std::size_t most = 0;
    for (const model::Region& region : module.regions) {
        if (region.scope) most = std::max<std::size_t>(most, region.scope->links);
    }
    return std::min(most + most / 8, module.ids.size());
}

/// Walks the model's regions depth first, with a stack of its own, and so numbers nodes as upstream does.
class Importer {
  public:
    Importer(const model::Module& module, Graph& graph, ImportBudget& budget)
        : module_(module),
          graph_(graph),
          budget_(budget),
          terms_(module, graph, budget),
          ops_(module, graph, terms_, budget),
          metadata_(module, terms_),
          nodes_(module.nodes.size()),
          opened_(module.regions.size()),
          scopes_(most_links(module)) {}

    void run() {
        try {
            scopes_.open();
            steps_.push_back({Step::OpenRegion, module_.root, Graph::root(), 0});
            while (!steps_.empty()) {
                current_ = steps_.back();
                steps_.pop_back();
                current_node_ = model::kAbsent;
                take(current_);
            }
            scopes_.close(graph_);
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
        if (!faults_.empty()) reject();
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

    /// Where the current step is: the function, then the node or region as the file knows it.
    std::string place() const {
        const std::optional<Node> function = graph_.enclosing_function(current_.parent);
        const std::string within =
            function ? "in function " + printable(graph_.op(*function).name()) : "in the module";
        const bool at_node = current_node_ < module_.nodes.size();
        const std::string what = at_node ? label(module_.nodes[current_node_])
                                         : "the body of " + to_string(graph_.op(current_.parent));
        const Id id = at_node ? current_node_ : current_.id;
        const auto& positions = at_node ? module_.node_positions : module_.region_positions;
        if (id < positions.size())
            return fmt::format("{}, {}, at {}", to_string(positions[id]), within, what);
        return fmt::format("{}, at {} ({} {} of the model)", within, what, at_node ? "node" : "region", id);
    }

    /// The node may be malformed in any way.
    std::string label(const model::Node& node) const {
        if (node.has_symbol()) return printable(module_.symbols[node.operation].name);
        if (node.kind > model::Node::Kind::Custom)
            return std::string(model::kNodeKeywords[static_cast<int>(node.kind)]);
        try {
            return terms_.describe(node.operation);
        } catch (const Error&) {
            return "a node";
        }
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
                return scopes_.add_inputs(graph_, exit, module_[region.targets]);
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
        if (region.scope) scopes_.open();
        steps_.push_back({Step::CloseRegion, step.id, step.parent, step.depth});
        steps_.push_back({Step::AddChildren, step.id, step.parent, step.depth});
        if (is_cfg) {
            const Id entry = steps_.back().skip = entry_position(region);
            steps_.push_back({Step::AddExit, step.id, step.parent, step.depth});
            steps_.push_back({Step::AddNode, module_[region.children][entry], step.parent, step.depth});
        } else if (!is_root) {
            const Node input = add(step, ops_.implicit(OpKind::Input, region));
            const Node output = add(step, ops_.implicit(OpKind::Output, region));
            scopes_.add_outputs(graph_, input, module_[region.sources]);
            scopes_.add_inputs(graph_, output, module_[region.targets]);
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

    void add_children(const Step& step) {
        const std::span children = module_[ops_.region(step.id).children];
        steps_.push_back(step);
        // It goes on until a child has regions of its own.
        for (const std::size_t own = steps_.size() - 1; own + 1 == steps_.size();) {
            Id& next = steps_[own].next;
            if (next == step.skip) ++next;
            if (next == children.size()) return steps_.pop_back();
            add_node(children[next++], step);
        }
    }

    /// A faulty constant, tag or call still has its signature. An op with just that stands in for it, so that
    /// the rest of the graph can be checked.
    ImportedOp op_or_stand_in(Id id, const model::Node& source) {
        constexpr std::size_t kMostFaults = 100;
        try {
            return ops_.node(id);
        } catch (const Error& error) {
            if (source.kind != model::Node::Kind::Custom || error.code() == Code::LimitExceeded ||
                error.code() == Code::MalformedModel || faults_.size() == kMostFaults) {
                throw;
            }
            const Signature signature = terms_.signature(source.signature);
            faults_.push_back(
                {.code = error.code(), .where = Node{graph_.node_count()}, .message = error.what()});
            return {graph_.add_op(
                ExtensionOp{terms_.symbol(terms_.raw(source.operation).id).name, {}, {}, signature})};
        }
    }

    [[noreturn]] void reject() const {
        Diagnostics diagnostics(graph_);
        for (const Diagnostic& fault : faults_) diagnostics.add(fault);
        std::vector<Diagnostic> all = diagnostics.take();
        for (Diagnostic& other : validate(graph_)) {
            if (std::ranges::count(faults_, other.where, &Diagnostic::where) == 0)
                all.push_back(std::move(other));
        }
        throw Rejected(std::move(all));
    }

    void add_node(Id id, const Step& step) {
        const model::Node& source = terms_.node(id);
        current_node_ = id;
        if (source.kind >= model::Node::Kind::Import) return;
        if (nodes_[id] != Graph::root()) fail(Code::MalformedModel, "node {} of the model is used twice", id);
        const ImportedOp imported = op_or_stand_in(id, source);
        const Node node = nodes_[id] = add(step, imported.op);
        scopes_.add_inputs(graph_, node, module_[source.inputs]);
        scopes_.add_outputs(graph_, node, module_[source.outputs]);
        if (imported.constant) graph_.connect({add(step, *imported.constant), 0}, {node, 0});
        add_metadata(node, source);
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

    void add_metadata(Node node, const model::Node& source) {
        for (const Id item : module_[source.meta]) {
            const auto [symbol, arguments] = terms_.core(item);
            if (symbol == Core::ConstMeta && graph_.op(node).kind() == OpKind::LoadConstant) {
                add_items({node.index + 1}, arguments[0]);
            } else {
                add_item(node, item);
            }
        }
    }

    void add_metadata(const Step& step, const model::Region& region) {
        const Node node = step.parent;
        for (const Id item : module_[region.meta]) {
            const auto [symbol, arguments] = terms_.core(item);
            if (symbol == Core::UnusedConst) {
                const Constant value = terms_.constant(arguments[1], terms_.term(arguments[0]));
                add_items(add(step, graph_.add_op(Op::constant(value))), arguments[2]);
            } else if ((symbol == Core::InputMeta || symbol == Core::OutputMeta) && node != Graph::root()) {
                add_item(*std::next(graph_.children(node).begin(), symbol == Core::OutputMeta ? 1 : 0),
                         arguments[0]);
            } else {
                add_item(node, item);
            }
        }
    }

    void add_items(Node node, Id list) {
        const model::Ids items = terms_.raw(list).items;
        budget_.charge_items(sizeof(Metadata) / sizeof(Term) * items.size);
        for (const Id item : module_[items]) add_item(node, item);
    }

    /// Leaves out the items that give a graph its shape and its names.
    void add_item(Node node, Id item) {
        const Core symbol = terms_.core(item).symbol;
        if (symbol == Core::EntryPoint) return graph_.set_entry_point(node);
        const OpKind kind = graph_.op(node).kind();
        if (symbol == Core::Title && kind >= OpKind::FuncDefn && kind <= OpKind::AliasDecl) return;
        if (symbol < Core::OrderKey || symbol == Core::None) graph_.add_metadata(node, metadata_.item(item));
    }

    void close(const Step& step) {
        const model::Region& region = ops_.region(step.id);
        if (graph_.op(step.parent).has_dataflow_body()) add_order_edges(region, step.parent);
        add_metadata(step, region);
        if (region.scope) scopes_.close(graph_);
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
    MetadataImporter metadata_;
    std::vector<Node> nodes_;  // By model node; the root until it is imported.
    std::vector<bool> opened_;
    LinkScopes scopes_;
    std::vector<Step> steps_;
    Step current_ = {};
    Id current_node_ = model::kAbsent;
    std::vector<std::pair<Id, Node>> function_uses_;
    std::vector<Diagnostic> faults_;
};

}  // namespace

Graph import_module(const model::Module& module, std::shared_ptr<const Registry> registry,
                    ImportBudget& budget) {
    Graph graph = budget.add_module(std::move(registry));
    // Any node may bring a constant, and a region its Input, Output and Case. Most ports take an id.
    const std::size_t nodes = 2 * module.nodes.size() + 3 * module.regions.size();
    graph.reserve(nodes, module.ids.size() + nodes, module.ids.size() / 2);
    Importer(module, graph, budget).run();
    return graph;
}

}  // namespace hugrun
