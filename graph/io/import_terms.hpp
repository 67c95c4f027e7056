#pragma once

#include <array>
#include <unordered_map>

#include "graph/io/core_symbols.hpp"
#include "graph/io/import_budget.hpp"
#include "graph/io/model.hpp"

namespace hugrun {

/// A term read as the application of a core symbol. Missing leading arguments are `model::kAbsent`.
struct CoreApplication {
    struct Arguments {
        model::Id operator[](std::size_t index) const {
            return index - left_out < given.size() ? given[index - left_out] : model::kAbsent;
        }

        std::span<const model::Id> given;
        std::size_t left_out = 0;
    };

    model::Core symbol = model::Core::None;
    Arguments arguments = {};
};

/// Converts a model's terms to types, arguments and constants, each once. Indices are checked here.
class TermImporter {
  public:
    /// The versions that types name become requirements of `graph`.
    TermImporter(const model::Module& module, Graph& graph, ImportBudget& budget);

    const model::Term& raw(model::Id term) const;
    const model::Node& node(model::Id node) const;
    const model::Symbol& symbol(model::Id node) const;
    CoreApplication core(model::Id term) const;
    /// The function that a term applies, if it applies one.
    std::optional<model::Id> applied_function(model::Id term) const;

    const Term& term(model::Id term);
    std::vector<Term> terms(model::Ids run);
    Signature signature(model::Id term);
    Row row(model::Id term);
    std::uint64_t nat(model::Id term) const;
    const std::string& string(model::Id term) const;
    /// A function's or an alias's name: its `core.title`, or else that of its symbol.
    std::string_view title(model::Id node);
    /// The kinds that `hugrun.kind` gives in a node's metadata, by index.
    std::unordered_map<std::uint64_t, model::Id> exact_kinds(model::Id node) const;
    std::uint64_t variable_index(const model::Term& variable);
    const Scheme& scheme(model::Id function);
    /// A function's signature for these arguments.
    Signature instantiate(model::Id function, std::span<const Term> arguments);
    /// What a term is, for a message.
    std::string describe(model::Id term) const;
    /// `type` is what the constant's place expects; only sums rely on it.
    Constant constant(model::Id term, const Type& type);

  private:
    /// Bounds the recursion, which a term that contains itself would otherwise never end.
    class Descent {
      public:
        explicit Descent(TermImporter& importer);
        Descent(const Descent&) = delete;
        Descent& operator=(const Descent&) = delete;
        ~Descent() { --depth_; }

      private:
        std::size_t& depth_;
    };
    /// Of the parts of a signature that an instantiation makes anew.
    struct Weight {
        std::uint64_t items = 0;
        std::uint64_t splices = 0;
    };

    Term convert(model::Id id);
    Term apply(model::Id id);
    Term extension_type(const model::Term& term);
    Term sequence(const model::Term& term);
    const std::vector<Term>& parameters(model::Id node);
    Constant convert_constant(model::Id id, const Type& type);
    void flatten(model::Id id, std::vector<model::Id>& items);

    const model::Module& module_;
    Graph& graph_;
    ImportBudget& budget_;
    std::vector<model::Core> core_symbols_;  // By symbol.
    std::vector<Term> terms_;
    std::unordered_map<model::Id, std::vector<Term>> parameters_;
    std::unordered_map<model::Id, Scheme> schemes_;
    std::unordered_map<model::Id, std::string_view> titles_;
    std::unordered_map<model::Id, Weight> weights_;
    std::unordered_map<model::Id, std::unordered_map<Type, Constant>> constants_;
    std::size_t depth_ = 0;
};

}  // namespace hugrun
