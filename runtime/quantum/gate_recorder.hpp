#pragma once

#include "runtime/gates/clifford.hpp"

namespace hugrun::quantum {

/// An analysis implements this to be told of the gates and resets that the coinflip simulator skips. It is
/// not told of measurements.
class GateRecorder {
  public:
    virtual void apply(const Clifford& gate, Qubit qubit) = 0;
    virtual void apply(Pauli pauli, Qubit control, Qubit target) = 0;
    virtual void flip(Pauli pauli, Qubit qubit) = 0;
    virtual void reset(Qubit qubit) = 0;

  protected:
    ~GateRecorder() = default;
};

}  // namespace hugrun::quantum
