#pragma once

#include "runtime/states/stabilizer/tableau.hpp"
#include "runtime/states/state.hpp"

namespace hugrun::quantum {

/// A state on which a Clifford gate changes a tableau and nothing else.
class TableauState : public State {
  public:
    Tableau tableau;
    /// While this is set, whoever applies a Clifford gate to the tableau also calls `note_clifford`.
    bool notes_cliffords = false;

    virtual void note_clifford(const MatrixGate& /*gate*/) {}

    void apply_clifford(const MatrixGate& gate, Context& context) final;

  protected:
    explicit TableauState(Simulator kind) : State(kind, true) {}
};

}  // namespace hugrun::quantum
