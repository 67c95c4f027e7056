#pragma once

#include "hugrun/graph/validate.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

using Ports = std::vector<OutPort>;
using Codes = std::vector<Code>;

/// The body of a dataflow container. Unlike `RegionBuilder` it checks nothing, and so can make any mistake.
struct Sketch {
    /// Adds the Input and Output that the container declares.
    Sketch(Graph& graph, Node container);
    /// Adds a function named `f`.
    Sketch(Graph& graph, Row inputs, Row outputs, std::vector<Term> parameters = {});

    OutPort in(std::uint32_t offset = 0) const { return {input, offset}; }
    /// These return output 0 of the new node.
    OutPort add(Op op, const Ports& inputs = {}) const;
    OutPort add(std::string_view name, const Ports& inputs = {}, std::vector<Term> arguments = {}) const;
    OutPort load(const Constant& value) const;
    /// Adds a container and its body.
    Sketch nest(Op op, const Ports& inputs = {}) const;
    void finish(const Ports& outputs) const;

    Graph* graph;
    Node node;
    Node input;
    Node output;
};

/// A function that holds a CFG, whose blocks take and give no values.
struct FlowSketch {
    /// Block i has `branches[i]` branches, which are not connected.
    FlowSketch(Graph& graph, const std::vector<std::size_t>& branches);

    void branch(std::size_t from, std::uint32_t variant, Node to) const;

    Node cfg;
    Node exit;
    std::vector<Sketch> blocks;
};

inline const Type kQubit = types::qubit();
inline const Type kBool = types::boolean();
inline const Type kInt = types::integer();

/// An extension op exactly as given.
Op raw_op(std::string name, std::vector<Term> arguments, Signature signature,
          std::optional<Version> version = {});
/// A function without a body.
Node declare(Graph& graph, Row inputs, std::vector<Term> parameters = {});

Codes codes_of(std::span<const Diagnostic> diagnostics);
/// The graph's one diagnostic, warnings included. The test fails if there are more or none.
Diagnostic only_fault(const Graph& graph);

/// Builds a graph with `fault` 0, which must be valid. Each `fault` from 1 must then give exactly one error,
/// with a place and a hint, whose code is the next of `codes`.
void check_rule(const Codes& codes, const std::function<void(Graph& graph, int fault)>& build,
                const Registry& registry = {});

}  // namespace hugrun::test
