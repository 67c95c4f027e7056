#include "runtime/ops/pytket/synthesis.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "extension/fail.hpp"

namespace hugrun::ops::pytket {
namespace {

using Complex = std::complex<double>;

/// A number that is smaller than this is taken for 0, which saves its gates.
constexpr double kNegligible = 1e-14;

double half_turns_of(Complex z) { return std::abs(z) < kNegligible ? 0 : std::arg(z) / std::numbers::pi; }

double polar_angle(Complex zero, Complex one) {
    return 2 * std::atan2(std::abs(one), std::abs(zero)) / std::numbers::pi;
}

std::size_t gray_code(std::size_t index) { return index ^ index >> 1; }

/// Rotates the last qubit about Y or Z, by the angle that the value of the other qubits selects.
///
/// A CX from a control reverses the rotations after it. So with the controls toggled in the order of a Gray
/// code, each rotation's sign is the parity of another subset of them, and its angle is that subset's term of
/// the Walsh transform (Möttönen and others, quant-ph/0407010).
void emit_multiplexed(Circuit& circuit, GateId rotation, Qubits qubits, std::vector<double> angles) {
    if (std::ranges::all_of(angles, [](double angle) { return std::abs(angle) < kNegligible; })) return;
    const std::size_t size = angles.size();
    for (std::size_t bit = 1; bit < size; bit *= 2) {
        for (std::size_t i = 0; i < size; ++i) {
            if ((i & bit) != 0) continue;
            const double mean = (angles[i] + angles[i | bit]) / 2;
            angles[i | bit] = angles[i] - mean;
            angles[i] = mean;
        }
    }
    for (std::size_t i = 0; i < size; ++i) {
        if (const double angle = angles[gray_code(i)]; std::abs(angle) >= kNegligible)
            circuit.add(rotation, {qubits.back()}, {angle});
        if (size == 1) return;
        const auto toggled =
            static_cast<std::size_t>(std::countr_zero(gray_code(i) ^ gray_code((i + 1) % size)));
        circuit.add(GateId::CX, {qubits[qubits.size() - 2 - toggled], qubits.back()});
    }
}

/// Emits the matrix of determinant 1 whose first column is given.
void emit_rotation(Circuit& circuit, Value qubit, Complex zero, Complex one) {
    const double of_zero = half_turns_of(zero);
    const double of_one = half_turns_of(one);
    circuit.rotate(qubit, polar_angle(zero, one), of_one - of_zero, -of_one - of_zero);
}

Rows product(const Rows& a, const Rows& b) {
    Rows result(a.size(), Amplitudes(a.size()));
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t k = 0; k < a.size(); ++k)
            for (std::size_t j = 0; j < a.size(); ++j) result[i][j] += a[i][k] * b[k][j];
    }
    return result;
}

void require_unitary(const Rows& matrix) {
    for (const Amplitudes& a : matrix) {
        for (const Amplitudes& b : matrix) {
            Complex error = &a == &b ? -1 : 0;
            for (std::size_t i = 0; i < a.size(); ++i) error += std::conj(a[i]) * b[i];
            if (!(std::abs(error) < 1e-6)) fail(Code::Unsupported, "its matrix is not unitary");
        }
    }
}

/// A matrix of determinant 1 on two basis states that differ in one bit. It has the first column `zero`,
/// `one`.
struct Givens {
    std::size_t low_state;
    std::size_t bit;
    Complex zero;
    Complex one;
};

/// Multiplies the matrix by the inverse of the rotation that it returns, which clears one row of a column.
Givens eliminate(Rows& matrix, std::size_t column, std::size_t kept, std::size_t cleared) {
    const double norm = std::hypot(std::abs(matrix[kept][column]), std::abs(matrix[cleared][column]));
    const Complex a = matrix[kept][column] / norm;
    const Complex b = matrix[cleared][column] / norm;
    for (std::size_t j = 0; j < matrix.size(); ++j) {
        const Complex upper = matrix[kept][j];
        matrix[kept][j] = std::conj(a) * upper + std::conj(b) * matrix[cleared][j];
        matrix[cleared][j] = a * matrix[cleared][j] - b * upper;
    }
    if (kept < cleared) return {kept, kept ^ cleared, a, b};
    return {cleared, kept ^ cleared, std::conj(a), -std::conj(b)};
}

}  // namespace

void emit_diagonal(Circuit& circuit, Qubits qubits, const Amplitudes& entries) {
    std::vector<double> phases(entries.size());
    std::ranges::transform(entries, phases.begin(), half_turns_of);
    for (; !qubits.empty(); qubits = qubits.first(qubits.size() - 1)) {
        std::vector<double> differences(phases.size() / 2);
        for (std::size_t i = 0; i < differences.size(); ++i) {
            differences[i] = phases[2 * i + 1] - phases[2 * i];
            phases[i] = phases[2 * i] + differences[i] / 2;
        }
        phases.resize(differences.size());
        emit_multiplexed(circuit, GateId::Rz, qubits, std::move(differences));
    }
    circuit.phase(phases[0]);
}

