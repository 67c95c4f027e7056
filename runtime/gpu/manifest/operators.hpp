#pragma once

#include <cstdint>
#include <string_view>

namespace hugrun::gpu {

/// An operator that needs no code from the module.
struct WellKnownOperator {
    enum class Domain : std::uint8_t { Scalars, Numbers, Bits };

    std::string_view name;
    std::size_t arity;
    /// This is a C++ expression of the operands `a` and `b`.
    std::string_view expression;
    Domain domain;
    /// Whether it gives a bool. Otherwise it gives what it takes.
    bool is_test = false;
};

inline constexpr WellKnownOperator kWellKnownOperators[] = {
    {"plus", 2, "a + b", WellKnownOperator::Domain::Numbers},
    {"minus", 2, "a - b", WellKnownOperator::Domain::Numbers},
    {"multiplies", 2, "a * b", WellKnownOperator::Domain::Numbers},
    {"minimum", 2, "b < a ? b : a", WellKnownOperator::Domain::Scalars},
    {"maximum", 2, "a < b ? b : a", WellKnownOperator::Domain::Scalars},
    {"bit_and", 2, "a & b", WellKnownOperator::Domain::Bits},
    {"bit_or", 2, "a | b", WellKnownOperator::Domain::Bits},
    {"bit_xor", 2, "a ^ b", WellKnownOperator::Domain::Bits},
    {"logical_and", 2, "a && b", WellKnownOperator::Domain::Scalars, true},
    {"logical_or", 2, "a || b", WellKnownOperator::Domain::Scalars, true},
    {"equal_to", 2, "a == b", WellKnownOperator::Domain::Scalars, true},
    {"not_equal_to", 2, "a != b", WellKnownOperator::Domain::Scalars, true},
    {"less", 2, "a < b", WellKnownOperator::Domain::Scalars, true},
    {"less_equal", 2, "a <= b", WellKnownOperator::Domain::Scalars, true},
    {"greater", 2, "a > b", WellKnownOperator::Domain::Scalars, true},
    {"greater_equal", 2, "a >= b", WellKnownOperator::Domain::Scalars, true},
    {"identity", 1, "a", WellKnownOperator::Domain::Scalars},
    {"negate", 1, "-a", WellKnownOperator::Domain::Numbers},
    {"bit_not", 1, "a ^ static_cast<R>(~0ULL)", WellKnownOperator::Domain::Bits},
    {"logical_not", 1, "!a", WellKnownOperator::Domain::Scalars, true},
};

/// Returns the operator of this name, or null if there is none.
constexpr const WellKnownOperator* find_well_known(std::string_view name) {
    for (const WellKnownOperator& row : kWellKnownOperators) {
        if (row.name == name) return &row;
    }
    return nullptr;
}

}  // namespace hugrun::gpu
