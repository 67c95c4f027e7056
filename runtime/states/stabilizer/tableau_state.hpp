#pragma once

#include "runtime/states/stabilizer/tableau.hpp"
#include "runtime/states/state.hpp"

namespace hugrun::quantum {

/// A state on which a Clifford gate changes a tableau and nothing else.
class TableauState : public State {
  public:
    Tableau tableau;

    /// Applies a Clifford gate, given in both its forms. The caller moves the frames past it.
    void apply_clifford(const MatrixGate& gate, const AsClifford& clifford) {
        if (notes_cliffords_) note_clifford(gate);
        clifford.single ? tableau.apply(*clifford.single, gate.target)
                        : tableau.apply(*clifford.controlled, gate.controls[0], gate.target);
    }

  protected:
    explicit TableauState(Simulator kind) : State(kind, true) {}

    /// Is told of each Clifford gate while `notes_cliffords_` is set.
    virtual void note_clifford(const MatrixGate& /*gate*/) {}

    bool notes_cliffords_ = false;
};

}  // namespace hugrun::quantum
