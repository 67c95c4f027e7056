#include "hugrun/graph/diagnostic.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"
#include "graph/diagnostics.hpp"

namespace hugrun {
namespace {

std::string_view name_of(Severity severity) { return severity == Severity::Error ? "error" : "warning"; }

std::string joined(std::span<const Diagnostic> diagnostics) {
    return separated_by("\n", diagnostics, [](const Diagnostic& each) { return to_string(each); });
}

std::string text_or_null(std::string_view text) { return text.empty() ? "null" : json_quoted(text); }

std::string port_json(const Place& place) {
    if (const auto* port = std::get_if<InPort>(&place)) {
        return fmt::format(R"({{"direction":"input","offset":{}}})", port->offset);
    }
    if (const auto* port = std::get_if<OutPort>(&place)) {
        return fmt::format(R"({{"direction":"output","offset":{}}})", port->offset);
    }
    return "null";
}

std::string source_json(const SourceLine& source) {
    return fmt::format(R"({{"file":{},"line":{},"column":{}}})", text_or_null(source.file), source.line,
                       source.column != 0 ? std::to_string(source.column) : "null");
}

}  // namespace

std::optional<Node> node_of(const Place& place) {
    if (const auto* port = std::get_if<InPort>(&place)) return port->node;
    if (const auto* port = std::get_if<OutPort>(&place)) return port->node;
    if (const auto* node = std::get_if<Node>(&place)) return *node;
    return std::nullopt;
}

std::string to_string(const SourceLine& source) {
    std::string text = source.file.empty() ? "line " : printable(source.file) + ":";
    text += std::to_string(source.line);
    if (source.column != 0) text += fmt::format(":{}", source.column);
    return text;
}

std::string to_string(const Diagnostic& diagnostic) {
    std::string text = fmt::format("{}[{}]: {}", name_of(diagnostic.severity), to_string(diagnostic.code),
                                   diagnostic.message);
    if (!diagnostic.location.empty()) text += "\n  at " + diagnostic.location;
    if (diagnostic.module) {
        text +=
            fmt::format("{}in module {}", diagnostic.location.empty() ? "\n  " : ", ", *diagnostic.module);
    }
    if (diagnostic.source) text += "\n  source: " + to_string(*diagnostic.source);
    if (!diagnostic.hint.empty()) text += "\n  hint: " + diagnostic.hint;
    return text;
}

std::string to_json(const Diagnostic& diagnostic) {
    const std::optional<Node> node = node_of(diagnostic.where);
    const std::pair<std::string_view, std::string> members[] = {
        {"severity", json_quoted(name_of(diagnostic.severity))},
        {"code", json_quoted(to_string(diagnostic.code))},
        {"message", json_quoted(diagnostic.message)},
        {"module", diagnostic.module ? std::to_string(*diagnostic.module) : "null"},
        {"function", text_or_null(diagnostic.function)},
        {"node", node ? std::to_string(node->index) : "null"},
        {"op", text_or_null(diagnostic.op)},
        {"port", port_json(diagnostic.where)},
        {"expected", text_or_null(diagnostic.expected)},
        {"found", text_or_null(diagnostic.found)},
        {"source", diagnostic.source ? source_json(*diagnostic.source) : "null"},
        {"hint", text_or_null(diagnostic.hint)},
    };
    std::string text;
    for (const auto& [key, value] : members)
        text += fmt::format(R"({}"{}":{})", text.empty() ? '{' : ',', key, value);
    return text + "}";
}

bool has_errors(std::span<const Diagnostic> diagnostics) {
    return std::ranges::count(diagnostics, Severity::Error, &Diagnostic::severity) != 0;
}

std::vector<Diagnostic> diagnostics_of(const Error& error) {
    if (const auto* rejected = dynamic_cast<const Rejected*>(&error)) {
        return {rejected->diagnostics().begin(), rejected->diagnostics().end()};
    }
    Diagnostic diagnostic{
        .code = error.code(), .message = error.what(), .hint = std::string(usual_hint(error.code()))};
    if (const auto* mismatch = dynamic_cast<const Mismatch*>(&error)) {
        diagnostic.expected = mismatch->expected();
        diagnostic.found = mismatch->found();
    }
    return {diagnostic};
}

Rejected::Rejected(std::vector<Diagnostic> diagnostics)
    : Error(diagnostics.at(0).code, joined(diagnostics)),
      diagnostics_(std::make_shared<const std::vector<Diagnostic>>(std::move(diagnostics))) {}

}  // namespace hugrun
