#pragma once

#include "hugrun/graph/graph.hpp"

// Builders add to a graph, which must outlive them. They check each addition as it is made: one that breaks a
// rule throws `Error` and adds nothing. They are cheap to copy, and hold no state of their own.
namespace hugrun {

/// A value: the output port that produces it.
using Wire = OutPort;
using Wires = std::vector<Wire>;

/// A node that a builder added, with its value outputs.
struct Added {
    Node node;
    Wires outputs;

    /// Throws `Error` if there is no such output.
    Wire operator[](std::size_t index) const;
};

class CfgBuilder;

/// Fills the body of one dataflow container. A linear wire is used once, in its own region. A copyable one
/// may also be used in the regions within that, and in the blocks that its block dominates.
class RegionBuilder {
  public:
    /// Short for `ModuleBuilder(graph).function(...)`.
    static RegionBuilder function(Graph& graph, std::string name, Scheme scheme,
                                  Visibility visibility = Visibility::Private);
    /// Gives a body to a container that has none.
    RegionBuilder(Graph& graph, Node container);

    Graph& graph() const { return *graph_; }
    Node container() const { return container_; }
    Node input_node() const { return input_; }
    Node output_node() const { return {input_.index + 1}; }
    Wire input(std::size_t index) const;
    Wires inputs() const;
    /// The variable for a type parameter of the enclosing function.
    Term parameter(std::size_t index) const;

    /// Any dataflow op but a call or a load, which have methods of their own. A container gets no body.
    Added add(Op op, const Wires& inputs = {});
    /// An extension op by its qualified name, from the graph's registry.
    Added add(std::string_view name, const Wires& inputs = {}, std::vector<Term> arguments = {});
    /// A constant that this region, and those within it, can load.
    Node constant(Constant value);
    Wire load(Node constant);
    Wire load(Constant value) { return load(constant(std::move(value))); }
    Wire tag(const Type& sum, std::uint64_t variant, const Wires& fields = {});
    Added call(Node function, const Wires& inputs = {}, std::vector<Term> arguments = {});
    Wire load_function(Node function, std::vector<Term> arguments = {});
    Added call_indirect(Wire function, const Wires& inputs = {});
    /// Makes one node of this region run before another.
    void order(Node first, Node second);

    /// Each of these adds a container and returns the builders of its bodies.
    RegionBuilder dfg(const Wires& inputs, Row outputs);
    /// A case per variant of `sum`. Each takes the variant's fields, then `others`.
    std::vector<RegionBuilder> conditional(Wire sum, const Wires& others, Row outputs);
    /// The body takes `carried` and `rest`. It returns `sum(carried | results)` and `rest`.
    RegionBuilder tail_loop(const Wires& carried, const Wires& rest, Row results);
    CfgBuilder cfg(const Wires& inputs, Row outputs);

    /// Connects the body's outputs, after which no linear value may be left. Returns the node that the body
    /// belongs to, for a case its conditional.
    Added finish(const Wires& outputs = {});

  private:
    Row types_of(const Wires& wires) const;
    void check_wires(const Op& op, const Wires& inputs) const;
    void connect(Node node, const Wires& inputs);
    Added add_checked(Op op, const Wires& inputs, std::optional<Node> static_source = {});
    const Scheme& scheme_of(Node function) const;

    Graph* graph_;
    Node container_;
    Node input_;
};

/// Adds the blocks of a CFG. The first block added is the entry.
class CfgBuilder {
  public:
    CfgBuilder(Graph& graph, Node cfg);

    /// The body returns a sum of `variants`, which chooses the successor, and then `others`.
    RegionBuilder block(Row inputs, std::vector<Row> variants, Row others = {});
    /// There is one once the entry block has been added.
    Node exit() const;
    /// `successor` must take what this variant of `block` gives.
    void branch(Node block, std::uint32_t variant, Node successor);
    /// Checks that every branch leads somewhere, and that a wire between two blocks comes from one that
    /// dominates the other.
    Added finish() const;

  private:
    Graph* graph_;
    Node cfg_;
};

/// Adds what a module holds directly. A public name belongs to one definition, or to equal declarations.
class ModuleBuilder {
  public:
    explicit ModuleBuilder(Graph& graph) : graph_(&graph) {}

    /// It can be called, as `container()`, before its body is finished.
    RegionBuilder function(std::string name, Scheme scheme, Visibility visibility = Visibility::Private);
    /// A function without a body, for `link` to supply.
    Node declare(std::string name, Scheme scheme, Visibility visibility = Visibility::Public);
    Node alias(std::string name, Type definition);
    Node declare_alias(std::string name, Bound bound);
    /// A constant that every function can load.
    Node constant(Constant value);
    /// A function with a body, or another container.
    void set_entry_point(Node node);

  private:
    Node add(Op op);

    Graph* graph_;
};

}  // namespace hugrun
