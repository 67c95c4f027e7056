#include "runtime/gates/clifford.hpp"

#include <cmath>

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;

/// Finds the signed Pauli that a Hermitian matrix with no trace is, from its first column.
bool match(double diagonal, Complex below, double tolerance, Pauli& pauli, bool& is_negative) {
    const double parts[] = {below.real(), diagonal, below.imag()};
    int found = 0;
    for (unsigned i = 0; i < 3; ++i) {
        if (std::abs(parts[i]) <= tolerance) continue;
        pauli = static_cast<Pauli>(i + 1);
        is_negative = parts[i] < 0;
        ++found;
    }
    return found == 1;
}

}  // namespace

Matrix matrix_of(Pauli pauli) {
    constexpr Matrix kMatrices[] = {{1, 0, 0, 1}, {0, 1, 1, 0}, {1, 0, 0, -1}, {0, {0, -1}, {0, 1}, 0}};
    return kMatrices[static_cast<unsigned>(pauli)];
}

std::optional<Clifford> as_clifford(const Matrix& matrix, double tolerance) {
    const auto [a, b, c, d] = matrix;
    Clifford found;
    const bool matches = match(2 * (std::conj(a) * c).real(), std::conj(b) * c + std::conj(d) * a, tolerance,
                               found.x, found.x_is_negative) &&
                         match(std::norm(a) - std::norm(c), std::conj(b) * a - std::conj(d) * c, tolerance,
                               found.z, found.z_is_negative);
    return matches ? std::optional(found) : std::nullopt;
}

std::optional<ControlledPauli> as_controlled_pauli(const Matrix& matrix, double tolerance) {
    const std::optional<Clifford> on_target = as_clifford(matrix, tolerance);
    if (!on_target || !on_target->is_pauli()) return std::nullopt;
    const Matrix pauli = matrix_of(on_target->pauli());
    const Complex factor = matrix.m00 * std::conj(pauli.m00) + matrix.m10 * std::conj(pauli.m10);
    const std::optional<Clifford> on_control = as_clifford({1, 0, 0, factor}, tolerance);
    return on_control ? std::optional(ControlledPauli{on_target->pauli(), *on_control}) : std::nullopt;
}

}  // namespace hugrun::quantum
