#include "runtime/states/state.hpp"

#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum {

AsClifford classify(const Matrix& matrix, std::size_t controls, double tolerance) {
    return {controls == 0 ? as_clifford(matrix, tolerance) : std::nullopt,
            controls == 1 ? as_controlled_pauli(matrix, tolerance) : std::nullopt};
}

void State::inspect(std::span<const Qubit> /*qubits*/, const PauliString& frame, const Inspector& look,
                    Context& context) {
    StateVector vector = new_vector(context);
    write(vector, context);
    show(vector, frame, look);
}

}  // namespace hugrun::quantum
