// runtime/states: the simulators, each a kind of `State` in a folder of its own.
//
// Start with `State` below. context.hpp has what a state may use of its group, frames.hpp the Pauli frames,
// and kinds.cpp the table of simulators, in the order in which `auto` tries them.
//
// To add a simulator, derive from `MatrixState` or `TableauState` in a new folder, and add its row to
// kinds.cpp and its value to the public enum `Simulator`. The flag, the Python keyword and the tests in
// tests/runtime/states follow the row. `auto` uses it if the row can take over the state of an earlier kind.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/gates/clifford.hpp"
#include "runtime/lanes/cell.hpp"

namespace hugrun::quantum {

class Context;
class OutcomeDraw;
class StateVector;

/// A matrix that acts on the target where every control is 1.
struct MatrixGate {
    Matrix matrix;
    Qubit target;
    std::span<const Qubit> controls = {};
};

/// A matrix under its controls as a Clifford gate. Both members are empty if it is not one.
struct AsClifford {
    std::optional<Clifford> single;
    std::optional<ControlledPauli> controlled;

    explicit operator bool() const { return single || controlled; }
};

/// The matrix may be `tolerance` radians away from the Clifford gate.
AsClifford classify(const Matrix& matrix, std::size_t controls, double tolerance);

/// The quantum state that the lanes of a side have in common. Each lane's own state is its Pauli frame times
/// this one. Paulis and faults change only the frames, and never reach a state.
///
/// These rules hold for every method that takes a `Context`:
///  1. It works for the active lanes, and may read and change their frames.
///  2. Other sides may share the object. It changes only the one that `Context::own` returns.
///  3. It may set lanes aside, which then run the instruction again. It does that before the instruction has
///     had any effect on them, and calls `Context::own` again afterwards.
///  4. Where it can decline, it says so by its result and leaves every lane's state as it was. That happens
///     only under `auto` and for the stabilizer simulator. A later kind then takes the state over.
class State {
  public:
    using Inspector = std::function<void(const StateVector&)>;

    virtual ~State() = default;

    Simulator kind() const { return kind_; }
    /// Returns whether this is a `TableauState`, which takes Clifford gates without a virtual call. Any other
    /// is a `MatrixState`.
    bool has_tableau() const { return has_tableau_; }

    /// Returns a copy for a side that is about to change it.
    virtual std::shared_ptr<State> copy() = 0;
    /// Returns about how many bytes a copy takes, leaving out any that the kind keeps count of itself.
    virtual std::size_t copy_bytes() const = 0;

    /// Applies a gate that is not Clifford to each lane's own state. Returns false to decline.
    virtual bool apply(const MatrixGate& gate, Context& context) = 0;

    /// Returns the qubit's value in the common state, if that is known without any work.
    virtual std::optional<bool> known_value(Qubit qubit) const = 0;
    /// Measures a qubit whose value is not known. Afterwards it is, and the X part of each lane's frame turns
    /// that value into the outcome that the lane drew. Returns false to decline.
    virtual bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) = 0;

    /// Returns each Pauli's expectation value in the common state, as the bits of doubles, or nothing to
    /// decline. The frames, as they are afterwards, decide each lane's sign.
    virtual std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                                 Context& context) = 0;

    /// Sets lanes aside until those that stay differ only by their frames. The two methods below need that.
    virtual void separate_lanes(Context& /*context*/) {}
    /// Writes the common state into a new vector. Throws `Error` if that would be too large.
    virtual void write(StateVector& vector, Context& context) const = 0;
    /// Calls `look` with a vector in which these qubits are as in the common state times `frame`, which is
    /// the frame of every active lane on them.
    virtual void inspect(std::span<const Qubit> qubits, const PauliString& frame, const Inspector& look,
                         Context& context);

  protected:
    State(Simulator kind, bool has_tableau) : kind_(kind), has_tableau_(has_tableau) {}

  private:
    Simulator kind_;
    bool has_tableau_;
};

/// A state that takes Clifford gates as matrices.
class MatrixState : public State {
  public:
    /// Applies a Clifford gate to the common state. The processor moves the frames past it afterwards.
    virtual void apply_clifford(const MatrixGate& gate, Context& context) = 0;

  protected:
    explicit MatrixState(Simulator kind) : State(kind, false) {}
};

}  // namespace hugrun::quantum
