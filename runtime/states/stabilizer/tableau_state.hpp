#pragma once

#include "runtime/states/stabilizer/tableau.hpp"
#include "runtime/states/state.hpp"

namespace hugrun::quantum {

/// A state on which a Clifford gate changes a tableau and nothing else.
class TableauState : public State {
  public:
    Tableau tableau;

    void apply_clifford(const MatrixGate& gate, Context& context) final;

  protected:
    explicit TableauState(Simulator kind) : State(kind, true) {}
};

}  // namespace hugrun::quantum
