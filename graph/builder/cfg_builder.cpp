#include <algorithm>

#include "extension/fail.hpp"
#include "graph/builder/checks.hpp"
#include "graph/diagnostics.hpp"
#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {
namespace {

using building::copied;
using building::existing_op;

/// A wire that leaves its block, and the block that it enters.
struct Crossing {
    Wire wire;
    Node block;
};

void find_crossings(const Graph& graph, Node block, std::vector<Crossing>& crossings) {
    for (const Node node : graph.children(block)) {
        for (Wire wire{node, 0}; wire.offset < graph.op(node).signature().outputs().size(); ++wire.offset) {
            for (const InPort target : graph.targets(wire)) {
                const std::optional<Node> other =
                    building::child_towards(graph, graph.parent(block), target.node);
                if (other && other != block) crossings.push_back({wire, *other});
            }
        }
    }
}

void check_dominance(const Graph& graph, Node cfg) {
    std::vector<Crossing> crossings;
    for (const Node block : graph.children(cfg)) find_crossings(graph, block, crossings);
    if (crossings.empty()) return;
    const Hierarchy hierarchy(graph);
    const Dominance dominance(hierarchy, cfg);
    for (const auto& [wire, block] : crossings) {
        if (dominance.strictly_dominates(graph.parent(wire.node), block)) continue;
        fail(Code::NotDominated, "{} uses {}, whose block does not dominate it", describe(graph, block),
             describe(graph, wire));
    }
}

}  // namespace

CfgBuilder::CfgBuilder(Graph& graph, Node cfg) : graph_(&graph), cfg_(cfg) {
    if (existing_op(graph, cfg).kind() != OpKind::Cfg)
        fail(Code::WrongParent, "{} is not a CFG", describe(graph, cfg));
}

RegionBuilder CfgBuilder::block(Row inputs, std::vector<Row> variants, Row others) {
    const Signature& signature = graph_->op(cfg_).signature();
    const bool is_entry = graph_->children(cfg_).empty();
    if (is_entry && !std::ranges::equal(inputs, signature.inputs())) {
        fail(Code::RowMismatch, "the entry block must take {}, found {}", to_string(signature.inputs()),
             to_string(inputs));
    }
    others.insert(others.begin(), types::sum(std::move(variants)));
    Op op = Op::block({std::move(inputs), std::move(others)});
    building::check_op(*graph_, cfg_, op);
    const Node block = graph_->add_node(cfg_, std::move(op));
    if (is_entry) graph_->add_node(cfg_, Op::exit_block(copied(signature.outputs())));
    return {*graph_, block};
}

Node CfgBuilder::exit() const {
    if (graph_->children(cfg_).empty()) fail(Code::WrongChildren, "add the entry block first");
    return *++graph_->children(cfg_).begin();
}

void CfgBuilder::branch(Node block, std::uint32_t variant, Node successor) {
    const Op& from = existing_op(*graph_, block);
    const Op& to = existing_op(*graph_, successor);
    const bool is_block = to.kind() == OpKind::Block || to.kind() == OpKind::ExitBlock;
    if (from.kind() != OpKind::Block || !is_block || graph_->parent(block) != cfg_ ||
        graph_->parent(successor) != cfg_) {
        fail(Code::OutOfScope, "a branch joins two blocks of one CFG");
    }
    if (variant >= from.output_count() || !graph_->targets({block, variant}).empty()) {
        fail(Code::SuccessorCount, "{} has no free branch {}", describe(*graph_, block), variant);
    }
    const Row given = from.successor_row(variant);
    if (!std::ranges::equal(given, to.scheme().body.inputs())) {
        fail(Code::TypeMismatch, "{} takes {}, found {}", describe(*graph_, successor),
             to_string(to.scheme().body.inputs()), to_string(given));
    }
    graph_->connect({block, variant}, {successor, 0});
}

Added CfgBuilder::finish() const {
    if (graph_->children(cfg_).empty()) fail(Code::WrongChildren, "a CFG needs an entry block");
    for (const Node block : graph_->children(cfg_)) {
        if (graph_->op(block).kind() != OpKind::Block) continue;
        for (std::uint32_t variant = 0; variant < graph_->output_count(block); ++variant) {
            if (!graph_->targets({block, variant}).empty()) continue;
            fail(Code::SuccessorCount, "branch {} of {} leads nowhere", variant, describe(*graph_, block));
        }
    }
    check_dominance(*graph_, cfg_);
    return building::with_outputs(*graph_, cfg_);
}

}  // namespace hugrun
