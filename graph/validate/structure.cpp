#include <algorithm>
#include <unordered_map>

#include "extension/fail.hpp"
#include "graph/validate/checks.hpp"
#include "graph/validate/mismatch.hpp"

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

std::string_view proper_place(const Op& op) {
    switch (op.kind()) {
        case OpKind::Module: return "a module is always the root; a package can hold several";
        case OpKind::Const: return "a constant belongs in the module, a CFG or a dataflow region";
        case OpKind::Case: return "a case belongs in a Conditional";
        case OpKind::Block:
        case OpKind::ExitBlock: return "a block belongs in a CFG";
        default:
            return op.is_dataflow() ? "it belongs in the body of a function, DFG, case, loop or block"
                                    : "functions and aliases belong directly in the module";
    }
}

const Term& inputs_of(const Signature& signature) { return signature.type()[0]; }
const Term& outputs_of(const Signature& signature) { return signature.type()[1]; }

class StructureChecker {
  public:
    explicit StructureChecker(Validation& validation)
        : validation_(validation),
          hierarchy_(validation.hierarchy),
          graph_(validation.graph),
          diagnostics_(validation.diagnostics) {}

    void run() {
        for (std::uint32_t i = 1; i < graph_.node_count() && !diagnostics_.full(); ++i) check_node({i});
        check_public_names();
        if (!graph_.op(graph_.entry_point()).is_container()) {
            diagnostics_.add({.code = Code::InvalidEntryPoint,
                              .where = graph_.entry_point(),
                              .message = "the entry point has no body"});
        }
    }

  private:
    const Signature& body_of(Node node) const { return graph_.op(node).scheme().body; }
    bool is_misplaced(Node node) const {
        return !may_contain(graph_.op(graph_.parent(node)), graph_.op(node));
    }

    void check_node(Node node) {
        const Op& op = graph_.op(node);
        if (op.has_dataflow_body()) check_dataflow(node);
        if (op.kind() == OpKind::Conditional) check_conditional(node);
        if (op.kind() == OpKind::Cfg) check_cfg(node);
        if (is_misplaced(node)) report_misplaced(node);
    }

    void report_misplaced(Node node) {
        validation_.excuse(node);
        const Node parent = graph_.parent(node);
        const bool has_room = graph_.op(parent).is_container();
        if (!has_room && hierarchy_.position(node) > 0) return;
        diagnostics_.add(
            {.code = Code::WrongParent,
             .where = node,
             .message = fmt::format("{} cannot be a child of {}{}", to_string(graph_.op(node)),
                                    describe(graph_, parent), has_room ? "" : ", which has no body"),
             .hint = std::string(proper_place(graph_.op(node)))});
    }

    /// The first two children must have these kinds. No later one may have the second, nor be an Input.
    bool check_leading_children(Node node, OpKind first, OpKind second) {
        const std::span children = hierarchy_.children(node);
        if (children.size() < 2 || graph_.op(children[0]).kind() != first ||
            graph_.op(children[1]).kind() != second) {
            report_leading_children(node, fmt::format("{} and {}", to_string(first), to_string(second)));
            return false;
        }
        for (const Node child : children.subspan(2)) {
            const OpKind kind = graph_.op(child).kind();
            if (kind != second && kind != (first == OpKind::Input ? first : second)) continue;
            validation_.excuse(child);
            diagnostics_.add(
                {.code = Code::WrongChildren,
                 .where = child,
                 .message = fmt::format("{} has a second {}", describe(graph_, node), to_string(kind)),
                 .hint = "move its edges to the first one, and remove it"});
        }
        return true;
    }

    void report_leading_children(Node node, const std::string& expected) {
        const std::span children = hierarchy_.children(node);
        std::string found = children.empty() ? "no children" : to_string(graph_.op(children[0]));
        if (!children.empty())
            found += children.size() > 1 ? " and " + to_string(graph_.op(children[1])) : " alone";
        diagnostics_.add(
            {.code = Code::WrongChildren,
             .where = node,
             .message = fmt::format("its first two children must be {}, found {}", expected, found),
             .hint = fmt::format("add {} before any other child", expected),
             .expected = expected,
             .found = found});
        for (const Node child : children) validation_.excuse(child);
    }

