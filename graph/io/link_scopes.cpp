#include "graph/io/link_scopes.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {

LinkScopes::LinkScopes(std::size_t expected) {
    inputs_.reserve(expected);
    outputs_.reserve(expected);
}

void LinkScopes::add_inputs(const Graph& graph, Node node, std::span<const model::Id> links) {
    if (links.size() > graph.input_count(node)) {
        fail(Code::NoSuchPort, "{} {} has {} input links", to_string(graph.op(node)),
             to_string(graph.op(node).signature()), links.size());
    }
    for (std::uint32_t i = 0; i < links.size(); ++i) inputs_.push_back({links[i], {node, i}});
}

void LinkScopes::add_outputs(const Graph& graph, Node node, std::span<const model::Id> links) {
    if (links.size() > graph.output_count(node)) {
        fail(Code::NoSuchPort, "{} {} has {} output links", to_string(graph.op(node)),
             to_string(graph.op(node).signature()), links.size());
    }
    for (std::uint32_t i = 0; i < links.size(); ++i) outputs_.push_back({links[i], {node, i}});
}

/// Returns a bound on the link numbers, renumbering them if they are too sparse to index a table.
std::size_t LinkScopes::compact(std::span<End<InPort>> inputs, std::span<End<OutPort>> outputs) {
    const auto for_each_link = [&](auto visit) {
        for (auto& end : inputs) visit(end.link);
        for (auto& end : outputs) visit(end.link);
    };
    std::size_t bound = 0;
    for_each_link([&](model::Id link) { bound = std::max(bound, std::size_t{link} + 1); });
    if (bound <= 2 * (inputs.size() + outputs.size())) return bound;

    std::vector<model::Id> used;
    for_each_link([&](model::Id link) { used.push_back(link); });
    std::ranges::sort(used);
    for_each_link([&](model::Id& link) { link = std::ranges::lower_bound(used, link) - used.begin(); });
    return used.size();
}

void LinkScopes::close(Graph& graph) {
    struct Link {
        std::uint32_t output_count = 0;
        std::uint32_t first = 0;  // One of its outputs; later, if it has several, its one input.
    };
    constexpr std::uint32_t kJoined = UINT32_MAX;
    const Start start = starts_.back();
    const std::span inputs = std::span(inputs_).subspan(start.input);
    const std::span outputs = std::span(outputs_).subspan(start.output);
    detail::Table<Link> links(compact(inputs, outputs));
    for (std::uint32_t i = 0; i < outputs.size(); ++i) {
        if (links[outputs[i].link].output_count++ == 0) links[outputs[i].link].first = i;
    }
    for (std::uint32_t i = 0; i < inputs.size(); ++i) {
        Link& link = links[inputs[i].link];
        if (link.output_count == 1) {
            graph.connect(outputs[link.first].port, inputs[i].port);
        } else if (link.output_count == kJoined) {
            const InPort port = inputs[i].port;
            fail(Code::MalformedModel,
                 "the link at input {} of node {} ({}) joins several outputs to several inputs", port.offset,
                 port.node.index, to_string(graph.op(port.node)));
        } else if (link.output_count > 1) {
            link = {kJoined, i};
        }
    }
    for (const auto& [link, port] : outputs) {
        if (links[link].output_count == kJoined) graph.connect(port, inputs[links[link].first].port);
    }
    inputs_.resize(start.input);
    outputs_.resize(start.output);
    starts_.pop_back();
}

}  // namespace hugrun
