#include "runtime/states/vector/vector_state.hpp"

#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"

namespace hugrun::quantum {
namespace {

/// The settings of all vectors on one thread.
struct ThreadSettings : VectorSettings {
    explicit ThreadSettings(const Context& context)
        : VectorSettings{.precision = context.options.precision,
                         .device = context.options.device,
                         .threads = context.threads,
                         .stop = context.stop} {}
};

/// Returns the expectation value of a Pauli in a vector whose amplitudes can be read.
double expectation(const StateVector& vector, const PauliString& paulis) {
    std::uint64_t x = 0;
    std::uint64_t z = 0;
    std::complex<double> factor = 1;
    for (const auto& [qubit, pauli] : paulis) {
        const std::optional<bool> known = vector.known_value(qubit);
        if (known && has_x(pauli)) return 0;
        if (known == true) factor = -factor;
        if (pauli == Pauli::Y) factor *= std::complex<double>(0, 1);
        x |= has_x(pauli) ? vector.bit_of(qubit) : 0;
        z |= has_z(pauli) ? vector.bit_of(qubit) : 0;
    }
    std::complex<double> sum = 0;
    for (std::uint64_t index = 0; index < vector.amplitude_count(); ++index) {
        const std::complex<double> term = times(std::conj(vector.stored(index ^ x)), vector.stored(index));
        sum += std::popcount(index & z) % 2 == 0 ? term : -term;
    }
    return (factor * sum).real();
}

}  // namespace

StateVector new_vector(Context& context) {
    StateVector vector(context.kept<ThreadSettings>());
    vector.grow(context.qubit_count);
    return vector;
}

void show(StateVector& vector, const PauliString& frame, const State::Inspector& look) {
    for (const auto& [qubit, pauli] : frame) vector.apply(matrix_of(pauli), qubit);
    vector.make_readable();
    look(vector);
}

std::shared_ptr<State> VectorState::make(Context& context) {
    return std::make_shared<VectorState>(new_vector(context));
}

std::shared_ptr<State> VectorState::take_over(Context& context) {
    context.state->separate_lanes(context);
    StateVector vector = new_vector(context);
    context.state->write(vector, context);
    return std::make_shared<VectorState>(std::move(vector));
}

StateVector& VectorState::own_vector(Context& context) {
    StateVector& own = context.own<VectorState>().vector;
    own.grow(context.qubit_count);
    context.most_amplitudes = std::max(context.most_amplitudes, own.amplitude_count());
    return own;
}

std::shared_ptr<State> VectorState::copy() {
    vector.flush();
    return std::make_shared<VectorState>(*this);
}

void VectorState::apply_clifford(const MatrixGate& gate, Context& context) {
    own_vector(context).apply(gate.matrix, gate.target, gate.controls);
}

bool VectorState::apply(const MatrixGate& gate, Context& context) {
    const Matrix matrix = context.seen_through_frames(gate);
    own_vector(context).apply(matrix, gate.target, gate.controls);
    return true;
}

std::optional<bool> VectorState::known_value(Qubit qubit) const {
    return qubit < vector.qubit_count() ? vector.known_value(qubit) : false;
}

bool VectorState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const lanes::Lanes& lanes = context.lanes;
    const std::array<double, 2> weights = vector.weights(qubit);
    const bool is_last = vector.amplitude_count() == 2;

    // These are the lanes in which the vector must collapse to 1. A frame with X turns the outcome and its
    // probability around.
    lanes::Mask ones;
    for (const bool is_flipped : {false, true}) {
        const lanes::Mask part =
            lanes.where(lanes.active, {context.frames.x(qubit), ~Word{0}, lanes::spread(!is_flipped)});
        if (part.empty()) continue;
        const lanes::Mask reads_one =
            draw.ones(weights[is_flipped ? 0 : 1] / (weights[0] + weights[1]), part);
        ones = lanes.joined(ones, is_flipped ? lanes.without(part, reads_one) : reads_one);
    }
    lanes::Mask zeros = lanes.without(lanes.active, ones);
    const bool value = zeros.empty() || (!ones.empty() && ones.count() <= zeros.count());
    if (lanes::Mask& others = value ? zeros : ones; is_last) {
        context.frames.flip(qubit, Pauli::X, others);
    } else if (!others.empty()) {
        context.host.set_aside(std::move(others));
    }
    own_vector(context).collapse(qubit, value);
    return true;
}

std::optional<std::vector<lanes::Cell>> VectorState::expectations(std::span<const PauliString> paulis,
                                                                  Context& context) {
    StateVector& own = own_vector(context);
    own.make_readable();
    std::vector<lanes::Cell> values;
    for (const PauliString& pauli : paulis) values.push_back({from_real(expectation(own, pauli))});
    return values;
}

void VectorState::inspect(std::span<const Qubit> /*qubits*/, const PauliString& frame, const Inspector& look,
                          Context& context) {
    // The frame moves into the vector, which saves copying the amplitudes.
    context.frames.flip(frame, context.lanes.active);
    show(own_vector(context), frame, look);
}

}  // namespace hugrun::quantum
