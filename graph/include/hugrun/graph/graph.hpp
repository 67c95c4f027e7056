#pragma once

#include <iterator>

#include "hugrun/graph/detail/table.hpp"
#include "hugrun/graph/op.hpp"

namespace hugrun {

struct Node {
    std::uint32_t index = 0;
    friend auto operator<=>(const Node&, const Node&) = default;
};

struct InPort {
    Node node;
    std::uint32_t offset = 0;
    friend auto operator<=>(const InPort&, const InPort&) = default;
};

struct OutPort {
    Node node;
    std::uint32_t offset = 0;
    friend auto operator<=>(const OutPort&, const OutPort&) = default;
};

/// An op that a graph stores once for all the nodes that have it.
enum class OpId : std::uint32_t {};

/// The key and the JSON text of one item of a node's metadata, as string terms.
struct Metadata {
    Term key;
    Term json;
    /// For an item that is not JSON, and has an empty key: the model's term, kept only to be written again.
    Term other = {};
};

/// A version of an extension that a graph's types were written against.
struct Requirement {
    std::string extension;
    Version version;
    friend bool operator==(const Requirement&, const Requirement&) = default;
};

namespace detail {

/// The range of a ring of entries in a table, which is known by its last entry. Rings are in the order of
/// addition, and any addition to the table invalidates the range.
template <class Entry, class Value, Value Entry::*kValue, std::uint32_t Entry::*kNext>
class Ring {
  public:
    static constexpr std::uint32_t kNone = UINT32_MAX;

    class iterator {
      public:
        using value_type = Value;
        using difference_type = std::ptrdiff_t;

        iterator() = default;
        iterator(const Entry* table, std::uint32_t last)
            : table_(table), here_(last == kNone ? kNone : table[last].*kNext), last_(last) {}

        const Value& operator*() const { return table_[here_].*kValue; }
        iterator& operator++() {
            here_ = here_ == last_ ? kNone : table_[here_].*kNext;
            return *this;
        }
        iterator operator++(int) { return std::exchange(*this, ++iterator(*this)); }
        bool operator==(const iterator& other) const { return here_ == other.here_; }

      private:
        const Entry* table_ = nullptr;
        std::uint32_t here_ = kNone;
        std::uint32_t last_ = kNone;
    };

    Ring(const Entry* table, std::uint32_t last) : table_(table), last_(last) {}

    iterator begin() const { return {table_, last_}; }
    iterator end() const { return {}; }
    bool empty() const { return last_ == kNone; }
    const Value& front() const { return *begin(); }
    /// Takes linear time.
    std::size_t size() const { return std::ranges::distance(begin(), end()); }

    static void append(Entry* table, std::uint32_t& last, std::uint32_t entry) {
        table[entry].*kNext = last == kNone ? entry : std::exchange(table[last].*kNext, entry);
        last = entry;
    }

  private:
    const Entry* table_;
    std::uint32_t last_;
};

}  // namespace detail

/// One HUGR module: a tree of nodes, with edges between their ports. It only grows, and a node comes after
/// its parent. Nothing here checks HUGR's rules: see `validate`, and `builder.hpp` for checked wiring.
class Graph {
    static constexpr std::uint32_t kNone = UINT32_MAX;

    struct NodeEntry {
        Node self;
        Node parent;
        OpId op;
        std::uint32_t first_input;  // Its inputs, then its outputs, in `ports_`.
        std::uint32_t first_output;
        std::uint32_t next_sibling = kNone;
        std::uint32_t last_child = kNone;
        std::uint32_t last_metadata = kNone;
    };
    struct EdgeEntry {
        OutPort source;
        InPort target;
        std::uint32_t next_from_source;
        std::uint32_t next_to_target;
    };
    struct MetadataEntry {
        Metadata item;
        std::uint32_t next;
    };

