#include "runtime/states/vector/vector_state.hpp"

#include "runtime/states/context.hpp"
#include "runtime/states/outcome_draw.hpp"
#include "runtime/states/vector/expectation.hpp"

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

}  // namespace

StateVector new_vector(Context& context) {
    auto& settings = context.kept<ThreadSettings>();
    // A run of one shot has no use for a remembered vector, and is spared the memory.
    if (context.lanes.size() > 1) settings.most_remembered_bytes = memory_limit() / 2;
    StateVector vector(settings);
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
    if (sampler_) {
        vector.grow(context.qubit_count);
        sampler_.allows(gate, vector, context) ? context.own<VectorState>().sampler_.note(gate, vector)
                                               : separate_lanes(context);
    }
    own_vector(context).apply(gate.matrix, gate.target, gate.controls);
}

bool VectorState::apply(const MatrixGate& gate, Context& context) {
    const Matrix matrix = context.seen_through_frames(gate);
    static_cast<VectorState&>(*context.state).apply_clifford({matrix, gate.target, gate.controls}, context);
    return true;
}

std::optional<bool> VectorState::known_value(Qubit qubit) const {
    return qubit < vector.qubit_count() ? vector.known_value(qubit) : false;
}

bool VectorState::measure(Qubit qubit, OutcomeDraw& draw, Context& context) {
    if (sampler_ && !sampler_.can_measure(qubit, vector, context)) {
        separate_lanes(context);
        return context.state->measure(qubit, draw, context);
    }
    const bool is_sampling = static_cast<bool>(sampler_);
    if (!is_sampling) {
        const std::array<double, 2> weights = vector.weights(qubit);
        lanes::Mask ones = draw_values(qubit, weights, draw, context);
        lanes::Mask zeros = context.lanes.without(context.lanes.active, ones);
        const bool value = zeros.empty() || (!ones.empty() && ones.count() <= zeros.count());
        lanes::Mask& others = value ? zeros : ones;
        if (others.empty() || !Sampler::pays(vector, context)) {
            // With no other qubit in superposition, the two outcomes' states differ only by a Pauli.
            if (vector.amplitude_count() == 2) {
                context.frames.flip(qubit, Pauli::X, others);
            } else if (!others.empty()) {
                context.host.set_aside(std::move(others));
            }
            own_vector(context).collapse(qubit, value);
            return true;
        }
    }
    StateVector& own = own_vector(context);
    Sampler& sampler = context.own<VectorState>().sampler_;
    if (!is_sampling) sampler.start(qubit, own, context);
    sampler.measure(qubit, draw, own, context);
    return true;
}

void VectorState::separate_lanes(Context& context) {
    if (!sampler_) return;
    sampler_.classes().separate(context);
    StateVector& own = own_vector(context);
    context.own<VectorState>().sampler_.stop(own, context);
}

std::optional<std::vector<lanes::Cell>> VectorState::expectations(std::span<const PauliString> paulis,
                                                                  Context& context) {
    separate_lanes(context);
    StateVector& own = own_vector(context);
    own.make_readable();
    std::vector<lanes::Cell> values;
    for (const double value : expectation_values(own, paulis)) values.push_back({from_real(value)});
    return values;
}

void VectorState::inspect(std::span<const Qubit> /*qubits*/, const PauliString& frame, const Inspector& look,
                          Context& context) {
    // The frame moves into the vector, which saves copying the amplitudes.
    context.frames.flip(frame, context.lanes.active);
    show(own_vector(context), frame, look);
}

}  // namespace hugrun::quantum
