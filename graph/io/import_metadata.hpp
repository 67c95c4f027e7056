#pragma once

#include <unordered_set>

#include "graph/io/import_terms.hpp"

namespace hugrun {

/// Converts items of metadata, each once.
class MetadataImporter {
  public:
    MetadataImporter(const model::Module& module, TermImporter& terms) : module_(module), terms_(terms) {}

    const Metadata& item(model::Id term);

  private:
    Term quote(model::Id id, std::size_t depth);
    Term quote_compound(const model::Term& term, std::size_t depth);
    std::vector<Term> head(model::Id node);
    std::uint64_t earlier_namesakes(model::Id function);

    const model::Module& module_;
    TermImporter& terms_;
    std::unordered_map<model::Id, Metadata> items_;
    std::unordered_map<model::Id, Term> quoted_;
    std::unordered_map<model::Id, std::vector<Term>> heads_;
    std::unordered_map<model::Id, std::uint64_t> namesakes_;
    std::unordered_set<model::Id> checked_json_;
};

}  // namespace hugrun
