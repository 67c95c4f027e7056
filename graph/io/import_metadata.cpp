#include "graph/io/import_metadata.hpp"

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "graph/io/quoted_terms.hpp"

namespace hugrun {
namespace {

using model::Id;
using Kind = model::Term::Kind;

Term marked(std::string_view mark, std::vector<Term> parts = {}) {
    return Term::opaque(mark, std::move(parts), Bound::Copyable);
}

}  // namespace

const Metadata& MetadataImporter::item(Id term) {
    if (const auto known = items_.find(term); known != items_.end()) return known->second;
    const auto [symbol, arguments] = terms_.core(term);
    if (symbol != model::Core::MetaJson)
        return items_[term] = {Term::string(""), Term::string(""), quote(term, 0)};
    const std::string& key = terms_.string(arguments[0]);
    const std::string& json = terms_.string(arguments[1]);
    if (checked_json_.insert(arguments[1]).second) {
        JsonDocument(json, Code::MalformedModel, "the metadata " + printable(key)).root();
    }
    return items_[term] = {terms_.term(arguments[0]), terms_.term(arguments[1])};
}

Term MetadataImporter::quote(Id id, std::size_t depth) {
    if (id == model::kAbsent) return marked(quoted::kWildcard);
    if (const auto known = quoted_.find(id); known != quoted_.end()) return known->second;
    if (depth > kMaxTermDepth) {
        fail(Code::LimitExceeded, "a term contains itself, or is nested more than {} deep", kMaxTermDepth);
    }
    const model::Term& term = terms_.raw(id);
    switch (term.kind) {
        case Kind::Wildcard: return marked(quoted::kWildcard);
        case Kind::Function: return marked(quoted::kRegion);
        case Kind::Variable: return marked(quoted::kVariable, {Term::nat(terms_.variable_index(term))});
        case Kind::Apply:
        case Kind::List:
        case Kind::Tuple: return quoted_[id] = quote_compound(term, depth);
        default: return terms_.term(id);
    }
}

Term MetadataImporter::quote_compound(const model::Term& term, std::size_t depth) {
    std::vector<Term> parts = term.kind == Kind::Apply ? head(term.id) : std::vector<Term>();
    for (const Id part : module_[term.items]) {
        const bool is_spliced = term.kind != Kind::Apply && (part & model::Term::kSplice) != 0;
        const Term item = quote(is_spliced ? part & ~model::Term::kSplice : part, depth + 1);
        parts.push_back(is_spliced ? marked(quoted::kSplice, {item}) : item);
    }
    if (term.kind == Kind::List) return Term::list(std::move(parts));
    if (term.kind == Kind::Tuple) return Term::tuple(std::move(parts));
    return marked(terms_.node(term.id).is_function() ? quoted::kFunction : quoted::kApply, std::move(parts));
}

/// The two terms that say which symbol is applied.
std::vector<Term> MetadataImporter::head(Id node) {
    std::vector<Term>& head = heads_[node];
    if (!head.empty()) return head;
    if (terms_.node(node).is_function())
        return head = {Term::string(terms_.title(node)), Term::nat(earlier_namesakes(node))};
    const model::Symbol& symbol = terms_.symbol(node);
    return head = {Term::string(symbol.name), Term::string(symbol.version ? to_string(*symbol.version) : "")};
}

std::uint64_t MetadataImporter::earlier_namesakes(Id function) {
    if (namesakes_.empty()) {
        std::unordered_map<std::string_view, std::uint64_t> counts;
        for (const Id child : module_[module_.regions[module_.root].children]) {
            if (terms_.node(child).is_function()) namesakes_[child] = counts[terms_.title(child)]++;
        }
    }
    return namesakes_[function];
}

}  // namespace hugrun
