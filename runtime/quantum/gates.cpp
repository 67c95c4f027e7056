#include "runtime/quantum/gates.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;
using Angles = const double*;

constexpr Complex kI{0, 1};
constexpr double kRootHalf = std::numbers::sqrt2 / 2;

Matrix rz(double angle) {
    const Complex half = phase(angle / 2);
    return {std::conj(half), 0, 0, half};
}

/// A rotation about the axis in the XY plane that `axis` points along.
Matrix rxy(double angle, Complex axis) {
    const Complex half = phase(angle / 2);
    return {half.real(), -kI * std::conj(axis) * half.imag(), -kI * axis * half.imag(), half.real()};
}

Matrix x(Angles /*none*/) { return {0, 1, 1, 0}; }
Matrix y(Angles /*none*/) { return {0, -kI, kI, 0}; }
Matrix z(Angles /*none*/) { return {1, 0, 0, -1}; }
Matrix z_rotation(Angles angles) { return rz(angles[0]); }

void zz_phase(Circuit& circuit, const Qubit* qubits, Angles angles) {
    circuit.apply(rz(angles[0]), qubits[1]);
    circuit.apply({phase(angles[0]), 0, 0, phase(-angles[0])}, qubits[1], {qubits, 1});
}

/// ZZPhase, in the basis of the axis.
void phased_xx(Circuit& circuit, const Qubit* qubits, Angles angles) {
    const Complex axis = phase(angles[1]) * kRootHalf;
    for (int i = 0; i < 2; ++i)
        circuit.apply({kRootHalf, std::conj(axis), kRootHalf, -std::conj(axis)}, qubits[i]);
    zz_phase(circuit, qubits, angles);
    for (int i = 0; i < 2; ++i) circuit.apply({kRootHalf, kRootHalf, axis, -axis}, qubits[i]);
}

constexpr Gate kGates[] = {
    {"X", 1, 0, x},
    {"Y", 1, 0, y},
    {"Z", 1, 0, z},
    {"H", 1, 0,
     [](Angles) {
         return Matrix{kRootHalf, kRootHalf, kRootHalf, -kRootHalf};
     }},
    {"S", 1, 0,
     [](Angles) {
         return Matrix{1, 0, 0, kI};
     }},
    {"Sdg", 1, 0,
     [](Angles) {
         return Matrix{1, 0, 0, -kI};
     }},
    {"T", 1, 0,
     [](Angles) {
         return Matrix{1, 0, 0, {kRootHalf, kRootHalf}};
     }},
    {"Tdg", 1, 0,
     [](Angles) {
         return Matrix{1, 0, 0, {kRootHalf, -kRootHalf}};
     }},
    {"V", 1, 0,
     [](Angles) {
         return Matrix{{0.5, 0.5}, {0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}};
     }},
    {"Vdg", 1, 0,
     [](Angles) {
         return Matrix{{0.5, -0.5}, {0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}};
     }},
    {"Rx", 1, 1, [](Angles angles) { return rxy(angles[0], 1); }},
    {"Ry", 1, 1, [](Angles angles) { return rxy(angles[0], kI); }},
    {"Rz", 1, 1, z_rotation},
    {"PhasedX", 1, 2, [](Angles angles) { return rxy(angles[0], phase(angles[1])); }},
    {"CX", 2, 0, x},
    {"CY", 2, 0, y},
    {"CZ", 2, 0, z},
    {"CRz", 2, 1, z_rotation},
    {"Toffoli", 3, 0, x},
    {"ZZPhase", 2, 1, nullptr, zz_phase},
    {"PhasedXX", 2, 2, nullptr, phased_xx},
};

}  // namespace

Complex phase(double half_turns) {
    if (!std::isfinite(half_turns)) fail(Code::Unsupported, "a gate was given the angle {}", half_turns);
    int quarters = 0;
    const double rest = std::remquo(half_turns, 0.5, &quarters) * std::numbers::pi;
    const double c = std::cos(rest);
    const double s = std::sin(rest);
    const Complex by_quarter[] = {{c, s}, {-s, c}, {-c, -s}, {s, -c}};
    return by_quarter[quarters & 3];
}

std::span<const Gate> gates() { return kGates; }

void apply(const Gate& gate, Circuit& circuit, const std::uint64_t* operands) {
    double angles[2] = {};
    for (unsigned i = 0; i < gate.angles; ++i) angles[i] = std::bit_cast<double>(operands[gate.qubits + i]);
    if (gate.decomposed != nullptr) return gate.decomposed(circuit, operands, angles);
    circuit.apply(gate.matrix(angles), operands[gate.qubits - 1], {operands, gate.qubits - 1});
}

}  // namespace hugrun::quantum
