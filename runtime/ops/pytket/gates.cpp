// pytket's types of gate. Each row is the gate exactly, with its phase, in few two-qubit gates. A gate that
// is Clifford is made of Clifford gates, so that it runs on the stabilizer simulator.

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/ops/modifier_scopes.hpp"
#include "runtime/ops/pytket/circuit.hpp"

namespace hugrun::ops::pytket {
namespace {

using enum GateId;
using Angles = std::span<const Angle>;

template <GateId kGate>
void ours(Circuit& c, Qubits q, Angles a) {
    Values operands = copied(q);
    for (const Angle& angle : a) operands.push_back(angle.in(c.emit));
    c.add(kGate, std::move(operands));
}

/// The gate acts on the last qubit, under the control of all the others.
template <GateId kGate>
void many_controls(Circuit& c, Qubits q, Angles a) {
    if (q.empty()) fail(Code::Unsupported, "it has no target");
    c.controlled(q.first(q.size() - 1), {}, [&] { ours<kGate>(c, q.last(1), a); });
}

void each_phased_x(Circuit& c, Qubits q, Angles a) {
    for (const Value qubit : q) c.add(PhasedX, {qubit}, {a[0], a[1]});
}

void u1(Circuit& c, Value qubit, const Angle& angle) { c.add(Rz, {qubit}, {angle}).phase(angle / 2); }

void u3(Circuit& c, Value qubit, const Angle& theta, const Angle& phi, const Angle& lambda) {
    c.rotate(qubit, theta, phi, lambda).phase((phi + lambda) / 2);
}

void cu1(Circuit& c, Qubits q, const Angle& angle) { u1(c.add(CRz, copied(q), {angle}), q[0], angle / 2); }

void cu3(Circuit& c, Qubits q, Angles a) {
    const Angle mean = (a[1] + a[2]) / 2;
    u1(c, q[0], mean);
    c.add(Rz, {q[1]}, {a[2] - mean}).add(CX, copied(q)).rotate(q[1], -a[0] / 2, 0, -mean);
    c.add(CX, copied(q)).rotate(q[1], a[0] / 2, a[1], 0);
}

void crx(Circuit& c, Qubits q, const Angle& angle) {
    c.add(Ry, {q[1]}, {-0.5}).add(CRz, copied(q), {angle}).add(Ry, {q[1]}, {0.5});
}

void csx(Circuit& c, Qubits q, double angle) {
    crx(c, q, angle);
    u1(c, q[0], angle / 2);
}

Circuit& xx_yy(Circuit& c, Qubits q, const Angle& xx, const Angle& yy) {
    return c.add(PhasedXX, copied(q), {xx, 0}).add(PhasedXX, copied(q), {yy, 0.5});
}

Circuit& tk2(Circuit& c, Qubits q, const Angle& xx, const Angle& yy, const Angle& zz) {
    return xx_yy(c, q, xx, yy).add(ZZPhase, copied(q), {zz});
}

void fsim(Circuit& c, Qubits q, const Angle& theta, const Angle& phi) {
    cu1(xx_yy(c, q, theta, theta), q, -phi);
}

void phased_iswap(Circuit& c, Qubits q, Angles a) {
    c.add(Rz, {q[0]}, {a[0]}).add(Rz, {q[1]}, {-a[0]});
    xx_yy(c, q, -a[1] / 2, -a[1] / 2).add(Rz, {q[0]}, {-a[0]}).add(Rz, {q[1]}, {a[0]});
}

void aams(Circuit& c, Qubits q, Angles a) {
    c.add(Rz, {q[1]}, {a[1] - a[2]}).add(PhasedXX, copied(q), {a[0], a[1]}).add(Rz, {q[1]}, {a[2] - a[1]});
}

void xx_phase_3(Circuit& c, Qubits q, Angles a) {
    for (std::size_t i = 0; i < 3; ++i) c.add(PhasedXX, {q[i], q[(i + 1) % 3]}, {a[0], 0});
}

void phase_gadget(Circuit& c, Qubits q, Angles a) {
    if (q.size() == 2) return ours<ZZPhase>(c, q, a);
    apply_pauli_exponential(c.emit, std::vector(q.size(), quantum::Pauli::Z), q, a[0].in(c.emit));
}

constexpr std::size_t kAny = SIZE_MAX;

struct Row {
    std::string_view type;
    std::size_t qubits;
    std::size_t angles;
    void (*emit)(Circuit& c, Qubits q, Angles a);
};

// clang-format off
constexpr Row kRows[] = {
    {"Phase", 0, 1, [](Circuit& c, Qubits, Angles a) { c.phase(a[0]); }},
    {"noop", 1, 0, [](Circuit&, Qubits, Angles) {}},
    {"X", 1, 0, ours<X>},
    {"Y", 1, 0, ours<Y>},
    {"Z", 1, 0, ours<Z>},
    {"H", 1, 0, ours<H>},
    {"S", 1, 0, ours<S>},
    {"Sdg", 1, 0, ours<Sdg>},
    {"T", 1, 0, ours<T>},
    {"Tdg", 1, 0, ours<Tdg>},
    // Our V has the phase of pytket's SX.
    {"SX", 1, 0, ours<V>},
    {"SXdg", 1, 0, ours<Vdg>},
    {"V", 1, 0, [](Circuit& c, Qubits q, Angles) { c.add(Rx, {q[0]}, {0.5}); }},
    {"Vdg", 1, 0, [](Circuit& c, Qubits q, Angles) { c.add(Rx, {q[0]}, {-0.5}); }},
    {"Rx", 1, 1, ours<Rx>},
    {"Ry", 1, 1, ours<Ry>},
    {"Rz", 1, 1, ours<Rz>},
    {"PhasedX", 1, 2, ours<PhasedX>},
    {"U1", 1, 1, [](Circuit& c, Qubits q, Angles a) { u1(c, q[0], a[0]); }},
    {"U2", 1, 2, [](Circuit& c, Qubits q, Angles a) { u3(c, q[0], 0.5, a[0], a[1]); }},
    {"U3", 1, 3, [](Circuit& c, Qubits q, Angles a) { u3(c, q[0], a[0], a[1], a[2]); }},
    {"TK1", 1, 3, [](Circuit& c, Qubits q, Angles a) { c.rotate(q[0], a[1], a[0] - 0.5, a[2] + 0.5); }},
    {"GPI", 1, 1, [](Circuit& c, Qubits q, Angles a) { c.add(PhasedX, {q[0]}, {1, a[0]}).phase(0.5); }},
    {"GPI2", 1, 1, [](Circuit& c, Qubits q, Angles a) { c.add(PhasedX, {q[0]}, {0.5, a[0]}); }},

    {"CX", 2, 0, ours<CX>},
    {"CY", 2, 0, ours<CY>},
    {"CZ", 2, 0, ours<CZ>},
    {"CH", 2, 0, [](Circuit& c, Qubits q, Angles) {
         c.add(Ry, {q[1]}, {-0.25}).add(CZ, copied(q)).add(Ry, {q[1]}, {0.25}); }},
    {"CV", 2, 0, [](Circuit& c, Qubits q, Angles) { crx(c, q, 0.5); }},
    {"CVdg", 2, 0, [](Circuit& c, Qubits q, Angles) { crx(c, q, -0.5); }},
    {"CSX", 2, 0, [](Circuit& c, Qubits q, Angles) { csx(c, q, 0.5); }},
    {"CSXdg", 2, 0, [](Circuit& c, Qubits q, Angles) { csx(c, q, -0.5); }},
    {"CS", 2, 0, [](Circuit& c, Qubits q, Angles) { cu1(c, q, 0.5); }},
    {"CSdg", 2, 0, [](Circuit& c, Qubits q, Angles) { cu1(c, q, -0.5); }},
    {"CRx", 2, 1, [](Circuit& c, Qubits q, Angles a) { crx(c, q, a[0]); }},
    {"CRy", 2, 1, [](Circuit& c, Qubits q, Angles a) {
         c.add(Rx, {q[1]}, {0.5}).add(CRz, copied(q), {a[0]}).add(Rx, {q[1]}, {-0.5}); }},
    {"CRz", 2, 1, ours<CRz>},
    {"CU1", 2, 1, [](Circuit& c, Qubits q, Angles a) { cu1(c, q, a[0]); }},
    {"CU3", 2, 3, cu3},

    {"XXPhase", 2, 1, [](Circuit& c, Qubits q, Angles a) { c.add(PhasedXX, copied(q), {a[0], 0}); }},
    {"YYPhase", 2, 1, [](Circuit& c, Qubits q, Angles a) { c.add(PhasedXX, copied(q), {a[0], 0.5}); }},
    {"ZZPhase", 2, 1, ours<ZZPhase>},
    {"ZZMax", 2, 0, [](Circuit& c, Qubits q, Angles) { c.add(ZZPhase, copied(q), {0.5}); }},
    {"PhasedXX", 2, 2, ours<PhasedXX>},
    {"TwinPhasedX", 2, 2, each_phased_x},
    {"AAMS", 2, 3, aams},
    {"TK2", 2, 3, [](Circuit& c, Qubits q, Angles a) { tk2(c, q, a[0], a[1], a[2]); }},
    {"ECR", 2, 0, [](Circuit& c, Qubits q, Angles) {
         c.add(Ry, {q[1]}, {-0.5}).add(ZZPhase, copied(q), {0.5}).add(Ry, {q[1]}, {0.5}).add(X, {q[0]}); }},
    {"SWAP", 2, 0, [](Circuit& c, Qubits q, Angles) { c.swap(q[0], q[1]); }},
    {"ESWAP", 2, 1, [](Circuit& c, Qubits q, Angles a) { tk2(c, q, a[0] / 2, a[0] / 2, a[0] / 2).phase(-a[0] / 4); }},
    {"ISWAP", 2, 1, [](Circuit& c, Qubits q, Angles a) { xx_yy(c, q, -a[0] / 2, -a[0] / 2); }},
    {"ISWAPMax", 2, 0, [](Circuit& c, Qubits q, Angles) { xx_yy(c, q, -0.5, -0.5); }},
    {"PhasedISWAP", 2, 2, phased_iswap},
    {"FSim", 2, 2, [](Circuit& c, Qubits q, Angles a) { fsim(c, q, a[0], a[1]); }},
    {"Sycamore", 2, 0, [](Circuit& c, Qubits q, Angles) { fsim(c, q, 0.5, 1.0 / 6); }},

    {"CCX", 3, 0, ours<Toffoli>},
    {"CSWAP", 3, 0, [](Circuit& c, Qubits q, Angles) {
         c.add(CX, {q[2], q[1]}).add(Toffoli, copied(q)).add(CX, {q[2], q[1]}); }},
    {"BRIDGE", 3, 0, [](Circuit& c, Qubits q, Angles) { c.add(CX, {q[0], q[2]}); }},
    {"XXPhase3", 3, 1, xx_phase_3},

    {"NPhasedX", kAny, 2, each_phased_x},
    {"PhaseGadget", kAny, 1, phase_gadget},
    {"CnX", kAny, 0, many_controls<X>},
    {"CnY", kAny, 0, many_controls<Y>},
    {"CnZ", kAny, 0, many_controls<Z>},
    {"CnRx", kAny, 1, many_controls<Rx>},
    {"CnRy", kAny, 1, many_controls<Ry>},
    {"CnRz", kAny, 1, many_controls<Rz>},
};
// clang-format on

}  // namespace

bool emit_gate(Circuit& circuit, std::string_view type, const Use& use, std::span<const Angle> angles) {
    const Row* const row = std::ranges::find(kRows, type, &Row::type);
    if (row == std::end(kRows)) return false;
    if (row->qubits != kAny) use.require_qubits(row->qubits);
    if (angles.size() != row->angles)
        use.op.reject(fmt::format("{} takes {}, not {}", type, counted(row->angles, "angle"), angles.size()));
    row->emit(circuit, use.qubits, angles);
    return true;
}

}  // namespace hugrun::ops::pytket
