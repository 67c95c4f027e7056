#include "hugrun/extension/types.hpp"

#include "extension/fail.hpp"

namespace hugrun {

Signature::Signature() {
    static const Type empty = Term::function(Term::list({}), Term::list({}));
    function_ = empty;
}

Signature::Signature(Row inputs, Row outputs)
    : Signature(Term::function(Term::list(std::move(inputs)), Term::list(std::move(outputs)))) {}

Signature::Signature(Type function) : function_(std::move(function)) {
    if (!function_.is(Form::Function)) {
        fail(Code::NotAType, "expected a function type, found {}", to_string(function_));
    }
    inputs_ = function_[0].items();
    outputs_ = function_[1].items();
}

std::string to_string(const Signature& signature) { return to_string(signature.type()); }

std::string to_string(const Scheme& scheme) {
    if (scheme.parameters.empty()) return to_string(scheme.body);
    return fmt::format("for {}: {}", to_string(scheme.parameters), to_string(scheme.body));
}

namespace types {
namespace {
constexpr std::string_view kInteger = "arithmetic.int.types.int";
}

Type sum(std::vector<Row> variants) {
    std::vector<Term> rows;
    rows.reserve(variants.size());
    for (Row& variant : variants) rows.push_back(Term::list(std::move(variant)));
    return Term::sum(std::move(rows));
}

Type unit_sum(std::size_t variants) {
    if (variants > kMaxListLength) {
        fail(Code::LimitExceeded, "a sum has {} variants; the limit is {}", variants, kMaxListLength);
    }
    return Term::sum(std::vector(variants, Term::list({})));
}

Type tuple(Row fields) { return Term::sum({Term::list(std::move(fields))}); }
Type boolean() { return unit_sum(2); }
Type option(Row fields) { return Term::sum({Term::list({}), Term::list(std::move(fields))}); }
Type qubit() { return Term::opaque("prelude.qubit", {}, Bound::Linear); }
Type usize() { return Term::opaque("prelude.usize", {}, Bound::Copyable); }
Type string() { return Term::opaque("prelude.string", {}, Bound::Copyable); }
Type error() { return Term::opaque("prelude.error", {}, Bound::Copyable); }
Type integer(unsigned log_width) { return Term::opaque(kInteger, {Term::nat(log_width)}, Bound::Copyable); }
Type float64() { return Term::opaque("arithmetic.float.types.float64", {}, Bound::Copyable); }

Type array(std::uint64_t length, Type element) {
    return Term::opaque("collections.array.array", {Term::nat(length), std::move(element)}, Bound::Linear);
}

Type borrow_array(std::uint64_t length, Type element) {
    return Term::opaque("collections.borrow_arr.borrow_array", {Term::nat(length), std::move(element)},
                        Bound::Linear);
}

std::optional<unsigned> log_width(const Type& type) {
    if (!type.is(Form::Opaque) || type.text() != kInteger || type.items().size() != 1) return std::nullopt;
    if (!type[0].is(Form::Nat) || type[0].number() > 6) return std::nullopt;
    return static_cast<unsigned>(type[0].number());
}

}  // namespace types
}  // namespace hugrun
