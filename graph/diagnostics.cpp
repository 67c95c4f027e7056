#include "graph/diagnostics.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

std::string joined(std::span<const Diagnostic> diagnostics) {
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += (text.empty() ? "" : "\n") + to_string(diagnostic);
    return text;
}

struct Locator {
    const Graph& graph;

    std::string operator()(std::monostate /*whole graph*/) const { return {}; }
    std::string operator()(Node node) const { return describe(graph, node) + function_of(node); }
    std::string operator()(InPort port) const { return describe(graph, port) + function_of(port.node); }
    std::string operator()(OutPort port) const { return describe(graph, port) + function_of(port.node); }

    std::string function_of(Node node) const {
        const std::optional<Node> function = graph.enclosing_function(node);
        return function && function != node ? ", in function " + printable(graph.op(*function).name()) : "";
    }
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

void Diagnostics::add(Diagnostic diagnostic) {
    if (full()) return;
    if (items_.size() == kMost) {
        diagnostic = {.code = Code::LimitExceeded,
                      .message = fmt::format("there are more faults than these {}", kMost)};
    }
    diagnostic.location = std::visit(Locator{graph_}, diagnostic.where);
    items_.push_back(std::move(diagnostic));
}

std::string to_string(const Diagnostic& diagnostic) {
    std::string text = fmt::format("error[{}]: {}", to_string(diagnostic.code), diagnostic.message);
    if (!diagnostic.location.empty()) text += "\n  at " + diagnostic.location;
    if (!diagnostic.hint.empty()) text += "\n  hint: " + diagnostic.hint;
    return text;
}

Rejected::Rejected(std::vector<Diagnostic> diagnostics)
    : Error(diagnostics.at(0).code, joined(diagnostics)),
      diagnostics_(std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics))) {}

}  // namespace hugrun
