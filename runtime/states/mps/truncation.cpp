#include "runtime/states/mps/truncation.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <thread>
#include <utility>

#include "runtime/base/stopped.hpp"

namespace hugrun::quantum::mps {

using algebra::Factorisation;

/// These estimate the time of a cut, and of each complex product in it.
constexpr double kSecondsPerCut = 1.5e-6;
constexpr double kSecondsPerProduct = 0.6e-9;

namespace {

double products_to_factorise(const algebra::Matrix& matrix) {
    return static_cast<double>(matrix.size() * std::min(matrix.rows(), matrix.columns()));
}

/// Returns `factorise(matrix)`. Eigen cannot be interrupted, and takes minutes over the largest bonds. So
/// long work gets a thread that owns all that it uses, and a run that is stopped leaves it to finish by
/// itself.
template <class Factorise>
auto stoppable(const StopFlag* stop, algebra::Matrix matrix, Factorise factorise) {
    constexpr double kLongSeconds = 0.2;
    if (stop == nullptr || products_to_factorise(matrix) * kSecondsPerProduct < kLongSeconds)
        return factorise(std::move(matrix));
    std::packaged_task<decltype(factorise(matrix))(algebra::Matrix)> task(factorise);
    auto result = task.get_future();
    std::thread(std::move(task), std::move(matrix)).detach();
    while (result.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
        if (stop->load(std::memory_order_relaxed)) throw Stopped();
    }
    return result.get();
}

}  // namespace

Factorisation Truncation::cut_exactly(algebra::Matrix centre, double margin) const {
    if (stop != nullptr && stop->load(std::memory_order_relaxed)) throw Stopped();
    const double work = products_to_factorise(centre);
    Factorisation factors =
        stoppable(stop, std::move(centre), [droppable = margin * exact_tolerance](algebra::Matrix matrix) {
            return algebra::orthogonalise(std::move(matrix), droppable);
        });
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
        stoppable(stop, algebra::product(exact.coordinates, algebra::adjoint(exact.coordinates)),
                  [](const algebra::Matrix& density) { return algebra::diagonalise(density); });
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
