#pragma once

#include <optional>

#include "hugrun/extension/term.hpp"

namespace hugrun {

/// The types of an op's value ports, or of a function's arguments and results.
class Signature {
  public:
    /// No inputs and no outputs.
    Signature();
    Signature(Row inputs, Row outputs);
    /// Throws `Error` unless the term is a function type.
    explicit Signature(Type function);

    std::span<const Type> inputs() const { return inputs_; }
    std::span<const Type> outputs() const { return outputs_; }
    const Type& type() const { return function_; }

    friend bool operator==(const Signature& a, const Signature& b) { return a.function_ == b.function_; }

  private:
    Type function_;
    // Validation asks for these at every port, so they are kept a step away.
    std::span<const Type> inputs_;
    std::span<const Type> outputs_;
};

/// A signature that may be generic: variable i of `body` has the kind `parameters[i]`.
struct Scheme {
    Scheme() = default;
    Scheme(Signature body, std::vector<Term> parameters = {})
        : parameters(std::move(parameters)), body(std::move(body)) {}

    std::vector<Term> parameters;
    Signature body;

    friend bool operator==(const Scheme&, const Scheme&) = default;
};

std::string to_string(const Signature& signature);
std::string to_string(const Scheme& scheme);

/// The types that nearly every program uses. `Registry::type` makes the others.
namespace types {

Type sum(std::vector<Row> variants);
Type tuple(Row fields);
Type unit_sum(std::size_t variants);
Type boolean();
/// Tag 0 is none.
Type option(Row fields);
Type qubit();
Type usize();
Type string();
Type error();
/// An integer of 2^`log_width` bits, signed or unsigned as each op reads it.
Type integer(unsigned log_width = 6);
Type float64();
Type array(std::uint64_t length, Type element);
Type borrow_array(std::uint64_t length, Type element);

/// The base-2 logarithm of an integer type's width; nothing for any other type.
std::optional<unsigned> log_width(const Type& type);

}  // namespace types
}  // namespace hugrun
