#include "runtime/noise/kraus.hpp"

#include <algorithm>
#include <bit>

#include "runtime/gates/clifford.hpp"

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;

/// An entry below this is what rounding has left of 0.
constexpr double kNegligible = 1e-14;

Complex entry_of(Pauli pauli, unsigned row, unsigned column) {
    const Matrix matrix = matrix_of(pauli);
    return std::array{matrix.m00, matrix.m01, matrix.m10, matrix.m11}[2 * row + column];
}

/// Neighbours in this order differ in one bit, and the first 2^k of it have only the lowest k bits.
unsigned gray_code(unsigned index) { return index ^ index >> 1; }

}  // namespace

KrausChannel::KrausChannel(const std::vector<Operator>& operators)
    : qubits_(operators[0].size() == 4 ? 1 : 2),
      scratch_qubits_(static_cast<unsigned>(std::bit_width(operators.size() - 1))) {
    const unsigned size = 1U << qubits_;
    for (unsigned entry = 0; entry < size * size; ++entry) {
        Complex sum = entry / size == entry % size ? -1 : 0;
        for (const Operator& matrix : operators) {
            for (unsigned row = 0; row < size; ++row)
                sum += std::conj(matrix[row * size + entry / size]) * matrix[row * size + entry % size];
        }
        // This keeps a NaN.
        if (!(std::abs(sum) <= defect_)) defect_ = std::abs(sum);
    }
    twirl(operators);
    dilate(operators);
}

void KrausChannel::twirl(const std::vector<Operator>& operators) {
    const unsigned size = 1U << qubits_;
    const unsigned paulis = size * size;
    // The process matrix: how much of P rho Q the channel has, for each two Paulis.
    std::vector<Complex> process(std::size_t{paulis} * paulis);
    for (const Operator& matrix : operators) {
        std::vector<Complex> shares(paulis);
        for (unsigned code = 0; code < paulis; ++code) {
            const auto first = static_cast<Pauli>(code % 4);
            const auto second = static_cast<Pauli>(code / 4);
            for (unsigned entry = 0; entry < size * size; ++entry) {
                const unsigned row = entry / size;
                const unsigned column = entry % size;
                const Complex of_pauli = qubits_ == 1 ? entry_of(first, row, column)
                                                      : entry_of(first, row / 2, column / 2) *
                                                            entry_of(second, row % 2, column % 2);
                shares[code] += std::conj(of_pauli) * matrix[entry] / static_cast<double>(size);
            }
        }
        for (unsigned i = 0; i < process.size(); ++i)
            process[i] += shares[i / paulis] * std::conj(shares[i % paulis]);
    }
    for (unsigned i = 0; i < process.size(); ++i) {
        if (std::abs(process[i]) <= kNegligible * kNegligible) continue;
        if (i / paulis == i % paulis) {
            twirled_[i / paulis] = process[i].real();
        } else if (std::abs(process[i]) > kNegligible) {
            is_pauli_ = false;
        }
    }
}

/// Adds a matrix on one bit of an index, which acts where the other bits are those of `state`.
void KrausChannel::add_gate(const Matrix& matrix, unsigned state, unsigned target_bit) {
    const unsigned wires = qubits_ + scratch_qubits_;
    const auto wire_of = [&](unsigned bit) { return bit < qubits_ ? qubits_ - 1 - bit : bit; };
    const unsigned wanted = ~state & ~(1U << target_bit);
    for (unsigned bit = 0; bit < wires; ++bit) {
        if (((wanted ^ inverted_) >> bit & 1) != 0) circuit_.push_back({matrix_of(Pauli::X), wire_of(bit)});
    }
    inverted_ = wanted;
    const unsigned target = wire_of(target_bit);
    circuit_.push_back({matrix, target, (1U << wires) - 1 - (1U << target)});
}

void KrausChannel::dilate(const std::vector<Operator>& operators) {
    // The operators, one above another, are the columns of a unitary in which the scratch qubits start as 0.
    const unsigned size = 1U << qubits_;
    const unsigned rows = size << scratch_qubits_;
    std::vector<Complex> stacked;
    for (const Operator& matrix : operators) stacked.insert(stacked.end(), matrix.begin(), matrix.end());
    stacked.resize(std::size_t{rows} * size);

    // Givens rotations take each column to its basis state. The circuit is their inverse.
    struct Rotation {
        Matrix inverse;
        unsigned state;
        unsigned bit;
    };
    std::vector<Rotation> rotations;
    const auto rotate = [&](unsigned kept, unsigned other, Matrix matrix) {
        for (unsigned column = 0; column < size; ++column) {
            Complex& a = stacked[kept * size + column];
            Complex& b = stacked[other * size + column];
            b = matrix.m10 * std::exchange(a, matrix.m00 * a + matrix.m01 * b) + matrix.m11 * b;
        }
        if (kept > other) matrix = {matrix.m11, matrix.m10, matrix.m01, matrix.m00};
        rotations.push_back(
            {{std::conj(matrix.m00), std::conj(matrix.m10), std::conj(matrix.m01), std::conj(matrix.m11)},
             kept,
             static_cast<unsigned>(std::countr_zero(kept ^ other))});
    };
    for (unsigned first = 0; first < size; ++first) {
        const unsigned column = gray_code(first);
        for (unsigned index = rows - 1; index > first; --index) {
            const Complex a = stacked[gray_code(index - 1) * size + column];
            const Complex b = stacked[gray_code(index) * size + column];
            if (std::abs(b) <= kNegligible) continue;
            const double norm = std::hypot(std::abs(a), std::abs(b));
            rotate(gray_code(index - 1), gray_code(index),
                   {std::conj(a) / norm, std::conj(b) / norm, -b / norm, a / norm});
        }
        const Complex left = stacked[column * size + column];
        if (std::abs(std::arg(left)) > kNegligible)
            rotate(column, column ^ 1, {std::conj(left) / std::abs(left), 0, 0, 1});
    }
    for (; !rotations.empty(); rotations.pop_back())
        add_gate(rotations.back().inverse, rotations.back().state, rotations.back().bit);
    // This undoes the last inversions, and its own matrix is not needed.
    add_gate(matrix_of(Pauli::I), ~0U, 0);
    circuit_.pop_back();
}

}  // namespace hugrun::quantum
