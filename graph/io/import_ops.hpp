#pragma once

#include "graph/io/import_terms.hpp"

namespace hugrun {

/// What a model's node becomes.
struct ImportedOp {
    OpId op;
    /// For a constant load, the op of the Const node that feeds it.
    std::optional<OpId> constant;
    /// For a call or a function load, the function's node in the model.
    std::optional<model::Id> callee;
};

/// Converts the operations of a model's nodes. Nodes with the same terms share one op.
class OpImporter {
  public:
    OpImporter(const model::Module& module, Graph& graph, TermImporter& terms, ImportBudget& budget)
        : module_(module), graph_(graph), terms_(terms), budget_(budget) {}

    /// For any node but an import or the declaration of an op or a constructor.
    ImportedOp node(model::Id id);
    /// The Input, Output or Case of a dataflow region, or the ExitBlock of a control-flow one.
    OpId implicit(OpKind kind, const model::Region& region);

    const model::Region& region(model::Id id) const;

  private:
    struct Cache {
        using Entry = std::pair<const std::uint64_t, ImportedOp>;

        std::unordered_map<std::uint64_t, ImportedOp> all;
        std::array<const Entry*, 256> recent = {};
    };

    template <class Make>
    ImportedOp shared(Cache& cache, std::uint32_t operation, model::Id signature, Make make);
    ImportedOp custom(const model::Node& node);
    ImportedOp function_use(model::Id term, bool is_call);
    Op container(model::Node::Kind kind, model::Id signature);
    Op named(model::Id id);

    const model::Module& module_;
    Graph& graph_;
    TermImporter& terms_;
    ImportBudget& budget_;
    Cache custom_ops_;
    Cache containers_;
    Cache implicit_ops_;
};

}  // namespace hugrun
