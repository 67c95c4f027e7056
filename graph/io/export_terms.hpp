#pragma once

#include <map>
#include <unordered_map>

#include "graph/io/core_symbols.hpp"
#include "graph/io/model_builder.hpp"
#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// Converts a graph's types, arguments, constants and metadata to a model's terms, each once.
class TermExporter {
  public:
    /// Constants in JSON are charged against `spare_bytes`.
    TermExporter(const Graph& graph, model::Builder& builder, std::uint64_t& spare_bytes);

    /// The model's node for a graph's. It is blank until the caller fills it.
    model::Id node(Node node);
    /// Variables are from now on the parameters of this function; the root has none.
    void enter(Node function);
    Node function() const { return function_; }

    model::Id apply(model::Core symbol, std::initializer_list<model::Id> arguments = {});
    model::Id apply(std::string_view name, std::optional<Version> version, std::span<const Term> arguments);
    model::Id apply(Node function, std::span<const Term> arguments);
    model::Id term(const Term& term);
    model::Id row(std::span<const Type> types);
    model::Id variable(std::uint64_t index);
    model::Id string(std::string_view text);
    model::Id constant(const Constant& constant);
    model::Id metadata(const Metadata& item);

    bool imports(std::string_view name) const { return imports_.contains(name); }

  private:
    using Memo = std::unordered_map<Term, model::Id>;

    model::Id import(std::string_view name, std::optional<Version> version);
    std::vector<model::Id> terms(std::span<const Term> terms);
    model::Id convert(const Term& term);
    model::Id convert(const Constant& constant);
    model::Id unquote(const Term& term);
    model::Id unquote_application(const Term& term, std::span<const model::Id> arguments);
    std::optional<Version> version_of(std::string_view type_name) const;

    const Graph& graph_;
    model::Builder& builder_;
    std::uint64_t& spare_bytes_;
    Node function_;
    std::vector<model::Id> nodes_;
    std::vector<model::Id> core_imports_;
    std::map<std::string, std::map<std::optional<Version>, model::Id>, std::less<>> imports_;
    std::multimap<std::string_view, Version> requirements_;
    std::map<std::string_view, std::vector<Node>> functions_;
    Memo closed_terms_;
    Memo open_terms_;    // Of `function_`.
    Memo quoted_terms_;  // These are memoised in the same way.
    std::unordered_map<const void*, model::Id> constants_;
};

}  // namespace hugrun
