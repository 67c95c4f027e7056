#include "runtime/gates/native_gates.hpp"

#include <numbers>

namespace hugrun::quantum {
namespace {

/// Collects native gates on the qubits a, b and c of one gate, whose angles are t and u. All are in
/// half-turns.
struct Sequence {
    Qubit a, b, c;
    double t, u;
    std::vector<Operation> gates = {};

    Sequence& add(std::string_view name, Qubit first, Qubit second, double angle, double axis) {
        gates.push_back({&gate_named(name), {first, second}, {angle, axis}});
        return *this;
    }
    Sequence& r(Qubit qubit, double angle, double axis) { return add("PhasedX", qubit, 0, angle, axis); }
    Sequence& z(Qubit qubit, double angle) { return add("Rz", qubit, 0, angle, 0); }
    Sequence& zz(Qubit p, Qubit q, double angle) { return add("ZZPhase", p, q, angle, 0); }
    Sequence& pp(Qubit p, Qubit q, double angle, double axis) { return add("PhasedXX", p, q, angle, axis); }

    Sequence& both(double angle, double axis) { return r(a, angle, axis).r(b, angle, axis); }
    Sequence& zz_on_sol(double angle) { return both(0.5, -0.5).pp(a, b, angle, -1).both(0.5, 0.5); }
    Sequence& cx_on_sol() { return r(a, 0.5, 0.5).pp(a, b, 0.5, 0).r(b, -0.5, 0).r(a, -0.5, 0.5).z(a, -0.5); }
};

void toffoli_on_helios(Sequence& s) {
    s.r(s.c, 1, -0.5).zz(s.b, s.c, 0.5).r(s.c, 0.25, 0.5).zz(s.a, s.c, 0.5).r(s.c, 0.25, 0).zz(s.b, s.c, 0.5);
    s.r(s.c, 0.25, -0.5).zz(s.a, s.c, 0.5).r(s.c, -0.75, 1).z(s.c, 1);
    s.r(s.a, 1, 0.25).zz(s.a, s.b, 0.25).z(s.b, -0.75).r(s.a, 1, -0.25).z(s.a, 0.25);
}

void toffoli_on_sol(Sequence& s) {
    s.r(s.c, 0.5, -0.5).z(s.c, -0.75).r(s.b, 0.5, -0.75).z(s.b, -0.75).r(s.a, 0.5, -0.75).z(s.a, -0.75);
    s.pp(s.a, s.c, 0.5, 0).r(s.c, 0.25, -0.5).z(s.c, 0.5).r(s.a, -0.5, 0).pp(s.a, s.b, -0.25, 0);
    s.pp(s.b, s.c, 0.25, 0).r(s.c, 0.5, -0.5).z(s.c, 1).pp(s.a, s.c, 0.5, 0).r(s.c, 0.5, -0.5).z(s.c, 0.5);
    s.pp(s.b, s.c, -0.25, 0).r(s.b, 0.5, -0.5).z(s.b, 1).r(s.a, 0.5, -0.5).z(s.a, 0.5);
}

struct Row {
    std::string_view gate;
    void (*helios)(Sequence&);
    /// If it differs.
    void (*sol)(Sequence&) = nullptr;
};

constexpr Row kRows[] = {
    {"X", [](Sequence& s) { s.r(s.a, 1, 0); }},
    {"Y", [](Sequence& s) { s.r(s.a, 1, 0.5); }},
    {"Z", [](Sequence& s) { s.z(s.a, 1); }},
    {"H", [](Sequence& s) { s.r(s.a, 0.5, -0.5).z(s.a, 1); }},
    {"S", [](Sequence& s) { s.z(s.a, 0.5); }},
    {"Sdg", [](Sequence& s) { s.z(s.a, -0.5); }},
    {"T", [](Sequence& s) { s.z(s.a, 0.25); }},
    {"Tdg", [](Sequence& s) { s.z(s.a, -0.25); }},
    {"V", [](Sequence& s) { s.r(s.a, 0.5, 0); }},
    {"Vdg", [](Sequence& s) { s.r(s.a, -0.5, 0); }},
    {"Rx", [](Sequence& s) { s.r(s.a, s.t, 0); }},
    {"Ry", [](Sequence& s) { s.r(s.a, s.t, 0.5); }},
    {"Rz", [](Sequence& s) { s.z(s.a, s.t); }},
    {"PhasedX", [](Sequence& s) { s.r(s.a, s.t, s.u); }},
    {"CX",
     [](Sequence& s) { s.r(s.b, -0.5, 0.5).zz(s.a, s.b, 0.5).z(s.a, -0.5).r(s.b, 0.5, 1).z(s.b, -0.5); },
     [](Sequence& s) { s.cx_on_sol(); }},
    {"CY",
     [](Sequence& s) {
         s.r(s.b, -0.5, 1)
             .r(s.a, 1, 1)
             .zz(s.a, s.b, 0.5)
             .r(s.b, -0.5, -0.5)
             .z(s.b, 0.5)
             .r(s.a, 1, 0.5)
             .z(s.a, -0.5);
     },
     [](Sequence& s) { s.z(s.b, -0.5).cx_on_sol().z(s.b, 0.5); }},
    {"CZ", [](Sequence& s) { s.zz(s.a, s.b, 0.5).z(s.a, -0.5).z(s.b, -0.5); },
     [](Sequence& s) { s.zz_on_sol(0.5).z(s.a, -0.5).z(s.b, -0.5); }},
    {"CRz", [](Sequence& s) { s.zz(s.a, s.b, -s.t / 2).z(s.b, s.t / 2); },
     [](Sequence& s) { s.zz_on_sol(-s.t / 2).z(s.b, s.t / 2); }},
    {"Toffoli", toffoli_on_helios, toffoli_on_sol},
    {"ZZPhase", [](Sequence& s) { s.zz(s.a, s.b, s.t); }, [](Sequence& s) { s.zz_on_sol(s.t); }},
    {"PhasedXX", [](Sequence& s) { s.both(0.5, s.u - 0.5).zz(s.a, s.b, s.t).both(-0.5, s.u - 0.5); },
     [](Sequence& s) { s.pp(s.a, s.b, s.t, s.u); }},
};

/// What the operations make of |000>.
std::array<std::complex<double>, 8> first_column(std::span<const Operation> operations) {
    const Engine engine;
    StateVector state(engine);
    state.grow(3);
    Factors factors;
    for (const Operation& operation : operations) {
        factorise(operation, factors);
        for (const Factor& factor : factors)
            state.apply(factor.matrix, operation.qubits[factor.target],
                        std::span(operation.qubits).first(factor.controls));
    }
    std::array<std::complex<double>, 8> column;
    for (std::size_t i = 0; i < column.size(); ++i) column[i] = state.global_phase * state.amplitude(i);
    return column;
}

/// By gate, with RZZ as exp(-i theta ZZ / 2). Then no gate's phase depends on its angles.
std::vector<std::complex<double>> native_phases(Platform platform) {
    std::vector<std::complex<double>> phases;
    for (const Gate& gate : gates()) {
        const Operation operation{&gate, {0, 1, 2}};
        const auto own = first_column({&operation, 1});
        const auto native = first_column(native_gates(operation, platform));
        std::complex<double> overlap = 0;
        for (std::size_t i = 0; i < own.size(); ++i) overlap += std::conj(own[i]) * native[i];
        phases.push_back(overlap / std::abs(overlap));
    }
    return phases;
}

}  // namespace

std::complex<double> native_phase(const Operation& operation, Platform platform) {
    static const std::vector<std::complex<double>> phases[] = {native_phases(Platform::Helios),
                                                               native_phases(Platform::Sol)};
    double half_turns = 0;
    for (const Operation& native : native_gates(operation, platform))
        if (native.gate->name == "ZZPhase") half_turns += native.angles[0] / 2;
    return phases[platform == Platform::Sol ? 1 : 0][index_of(*operation.gate)] * phase(half_turns);
}

std::vector<Operation> native_gates(const Operation& operation, Platform platform) {
    const auto& [gate, qubits, angles] = operation;
    const Row& row = *std::ranges::find(kRows, gate->name, &Row::gate);
    Sequence sequence{qubits[0], qubits[1], qubits[2], angles[0], angles[1]};
    (platform == Platform::Sol && row.sol != nullptr ? row.sol : row.helios)(sequence);
    return std::move(sequence.gates);
}

NativeOp as_native_op(const Operation& native) {
    using enum NativeOp::Kind;
    const bool has_axis = native.gate->angles == 2;
    return {.kind = native.gate->qubits == 1 ? (has_axis ? Rxy : Rz) : (has_axis ? Rpp : Rzz),
            .qubits = {native.qubits[0], native.qubits[1]},
            .theta = native.angles[0] * std::numbers::pi,
            .phi = native.angles[1] * std::numbers::pi};
}

}  // namespace hugrun::quantum
