#include "runtime/states/vector/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;
using Vector = std::vector<Complex>;

constexpr unsigned kMostBits = 24;
constexpr std::size_t kMostComponents = 256;
constexpr double kNegligible = 1e-12;

Complex inner(const Vector& a, const Vector& b) {
    Complex sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
    return sum;
}

/// The state as a matrix M, with a row per value of the chosen qubits. The density matrix is M M*.
class Split {
  public:
    Split(const StateVector& state, std::span<const Qubit> qubits) : state_(state), starts_{0} {
        for (const Qubit qubit : qubits) {
            const std::optional<bool> known = state.known_value(qubit);
            chosen_ |= state.bit_of(qubit);
            std::vector<std::uint64_t> longer;
            for (const std::uint64_t start : starts_) {
                longer.push_back(known == true ? kEmpty : start);
                longer.push_back(known == false ? kEmpty : start | state.bit_of(qubit));
            }
            starts_ = std::move(longer);
        }
    }

    std::size_t rows() const { return starts_.size(); }

    Complex density(std::size_t row, std::size_t column) const {
        Complex sum = 0;
        if (starts_[row] == kEmpty || starts_[column] == kEmpty) return sum;
        for (std::uint64_t rest = 0; rest < state_.amplitude_count();
             rest = ((rest | chosen_) + 1) & ~chosen_) {
            sum += state_.stored(starts_[row] | rest) * std::conj(state_.stored(starts_[column] | rest));
        }
        return sum;
    }

  private:
    static constexpr std::uint64_t kEmpty = ~std::uint64_t{0};

    const StateVector& state_;
    std::uint64_t chosen_ = 0;
    std::vector<std::uint64_t> starts_;
};

/// Vectors whose outer products add up to the density matrix, as few as its rank: Cholesky's method with
/// pivots, which never forms the matrix.
std::vector<Vector> factorise(const Split& split) {
    std::vector<double> left(split.rows());
    for (std::size_t row = 0; row < left.size(); ++row) left[row] = split.density(row, row).real();
    const double noise = kNegligible * *std::ranges::max_element(left);
    std::vector<Vector> factors;
    for (auto most = std::ranges::max_element(left); *most > noise; most = std::ranges::max_element(left)) {
        if (factors.size() == kMostComponents || (factors.size() + 1) * left.size() > std::size_t{1}
                                                                                          << kMostBits) {
            fail(Code::LimitExceeded, "the state is a mixture of too many vectors to output");
        }
        const std::size_t pivot = most - left.begin();
        const double scale = 1 / std::sqrt(*most);
        Vector column(left.size());
        for (std::size_t row = 0; row < left.size(); ++row) {
            column[row] = split.density(row, pivot);
            for (const Vector& factor : factors) column[row] -= factor[row] * std::conj(factor[pivot]);
            left[row] -= std::norm(column[row] *= scale);
        }
        factors.push_back(std::move(column));
    }
    return factors;
}

/// Jacobi rotations between the vectors keep the sum of their outer products, and end at its eigenvectors.
void orthogonalise(std::vector<Vector>& vectors) {
    for (bool turned = true; std::exchange(turned, false);) {
        for (auto a = vectors.begin(); a != vectors.end(); ++a) {
            for (auto b = vectors.begin(); b != a; ++b) {
                const Complex overlap = inner(*a, *b);
                const double first = inner(*a, *a).real();
                const double second = inner(*b, *b).real();
                if (std::abs(overlap) <= kNegligible * std::sqrt(first * second)) continue;
                turned = true;
                const double angle = std::atan(2 * std::abs(overlap) / (first - second)) / 2;
                const double cosine = std::cos(angle);
                const Complex sine = std::sin(angle) * overlap / std::abs(overlap);
                for (std::size_t i = 0; i < a->size(); ++i) {
                    const Complex old = (*a)[i];
                    (*a)[i] = cosine * old + std::conj(sine) * (*b)[i];
                    (*b)[i] = cosine * (*b)[i] - sine * old;
                }
            }
        }
    }
}

}  // namespace

std::vector<Component> mixture(const StateVector& state, std::span<const Qubit> qubits) {
    if (qubits.size() > kMostBits)
        fail(Code::LimitExceeded, "a state output lists at most {} qubits", kMostBits);
    std::vector<Vector> vectors = factorise(Split(state, qubits));
    orthogonalise(vectors);
    std::vector<Component> components;
    for (Vector& vector : vectors) {
        const double probability = inner(vector, vector).real();
        const Complex first =
            *std::ranges::find_if(vector, [&](Complex z) { return std::norm(z) > 1e-20 * probability; });
        const Complex factor = std::conj(first) / std::abs(first) / std::sqrt(probability);
        for (Complex& amplitude : vector) amplitude *= factor;
        components.push_back({probability, std::move(vector)});
    }
    std::ranges::stable_sort(components, std::greater{}, &Component::probability);
    return components;
}

}  // namespace hugrun::quantum
