#include <algorithm>
#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"

namespace hugrun {
namespace {

std::string linearity_hint(const Type& type, bool dropped) {
    if (type.text() == "tket.gpu.context") {
        return dropped
                   ? "this context is leaked: pass it to tket.gpu.dispose_context (in Guppy, call discard())"
                   : "a call takes its context; use the one that tket.gpu.read_result gives back";
    }
    if (dropped && type.text() == "tket.gpu.result") {
        return "this result holds a context, which is leaked: pass it to tket.gpu.read_result";
    }
    if (dropped && type == types::qubit()) return "measure or free the qubit";
    return "connect this port to exactly one input";
}

class EdgeChecker {
  public:
    EdgeChecker(const Hierarchy& hierarchy, Diagnostics& diagnostics)
        : hierarchy_(hierarchy),
          graph_(hierarchy.graph()),
          diagnostics_(diagnostics),
          may_have_cycle_(graph_.node_count()) {}

    void run() {
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics_.full(); ++i) {
            const Node node{i};
            const Op& op = graph_.op(node);
            for (std::uint32_t port = 0; port < graph_.input_count(node); ++port)
                check_input(op, {node, port});
            for (std::uint32_t port = 0; port < graph_.output_count(node); ++port)
                check_output(op, {node, port});
        }
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics_.full(); ++i) {
            if (may_have_cycle_[i] && graph_.op(Node{i}).has_dataflow_body()) check_acyclic({i});
        }
    }

  private:
    void check_input(const Op& op, InPort port) {
        const PortKind kind = op.input_kind(port.offset);
        if (kind != PortKind::Value && kind != PortKind::Static) return;
        const std::size_t count = graph_.sources(port).size();
        if (count == 1) return;
        const std::string what = kind == PortKind::Value             ? to_string(graph_.type_of(port))
                                 : op.kind() == OpKind::LoadConstant ? "constant"
                                                                     : "function";
        diagnostics_.add(
            {.code = count == 0 ? Code::UnconnectedInput : Code::SeveralSources,
             .where = port,
             .message = fmt::format("this port needs one {}, found {}", what, counted(count, "source")),
             .hint = "connect exactly one output to it"});
    }

    void check_output(const Op& op, OutPort port) {
        const PortKind kind = op.output_kind(port.offset);
        std::size_t uses = 0;
        for (const InPort target : graph_.targets(port)) {
            ++uses;
            check_edge(kind, port, target);
        }
        if (uses == 1) return;
        if (kind == PortKind::Control) {
            diagnostics_.add({.code = Code::SuccessorCount,
                              .where = port,
                              .message = fmt::format("each branch needs one successor, found {}", uses)});
        } else if (kind == PortKind::Value && !graph_.type_of(port).is_copyable()) {
            const Type& type = graph_.type_of(port);
            diagnostics_.add(
                {.code = uses == 0 ? Code::LinearValueDropped : Code::LinearValueCopied,
                 .where = port,
                 .message = fmt::format("{} must be used exactly once, found {} uses", to_string(type), uses),
                 .hint = linearity_hint(type, uses == 0)});
        }
    }

    void check_edge(PortKind kind, OutPort source, InPort target) {
        const PortKind target_kind = graph_.op(target.node).input_kind(target.offset);
        if (kind != target_kind) {
            return report(Code::PortKindMismatch, source, target,
                          fmt::format("this {} port is connected to a {} port", to_string(target_kind),
                                      to_string(kind)));
        }
        if (kind == PortKind::Value)
            check_type(source, target, graph_.type_of(target), graph_.type_of(source));
        if (kind == PortKind::Static) check_static(source, target);
        if (kind == PortKind::Control) check_control(source, target);
        check_scope(kind, source, target);
    }

    void report(Code code, OutPort source, InPort target, std::string_view problem, std::string hint = {}) {
        diagnostics_.add({.code = code,
                          .where = target,
                          .message = fmt::format("{}, from {}", problem, describe(graph_, source)),
                          .hint = std::move(hint)});
    }

