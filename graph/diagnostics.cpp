#include "graph/diagnostics.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

struct Hint {
    Code code;
    std::string_view text;
};

constexpr Hint kHints[] = {
    {Code::InvalidDefinition, "correct the definition, or export it again from the tool that owns it"},
    {Code::UnknownExtension, "supply its definition with --extension"},
    {Code::UnknownSymbol, "check the spelling, or supply a version that defines it with --extension"},
    {Code::ArgumentCount, "give one argument per parameter; a row of types is one list"},
    {Code::ArgumentKind, "give an argument that the parameter admits"},
    {Code::NotAType, "each port has one type; to pass a whole row, wrap it in a tuple"},
    {Code::BoundMismatch, "store the bound that the type's definition gives"},
    {Code::InvalidVariable, "declare the parameter on the function, with the kind that its uses have"},
    {Code::SignatureMismatch, "store the expected signature, or change the type arguments"},
    {Code::InvalidConstant, "make the value and its type agree"},
    {Code::InvalidOp, "give the op a sum type that has the variants it needs"},
    {Code::RowMismatch, "make the two rows equal, in length and in order"},
    {Code::NoSuchPort, "connect only the ports that the op's signature gives it"},
    {Code::UnconnectedInput, "connect exactly one output to it"},
    {Code::SeveralSources, "keep one of these edges; a Conditional chooses between values"},
    {Code::SuccessorCount, "connect the branch to exactly one block, or to the exit"},
    {Code::PortKindMismatch, "ports are numbered values first, then the static port, then the order port"},
    {Code::TypeMismatch, "connect a value of the expected type; no edge converts one"},
    {Code::Cycle, "remove one of these edges; a TailLoop or a CFG repeats work"},
    {Code::NonLocalLinearValue, "pass it through the ports of the nodes that enclose its use"},
    {Code::NotDominated, "pass the value along the branches instead"},
    {Code::InvalidEntryPoint, "mark a function definition, or another node that contains nodes"},
    {Code::DuplicateName, "rename one of them, make it private, or link the declaration to its definition"},
    {Code::DuplicateOrderEdge, "keep one of them"},
    {Code::EmptyTag, "give the result a name"},
};

struct Describer {
    const Graph& graph;

    std::string operator()(std::monostate /*whole graph*/) const { return {}; }
    std::string operator()(auto place) const { return describe(graph, place); }
};

}  // namespace

std::string describe(const Graph& graph, Node node) {
    return fmt::format("node {} ({})", node.index, to_string(graph.op(node)));
}

std::string describe(const Graph& graph, InPort port) {
    return fmt::format("input {} of {}", port.offset, describe(graph, port.node));
}

std::string describe(const Graph& graph, OutPort port) {
    return fmt::format("output {} of {}", port.offset, describe(graph, port.node));
}

std::string_view usual_hint(Code code) {
    const Hint* hint = std::ranges::find(kHints, code, &Hint::code);
    return hint != std::end(kHints) ? hint->text : std::string_view();
}

void Diagnostics::add(Diagnostic diagnostic) {
    if (full()) return;
    if (diagnostic.severity == Severity::Warning) {
        if (!wants_warnings()) return;
        --warnings_left_;
    } else if (errors_++ == kMost) {
        diagnostic = {.code = Code::LimitExceeded,
                      .message = fmt::format("there are more faults than these {}", kMost),
                      .hint = "mend these, and check again"};
    }
    if (diagnostic.hint.empty()) diagnostic.hint = usual_hint(diagnostic.code);
    if (const std::optional<Node> node = node_of(diagnostic.where)) {
        diagnostic.location = std::visit(Describer{graph_}, diagnostic.where);
        diagnostic.op = to_string(graph_.op(*node));
        diagnostic.source = lines_.find(*node);
        if (const std::optional<Node> function = graph_.enclosing_function(*node)) {
            diagnostic.function = printable(graph_.op(*function).name());
            if (function != node) diagnostic.location += ", in function " + diagnostic.function;
        }
    }
    items_.push_back(std::move(diagnostic));
}

}  // namespace hugrun
