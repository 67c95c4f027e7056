#include "hugrun/graph/graph.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

std::uint32_t next_index(std::size_t size, std::string_view what) {
    if (size >= UINT32_MAX) fail(Code::LimitExceeded, "a graph cannot hold 2^32 {}", what);
    return static_cast<std::uint32_t>(size);
}

}  // namespace

Graph::Graph(std::shared_ptr<const Registry> registry) : registry_(std::move(registry)) {
    nodes_.push_back({root(), root(), add_op(Op::module()), 0, 0});
}

void Graph::require_node(Node node) const {
    if (node.index >= node_count()) fail(Code::MalformedModel, "there is no node {}", node.index);
}

void Graph::reserve(std::size_t nodes, std::size_t ports, std::size_t edges) {
    nodes_.reserve(nodes);
    ports_.reserve(ports);
    edges_.reserve(edges);
}

OpId Graph::add_op(Op op) {
    const OpId id{next_index(ops_.size(), "ops")};
    ops_.push_back(std::make_shared<const Op>(std::move(op)));
    return id;
}

Node Graph::add_node(Node parent, OpId op) {
    require_node(parent);
    const Op& stored = *ops_.at(static_cast<std::size_t>(op));
    const Node node{next_index(nodes_.size(), "nodes")};
    const std::uint32_t inputs = stored.input_count();
    const std::uint32_t end = next_index(ports_.size() + inputs + stored.output_count(), "ports");
    const auto first = static_cast<std::uint32_t>(ports_.size());
    while (ports_.size() < end) ports_.push_back(kNone);
    nodes_.push_back({node, parent, op, first, first + inputs});
    Children::append(nodes_.data(), nodes_[parent.index].last_child, node.index);
    return node;
}

void Graph::connect(OutPort source, InPort target) {
    require_node(source.node);
    require_node(target.node);
    if (source.offset >= output_count(source.node)) {
        fail(Code::NoSuchPort, "node {} ({}) has no output {}", source.node.index, to_string(op(source.node)),
             source.offset);
    }
    if (target.offset >= input_count(target.node)) {
        fail(Code::NoSuchPort, "node {} ({}) has no input {}", target.node.index, to_string(op(target.node)),
             target.offset);
    }
    const std::uint32_t edge = next_index(edges_.size(), "edges");
    edges_.push_back({source, target, kNone, kNone});
    Targets::append(edges_.data(), ports_[index_of(source)], edge);
    Sources::append(edges_.data(), ports_[index_of(target)], edge);
}

void Graph::order(Node first, Node second) {
    require_node(first);
    require_node(second);
    if (!op(first).is_dataflow() || op(first).kind() == OpKind::Output || !op(second).is_dataflow() ||
        op(second).kind() == OpKind::Input) {
        fail(Code::NoSuchPort, "no order edge can go from node {} ({}) to node {} ({})", first.index,
             to_string(op(first)), second.index, to_string(op(second)));
    }
    connect({first, output_count(first) - 1}, {second, input_count(second) - 1});
}

void Graph::set_entry_point(Node node) {
    require_node(node);
    entry_point_ = node;
}

void Graph::add_metadata(Node node, Metadata item) {
    require_node(node);
    const std::uint32_t entry = next_index(metadata_.size(), "items of metadata");
    metadata_.push_back({std::move(item), kNone});
    MetadataItems::append(metadata_.data(), nodes_[node.index].last_metadata, entry);
}

std::optional<std::string_view> Graph::metadata(Node node, std::string_view key) const {
    std::optional<std::string_view> json;
    for (const Metadata& item : metadata(node)) {
        if (!item.other && item.key.text() == key) json = item.json.text();
    }
    return json;
}

void Graph::require(const Requirement& requirement) {
    constexpr std::size_t kMost = 10'000;
    if (std::ranges::find(requirements_, requirement) != requirements_.end()) return;
    if (requirements_.size() == kMost) fail(Code::LimitExceeded, "more than {} extensions are used", kMost);
    requirements_.push_back(requirement);
}

std::optional<Node> Graph::enclosing_function(Node node) const {
    for (; node != root(); node = parent(node)) {
        if (op(node).kind() == OpKind::FuncDefn || op(node).kind() == OpKind::FuncDecl) return node;
    }
    return std::nullopt;
}

std::vector<Node> Graph::find_functions(std::string_view name) const {
    const std::string suffix = fmt::format(".{}", name);
    std::vector<Node> exact;
    std::vector<Node> by_suffix;
    for (const Node child : children(root())) {
        if (enclosing_function(child) != child) continue;
        if (op(child).name() == name) exact.push_back(child);
        if (op(child).name().ends_with(suffix)) by_suffix.push_back(child);
    }
    return exact.empty() ? by_suffix : exact;
}

}  // namespace hugrun