    template <class Shape>
    void check_type(OutPort source, InPort target, const Shape& expected, const Shape& found) {
        if (expected == found) return;
        report(Code::TypeMismatch, source, target,
               fmt::format("expected {}, found {}", to_string(expected), to_string(found)));
    }

    void check_static(OutPort source, InPort target) {
        const Op& from = graph_.op(source.node);
        const Op& to = graph_.op(target.node);
        if ((from.kind() == OpKind::Const) != (to.kind() == OpKind::LoadConstant)) {
            report(Code::PortKindMismatch, source, target,
                   from.value() ? "expected a function, found a constant"
                                : "expected a constant, found a function");
        } else if (from.value()) {
            check_type(source, target, to.signature().outputs()[0], from.value().type());
        } else {
            check_type(source, target, to.scheme(), from.scheme());
        }
    }

    void check_control(OutPort source, InPort target) {
        const std::span inputs = graph_.op(target.node).scheme().body.inputs();
        check_type(source, target, Row(inputs.begin(), inputs.end()),
                   graph_.op(source.node).successor_row(source.offset));
    }

    void check_scope(PortKind kind, OutPort source, InPort target) {
        const Node parent = graph_.parent(source.node);
        const std::optional<Node> sibling = hierarchy_.child_towards(parent, target.node);
        // Edges that all run forward in the file, Output aside, make no cycle. Most regions are like that.
        if (sibling && *sibling <= source.node && graph_.op(*sibling).kind() != OpKind::Output) {
            const bool feeds_only = graph_.input_count(source.node) == 0;
            if (!feeds_only) may_have_cycle_[parent.index] = true;
        }
        if (sibling == target.node) return;

        if (kind == PortKind::Order || kind == PortKind::Control) {
            return report(Code::OutOfScope, source, target,
                          fmt::format("{} edges join only siblings, but this one comes from another region",
                                      to_string(kind)));
        }
        if (kind == PortKind::Value && !graph_.type_of(source).is_copyable()) {
            return report(Code::NonLocalLinearValue, source, target,
                          fmt::format("{} is linear and cannot come from another region",
                                      to_string(graph_.type_of(source))),
                          "pass it through the inputs of the nodes that enclose this one");
        }
        if (!sibling) check_dominance(kind, source, target);
    }

    void check_dominance(PortKind kind, OutPort source, InPort target) {
        const Node block = graph_.parent(source.node);
        const Node cfg = graph_.parent(block);
        const std::optional<Node> other = hierarchy_.child_towards(cfg, target.node);
        if (kind != PortKind::Value || graph_.op(cfg).kind() != OpKind::Cfg || !other) {
            return report(Code::OutOfScope, source, target,
                          "this input comes from a region that does not enclose it",
                          "pass the value through the outputs of that region");
        }
        if (!dominance_.try_emplace(cfg.index, hierarchy_, cfg)
                 .first->second.strictly_dominates(block, *other)) {
            report(Code::NotDominated, source, target,
                   fmt::format("block {} can be reached without running block {}, which gives this input",
                               other->index, block.index),
                   "pass the value along the branches instead");
        }
    }

    void check_acyclic(Node container) {
        const std::vector<Node> cycle = hierarchy_.find_cycle(container);
        if (cycle.empty()) return;
        constexpr std::size_t kShown = 12;
        std::string path;
        for (std::size_t i = 0; i < std::min(cycle.size(), kShown); ++i)
            path += fmt::format("{} -> ", cycle[i].index);
        diagnostics_.add({.code = Code::Cycle,
                          .where = cycle[0],
                          .message = fmt::format("these nodes each wait for the one before: {}{}{}", path,
                                                 cycle.size() > kShown ? "... -> " : "", cycle[0].index),
                          .hint = "use a TailLoop or a CFG to repeat work"});
    }

    const Hierarchy& hierarchy_;
    const Graph& graph_;
    Diagnostics& diagnostics_;
    std::vector<bool> may_have_cycle_;  // By container.
    std::unordered_map<std::uint32_t, Dominance> dominance_;
};

}  // namespace

void check_edges(const Hierarchy& hierarchy, Diagnostics& diagnostics) {
    EdgeChecker(hierarchy, diagnostics).run();
}

}  // namespace hugrun
