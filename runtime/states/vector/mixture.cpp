#include "runtime/states/vector/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "extension/fail.hpp"
#include "runtime/base/word.hpp"
#include "runtime/states/algebra/algebra.hpp"

namespace hugrun::quantum {
namespace {

using algebra::Complex;

/// Probabilities that differ by less than this, from 0 or from each other, differ by rounding.
constexpr double kNegligible = 1e-12;

/// The amplitudes as a matrix M, with a row for each value of the chosen qubits that are in superposition,
/// and a column for each value of the others. The density matrix is M M*.
class AmplitudeMatrix {
  public:
    AmplitudeMatrix(const StateVector& state, std::span<const Qubit> qubits)
        : state_(state), traced_(state.amplitude_count() - 1), listed_size_(std::size_t{1} << qubits.size()) {
        for (std::size_t place = 0; place < qubits.size(); ++place) {
            const Qubit qubit = qubits[qubits.size() - 1 - place];
            if (const std::optional<bool> known = state.known_value(qubit)) {
                listed_ones_ |= std::size_t{*known} << place;
                continue;
            }
            listed_bits_ |= std::size_t{1} << place;
            traced_ &= ~state.bit_of(qubit);
            std::vector<std::uint64_t>& starts = low_starts_.size() < kLowRows ? low_starts_ : high_starts_;
            for (const std::uint64_t start : std::vector(starts))
                starts.push_back(start | state.bit_of(qubit));
        }
    }

    std::size_t rows() const { return low_starts_.size() * high_starts_.size(); }
    std::size_t columns() const { return std::size_t{1} << std::popcount(traced_); }

    algebra::Matrix some_columns(std::size_t first, std::size_t count) const {
        algebra::Matrix block(rows(), count);
        Complex* next = block.data();
        for (std::uint64_t rest = deposit(first, traced_); count-- > 0; rest = next_within(rest, traced_)) {
            for (const std::uint64_t high : high_starts_) {
                for (const std::uint64_t low : low_starts_) *next++ = state_.stored(rest | high | low);
            }
        }
        return block;
    }

    /// Calls `visit(block, first_column)` on all columns, a few at a time, so that M is never copied whole.
    template <class Visit>
    void for_each_block(const Visit& visit) const {
        const std::size_t width = std::clamp<std::size_t>((1 << 16) / rows(), 1, columns());
        for (std::size_t first = 0; first < columns(); first += width)
            visit(some_columns(first, width), first);
    }

    /// Returns a unit vector with an entry for each row as a component, which lists the known qubits too.
    Component component(double probability, algebra::View vector) const {
        const std::span entries(vector.data, vector.rows);
        const Complex first = *std::ranges::find_if(entries, [](Complex z) { return std::norm(z) > 1e-20; });
        const Complex factor = std::conj(first) / std::abs(first) / std::sqrt(algebra::weight(vector));
        Component result{probability, std::vector<Complex>(listed_size_)};
        for (std::size_t index = 0; const Complex entry : entries) {
            result.amplitudes[index | listed_ones_] =
                entry == first ? std::abs(first * factor) : times(entry, factor);
            index = next_within(index, listed_bits_);
        }
        return result;
    }

  private:
    static constexpr std::size_t kLowRows = 4096;