  public:
    using Children = detail::Ring<NodeEntry, Node, &NodeEntry::self, &NodeEntry::next_sibling>;
    using Targets = detail::Ring<EdgeEntry, InPort, &EdgeEntry::target, &EdgeEntry::next_from_source>;
    using Sources = detail::Ring<EdgeEntry, OutPort, &EdgeEntry::source, &EdgeEntry::next_to_target>;
    using MetadataItems = detail::Ring<MetadataEntry, Metadata, &MetadataEntry::item, &MetadataEntry::next>;

    /// An empty module, whose names resolve in `registry`.
    explicit Graph(std::shared_ptr<const Registry> registry = std::make_shared<Registry>());

    const Registry& registry() const { return *registry_; }
    static Node root() { return {}; }
    std::uint32_t node_count() const { return static_cast<std::uint32_t>(nodes_.size()); }
    std::size_t port_count() const { return ports_.size(); }
    std::size_t edge_count() const { return edges_.size(); }
    std::size_t op_count() const { return ops_.size(); }

    /// References to ops stay valid as the graph grows.
    const Op& op(OpId id) const { return *ops_[static_cast<std::size_t>(id)]; }
    const Op& op(Node node) const { return op(op_id(node)); }
    OpId op_id(Node node) const { return nodes_[node.index].op; }
    /// The root is its own parent.
    Node parent(Node node) const { return nodes_[node.index].parent; }
    Children children(Node node) const { return {nodes_.data(), nodes_[node.index].last_child}; }

    std::uint32_t input_count(Node node) const {
        return nodes_[node.index].first_output - nodes_[node.index].first_input;
    }
    std::uint32_t output_count(Node node) const {
        const std::size_t end =
            node.index + 1 < node_count() ? nodes_[node.index + 1].first_input : ports_.size();
        return static_cast<std::uint32_t>(end) - nodes_[node.index].first_output;
    }
    Targets targets(OutPort port) const { return {edges_.data(), ports_[index_of(port)]}; }
    Sources sources(InPort port) const { return {edges_.data(), ports_[index_of(port)]}; }
    /// Of a value port.
    const Type& type_of(OutPort port) const { return op(port.node).signature().outputs()[port.offset]; }
    const Type& type_of(InPort port) const { return op(port.node).signature().inputs()[port.offset]; }
    /// A number below `port_count()` that no other port has.
    std::uint32_t index_of(OutPort port) const { return nodes_[port.node.index].first_output + port.offset; }
    std::uint32_t index_of(InPort port) const { return nodes_[port.node.index].first_input + port.offset; }

    /// The root, unless another node is marked.
    Node entry_point() const { return entry_point_; }
    /// The function that is or encloses `node`, if any.
    std::optional<Node> enclosing_function(Node node) const;
    /// The functions and declarations of this name or, failing that, whose name ends in `.name`.
    std::vector<Node> find_functions(std::string_view name) const;

    MetadataItems metadata(Node node) const { return {metadata_.data(), nodes_[node.index].last_metadata}; }
    /// The JSON text that was last added under `key`.
    std::optional<std::string_view> metadata(Node node, std::string_view key) const;
    std::span<const Requirement> requirements() const { return requirements_; }

    /// Makes room for about this many in all, so that growing to them copies nothing.
    void reserve(std::size_t nodes, std::size_t ports, std::size_t edges);
    /// Additions throw `Error` for a node or port that does not exist.
    OpId add_op(Op op);
    Node add_node(Node parent, OpId op);
    Node add_node(Node parent, Op op) { return add_node(parent, add_op(std::move(op))); }
    void connect(OutPort source, InPort target);
    /// An order edge: `first` runs before `second`.
    void order(Node first, Node second);
    void set_entry_point(Node node);
    void add_metadata(Node node, Metadata item);
    void require(const Requirement& requirement);

  private:
    void require_node(Node node) const;

    std::shared_ptr<const Registry> registry_;
    std::vector<std::shared_ptr<const Op>> ops_;
    detail::Table<NodeEntry> nodes_;
    detail::Table<std::uint32_t> ports_;  // The last edge at each port.
    detail::Table<EdgeEntry> edges_;
    std::vector<MetadataEntry> metadata_;
    std::vector<Requirement> requirements_;
    Node entry_point_;
};

}  // namespace hugrun
