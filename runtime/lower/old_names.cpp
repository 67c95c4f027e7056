#include "runtime/lower/old_names.hpp"

#include <unordered_map>

namespace hugrun::lower {
namespace {

std::string current_name(std::string_view name) {
    return is_old_name(name) ? std::string(name).erase(4, 1) : std::string(name);
}

/// Remembers its results, so a subterm that occurs exponentially often is rewritten once.
class Renaming {
  public:
    Term apply(const Term& term) {
        if (const auto done = done_.find(term); done != done_.end()) return done->second;
        return done_[term] = rebuild(term, apply(term.items()));
    }

    std::vector<Term> apply(std::span<const Term> terms) {
        std::vector<Term> renamed;
        for (const Term& term : terms) renamed.push_back(apply(term));
        return renamed;
    }

  private:
    static Term rebuild(const Term& term, std::vector<Term> items) {
        switch (term.form()) {
            case Form::Sum: return Term::sum(std::move(items));
            case Form::Function: return Term::function(items[0], items[1]);
            case Form::List: return Term::list(std::move(items));
            case Form::Opaque:
                return Term::opaque(current_name(term.text()), std::move(items),
                                    term.is_copyable() ? Bound::Copyable : Bound::Linear);
            default: return term;
        }
    }

    std::unordered_map<Term, Term> done_;
};

}  // namespace

Term with_current_names(const Term& term) { return Renaming().apply(term); }

ExtensionOp with_current_names(ExtensionOp op) {
    if (!is_old_name(op.qualified_name)) return op;
    Renaming renaming;
    return {current_name(op.qualified_name),
            {},
            renaming.apply(op.arguments),
            Signature(renaming.apply(op.signature.type()))};
}

}  // namespace hugrun::lower
