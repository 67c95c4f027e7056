#include "extension/plugin/boundary.hpp"

#include "extension/fail.hpp"

namespace hugrun {
namespace {

struct Failure {
    std::string message;
    std::optional<Code> code;
};

Failure& last_failure() {
    thread_local Failure failure;
    return failure;
}

static_assert(static_cast<int>(Form::StaticKind) == 19, "the numbers of the forms are part of the boundary");

class Importer {
  public:
    Term import(const HugrunTerm* term, std::size_t depth) {
        if (term == nullptr || depth > kMaxTermDepth) refuse();
        if (const auto known = known_.find(term); known != known_.end()) return known->second;
        std::vector<Term> items;
        for (std::size_t i = 0; i < term->count; ++i) items.push_back(import(term->items[i], depth + 1));
        return known_[term] = build(*term, std::move(items));
    }

  private:
    [[noreturn]] static void refuse() { fail(Code::InvalidPlugin, "a malformed term crossed the boundary"); }

    static Term build(const HugrunTerm& term, std::vector<Term> items) {
        const auto item = [&](std::size_t index) {
            if (index >= items.size()) refuse();
            return items[index];
        };
        const std::string_view text = plugins::view_of(term.text);
        if (term.form > static_cast<std::uint32_t>(Form::StaticKind)) refuse();
        switch (static_cast<Form>(term.form)) {
            case Form::Sum: return Term::sum(std::move(items));
            case Form::Function: return Term::function(item(0), item(1));
            case Form::Opaque:
                return Term::opaque(text, std::move(items),
                                    term.is_copyable != 0 ? Bound::Copyable : Bound::Linear);
            case Form::Variable: return Term::variable(term.number, item(0));
            case Form::Nat: return Term::nat(term.number);
            case Form::Float: return Term::real(std::bit_cast<double>(term.number));
            case Form::String: return Term::string(text);
            case Form::Bytes: return Term::bytes(text);
            case Form::List: return Term::list(std::move(items));
            case Form::Tuple: return Term::tuple(std::move(items));
            // A variable of list kind is made as the list that splices it.
            case Form::Splice:
                if (!item(0).is(Form::List) || item(0).items().size() != 1) refuse();
                return item(0)[0];
            case Form::TypeKind: return Term::type_kind(term.number != 0 ? Bound::Copyable : Bound::Linear);
            case Form::NatKind: return Term::nat_kind(term.number);
            case Form::FloatKind: return Term::float_kind();
            case Form::StringKind: return Term::string_kind();
            case Form::BytesKind: return Term::bytes_kind();
            case Form::ListKind: return Term::list_kind(item(0));
            case Form::TupleKind: return Term::tuple_kind(item(0));
            case Form::ConstKind: return Term::const_kind(item(0));
            case Form::StaticKind: break;
        }
        return Term::static_kind();
    }

    std::unordered_map<const HugrunTerm*, Term> known_;
};

}  // namespace

const char* detail::current_failure() noexcept {
    Failure& failure = last_failure();
    try {
        throw;
    } catch (const Error& error) {
        failure = {error.what(), error.code()};
    } catch (const std::exception& error) {
        failure = {error.what()};
    } catch (...) {
        failure = {"it threw something that is not a std::exception"};
    }
    return failure.message.c_str();
}

void detail::throw_failure(const char* message, Code code) {
    const Failure& own = last_failure();
    throw Error(own.message == message ? own.code.value_or(code) : code, message);
}

const HugrunTerm* plugins::ExportedTerms::operator()(const Term& term) {
    const auto [entry, is_new] = nodes_.try_emplace(term);
    Node& node = entry->second;
    if (!is_new) return &node.term;
    for (const Term& item : term.items()) node.items.push_back((*this)(item));
    node.term = {static_cast<std::uint32_t>(term.form()),
                 term.is_copyable() ? 1U : 0U,
                 term.number(),
                 to_text(term.text()),
                 node.items.data(),
                 node.items.size()};
    return &node.term;
}

Term plugins::import_term(const HugrunTerm* term) { return Importer().import(term, 0); }

}  // namespace hugrun
