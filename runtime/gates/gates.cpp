#include "runtime/gates/gates.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "extension/fail.hpp"
#include "runtime/gates/controlled_gates.hpp"
#include "runtime/gates/native_gates.hpp"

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

/// Returns a rotation about the axis in the XY plane that `axis` points along.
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

/// PhasedXX is ZZPhase in the basis of its axis.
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

// The rows name these two types in every line.
using Natives = NativeSequence;
using Circuit = ControlledCircuit;

void toffoli_on_helios(Natives& n) {
    n.rxy(n.c, 1, -0.5)
        .rzz(n.b, n.c, 0.5)
        .rxy(n.c, 0.25, 0.5)
        .rzz(n.a, n.c, 0.5)
        .rxy(n.c, 0.25, 0)
        .rzz(n.b, n.c, 0.5);
    n.rxy(n.c, 0.25, -0.5).rzz(n.a, n.c, 0.5).rxy(n.c, -0.75, 1).rz(n.c, 1);
    n.rxy(n.a, 1, 0.25).rzz(n.a, n.b, 0.25).rz(n.b, -0.75).rxy(n.a, 1, -0.25).rz(n.a, 0.25);
}

void toffoli_on_sol(Natives& n) {
    n.rxy(n.c, 0.5, -0.5)
        .rz(n.c, -0.75)
        .rxy(n.b, 0.5, -0.75)
        .rz(n.b, -0.75)
        .rxy(n.a, 0.5, -0.75)
        .rz(n.a, -0.75);
    n.rpp(n.a, n.c, 0.5, 0).rxy(n.c, 0.25, -0.5).rz(n.c, 0.5).rxy(n.a, -0.5, 0).rpp(n.a, n.b, -0.25, 0);
    n.rpp(n.b, n.c, 0.25, 0)
        .rxy(n.c, 0.5, -0.5)
        .rz(n.c, 1)
        .rpp(n.a, n.c, 0.5, 0)
        .rxy(n.c, 0.5, -0.5)
        .rz(n.c, 0.5);
    n.rpp(n.b, n.c, -0.25, 0).rxy(n.b, 0.5, -0.5).rz(n.b, 1).rxy(n.a, 0.5, -0.5).rz(n.a, 0.5);
}

void phased_x_under_controls(Circuit& g) {
    g.add(GateId::Rz, {g.a}, -g.u);
    g.rotate_x(g.added, g.a, g.t, {});
    g.add(GateId::Rz, {g.a}, g.u);
}

void phased_xx_under_controls(Circuit& g) {
    for (const Qubit qubit : {g.a, g.b}) g.add(GateId::PhasedX, {qubit}, 0.5, g.u - 0.5);
    g.rotate_zz(g.added, g.a, g.b, g.t);
    for (const Qubit qubit : {g.a, g.b}) g.add(GateId::PhasedX, {qubit}, -0.5, g.u - 0.5);
}

void h_under_controls(Circuit& g) {
    if (!g.is_inverted) g.rotate_y(g.added, g.a, 0.5);
    g.flip(g.added, {}, g.a, {});
    if (g.is_inverted) g.rotate_y(g.added, g.a, -0.5);
}

