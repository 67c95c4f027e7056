#include "hugrun/graph/draw.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "graph/process.hpp"
#include "graph/render/picture.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {
namespace {

using render::Item;
using render::Picture;

/// By module, the nodes to draw with all that they contain.
std::vector<std::vector<Node>> choose(std::span<const Graph> modules, const std::string& function) {
    std::vector<std::vector<Node>> chosen;
    for (const Graph& graph : modules) {
        const Graph::Children all = graph.children(Graph::root());
        chosen.push_back(function.empty() ? std::vector(all.begin(), all.end())
                                          : graph.find_functions(function));
    }
    if (function.empty() || !std::ranges::all_of(chosen, &std::vector<Node>::empty)) return chosen;

    std::vector<std::string> names;
    for (const Graph& graph : modules) {
        for (const Node node : graph.children(Graph::root())) {
            if (graph.enclosing_function(node) == node) names.push_back(printable(graph.op(node).name()));
        }
    }
    fail(Code::UndefinedFunction, "there is no function named {}; the functions are: {}", printable(function),
         names.empty() ? "none" : printable(with_commas(names)));
}

Picture compose(std::span<const Graph> modules, const std::string& function) {
    const std::vector<std::vector<Node>> chosen = choose(modules, function);
    Picture picture;
    for (std::size_t i = 0; i < modules.size(); ++i) {
        if (chosen[i].empty() && !function.empty()) continue;
        const bool is_framed = modules.size() > 1;
        const std::string prefix = is_framed ? fmt::format("m{}", i) : "";
        if (is_framed)
            picture.items.push_back(
                {Item::Kind::Open, render::Role::Module, prefix, fmt::format("Module {}", i)});
        if (chosen[i].empty())
            picture.items.push_back(
                {.role = render::Role::Boundary, .id = prefix + "n0", .title = "empty module"});
        render::add_trees(picture, modules[i], chosen[i], prefix);
        if (is_framed) picture.items.push_back({Item::Kind::Close});
    }
    return picture;
}

void check_svg_limits(const Picture& picture) {
    const auto check = [](std::size_t count, std::size_t limit, std::string_view what) {
        if (count <= limit) return;
        fail(Code::LimitExceeded,
             "the picture has {} {}, and the limit for SVG is {}; draw one function, or write DOT or Mermaid",
             count, what, limit);
    };
    std::size_t depth = 0;
    std::size_t deepest = 0;
    for (const Item& item : picture.items) {
        if (item.kind == Item::Kind::Open) deepest = std::max(deepest, ++depth);
        if (item.kind == Item::Kind::Close) --depth;
    }
    const auto is_seen = [](const render::Arrow& arrow) { return arrow.stroke != render::Stroke::Spacer; };
    check(std::ranges::count(picture.items, Item::Kind::Box, &Item::kind), kMaxSvgBoxes, "boxes");
    check(std::ranges::count_if(picture.arrows, is_seen), kMaxSvgArrows, "arrows");
    check(deepest, kMaxSvgNesting, "levels of nesting");
}

std::string to_svg(const Picture& picture) {
    check_svg_limits(picture);
    const std::optional<ProcessResult> result =
        run_process({"dot", "-Tsvg"}, render::to_dot(picture), kMaxSvgSeconds);
    if (!result)
        fail(Code::Unsupported,
             "SVG needs Graphviz, whose `dot` is not on the PATH; install it, or write DOT or Mermaid");
    if (result->ran_out_of_time) {
        fail(Code::LimitExceeded,
             "Graphviz did not lay out the picture in {} seconds; draw one function, or write DOT or Mermaid",
             kMaxSvgSeconds);
    }
    if (!result->succeeded) {
        fail(Code::Unsupported, "Graphviz could not lay out the picture: {}",
             result->errors.empty() ? "`dot` stopped without a message"
                                    : printable(result->errors.substr(0, result->errors.find('\n'))));
    }
    return result->output;
}

std::string draw_modules(std::span<const Graph> modules, const DrawOptions& options) {
    const Picture picture = compose(modules, options.function);
    if (options.format == DrawFormat::Svg) return to_svg(picture);
    return options.format == DrawFormat::Dot ? render::to_dot(picture) : render::to_mermaid(picture);
}

}  // namespace

std::string draw(const Graph& graph, const DrawOptions& options) {
    return draw_modules({&graph, 1}, options);
}
std::string draw(const Package& package, const DrawOptions& options) {
    return draw_modules(package.modules, options);
}

}  // namespace hugrun
