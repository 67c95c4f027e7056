#pragma once

#include "graph/io/export_terms.hpp"
#include "hugrun/graph/hierarchy.hpp"

namespace hugrun {

/// Converts the ops of a graph's nodes to a model's operations and symbols.
class OpExporter {
  public:
    OpExporter(const Hierarchy& hierarchy, model::Builder& builder, TermExporter& terms);

    /// The kind, operation and signature of a node that the model has too. What the op needs as metadata
    /// goes to `meta`.
    model::Node node(Node node, std::vector<model::Id>& meta);
    /// The type of a CFG's region, or of a block with one successor.
    model::Id control(std::span<const Type> inputs, std::span<const Type> outputs);

    /// Gives the functions and aliases symbols that differ from each other and from every import, and titles
    /// where those are not their names. Call it last.
    void name_symbols();

  private:
    /// What an op last converted to, which holds for as long as the function around it and the source of
    /// its static input stay the same.
    struct Converted {
        model::Node node;
        Node function;
        Node source;
    };

    model::Node convert(Node node, Node source, std::vector<model::Id>& meta);
    model::Id custom(const Op& op, Node source);
    model::Id constant_metadata(Node constant);
    model::Id block_signature(const Op& op);
    model::Id symbol(Node node, std::vector<model::Id>& meta);
    Term widened(const Term& kind);
    Node static_source(Node node) const;

    const Hierarchy& hierarchy_;
    const Graph& graph_;
    model::Builder& builder_;
    TermExporter& terms_;
    std::vector<Converted> converted_;  // By op.
    std::unordered_map<std::uint32_t, model::Id> constant_metadata_;
    std::vector<Node> named_;
    std::unordered_map<Term, Term> widened_;
};

}  // namespace hugrun
