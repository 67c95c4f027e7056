#pragma once

#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// A value: the output port that produces it.
using Wire = OutPort;
using Wires = std::vector<Wire>;

/// A node that a builder added, with its value outputs.
struct Added {
    Node node;
    Wires outputs;

    Wire operator[](std::size_t index) const { return outputs.at(index); }
};

class CfgBuilder;

/// Fills the body of one dataflow container of a graph, which must outlive it. Wiring is checked as it is
/// made: a wrong count or type, or a second use of a linear value, throws `Error` and adds nothing.
class RegionBuilder {
  public:
    /// Adds a function to the module.
    static RegionBuilder function(Graph& graph, std::string name, Scheme scheme,
                                  Visibility visibility = Visibility::Private);
    /// Gives a body to a container that has none.
    RegionBuilder(Graph& graph, Node container);

    Graph& graph() const { return *graph_; }
    Node container() const { return container_; }
    Node input_node() const { return input_; }
    Node output_node() const { return {input_.index + 1}; }
    Wire input(std::size_t index) const { return inputs().at(index); }
    Wires inputs() const;

    Added add(Op op, const Wires& inputs = {});
    /// An extension op by its qualified name, from the graph's registry.
    Added add(std::string_view name, const Wires& inputs = {}, std::vector<Term> arguments = {});
    Wire load(Constant value);
    Wire tag(const Type& sum, std::uint64_t variant, const Wires& fields = {});
    Added call(Node function, const Wires& inputs = {}, std::vector<Term> arguments = {});
    Wire load_function(Node function, std::vector<Term> arguments = {});
    Added call_indirect(Wire function, const Wires& inputs = {});

    /// Each of these adds a container and returns the builders of its bodies.
    RegionBuilder dfg(const Wires& inputs, Row outputs);
    /// A case per variant of `sum`. Each takes the variant's fields, then `others`.
    std::vector<RegionBuilder> conditional(Wire sum, const Wires& others, Row outputs);
    /// The body takes `carried` and `rest`. It returns `sum(carried | results)` and `rest`.
    RegionBuilder tail_loop(const Wires& carried, const Wires& rest, Row results);
    CfgBuilder cfg(const Wires& inputs, Row outputs);

    /// Connects the body's outputs. Returns the node that the body belongs to, for a case its conditional.
    Added finish(const Wires& outputs = {});

  private:
    Row types_of(const Wires& wires) const;
    void check(const Op& op, const Wires& inputs) const;
    void connect(Node node, const Wires& inputs);
    const Scheme& scheme_of(Node function) const;

    Graph* graph_;
    Node container_;
    Node input_;
};

/// Adds the blocks of a CFG. The first block added is the entry.
class CfgBuilder {
  public:
    CfgBuilder(Graph& graph, Node cfg) : graph_(&graph), cfg_(cfg) {}

    /// The body returns a sum of `variants`, which chooses the successor, and then `others`.
    RegionBuilder block(Row inputs, std::vector<Row> variants, Row others = {});
    /// There is one once the entry block has been added.
    Node exit() const;
    /// Throws `Error` unless `successor` takes what this variant of `block` gives.
    void branch(Node block, std::uint32_t variant, Node successor);
    Added finish() const;

  private:
    Graph* graph_;
    Node cfg_;
};

}  // namespace hugrun
