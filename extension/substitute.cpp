#include <unordered_map>

#include "extension/fail.hpp"
#include "hugrun/extension/registry.hpp"

namespace hugrun {
namespace {

/// Remembers its results, so a subterm that occurs exponentially often is rewritten once.
class Substitution {
  public:
    Substitution(const Registry& registry, std::span<const Term> arguments)
        : registry_(registry), arguments_(arguments) {}

    Term apply(const Term& term) {
        if (!term.has_variables()) return term;
        if (term.is(Form::Variable)) return argument(term);
        if (const auto done = done_.find(term); done != done_.end()) return done->second;
        return done_[term] = rebuild(term, apply_to_items(term));
    }

  private:
    const Term& argument(const Term& variable) const {
        if (variable.number() >= arguments_.size()) {
            fail(Code::InvalidVariable, "{} names no parameter", to_string(variable));
        }
        return arguments_[variable.number()];
    }

    std::vector<Term> apply_to_items(const Term& term) {
        std::vector<Term> items;
        for (const Term& item : term.items()) {
            if (items.size() > kMaxListLength) break;  // `rebuild` reports it.
            if (item.is(Form::Splice)) {
                const std::span spliced = argument(item[0]).items();
                items.insert(items.end(), spliced.begin(), spliced.end());
            } else {
                items.push_back(apply(item));
            }
        }
        return items;
    }

    Term rebuild(const Term& term, std::vector<Term> items) const {
        switch (term.form()) {
            case Form::Sum: return Term::sum(std::move(items));
            case Form::Function: return Term::function(items[0], items[1]);
            case Form::Opaque: return Term::opaque(term.text(), items, bound(term, items));
            case Form::Tuple: return Term::tuple(std::move(items));
            case Form::ListKind: return Term::list_kind(items[0]);
            case Form::TupleKind: return Term::tuple_kind(items[0]);
            case Form::ConstKind: return Term::const_kind(items[0]);
            default: return Term::list(std::move(items));
        }
    }

    /// Arguments can only make a type more copyable than its variables did.
    Bound bound(const Type& type, std::span<const Term> arguments) const {
        if (type.is_copyable()) return Bound::Copyable;
        const TypeDef* definition = registry_.find_type(type.text());
        return definition != nullptr ? definition->bound_for(arguments) : Bound::Linear;
    }

    const Registry& registry_;
    std::span<const Term> arguments_;
    std::unordered_map<Term, Term> done_;
};

}  // namespace

Term Registry::substitute(const Term& term, std::span<const Term> arguments) const {
    return Substitution(*this, arguments).apply(term);
}

}  // namespace hugrun
