#include <boost/container_hash/hash.hpp>
#include <unordered_set>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"
#include "graph/validate/mismatch.hpp"
#include "graph/validate/path_checker.hpp"
#include "graph/validate/use_checker.hpp"

namespace hugrun {
namespace {

/// Visits each edge at its target, and reports at most one fault for it.
class EdgeChecker {
  public:
    explicit EdgeChecker(Validation& validation)
        : validation_(validation), graph_(validation.graph), uses_(validation), paths_(validation) {}

    void run() {
        const Diagnostics& diagnostics = validation_.diagnostics;
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics.full(); ++i) {
            const Op& op = graph_.op(Node{i});
            const std::uint32_t ports = graph_.input_count({i});
            for (InPort port{{i}, 0}; port.offset < ports && !diagnostics.full(); ++port.offset) {
                if (!is_plain(op, port)) check_input(op.input_kind(port.offset), port);
            }
        }
        for (const Node cfg : uses_.run()) paths_.distrust_branches(cfg);
        paths_.run();
    }

  private:
    /// Accepts most ports quickly: an unused order port, or a value of the right type from one sibling.
    bool is_plain(const Op& op, InPort port) {
        const Graph::Sources sources = graph_.sources(port);
        const PortKind kind = op.input_kind(port.offset);
        if (sources.empty()) return kind == PortKind::Order;
        if (kind != PortKind::Value || std::next(sources.begin()) != sources.end()) return false;
        const OutPort source = sources.front();
        const std::span given = graph_.op(source.node).signature().outputs();
        if (source.offset >= given.size() || given[source.offset] != op.signature().inputs()[port.offset] ||
            graph_.parent(source.node) != graph_.parent(port.node) || validation_.is_excused(source.node) ||
            validation_.is_excused(port.node)) {
            return false;
        }
        paths_.add_dependency(source.node, port.node);
        return true;
    }

    void check_input(PortKind kind, InPort port) {
        const Graph::Sources sources = graph_.sources(port);
        const std::size_t count = sources.size();
        bool is_in_doubt = validation_.is_excused(port.node);
        if (!is_in_doubt && count != 1 && (kind == PortKind::Value || kind == PortKind::Static)) {
            report_sources(kind, port, count);
            is_in_doubt = true;
        }
        for (const OutPort source : sources) {
            if (validation_.diagnostics.full()) return;
            if (is_in_doubt || validation_.is_excused(source.node) || !check_edge(kind, source, port))
                distrust(source, port);
        }
        if (kind == PortKind::Order && count > 1) check_repeats(port);
    }

    void distrust(OutPort source, InPort target) {
        uses_.discount(source);
        paths_.distrust_source(source.node);
        for (const Node end : {source.node, target.node}) {
            const OpKind kind = graph_.op(end).kind();
            if (kind == OpKind::Block || kind == OpKind::ExitBlock)
                paths_.distrust_branches(graph_.parent(end));
        }
    }

    void report_sources(PortKind kind, InPort port, std::size_t count) {
        const bool loads_constant = graph_.op(port.node).kind() == OpKind::LoadConstant;
        const std::string what = kind == PortKind::Value ? to_string(graph_.type_of(port))
                                 : loads_constant        ? "constant"
                                                         : "function";
        const std::string problem =
            count == 0 ? "is not connected"
                       : fmt::format("has {} sources: {}", count, describe_all(graph_, graph_.sources(port)));
        uses_.report_input(port, {.code = count == 0 ? Code::UnconnectedInput : Code::SeveralSources,
                                  .message = fmt::format("this input needs one {}, but {}", what, problem),
                                  .expected = what});
    }

    void check_repeats(InPort port) {
        if (!validation_.diagnostics.wants_warnings()) return;
        ordered_before_.resize(graph_.node_count());
        for (const OutPort source : graph_.sources(port)) {
            if (std::exchange(ordered_before_[source.node.index], port.node) != port.node) continue;
            return validation_.diagnostics.add(
                {.code = Code::DuplicateOrderEdge,
                 .where = port,
                 .message =
                     fmt::format("more than one order edge comes from {}", describe(graph_, source.node)),
                 .severity = Severity::Warning});
        }
    }

    /// Always returns false, as a check does for an edge at fault.
    bool report(OutPort source, InPort target, Diagnostic diagnostic) {
        diagnostic.message += ", from " + describe(graph_, source);
        uses_.report_input(target, std::move(diagnostic));
        return false;
    }

    bool report_kinds(OutPort source, InPort target, std::string_view expected, std::string_view found) {
        return report(
            source, target,
            {.code = Code::PortKindMismatch,
             .message = fmt::format("this port takes {} edges, found one of kind {}", expected, found),
             .expected = std::string(expected),
             .found = std::string(found)});
    }