void emit_state_preparation(Circuit& circuit, Qubits qubits, Amplitudes state) {
    if (qubits.empty()) {
        circuit.phase(half_turns_of(state[0]));
        return;
    }
    // The other qubits are prepared first, and then each of their values selects a rotation of the last.
    std::vector<double> about_y(state.size() / 2);
    std::vector<double> about_z(state.size() / 2);
    for (std::size_t i = 0; i < about_y.size(); ++i) {
        const Complex zero = state[2 * i];
        const Complex one = state[2 * i + 1];
        about_y[i] = polar_angle(zero, one);
        about_z[i] = half_turns_of(one) - half_turns_of(zero);
        state[i] =
            std::hypot(std::abs(zero), std::abs(one)) * quantum::phase(half_turns_of(zero) + about_z[i] / 2);
    }
    state.resize(about_y.size());
    emit_state_preparation(circuit, qubits.first(qubits.size() - 1), std::move(state));
    emit_multiplexed(circuit, GateId::Ry, qubits, std::move(about_y));
    emit_multiplexed(circuit, GateId::Rz, qubits, std::move(about_z));
}

void emit_unitary(Circuit& circuit, Qubits qubits, Rows matrix) {
    require_unitary(matrix);
    if (qubits.size() == 1) {
        const double mean = half_turns_of(matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[1][0]) / 2;
        emit_rotation(circuit, qubits[0], matrix[0][0] * quantum::phase(-mean),
                      matrix[1][0] * quantum::phase(-mean));
        circuit.phase(mean);
        return;
    }
    // Rotations between neighbours in a Gray code reduce the matrix to a diagonal. Each is a gate on one
    // qubit, under the control of the others.
    std::vector<Givens> rotations;
    Amplitudes diagonal(matrix.size());
    for (std::size_t j = 0; j < matrix.size(); ++j) {
        const std::size_t column = gray_code(j);
        for (std::size_t i = matrix.size() - 1; i > j; --i) {
            if (std::abs(matrix[gray_code(i)][column]) >= kNegligible)
                rotations.push_back(eliminate(matrix, column, gray_code(i - 1), gray_code(i)));
        }
        diagonal[column] = matrix[column][column];
    }
    emit_diagonal(circuit, qubits, diagonal);
    for (; !rotations.empty(); rotations.pop_back()) {
        const Givens& rotation = rotations.back();
        Values controls;
        std::vector<bool> pattern;
        Value target = {};
        for (std::size_t bit = matrix.size(); const Value qubit : qubits) {
            if ((bit /= 2) == rotation.bit) {
                target = qubit;
                continue;
            }
            controls.push_back(qubit);
            pattern.push_back((rotation.low_state & bit) != 0);
        }
        circuit.controlled(controls, pattern,
                           [&] { emit_rotation(circuit, target, rotation.zero, rotation.one); });
    }
}

void emit_transposition(Circuit& circuit, Qubits qubits, const std::vector<bool>& one,
                        const std::vector<bool>& other) {
    // CXs from one qubit in which the states differ leave that as their only difference.
    const auto pivot = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
    const auto gather = [&] {
        for (std::size_t i = pivot + 1; i < qubits.size(); ++i) {
            if (one[i] != other[i]) circuit.add(GateId::CX, {qubits[pivot], qubits[i]});
        }
    };
    Values controls = copied(qubits);
    std::vector<bool> pattern = one[pivot] ? other : one;
    controls.erase(controls.begin() + static_cast<std::ptrdiff_t>(pivot));
    pattern.erase(pattern.begin() + static_cast<std::ptrdiff_t>(pivot));
    gather();
    circuit.controlled(controls, pattern, [&] { circuit.add(GateId::X, {qubits[pivot]}); });
    gather();
}

Rows exponential(Rows hermitian, double t) {
    double norm = 0;
    for (const Amplitudes& row : hermitian)
        for (const Complex entry : row) norm += std::abs(entry * t);
    if (!std::isfinite(norm)) fail(Code::Unsupported, "its matrix is not finite");
    // The Taylor series is summed for a matrix whose norm is below 1, and the sum is squared back up.
    const int squarings = norm < 1 ? 0 : std::ilogb(norm) + 1;
    for (Amplitudes& row : hermitian)
        for (Complex& entry : row) entry *= Complex(0, std::ldexp(t, -squarings));
    Rows sum(hermitian.size(), Amplitudes(hermitian.size()));
    for (int order = 20; order > 0; --order) {
        sum = product(hermitian, sum);
        for (std::size_t i = 0; i < sum.size(); ++i) {
            for (Complex& entry : sum[i]) entry /= order;
            sum[i][i] += 1;
        }
    }
    for (int i = 0; i < squarings; ++i) sum = product(sum, sum);
    return sum;
}

}  // namespace hugrun::ops::pytket
