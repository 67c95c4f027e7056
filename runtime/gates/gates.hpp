// runtime/gates: what the gates are, apart from any simulator.
//
// Start with `Gate`, the row that describes one gate, and the table in gates.cpp. pauli.hpp has qubits and
// Paulis, and clifford.hpp recognises Clifford gates from their matrices, whatever their names or angles.
//
// To add a gate, add its `GateId` and its row. The op of that name, the simulators, the modifiers and noise
// all work from the row.

#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "runtime/gates/matrix.hpp"
#include "runtime/gates/pauli.hpp"

namespace hugrun::quantum {

class NativeSequence;
class ControlledCircuit;

/// The index of a gate's row.
enum class GateId : std::uint8_t {
    // clang-format off
    X, Y, Z, H, S, Sdg, T, Tdg, V, Vdg, Rx, Ry, Rz, PhasedX, CX, CY, CZ, CRz, Toffoli, ZZPhase, PhasedXX,
    // clang-format on
};

/// A matrix on one of a gate's qubits, under the control of the first `controls` of them.
struct Factor {
    Matrix matrix;
    unsigned target;
    unsigned controls;
};

/// The factors of a gate, in the order in which they act.
struct Factors {
    std::array<Factor, 6> items;
    unsigned count = 0;

    void add(const Matrix& matrix, unsigned target, unsigned controls = 0) {
        items[count++] = {matrix, target, controls};
    }
    const Factor* begin() const { return items.data(); }
    const Factor* end() const { return items.data() + count; }
};

/// A row of the gate table. All angles are in half-turns.
struct Gate {
    GateId id;
    /// The name of its op in `tket.quantum` or `tket.qsystem`.
    std::string_view name;
    unsigned qubits = 1;
    unsigned angles = 0;
    /// Returns the matrix that acts on the last qubit, under the control of the others.
    Matrix (*matrix)(const double* angles) = nullptr;
    /// Takes the place of `matrix` for a gate that is not of that form.
    void (*decomposed)(const double* angles, Factors& factors) = nullptr;
    /// The Pauli that the gate is, or the identity if it is no Pauli.
    Pauli pauli = Pauli::I;
    /// The gate that undoes it. If there is none, it undoes itself with its first angle negated.
    std::optional<GateId> inverse = {};
    /// The gate that it becomes with one more control, if the table has one.
    std::optional<GateId> controlled = {};
    /// Lists the native gates that Selene's compiler turns it into for Helios.
    void (*on_helios)(NativeSequence&);
    /// Lists those for Sol, if they differ.
    void (*on_sol)(NativeSequence&) = nullptr;
    /// Lists the gates that Selene's compiler turns it into under further controls.
    void (*under_controls)(ControlledCircuit&);

    bool is_pauli() const { return pauli != Pauli::I; }
};

std::span<const Gate> gates();
inline const Gate& gate_of(GateId id) { return gates()[static_cast<std::size_t>(id)]; }
inline std::size_t index_of(const Gate& gate) { return static_cast<std::size_t>(gate.id); }

/// A gate with its operands.
struct Operation {
    const Gate* gate;
    std::array<Qubit, 3> qubits = {};
    std::array<double, 2> angles = {};

    friend bool operator==(const Operation&, const Operation&) = default;
};

Operation inverse(Operation operation);

/// Lists factors whose product is the gate, phase included. Throws `Error` for an angle that is not finite.
void factorise(const Operation& operation, Factors& factors);

/// Returns exp(i pi h). It is exact at multiples of a right angle, so such rotations leave known qubits
/// known. Throws `Error` for an angle that is not finite.
std::complex<double> phase(double half_turns);

}  // namespace hugrun::quantum
