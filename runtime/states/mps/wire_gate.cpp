#include "runtime/states/mps/wire_gate.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/states/algebra/algebra.hpp"

namespace hugrun::quantum::mps {
namespace {

using algebra::Complex;

/// A part of a gate with less than this share of its weight comes from rounding.
constexpr double kRoundingWeight = 1e-28;

Complex entry(const Matrix& matrix, unsigned row, unsigned column) {
    return row == 0 ? (column == 0 ? matrix.m00 : matrix.m01) : (column == 0 ? matrix.m10 : matrix.m11);
}

/// Returns the entry that multiplies entry `first` of the first wire's matrix and entry `second` of the
/// second's, both counted by rows. The rank of this table is the number of terms that the gate needs.
Complex regrouped(const PairMatrix& gate, unsigned first, unsigned second) {
    return gate(first / 2 + second / 2 * 2, first % 2 + second % 2 * 2);
}

struct NearestProduct {
    std::array<Matrix, 2> factors;
    /// The weight of the difference from the gate, whose own weight is 4.
    double residue;
};

/// Returns the product that agrees with the regrouped gate on the row and column of its largest entry.
NearestProduct nearest_product(const PairMatrix& gate) {
    const auto place = static_cast<unsigned>(
        std::ranges::max_element(gate.entries, {}, [](Complex z) { return std::norm(z); }) -
        gate.entries.begin());
    const unsigned row = place / 4 % 2 * 2 + place % 2;
    const unsigned column = place / 8 * 2 + place % 4 / 2;
    const Complex inverse = std::conj(gate.entries[place]) / std::norm(gate.entries[place]);
    Complex a[4];
    Complex b[4];
    double weight = 0;
    for (unsigned i = 0; i < 4; ++i) weight += std::norm(a[i] = regrouped(gate, i, column));
    const double scale = std::sqrt(2 / weight);
    for (unsigned i = 0; i < 4; ++i) {
        a[i] *= scale;
        b[i] = times(regrouped(gate, row, i), inverse) / scale;
    }
    NearestProduct nearest{{{{a[0], a[1], a[2], a[3]}, {b[0], b[1], b[2], b[3]}}}, 0};
    for (unsigned i = 0; i < 16; ++i)
        nearest.residue += std::norm(regrouped(gate, i / 4, i % 4) - times(a[i / 4], b[i % 4]));
    return nearest;
}

}  // namespace

PairMatrix PairMatrix::swap() {
    PairMatrix gate;
    gate(0, 0) = gate(1, 2) = gate(2, 1) = gate(3, 3) = 1;
    return gate;
}

PairMatrix PairMatrix::of(const Matrix& on_first, const Matrix& on_second) {
    PairMatrix gate;
    for (unsigned row = 0; row < 4; ++row) {
        for (unsigned column = 0; column < 4; ++column)
            gate(row, column) =
                times(entry(on_first, row % 2, column % 2), entry(on_second, row / 2, column / 2));
    }
    return gate;
}

PairMatrix PairMatrix::controlled(const Matrix& matrix) {
    PairMatrix gate = of({0, 0, 0, 1}, matrix);
    gate(0, 0) = gate(2, 2) = 1;
    return gate;
}

PairMatrix PairMatrix::reversed() const {
    constexpr unsigned kExchanged[] = {0, 2, 1, 3};
    PairMatrix gate;
    for (unsigned i = 0; i < 16; ++i) gate.entries[i] = (*this)(kExchanged[i / 4], kExchanged[i % 4]);
    return gate;
}

std::optional<std::array<Matrix, 2>> PairMatrix::factors() const {
    const NearestProduct nearest = nearest_product(*this);
    return nearest.residue < 4 * kRoundingWeight ? std::optional(nearest.factors) : std::nullopt;
}

double PairMatrix::strength() const { return std::min(1.0, std::sqrt(nearest_product(*this).residue / 2)); }

PairMatrix product(const PairMatrix& later, const PairMatrix& earlier) {
    PairMatrix gate;
    for (unsigned i = 0; i < 16; ++i) {
        for (unsigned k = 0; k < 4; ++k) gate.entries[i] += times(later(i / 4, k), earlier(k, i % 4));
    }
    return gate;
}

Terms WireGate::as_terms() const {
    if (wires.size() > 2) return terms;
    algebra::Matrix table(4, 4);
    for (unsigned i = 0; i < 16; ++i) table(i / 4, i % 4) = regrouped(pair, i / 4, i % 4);
    // The second wire gets the orthonormal factors, so that a term's weight shows from the first wire on.
    const auto [second, first] = algebra::orthogonalise(algebra::transpose(table), kRoundingWeight);
    Terms found;
    for (std::size_t k = 0; k < second.columns(); ++k) {
        found.push_back({{first(k, 0), first(k, 1), first(k, 2), first(k, 3)},
                         {second(0, k), second(1, k), second(2, k), second(3, k)}});
    }
    return found;
}

}  // namespace hugrun::quantum::mps
