// The processor's gates. Its measurements are in measurement.cpp.

#include "runtime/quantum/processor.hpp"

#include "extension/fail.hpp"
#include "runtime/gates/native_gates.hpp"
#include "runtime/quantum/controlled_gates.hpp"

namespace hugrun::quantum {
namespace {

/// What rounding leaves of an angle that was meant to be a multiple of a right angle.
constexpr double kRounding = 1e-13;

std::string describe(const Operation& operation, std::size_t controls) {
    std::string text =
        operation.gate != nullptr ? fmt::format("the gate {}", operation.gate->name) : "a phase";
    const unsigned angles = operation.gate != nullptr ? operation.gate->angles : 1;
    if (angles > 0) text += fmt::format(" of {} half-turns", operation.angles[0]);
    if (angles > 1) text += fmt::format(" about the axis at {}", operation.angles[1]);
    const std::size_t added =
        controls -
        std::min<std::size_t>(controls, operation.gate != nullptr ? operation.gate->qubits - 1 : 0);
    return added > 0 ? fmt::format("{} under {}", text, counted(added, "control")) : text;
}

/// Turns a controlled X into CX, and so on.
void absorb_controls(Request& request) {
    auto& [gate, qubits, angles] = request.operation;
    std::vector<Qubit>& controls = request.controls;
    if (gate == nullptr && controls.size() == 1) {
        gate = &gate_named("Rz");
        qubits[0] = controls.back();
        controls.clear();
    }
    for (; gate != nullptr && !controls.empty() && !gate->controlled.empty(); controls.pop_back()) {
        gate = &gate_named(gate->controlled);
        qubits = {controls.back(), qubits[0], qubits[1]};
    }
}

}  // namespace

Processor::Processor(const SimulationOptions& options, Word seed, lanes::Lanes& lanes, Track& track,
                     Host& host)
    : options_(options),
      lanes_(lanes),
      track_(track),
      host_(host),
      draws_(lanes, seed),
      frames_(lanes),
      faults_(options, draws_, frames_),
      tolerance_(options.simulator == Simulator::Stabilizer || options.simulator == Simulator::Coinflip
                     ? std::max(options.angle_tolerance, kRounding)
                     : kRounding),
      matches_selene_vector_(options.output_state && (options.simulator == Simulator::Auto ||
                                                      options.simulator == Simulator::StateVector)),
      keeps_freed_qubits_(matches_selene_vector_ ||
                          (options.output_stabilizers && options.simulator == Simulator::Stabilizer)),
      fixed_(gates().size()) {
    engine.precision = options.precision;
    engine.device = options.device;
    for (const Gate& gate : gates()) {
        if (gate.angles > 0) continue;
        const Matrix matrix = gate.matrix(nullptr);
        fixed_[index_of(gate)] = {matrix, classify(matrix, gate.qubits - 1)};
    }
}

void Processor::start() {
    frames_.start(faults_.has_leakage());
    track_.reference = std::make_shared<Reference>();
    if (options_.simulator == Simulator::StateVector || matches_selene_vector_)
        track_.reference->emplace<StateVector>(engine);
    track_.qubits.clear();
    track_.modifiers = {};
    track_.steps_done = 0;
    qubit_count_ = 0;
    replayed_ = 0;
}

void Processor::trace(const NativeOp& op) const {
    if (options_.trace) options_.trace(lanes_.first_shot(), op);
}

Reference& Processor::own() {
    std::shared_ptr<Reference>& reference = track_.reference;
    if (reference.use_count() > 1) {
        // A vector shares its amplitudes for as long as it can, and keeps count of them itself.
        auto* const vector = std::get_if<StateVector>(reference.get());
        if (vector != nullptr) vector->flush();
        host_.before_copy(vector != nullptr ? 0 : std::get<Tableau>(*reference).bytes());
        reference = std::make_shared<Reference>(*reference);
    }
    if (auto* vector = std::get_if<StateVector>(reference.get())) {
        vector->grow(qubit_count_);
        most_amplitudes = std::max(most_amplitudes, vector->amplitude_count());
    }
    return *reference;
}

StateVector Processor::new_vector(const Tableau& tableau) const {
    StateVector vector(engine);
    vector.grow(qubit_count_);
    tableau.write(vector);
    return vector;
}

template <class Work>
void Processor::step(const Work& work) {
    if (steps_++ < track_.steps_done) return;
    work();
    ++track_.steps_done;
}

void Processor::apply(const Operation& operation, Word position) {
    if (track_.modifiers.is_modified()) {
        if (track_.modifiers.due.empty()) track_.modifiers.submit({operation, position});
        return apply_due();
    }
    steps_ = 0;
    run_noisy(operation, position);
    track_.steps_done = 0;
}

void Processor::apply_due() {
    for (std::vector<Request>& due = track_.modifiers.due; !due.empty(); due.pop_back()) {
        steps_ = 0;
        run(due.back());
        track_.steps_done = 0;
    }
}

void Processor::run(Request request) {
    auto& [operation, position, controls, readout, is_inverted] = request;
    if (readout) {
        measure_now(operation.qubits[0], *readout, *position);
        return;
    }
    // Noise and traces are of native gates, so they need the gates that the hardware would be given.
    if (position && !controls.empty() && (gates_draw() || options_.trace)) {
        for (Word at = *position; const Operation& gate : without_controls(request))
            run_noisy(gate, std::exchange(at, mix(at, 0)));
        return;
    }
    absorb_controls(request);
    if (operation.gate == nullptr) {
        if (controls.empty()) return;
        const Matrix matrix{1, 0, 0, phase(operation.angles[0])};
        const std::span others = std::span(controls).subspan(1);
        return act(matrix, classify(matrix, others.size()), controls[0], others, operation);
    }
    if (position && controls.empty()) return run_noisy(operation, *position);
    run_gate(operation, controls);
}

void Processor::run_noisy(const Operation& operation, Word position) {
    if (options_.trace) {
        for (const Operation& native : native_gates(operation, options_.platform))
            trace(as_native_op(native));
    }
    const auto run_exactly = [&](const Operation& gate) {
        run_gate(gate, {});
        if (matches_selene_vector_)
            std::get<StateVector>(own()).global_phase *= native_phase(gate, options_.platform);
    };
    if (!gates_draw()) return run_exactly(operation);
    const auto run_one = [&](const Operation& gate, Word at) {
        step([&] { faults_.before(gate, at); });
        run_exactly(gate);
        step([&] { faults_.after(gate, at); });
    };
    if (!faults_.needs_natives(*operation.gate)) return run_one(operation, position);
    for (const Operation& native : native_gates(operation, options_.platform))
        run_one(native, position += Faults::kPositions);
}

void Processor::run_gate(const Operation& operation, std::span<const Qubit> controls) {
    const auto& [gate, qubits, angles] = operation;
    if (const std::optional<FixedGate>& fixed = fixed_[index_of(*gate)]; fixed && controls.empty()) {
        return step([&, own = std::span(qubits).first(gate->qubits)] {
            act(fixed->matrix, fixed->action, own.back(), own.first(own.size() - 1), operation);
        });
    }
    factorise(operation, factors_);
    std::vector<Qubit> joined;
    for (const Factor& factor : factors_) {
        std::span all = std::span(qubits).first(factor.controls);
        if (!controls.empty()) {
            joined.assign(all.begin(), all.end());
            joined.insert(joined.end(), controls.begin(), controls.end());
            all = joined;
        }
        step([&] {
            act(factor.matrix, classify(factor.matrix, all.size()), operation.qubits[factor.target], all,
                operation);
        });
    }
}

Processor::Action Processor::classify(const Matrix& matrix, std::size_t controls) const {
    return {controls == 0 ? as_clifford(matrix, tolerance_) : std::nullopt,
            controls == 1 ? as_controlled_pauli(matrix, tolerance_) : std::nullopt};
}

void Processor::act(const Matrix& matrix, const Action& action, Qubit target, std::span<const Qubit> controls,
                    const Operation& cause) {
    if (options_.simulator == Simulator::Coinflip) return record(action, target, controls, cause);
    if (matches_selene_vector_ || (!action.clifford && !action.controlled))
        return act_on_vector(matrix, target, controls, cause);
    if (action.clifford && action.clifford->is_pauli())
        return flip(target, action.clifford->pauli(), lanes_.active);

    Reference& reference = own();
    auto* const tableau = std::get_if<Tableau>(&reference);
    if (tableau == nullptr) std::get<StateVector>(reference).apply(matrix, target, controls);
    if (action.clifford) {
        if (tableau != nullptr) tableau->apply(*action.clifford, target);
        return frames_.conjugate(*action.clifford, target);
    }
    const auto [pauli, on_control] = *action.controlled;
    if (tableau != nullptr) {
        tableau->apply(pauli, controls[0], target);
        tableau->apply(on_control, controls[0]);
    }
    frames_.conjugate(pauli, controls[0], target);
    frames_.conjugate(on_control, controls[0]);
}

void Processor::record(const Action& action, Qubit target, std::span<const Qubit> controls,
                       const Operation& cause) const {
    if (recorder == nullptr) return;
    if (action.clifford) return recorder->apply(*action.clifford, target);
    if (!action.controlled)
        fail(Code::NotExpressible, "{} is not Clifford", describe(cause, controls.size()));
    recorder->apply(action.controlled->pauli, controls[0], target);
    recorder->apply(action.controlled->on_control, controls[0]);
}

void Processor::inject(Qubit qubit, Pauli pauli, const lanes::Mask& mask) {
    if (recorder != nullptr && !mask.empty()) recorder->flip(pauli, qubit);
    flip(qubit, pauli, mask);
}

void Processor::act_on_vector(Matrix matrix, Qubit target, std::span<const Qubit> controls,
                              const Operation& cause) {
    if (options_.simulator == Simulator::Stabilizer) {
        fail(Code::Unsupported, "{} is not Clifford, so it is not representable in stabiliser form",
             describe(cause, controls.size()));
    }
    if (!track_.has_vector()) {
        try {
            track_.reference = std::make_shared<Reference>(new_vector(std::get<Tableau>(*track_.reference)));
        } catch (const Error& error) {
            fail(error.code(), "{} is not Clifford, and so needs the state vector: {}",
                 describe(cause, controls.size()), error.what());
        }
    }
    // The frame stays where it is, and the reference gets the gate as seen through it.
    if (settle(frames_.x(target))) matrix = {matrix.m11, matrix.m10, matrix.m01, matrix.m00};
    if (!matrix.is_diagonal() && settle(frames_.z(target)))
        matrix = {matrix.m00, -matrix.m01, -matrix.m10, matrix.m11};
    for (const Qubit control : controls) {
        if (!settle(frames_.x(control))) continue;
        std::get<StateVector>(own()).apply(matrix_of(Pauli::X), control);
        flip(control, Pauli::X, lanes_.active);
    }
    std::get<StateVector>(own()).apply(matrix, target, controls);
}

/// Leaves only lanes that agree on the bit active, and returns it. The fewer go first, so that few states
/// wait.
bool Processor::settle(const Word* row) {
    lanes::Mask ones = lanes_.where(lanes_.active, {row});
    if (ones.empty()) return false;
    lanes::Mask zeros = lanes_.without(lanes_.active, ones);
    if (zeros.empty()) return true;
    const bool keeps_ones = ones.count() <= zeros.count();
    host_.set_aside(std::move(keeps_ones ? zeros : ones));
    return keeps_ones;
}

void Processor::require_showable() const {
    if (track_.modifiers.is_modified())
        fail(Code::Unsupported, "a state cannot be output under a control or a dagger");
    if (options_.simulator == Simulator::Coinflip)
        fail(Code::Unsupported, "the coinflip simulator has no state to output");
}

std::vector<std::string> Processor::stabilizers(Qubit count) {
    require_showable();
    std::vector<std::string> generators;
    for (Qubit index = 0; index < count; ++index) {
        auto [paulis, is_negative] = std::get<Tableau>(*track_.reference).generator(index);
        std::string& text = generators.emplace_back(count + 1, '_');
        for (const auto& [qubit, pauli] : paulis) {
            text[qubit + 1] = pauli == Pauli::Y ? 'Y' : has_x(pauli) ? 'X' : 'Z';
            if (qubit >= qubit_count_) continue;
            // The shot's frame turns the sign where it anticommutes.
            is_negative ^= has_z(pauli) && (*frames_.x(qubit) & 1) != 0;
            is_negative ^= has_x(pauli) && (*frames_.z(qubit) & 1) != 0;
        }
        text[0] = is_negative ? '-' : '+';
    }
    return generators;
}

void Processor::inspect(std::span<const Qubit> qubits, const std::function<void(const StateVector&)>& look) {
    require_showable();
    PauliString frame;
    for (const Qubit qubit : qubits) {
        const bool x = settle(frames_.x(qubit));
        if (const Pauli pauli = pauli_of(x, settle(frames_.z(qubit))); pauli != Pauli::I)
            frame.emplace_back(qubit, pauli);
    }
    const auto show = [&](StateVector& vector) {
        for (const auto& [qubit, pauli] : frame) vector.apply(matrix_of(pauli), qubit);
        vector.settle();
        look(vector);
    };
    if (track_.has_vector()) {
        frames_.flip(frame, lanes_.active);
        return show(std::get<StateVector>(own()));
    }
    StateVector vector = new_vector(std::get<Tableau>(*track_.reference));
    show(vector);
}

bool Processor::absorb(Track& other, const lanes::Mask& its_lanes) {
    if (track_.qubits != other.qubits || track_.modifiers != other.modifiers) return false;
    if (track_.reference == other.reference) return true;
    if (track_.has_vector() || other.has_vector()) return false;
    const std::optional<PauliString> difference =
        std::get<Tableau>(*track_.reference).pauli_to(std::get<Tableau>(*other.reference));
    if (difference) frames_.flip(*difference, its_lanes);
    return difference.has_value();
}

}  // namespace hugrun::quantum
