#include "extension/kinds.hpp"

#include <algorithm>
#include <set>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

constexpr auto kCopyable = static_cast<std::uint64_t>(Bound::Copyable);

class KindChecker {
  public:
    bool has_kind(const Term& argument, const Term& kind) {
        if (argument.is(Form::Variable)) return contains(kind, argument[0]);
        switch (kind.form()) {
            case Form::TypeKind:
                return argument.is_type() && (kind.number() != kCopyable || argument.is_copyable());
            case Form::NatKind:
                return argument.is(Form::Nat) && (kind.number() == 0 || argument.number() < kind.number());
            case Form::FloatKind: return argument.is(Form::Float);
            case Form::StringKind: return argument.is(Form::String);
            case Form::BytesKind: return argument.is(Form::Bytes);
            case Form::StaticKind: return argument.form() >= Form::TypeKind;
            case Form::ListKind:
                return argument.is(Form::List) &&
                       (seen(argument, kind) || std::ranges::all_of(argument.items(), [&](const Term& item) {
                            return item.is(Form::Splice) ? has_kind(item[0], kind) : has_kind(item, kind[0]);
                        }));
            case Form::TupleKind:
                return argument.is(Form::Tuple) &&
                       (seen(argument, kind) ||
                        std::ranges::equal(argument.items(), kind[0].items(),
                                           [&](const Term& a, const Term& k) { return has_kind(a, k); }));
            default: return false;
        }
    }

  private:
    /// Whether everything of kind `inner` also has kind `outer`.
    bool contains(const Term& outer, const Term& inner) {
        if (outer == inner) return true;
        if (outer.form() != inner.form()) return false;
        switch (outer.form()) {
            case Form::TypeKind: return outer.number() != kCopyable;
            case Form::NatKind:
                return outer.number() == 0 || (inner.number() != 0 && inner.number() <= outer.number());
            case Form::ListKind: return contains(outer[0], inner[0]);
            case Form::TupleKind:
                return seen(outer, inner) ||
                       std::ranges::equal(outer[0].items(), inner[0].items(),
                                          [&](const Term& a, const Term& b) { return contains(a, b); });
            default: return false;
        }
    }

    /// Any failure ends the whole check, so a pair that was met before has passed. This keeps the check
    /// linear in the number of distinct subterms.
    bool seen(const Term& a, const Term& b) {
        return !a.items().empty() && !seen_.emplace(a.items().data(), b.items().data()).second;
    }

    std::set<std::pair<const Term*, const Term*>> seen_;
};

}  // namespace

bool has_kind(const Term& argument, const Term& kind) { return KindChecker().has_kind(argument, kind); }

void check_arguments(std::string_view owner, std::span<const Term> parameters,
                     std::span<const Term> arguments) {
    if (arguments.size() != parameters.size()) {
        throw Mismatch(Code::ArgumentCount,
                       fmt::format("{} takes {} {}, found {}", printable(owner),
                                   counted(parameters.size(), "type argument"), to_string(parameters),
                                   to_string(arguments)),
                       to_string(parameters), to_string(arguments));
    }
    KindChecker checker;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (checker.has_kind(arguments[i], parameters[i])) continue;
        const std::string expected = to_string(parameters[i]);
        std::string found = to_string(arguments[i]);
        if (arguments[i].is(Form::Variable)) found += ", a " + to_string(arguments[i][0]);
        throw Mismatch(
            Code::ArgumentKind,
            fmt::format("argument {} of {} must be a {}, found {}", i, printable(owner), expected, found),
            expected, found);
    }
}

}  // namespace hugrun
