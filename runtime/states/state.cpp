#include "runtime/states/state.hpp"

#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum {

void State::inspect(std::span<const Qubit> /*qubits*/, const PauliString& frame, const Inspector& look,
                    Context& context) {
    StateVector vector = new_vector(context);
    write(vector, context);
    show(vector, frame, look);
}

}  // namespace hugrun::quantum
