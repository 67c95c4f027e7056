#include "runtime/gates/gates.hpp"

#include <algorithm>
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

Matrix h(Angles /*none*/) { return {kRootHalf, kRootHalf, kRootHalf, -kRootHalf}; }
Matrix s(Angles /*none*/) { return {1, 0, 0, kI}; }
Matrix sdg(Angles /*none*/) { return {1, 0, 0, -kI}; }
Matrix t(Angles /*none*/) { return {1, 0, 0, {kRootHalf, kRootHalf}}; }
Matrix tdg(Angles /*none*/) { return {1, 0, 0, {kRootHalf, -kRootHalf}}; }
Matrix v(Angles /*none*/) { return {{0.5, 0.5}, {0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}}; }
Matrix vdg(Angles /*none*/) { return {{0.5, -0.5}, {0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}}; }

void zz_phase(Angles angles, Factors& factors) {
    factors.add(rz(angles[0]), 1);
    factors.add({phase(angles[0]), 0, 0, phase(-angles[0])}, 1, 1);
}

/// ZZPhase, in the basis of the axis.
void phased_xx(Angles angles, Factors& factors) {
    // Whole half-turns entangle nothing, and can be Clifford though the change of basis is not.
    if (angles[0] == std::round(angles[0])) {
        const Complex factor = phase(angles[0] / 2);
        for (const unsigned qubit : {0, 1}) factors.add(rxy(angles[0], phase(angles[1])), qubit);
        return factors.add({factor, 0, 0, factor}, 0);
    }
    const Complex axis = phase(angles[1]) * kRootHalf;
    for (const unsigned qubit : {0, 1})
        factors.add({kRootHalf, std::conj(axis), kRootHalf, -std::conj(axis)}, qubit);
    zz_phase(angles, factors);
    for (const unsigned qubit : {0, 1}) factors.add({kRootHalf, kRootHalf, axis, -axis}, qubit);
}

constexpr Gate kGates[] = {
    {"X", 1, 0, x, "", "CX"},
    {"Y", 1, 0, y, "", "CY"},
    {"Z", 1, 0, z, "", "CZ"},
    {"H", 1, 0, h},
    {"S", 1, 0, s, "Sdg"},
    {"Sdg", 1, 0, sdg, "S"},
    {"T", 1, 0, t, "Tdg"},
    {"Tdg", 1, 0, tdg, "T"},
    {"V", 1, 0, v, "Vdg"},
    {"Vdg", 1, 0, vdg, "V"},
    {"Rx", 1, 1, [](Angles angles) { return rxy(angles[0], 1); }},
    {"Ry", 1, 1, [](Angles angles) { return rxy(angles[0], kI); }},
    {"Rz", 1, 1, z_rotation, "", "CRz"},
    {"PhasedX", 1, 2, [](Angles angles) { return rxy(angles[0], phase(angles[1])); }},
    {"CX", 2, 0, x, "", "Toffoli"},
    {"CY", 2, 0, y},
    {"CZ", 2, 0, z},
    {"CRz", 2, 1, z_rotation},
    {"Toffoli", 3, 0, x},
    {"ZZPhase", 2, 1, nullptr, "", "", zz_phase},
    {"PhasedXX", 2, 2, nullptr, "", "", phased_xx},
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

const Gate& gate_named(std::string_view name) { return *std::ranges::find(kGates, name, &Gate::name); }

Operation inverse(Operation operation) {
    if (operation.gate != nullptr && !operation.gate->inverse.empty())
        operation.gate = &gate_named(operation.gate->inverse);
    operation.angles[0] = -operation.angles[0];
    return operation;
}

void factorise(const Operation& operation, Factors& factors) {
    const Gate& gate = *operation.gate;
    factors.count = 0;
    if (gate.decomposed != nullptr) return gate.decomposed(operation.angles.data(), factors);
    factors.add(gate.matrix(operation.angles.data()), gate.qubits - 1, gate.qubits - 1);
}

}  // namespace hugrun::quantum