    void report_rows(Node child, std::string_view what, std::span<const Type> expected,
                     std::span<const Type> found) {
        Diagnostic diagnostic = mismatch(Code::RowMismatch, expected, found);
        diagnostic.where = child;
        diagnostic.message = fmt::format("{} differ from what {} declares: {}", what,
                                         describe(graph_, graph_.parent(child)), diagnostic.message);
        diagnostics_.add(std::move(diagnostic));
        validation_.excuse(child);
    }

    /// The first two children of `node` stand for its inputs and its outputs.
    void check_boundary(Node node, const Signature& declared, const Term& inputs, const Term& outputs) {
        if (validation_.is_excused(node)) return;
        const auto check = [&](Node child, std::string_view what, const Term& expected, const Term& found) {
            if (expected == found || validation_.is_excused(child)) return;
            report_rows(child, what, expected.items(), found.items());
            validation_.excuse(node);  // Either of the two may be the one that is wrong.
        };
        check(hierarchy_.children(node)[0], "the inputs", inputs_of(declared), inputs);
        check(hierarchy_.children(node)[1], "the outputs", outputs_of(declared), outputs);
    }

    void check_dataflow(Node node) {
        if (!check_leading_children(node, OpKind::Input, OpKind::Output)) return;
        const std::span children = hierarchy_.children(node);
        check_boundary(node, body_of(node), outputs_of(graph_.op(children[0]).signature()),
                       inputs_of(graph_.op(children[1]).signature()));
    }

    void check_cfg(Node node) {
        if (!check_leading_children(node, OpKind::Block, OpKind::ExitBlock)) return;
        const std::span blocks = hierarchy_.children(node);
        check_boundary(node, graph_.op(node).signature(), inputs_of(body_of(blocks[0])),
                       inputs_of(body_of(blocks[1])));
    }

    void check_conditional(Node node) {
        const Type& sum = graph_.op(node).signature().inputs()[0];
        std::vector<Node> cases;
        std::ranges::remove_copy_if(hierarchy_.children(node), std::back_inserter(cases),
                                    [&](Node child) { return is_misplaced(child); });
        if (cases.size() == sum.items().size() && !cases.empty()) return check_cases(node, cases);
        diagnostics_.add(
            {.code = Code::WrongChildren,
             .where = node,
             .message = fmt::format("{} has {}, and the conditional has {}", to_string(sum),
                                    counted(sum.items().size(), "variant"), counted(cases.size(), "case")),
             .hint = "a conditional needs one case per variant, and at least one",
             .expected = counted(std::max<std::size_t>(sum.items().size(), 1), "case"),
             .found = counted(cases.size(), "case")});
        validation_.excuse(node);
    }

    void check_cases(Node node, std::span<const Node> cases) {
        if (validation_.is_excused(node)) return;
        const Signature& declared = graph_.op(node).signature();
        std::vector<std::size_t> wrong_inputs;
        std::vector<std::size_t> wrong_outputs;
        for (std::size_t i = 0; i < cases.size(); ++i) {
            if (validation_.is_excused(cases[i])) continue;
            const Signature& body = body_of(cases[i]);
            if (!branches_.matches(inputs_of(declared), i, inputs_of(body))) wrong_inputs.push_back(i);
            if (outputs_of(declared) != outputs_of(body)) wrong_outputs.push_back(i);
        }
        // If no case agrees with the conditional, that is one fault, and likely the conditional's.
        for (std::vector<std::size_t>* wrong : {&wrong_inputs, &wrong_outputs}) {
            if (wrong->size() < cases.size()) continue;
            wrong->resize(1);
            validation_.excuse(node);
        }
        for (const std::size_t i : wrong_inputs) {
            if (diagnostics_.full()) return;
            report_rows(cases[i], fmt::format("the inputs of case {}", i), branch_row(inputs_of(declared), i),
                        body_of(cases[i]).inputs());
        }
        for (const std::size_t i : wrong_outputs) {
            if (diagnostics_.full()) return;
            report_rows(cases[i], fmt::format("the outputs of case {}", i), declared.outputs(),
                        body_of(cases[i]).outputs());
        }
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
                                                     entry->second.index, printable(op.name()))});
        }
    }

    Validation& validation_;
    const Hierarchy& hierarchy_;
    const Graph& graph_;
    Diagnostics& diagnostics_;
    BranchMatcher branches_;
};

}  // namespace

void check_structure(Validation& validation) { StructureChecker(validation).run(); }

}  // namespace hugrun
