#pragma once

#include <memory>

#include "runtime/analysis/bits.hpp"
#include "runtime/states/stabilizer/tableau.hpp"

namespace hugrun::analysis {

/// A stabilizer state for each value of some variables. They share a tableau, and differ by a Pauli frame
/// whose parts are bits. Each random outcome adds a variable. Methods throw `Error` if a bit grows too large.
class SymbolicState {
  public:
    using Qubit = quantum::Qubit;

    explicit SymbolicState(Bits& bits) : bits_(&bits) {}

    void apply(const quantum::Clifford& gate, Qubit qubit);
    void apply(quantum::Pauli pauli, Qubit control, Qubit target);
    /// Applies a Pauli where the condition holds.
    void flip(quantum::Pauli pauli, Qubit qubit, Bit condition);
    /// Measures in Z, and returns the outcome.
    Bit measure(Qubit qubit);
    void reset(Qubit qubit);

    /// Becomes the other state where `guard` does not hold. Returns false, and stays as it is, if the two
    /// differ by more than a Pauli.
    bool absorb(const SymbolicState& other, Bit guard);
    /// Returns where the two states are sure to be equal.
    Bit equals(const SymbolicState& other) const;

  private:
    struct Frame {
        Bit x = kFalse;
        Bit z = kFalse;
    };

    Frame& frame(Qubit qubit);
    Bit anticommutes(Frame frame, quantum::Pauli pauli) const;
    quantum::Tableau& own_tableau();
    /// Returns the other state's frames, relative to this tableau and at least as many as this state has.
    std::optional<std::vector<Frame>> frames_of(const SymbolicState& other) const;

    Bits* bits_;
    /// Copies of the state share this until one of them changes it.
    std::shared_ptr<quantum::Tableau> tableau_ = std::make_shared<quantum::Tableau>();
    std::vector<Frame> frames_;
};

}  // namespace hugrun::analysis
