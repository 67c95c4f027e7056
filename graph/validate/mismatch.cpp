#include "graph/validate/mismatch.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "graph/validate/resources.hpp"

namespace hugrun {
namespace {

Diagnostic differing(Code code, std::string expected, std::string found, std::string hint) {
    return {.code = code,
            .message = fmt::format("expected {}, found {}", expected, found),
            .hint = std::move(hint),
            .expected = std::move(expected),
            .found = std::move(found)};
}

/// The smallest parts in which two terms first differ.
std::pair<Term, Term> first_difference(const Term& a, const Term& b) {
    const bool alike = a.form() == b.form() && a.number() == b.number() && a.text() == b.text() &&
                       a.items().size() == b.items().size();
    if (!alike || a == b || types::log_width(a)) return {a, b};
    const auto [in_a, in_b] = std::ranges::mismatch(a.items(), b.items());
    return first_difference(*in_a, *in_b);
}

std::string where_they_differ(const Term& expected, const Term& found) {
    const auto [a, b] = first_difference(expected, found);
    if (a == expected && to_string(a) != to_string(b)) return {};
    if (to_string(a) != to_string(b)) {
        return fmt::format("they first differ where {} is expected and {} is found", to_string(a),
                           to_string(b));
    }
    if (a.text() != b.text()) return fmt::format("{} is not {}", printable(b.text()), printable(a.text()));
    if (a.items().size() != b.items().size()) {
        return fmt::format("they first differ where a list of {} is expected and one of {} is found",
                           a.items().size(), b.items().size());
    }
    return fmt::format("{} is linear in one of them and copyable in the other", to_string(a));
}

std::string how_to_convert(const Type& expected, const Type& found) {
    if (types::log_width(expected) && types::log_width(found)) {
        const std::string_view op =
            types::log_width(expected) > types::log_width(found) ? "iwiden" : "inarrow";
        return fmt::format("convert it with arithmetic.int.{0}_s or {0}_u", op);
    }
    if (found.is(Form::Sum) && found.items().size() == 1 &&
        std::ranges::count(found[0].items(), expected) > 0) {
        return "take it out of the tuple with prelude.UnpackTuple";
    }
    const std::string await = how_to_await(expected, found);
    return await.empty() ? where_they_differ(expected, found) : await;
}

}  // namespace

Diagnostic mismatch(Code code, const Type& expected, const Type& found) {
    return differing(code, to_string(expected), to_string(found), how_to_convert(expected, found));
}

Diagnostic mismatch(Code code, std::span<const Type> expected, std::span<const Type> found) {
    const auto [a, b] = std::ranges::mismatch(expected, found);
    std::string hint =
        fmt::format("there must be {}, not {}", counted(expected.size(), "type"), found.size());
    if (expected.size() == found.size() && a != expected.end()) {
        const std::string detail = where_they_differ(*a, *b);
        hint = fmt::format("type {} must be {}{}{}", a - expected.begin(), to_string(*a),
                           detail.empty() ? "" : ": ", detail);
    }
    return differing(code, to_string(expected), to_string(found), std::move(hint));
}

Diagnostic mismatch(Code code, const Scheme& expected, const Scheme& found) {
    return differing(code, to_string(expected), to_string(found),
                     "store the function's own parameters and signature in each node that uses it");
}

Row branch_row(const Term& row, std::size_t variant) {
    Row result(row[0][variant].items().begin(), row[0][variant].items().end());
    result.insert(result.end(), row.items().begin() + 1, row.items().end());
    return result;
}

bool BranchMatcher::matches(const Term& row, std::size_t variant, const Term& inputs) {
    const std::span fields = row[0][variant].items();
    const std::span rest = row.items().subspan(1);
    const std::span whole = inputs.items();
    if (whole.size() != fields.size() + rest.size()) return false;
    const auto compare = [&] {
        return std::ranges::equal(whole.first(fields.size()), fields) &&
               std::ranges::equal(whole.last(rest.size()), rest);
    };
    constexpr std::size_t kShort = 64;
    if (whole.size() <= kShort) return compare();
    // Terms are interned, so the address of a list's items identifies it.
    const auto [entry, is_new] = known_.try_emplace({fields.data(), rest.data(), whole.data()});
    if (is_new) entry->second = compare();
    return entry->second;
}

}  // namespace hugrun