    bool check_edge(PortKind kind, OutPort source, InPort target) {
        const PortKind given = graph_.op(source.node).output_kind(source.offset);
        if (given != kind) return report_kinds(source, target, to_string(kind), to_string(given));
        if (kind == PortKind::Value &&
            !check_type(source, target, graph_.type_of(target), graph_.type_of(source)))
            return false;
        if (kind == PortKind::Static && !check_static(source, target)) {
            validation_.excuse(target.node);  // Its own types may be the ones that are wrong.
            return false;
        }
        return check_scope(kind, source, target) &&
               (kind != PortKind::Control || check_branch(source, target));
    }

    template <class Shape>
    bool check_type(OutPort source, InPort target, const Shape& expected, const Shape& found) {
        if (expected == found) return true;
        // A source that many inputs disagree with in the same way is one fault.
        const bool is_new = mistyped_.emplace(source, to_string(expected)).second;
        return is_new && report(source, target, mismatch(Code::TypeMismatch, expected, found));
    }

    bool check_static(OutPort source, InPort target) {
        const Op& from = graph_.op(source.node);
        const Op& to = graph_.op(target.node);
        const bool gives_constant = from.kind() == OpKind::Const;
        if (gives_constant != (to.kind() == OpKind::LoadConstant)) {
            return report_kinds(source, target, gives_constant ? "function" : "constant",
                                gives_constant ? "constant" : "function");
        }
        if (gives_constant)
            return check_type(source, target, to.signature().outputs()[0], from.value().type());
        // Comparing parameters takes time, and any number of nodes may share these two ops.
        const std::pair ops(&from, &to);
        if (equal_schemes_.contains(ops)) return true;
        if (!check_type(source, target, to.scheme(), from.scheme())) return false;
        if (!to.scheme().parameters.empty()) equal_schemes_.insert(ops);
        return true;
    }

    bool check_branch(OutPort source, InPort target) {
        const Term& outputs = graph_.op(source.node).scheme().body.type()[1];
        const Term& inputs = graph_.op(target.node).scheme().body.type()[0];
        return branches_.matches(outputs, source.offset, inputs) ||
               report(source, target,
                      mismatch(Code::TypeMismatch, inputs.items(), branch_row(outputs, source.offset)));
    }

    bool check_scope(PortKind kind, OutPort source, InPort target) {
        const Node parent = graph_.parent(source.node);
        const std::optional<Node> sibling = validation_.hierarchy.child_towards(parent, target.node);
        if (sibling != target.node && !check_non_local(kind, source, target)) return false;
        if (sibling) {
            paths_.add_dependency(source.node, *sibling);
            return true;
        }
        const Node cfg = graph_.parent(parent);
        const std::optional<Node> block = validation_.hierarchy.child_towards(cfg, target.node);
        if (kind == PortKind::Value && graph_.op(cfg).kind() == OpKind::Cfg && block) {
            paths_.add_crossing(source, target, *block);
            return true;
        }
        return report(
            source, target,
            {.code = Code::OutOfScope,
             .message = "this input comes from a region that does not enclose it",
             .hint = kind == PortKind::Value ? "pass the value through the outputs of that region"
                                             : "move the constant to a region that encloses all its uses"});
    }

    /// Whether an edge of this kind and type may leave its region at all.
    bool check_non_local(PortKind kind, OutPort source, InPort target) {
        if (kind == PortKind::Order || kind == PortKind::Control) {
            return report(
                source, target,
                {.code = Code::OutOfScope,
                 .message = fmt::format("{} edges join only siblings, but this one comes from another region",
                                        to_string(kind)),
                 .hint = kind == PortKind::Order ? "order the siblings that enclose the two nodes"
                                                 : "leave a CFG through its exit block"});
        }
        if (kind == PortKind::Static || graph_.type_of(source).is_copyable()) return true;
        const std::string type = to_string(graph_.type_of(source));
        return report(source, target,
                      {.code = Code::NonLocalLinearValue,
                       .message = fmt::format("this {} is linear, but comes from another region", type),
                       .found = type});
    }

    using OpPair = std::pair<const Op*, const Op*>;

    Validation& validation_;
    const Graph& graph_;
    UseChecker uses_;
    PathChecker paths_;
    BranchMatcher branches_;
    std::set<std::pair<OutPort, std::string>> mistyped_;
    std::unordered_set<OpPair, boost::hash<OpPair>> equal_schemes_;
    std::vector<Node> ordered_before_;  // For each node, the last target of its order edges that was seen.
};

}  // namespace

void check_edges(Validation& validation) { EdgeChecker(validation).run(); }

}  // namespace hugrun
