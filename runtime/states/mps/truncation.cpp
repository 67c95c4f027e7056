#include "runtime/states/mps/truncation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/base/stopped.hpp"

namespace hugrun::quantum::mps {

using algebra::Factorisation;

/// These estimate the time of a cut, and of each complex product in it.
constexpr double kSecondsPerCut = 1.5e-6;
constexpr double kSecondsPerProduct = 0.6e-9;

Factorisation Truncation::cut_exactly(algebra::Matrix centre, double margin) const {
    if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Stopped();
    const auto work = static_cast<double>(centre.size() * std::min(centre.rows(), centre.columns()));
    Factorisation factors = algebra::orthogonalise(std::move(centre), margin * exact_tolerance);
    if (trial != nullptr) trial->charge(kSecondsPerCut + work * kSecondsPerProduct, factors.basis.columns());
    return factors;
}

Factorisation Truncation::cut(algebra::Matrix centre) {
    // Pivoted QR finds nearly the rank that an SVD would, in far less time. Only a cut that loses
    // something needs the best basis, and then the eigenvectors of the density matrix are accurate enough.
    Factorisation factors = cut_exactly(std::move(centre));
    if (factors.basis.columns() > (tolerance > 0 ? 1 : max_bond.value_or(SIZE_MAX)))
        factors = truncated(std::move(factors));
    if (factors.basis.columns() >= refused_bond) throw TooEntangled{factors.basis.columns()};
    return factors;
}

Factorisation Truncation::truncated(Factorisation exact) {
    const double total = algebra::weight(exact.coordinates);
    const auto [weights, vectors] =
        algebra::diagonalise(algebra::product(exact.coordinates, algebra::adjoint(exact.coordinates)));
    std::size_t kept = weights.size();
    double dropped = 0;
    while (kept > max_bond.value_or(SIZE_MAX) ||
           (kept > 1 && dropped + weights[kept - 1] <= tolerance * total))
        dropped += weights[--kept];
    if (kept == weights.size()) return exact;

    const algebra::View best = vectors.some_columns(0, kept);
    Factorisation factors{algebra::product(exact.basis, best),
                          algebra::product(algebra::adjoint(best), exact.coordinates)};
    factors.coordinates *= std::sqrt(total / algebra::weight(factors.coordinates));
    fidelity *= 1 - std::max(dropped, 0.0) / total;
    return factors;
}

}  // namespace hugrun::quantum::mps
