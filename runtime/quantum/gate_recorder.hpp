#pragma once

#include "runtime/gates/clifford.hpp"

namespace hugrun::quantum {

struct MatrixGate;

/// An analysis implements this to be told of the gates and resets that the coinflip simulator skips. It is
/// not told of measurements.
class GateRecorder {
  public:
    virtual void apply(const Clifford& gate, Qubit qubit) = 0;
    virtual void apply(Pauli pauli, Qubit control, Qubit target) = 0;
    /// Is told of a gate that is not Clifford, which has at most one control or is a Toffoli gate. Returns
    /// false to refuse it.
    virtual bool apply_non_clifford(const MatrixGate& /*gate*/) { return false; }
    virtual void flip(Pauli pauli, Qubit qubit) = 0;
    virtual void reset(Qubit qubit) = 0;

  protected:
    ~GateRecorder() = default;
};

}  // namespace hugrun::quantum