    const StateVector& state_;
    /// The bits of an amplitude's index that pick its column.
    std::uint64_t traced_;
    /// A row's amplitudes have the bits of one entry from each of these tables in their indices.
    std::vector<std::uint64_t> low_starts_ = {0};
    std::vector<std::uint64_t> high_starts_ = {0};
    /// A component has this many amplitudes. Of their indices, these bits pick a row, and these are always 1.
    std::size_t listed_size_;
    std::size_t listed_bits_ = 0;
    std::size_t listed_ones_ = 0;
};

/// Returns this many random combinations of the columns. They are the same in every run.
algebra::Matrix sketch(const AmplitudeMatrix& matrix, std::size_t count) {
    algebra::Matrix sums(matrix.rows(), count);
    matrix.for_each_block([&](const algebra::Matrix& block, std::size_t first) {
        algebra::Matrix random(block.columns(), count);
        for (std::size_t i = 0; i < random.size(); ++i) {
            const Word bits = mix(first, i);
            random.data()[i] = {0x1p-31 * static_cast<std::int32_t>(bits),
                                0x1p-31 * static_cast<std::int32_t>(bits >> 32)};
        }
        sums += algebra::product(block, random);
    });
    return sums;
}

/// Returns orthonormal columns that span those of the matrix, or more than `most` if it needs more. The work
/// grows with the rank, and not with the size of the density matrix.
algebra::Matrix column_space(const AmplitudeMatrix& matrix, std::size_t most) {
    for (std::size_t count = 2;; count = std::min(4 * count, most + 1)) {
        if (matrix.rows() <= std::max<std::size_t>(count, 8)) return algebra::Matrix::identity(matrix.rows());
        const bool takes_all = matrix.columns() <= count;
        algebra::Matrix columns =
            takes_all ? matrix.some_columns(0, matrix.columns()) : sketch(matrix, count);
        algebra::Matrix basis = algebra::orthogonalise(std::move(columns), kNegligible / 10).basis;
        // Random combinations are dependent only if they span everything.
        if (takes_all || basis.columns() < count || basis.columns() > most) return basis;
    }
}

/// Any basis of an eigenspace would do. This returns the one whose first vector is the nearest to a basis
/// state, and so on, with ties going to the lowest index. So rounding does not decide what is listed.
algebra::Matrix standard_basis(algebra::View eigenspace) {
    if (eigenspace.columns == 1) return algebra::Matrix(eigenspace);
    algebra::Matrix overlaps = algebra::adjoint(eigenspace);
    for (std::size_t i = 0; i < overlaps.size(); ++i) {
        const std::size_t index = i / overlaps.rows();
        overlaps.data()[i] *= 1 - 1e-7 * static_cast<double>(index) / static_cast<double>(overlaps.columns());
    }
    return algebra::product(eigenspace, algebra::orthogonalise(std::move(overlaps), 0).basis);
}

}  // namespace

std::size_t most_components(std::size_t qubits) {
    constexpr unsigned kMostQubitsListed = 24;
    if (qubits > kMostQubitsListed)
        fail(Code::LimitExceeded, "a state output lists at most {} qubits", kMostQubitsListed);
    return std::min(std::size_t{256}, std::size_t{1} << (kMostQubitsListed - qubits));
}

void require_listable(std::size_t components, std::size_t qubits) {
    if (components > most_components(qubits))
        fail(Code::LimitExceeded, "the state is a mixture of too many vectors to output");
}

std::vector<Component> mixture(const StateVector& state, std::span<const Qubit> qubits) {
    const std::size_t most = most_components(qubits.size());
    const AmplitudeMatrix matrix(state, qubits);
    std::vector<Component> components;
    if (matrix.columns() == 1) {
        components.push_back(matrix.component(1, matrix.some_columns(0, 1)));
        return components;
    }

    const algebra::Matrix basis = column_space(matrix, most);
    if (basis.columns() < matrix.rows()) require_listable(basis.columns(), qubits.size());
    const algebra::Matrix into_basis = algebra::adjoint(basis);
    algebra::Matrix density(basis.columns(), basis.columns());
    matrix.for_each_block([&](const algebra::Matrix& block, std::size_t) {
        const algebra::Matrix coordinates = algebra::product(into_basis, block);
        density += algebra::product(coordinates, algebra::adjoint(coordinates));
    });
    const auto [values, in_basis] = algebra::diagonalise(density);
    const std::size_t rank = std::ranges::count_if(values, [](double value) { return value > kNegligible; });
    require_listable(rank, qubits.size());

    const algebra::Matrix vectors = algebra::product(basis, in_basis.some_columns(0, rank));
    for (std::size_t first = 0, end = 0; first < rank; first = end) {
        while (end < rank && values[first] - values[end] < kNegligible) ++end;
        algebra::Matrix equal = standard_basis(vectors.some_columns(first, end - first));
        // What should be zero is listed as zero.
        for (Complex& entry : std::span(equal.data(), equal.size()))
            entry *= std::norm(entry) < 1e-30 ? 0 : 1;
        for (std::size_t i = first; i < end; ++i)
            components.push_back(matrix.component(values[i], equal.some_columns(i - first, 1)));
    }
    return components;
}

}  // namespace hugrun::quantum