// clang-format off
constexpr Gate kGates[] = {
    {.id = GateId::X, .name = "X", .matrix = x, .pauli = Pauli::X, .controlled = GateId::CX,
     .on_helios = [](Natives& n) { n.rxy(n.a, 1, 0); },
     .under_controls = [](Circuit& g) { g.flip(g.added, {}, g.a, {}); }},
    {.id = GateId::Y, .name = "Y", .matrix = y, .pauli = Pauli::Y, .controlled = GateId::CY,
     .on_helios = [](Natives& n) { n.rxy(n.a, 1, 0.5); },
     .under_controls = [](Circuit& g) { g.pauli(Pauli::Y, g.added, g.a); }},
    {.id = GateId::Z, .name = "Z", .matrix = z, .pauli = Pauli::Z, .controlled = GateId::CZ,
     .on_helios = [](Natives& n) { n.rz(n.a, 1); },
     .under_controls = [](Circuit& g) { g.pauli(Pauli::Z, g.added, g.a); }},
    {.id = GateId::H, .name = "H", .matrix = h,
     .on_helios = [](Natives& n) { n.rxy(n.a, 0.5, -0.5).rz(n.a, 1); },
     .under_controls = h_under_controls},
    {.id = GateId::S, .name = "S", .matrix = s, .inverse = GateId::Sdg,
     .on_helios = [](Natives& n) { n.rz(n.a, 0.5); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_z, g.added, g.a, 0.5, {}); }},
    {.id = GateId::Sdg, .name = "Sdg", .matrix = sdg, .inverse = GateId::S,
     .on_helios = [](Natives& n) { n.rz(n.a, -0.5); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_z, g.added, g.a, -0.5, {}); }},
    {.id = GateId::T, .name = "T", .matrix = t, .inverse = GateId::Tdg,
     .on_helios = [](Natives& n) { n.rz(n.a, 0.25); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_z, g.added, g.a, 0.25, {}); }},
    {.id = GateId::Tdg, .name = "Tdg", .matrix = tdg, .inverse = GateId::T,
     .on_helios = [](Natives& n) { n.rz(n.a, -0.25); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_z, g.added, g.a, -0.25, {}); }},
    {.id = GateId::V, .name = "V", .matrix = v, .inverse = GateId::Vdg,
     .on_helios = [](Natives& n) { n.rxy(n.a, 0.5, 0); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_x, g.added, g.a, 0.5, {}); }},
    {.id = GateId::Vdg, .name = "Vdg", .matrix = vdg, .inverse = GateId::V,
     .on_helios = [](Natives& n) { n.rxy(n.a, -0.5, 0); },
     .under_controls = [](Circuit& g) { g.rotate_with_phase(&Circuit::rotate_x, g.added, g.a, -0.5, {}); }},
    {.id = GateId::Rx, .name = "Rx", .angles = 1, .matrix = [](Angles angles) { return rxy(angles[0], 1); },
     .on_helios = [](Natives& n) { n.rxy(n.a, n.t, 0); },
     .under_controls = [](Circuit& g) { g.rotate_x(g.added, g.a, g.t, {}); }},
    {.id = GateId::Ry, .name = "Ry", .angles = 1, .matrix = [](Angles angles) { return rxy(angles[0], kI); },
     .on_helios = [](Natives& n) { n.rxy(n.a, n.t, 0.5); },
     .under_controls = [](Circuit& g) { g.rotate_y(g.added, g.a, g.t); }},
    {.id = GateId::Rz, .name = "Rz", .angles = 1, .matrix = z_rotation, .controlled = GateId::CRz,
     .on_helios = [](Natives& n) { n.rz(n.a, n.t); },
     .under_controls = [](Circuit& g) { g.rotate_z(g.added, g.a, g.t, {}); }},
    {.id = GateId::PhasedX, .name = "PhasedX", .angles = 2,
     .matrix = [](Angles angles) { return rxy(angles[0], phase(angles[1])); },
     .on_helios = [](Natives& n) { n.rxy(n.a, n.t, n.u); },
     .under_controls = phased_x_under_controls},
    {.id = GateId::CX, .name = "CX", .qubits = 2, .matrix = x, .controlled = GateId::Toffoli,
     .on_helios = [](Natives& n) {
         n.rxy(n.b, -0.5, 0.5).rzz(n.a, n.b, 0.5).rz(n.a, -0.5).rxy(n.b, 0.5, 1).rz(n.b, -0.5);
     },
     .on_sol = [](Natives& n) { n.cx_on_sol(); },
     .under_controls = [](Circuit& g) { g.flip(g.added, {g.a}, g.b, {}); }},
    {.id = GateId::CY, .name = "CY", .qubits = 2, .matrix = y,
     .on_helios = [](Natives& n) {
         n.rxy(n.b, -0.5, 1).rxy(n.a, 1, 1).rzz(n.a, n.b, 0.5);
         n.rxy(n.b, -0.5, -0.5).rz(n.b, 0.5).rxy(n.a, 1, 0.5).rz(n.a, -0.5);
     },
     .on_sol = [](Natives& n) { n.rz(n.b, -0.5).cx_on_sol().rz(n.b, 0.5); },
     .under_controls = [](Circuit& g) { g.pauli(Pauli::Y, g.added_and(g.a), g.b); }},
    {.id = GateId::CZ, .name = "CZ", .qubits = 2, .matrix = z,
     .on_helios = [](Natives& n) { n.rzz(n.a, n.b, 0.5).rz(n.a, -0.5).rz(n.b, -0.5); },
     .on_sol = [](Natives& n) { n.rzz_on_sol(0.5).rz(n.a, -0.5).rz(n.b, -0.5); },
     .under_controls = [](Circuit& g) { g.pauli(Pauli::Z, g.added_and(g.a), g.b); }},
    {.id = GateId::CRz, .name = "CRz", .qubits = 2, .angles = 1, .matrix = z_rotation,
     .on_helios = [](Natives& n) { n.rzz(n.a, n.b, -n.t / 2).rz(n.b, n.t / 2); },
     .on_sol = [](Natives& n) { n.rzz_on_sol(-n.t / 2).rz(n.b, n.t / 2); },
     .under_controls = [](Circuit& g) { g.rotate_z(g.added_and(g.a), g.b, g.t, {}); }},
    {.id = GateId::Toffoli, .name = "Toffoli", .qubits = 3, .matrix = x,
     .on_helios = toffoli_on_helios,
     .on_sol = toffoli_on_sol,
     .under_controls = [](Circuit& g) { g.flip(g.added, {g.a, g.b}, g.c, {}); }},
    {.id = GateId::ZZPhase, .name = "ZZPhase", .qubits = 2, .angles = 1, .decomposed = zz_phase,
     .on_helios = [](Natives& n) { n.rzz(n.a, n.b, n.t); },
     .on_sol = [](Natives& n) { n.rzz_on_sol(n.t); },
     .under_controls = [](Circuit& g) { g.rotate_zz(g.added, g.a, g.b, g.t); }},
    {.id = GateId::PhasedXX, .name = "PhasedXX", .qubits = 2, .angles = 2, .decomposed = phased_xx,
     .on_helios = [](Natives& n) {
         n.rxy_on_both(0.5, n.u - 0.5).rzz(n.a, n.b, n.t).rxy_on_both(-0.5, n.u - 0.5);
     },
     .on_sol = [](Natives& n) { n.rpp(n.a, n.b, n.t, n.u); },
     .under_controls = phased_xx_under_controls},
};
// clang-format on

static_assert(std::ranges::all_of(kGates,
                                  [](const Gate& gate) {
                                      return &gate == kGates + static_cast<std::size_t>(gate.id);
                                  }),
              "the rows are in the order of their ids");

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

Operation inverse(Operation operation) {
    if (operation.gate != nullptr && operation.gate->inverse)
        operation.gate = &gate_of(*operation.gate->inverse);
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
