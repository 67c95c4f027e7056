#include <algorithm>
#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"

namespace hugrun {
namespace {

bool may_contain(const Op& parent, const Op& child) {
    const OpKind kind = child.kind();
    switch (parent.kind()) {
        case OpKind::Module: return kind >= OpKind::FuncDefn && kind <= OpKind::Const;
        case OpKind::Conditional: return kind == OpKind::Case;
        case OpKind::Cfg: return kind == OpKind::Block || kind == OpKind::ExitBlock || kind == OpKind::Const;
        default: return parent.has_dataflow_body() && (child.is_dataflow() || kind == OpKind::Const);
    }
}

class StructureChecker {
  public:
    StructureChecker(const Hierarchy& hierarchy, Diagnostics& diagnostics)
        : hierarchy_(hierarchy), graph_(hierarchy.graph()), diagnostics_(diagnostics) {}

    void run() {
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics_.full(); ++i) check_node({i});
        check_public_names();
        if (!graph_.op(graph_.entry_point()).is_container()) {
            diagnostics_.add({.code = Code::InvalidEntryPoint,
                              .where = graph_.entry_point(),
                              .message = "the entry point has no body",
                              .hint = "mark a function definition, or another node that contains nodes"});
        }
    }

  private:
    void check_node(Node node) {
        const Op& op = graph_.op(node);
        if (!may_contain(graph_.op(graph_.parent(node)), op)) {
            diagnostics_.add({.code = Code::WrongParent,
                              .where = node,
                              .message = fmt::format("{} cannot be a child of {}", to_string(op),
                                                     describe(graph_, graph_.parent(node)))});
        }
        if (op.has_dataflow_body()) check_dataflow(node);
        if (op.kind() == OpKind::Conditional) check_conditional(node);
        if (op.kind() == OpKind::Cfg) check_cfg(node);
    }

    /// The first two children must have these kinds. No later one may have the second, nor be an Input.
    bool check_leading_children(Node node, OpKind first, OpKind second) {
        const std::span children = hierarchy_.children(node);
        if (children.size() < 2 || graph_.op(children[0]).kind() != first ||
            graph_.op(children[1]).kind() != second) {
            diagnostics_.add({.code = Code::WrongChildren,
                              .where = node,
                              .message = fmt::format("its first two children must be {} and {}",
                                                     to_string(first), to_string(second))});
            return false;
        }
        for (const Node child : children.subspan(2)) {
            const OpKind kind = graph_.op(child).kind();
            if (kind != second && (kind != first || first != OpKind::Input)) continue;
            diagnostics_.add(
                {.code = Code::WrongChildren,
                 .where = child,
                 .message = fmt::format("{} has a second {}", describe(graph_, node), to_string(kind))});
        }
        return true;
    }

    void check_row(Node node, std::string_view what, std::span<const Type> expected,
                   std::span<const Type> found) {
        if (std::ranges::equal(expected, found)) return;
        diagnostics_.add({.code = Code::RowMismatch,
                          .where = node,
                          .message = fmt::format("{} of {} must be {}, found {}", what,
                                                 describe(graph_, graph_.parent(node)), to_string(expected),
                                                 to_string(found))});
    }

    void check_dataflow(Node node) {
        if (!check_leading_children(node, OpKind::Input, OpKind::Output)) return;
        const std::span children = hierarchy_.children(node);
        const Signature& body = graph_.op(node).scheme().body;
        check_row(children[0], "the inputs", body.inputs(), graph_.op(children[0]).signature().outputs());
        check_row(children[1], "the outputs", body.outputs(), graph_.op(children[1]).signature().inputs());
    }

    void check_conditional(Node node) {
        const Signature& signature = graph_.op(node).signature();
        const std::span variants = signature.inputs()[0].items();
        const std::span cases = hierarchy_.children(node);
        if (cases.size() != variants.size() || cases.empty()) {
            diagnostics_.add({.code = Code::WrongChildren,
                              .where = node,
                              .message = fmt::format(
                                  "{} has {}, but the conditional has {}", to_string(signature.inputs()[0]),
                                  counted(variants.size(), "variant"), counted(cases.size(), "case")),
                              .hint = "a conditional needs one case per variant, and at least one"});
            return;
        }
        for (std::size_t i = 0; i < cases.size(); ++i) {
            if (graph_.op(cases[i]).kind() != OpKind::Case) continue;
            Row inputs(variants[i].items().begin(), variants[i].items().end());
            inputs.insert(inputs.end(), signature.inputs().begin() + 1, signature.inputs().end());
            const Signature& body = graph_.op(cases[i]).scheme().body;
            check_row(cases[i], "the inputs of this case", inputs, body.inputs());
            check_row(cases[i], "the outputs of this case", signature.outputs(), body.outputs());
        }
    }

    void check_cfg(Node node) {
        if (!check_leading_children(node, OpKind::Block, OpKind::ExitBlock)) return;
        const std::span blocks = hierarchy_.children(node);
        const Signature& signature = graph_.op(node).signature();
        check_row(blocks[0], "the inputs", signature.inputs(), graph_.op(blocks[0]).scheme().body.inputs());
        check_row(blocks[1], "the outputs", signature.outputs(), graph_.op(blocks[1]).scheme().body.inputs());
    }

    void check_public_names() {
        std::unordered_map<std::string_view, Node> names;
        for (const Node node : hierarchy_.children(Graph::root())) {
            const Op& op = graph_.op(node);
            if (op.visibility() != Visibility::Public) continue;
            const auto [entry, is_new] = names.emplace(op.name(), node);
            const Op& earlier = graph_.op(entry->second);
            const bool redeclares = op.kind() == OpKind::FuncDecl && earlier.kind() == OpKind::FuncDecl &&
                                    op.scheme() == earlier.scheme();
            if (is_new || redeclares) continue;
            diagnostics_.add({.code = Code::DuplicateName,
                              .where = node,
                              .message = fmt::format("node {} already has the public name {}",
                                                     entry->second.index, printable(op.name())),
                              .hint = "rename one of them, or make it private"});
        }
    }

    const Hierarchy& hierarchy_;
    const Graph& graph_;
    Diagnostics& diagnostics_;
};

}  // namespace

void check_structure(const Hierarchy& hierarchy, Diagnostics& diagnostics) {
    StructureChecker(hierarchy, diagnostics).run();
}

}  // namespace hugrun
