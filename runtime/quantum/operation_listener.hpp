#pragma once

#include "runtime/lanes/cell.hpp"
#include "runtime/quantum/modifiers.hpp"

namespace hugrun::quantum {

/// Is told of the quantum operations that the active lanes perform, on any simulator. Each lane is active in
/// exactly one call for each of its operations, even if it has to start the instruction twice.
class OperationListener {
  public:
    /// Is called before the faults of preparing the qubit.
    virtual void allocated(Qubit qubit) = 0;
    /// Is called for a gate as the modifiers have left it, before any of its faults. `restores_outcome` marks
    /// the X with which `Readout::MeasureKeep` prepares its qubit again, which the program did not ask for.
    virtual void applying(const Request& gate, bool restores_outcome) = 0;
    /// Is called for a measurement, a reset or a release, before the faults of any reset that is part of it.
    virtual void measured(Qubit qubit, Readout readout, const lanes::Cell& reported) = 0;
    /// Is called for a Pauli that the program itself calls a fault, in the lanes of this mask.
    virtual void injected(Qubit /*qubit*/, Pauli /*pauli*/, const lanes::Mask& /*mask*/) {}

  protected:
    ~OperationListener() = default;
};

}  // namespace hugrun::quantum
