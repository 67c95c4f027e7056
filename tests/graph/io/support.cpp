#include "tests/graph/io/support.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "hugrun/graph/validate.hpp"

namespace hugrun::test {
namespace {

/// Terms are interned, so the hash tells apart what the short text does not.
std::string exact(const Term& term) { return fmt::format("{}#{:x} ", to_string(term), term.hash()); }

std::string exact(const Constant& value) {
    std::string text = fmt::format("<{} {}{} {} {} ", static_cast<int>(value.kind()), exact(value.type()),
                                   value.number(), value.name(), value.text());
    for (const Constant& item : value.items()) text += exact(item);
    return text + ">";
}

class Outliner {
  public:
    explicit Outliner(const Graph& graph) : graph_(graph), numbers_(graph.node_count()) {
        number(Graph::root());
    }

    std::string text() const {
        std::string text;
        for (const Node node : order_) {
            text += fmt::format("{} in {}: {}", numbers_[node.index], numbers_[graph_.parent(node).index],
                                contents(node));
            for (InPort port{node, 0}; port.offset < graph_.input_count(node); ++port.offset)
                text += sources(port);
            text += '\n';
        }
        for (const auto& [name, version] : graph_.requirements())
            text += fmt::format("needs {} {}\n", name, to_string(version));
        return text + fmt::format("entry {}\n", numbers_[graph_.entry_point().index]);
    }

  private:
    void number(Node node) {
        numbers_[node.index] = order_.size();
        order_.push_back(node);
        for (const Node child : graph_.children(node)) {
            if (!graph_.op(child).value()) number(child);
        }
        for (const Node child : graph_.children(node)) {
            if (graph_.op(child).value() && graph_.targets({child, 0}).empty()) number(child);
        }
    }

    std::string contents(Node node) const {
        const Op& op = graph_.op(node);
        std::string text = fmt::format("{} {} {} {} {}{}", to_string(op),
                                       to_string(op.extension_op().version.value_or(Version{})),
                                       static_cast<int>(op.visibility()), op.tag(),
                                       exact(op.signature().type()), exact(op.scheme().body.type()));
        for (const Term& term : op.scheme().parameters) text += exact(term);
        for (const Term& term : op.arguments()) text += exact(term);
        if (op.value()) text += exact(op.value());
        for (const Metadata& item : graph_.metadata(node))
            text += item.other ? exact(item.other) : exact(item.key) + exact(item.json);
        return text;
    }

    std::string sources(InPort port) const {
        std::vector<std::string> names;
        for (const auto [node, offset] : graph_.sources(port)) {
            names.push_back(graph_.op(node).value() ? contents(node)
                                                    : fmt::format("{}.{} ", numbers_[node.index], offset));
        }
        std::ranges::sort(names);
        std::string text = "| ";
        for (const std::string& name : names) text += name;
        return text;
    }

    const Graph& graph_;
    std::vector<std::size_t> numbers_;
    std::vector<Node> order_;
};

}  // namespace

std::string sample(std::string_view name) {
    return read_file(project_file(fmt::format("tests/data/formats/{}", name)));
}

std::string module_text(std::string_view nodes) { return fmt::format("HUGRiHJv(@(hugr 0) (mod)\n{}", nodes); }

std::string function_text(std::string_view body) {
    return module_text(
        fmt::format("(define-func public main (core.fn [] []) (dfg (signature (core.fn [] []))\n{}))", body));
}

Error read_error(std::string_view file, const Limits& limits) {
    return error_of([&] { read_package(file, {.limits = limits}); });
}

bool is_valid(const Package& package) {
    return std::ranges::all_of(package.modules, [](const Graph& module) { return validate(module).empty(); });
}

std::string outline(const Package& package) {
    std::string text;
    for (const Graph& module : package.modules) text += Outliner(module).text();
    return text;
}

}  // namespace hugrun::test
