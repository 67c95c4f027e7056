// The processor's gates. Its measurements are in measurement.cpp.

#include "runtime/quantum/processor.hpp"

#include "extension/fail.hpp"
#include "runtime/gates/controlled_gates.hpp"
#include "runtime/gates/native_gates.hpp"
#include "runtime/noise/error_plugin.hpp"
#include "runtime/quantum/fallback.hpp"
#include "runtime/quantum/selene_phase.hpp"
#include "runtime/states/coherent_noise.hpp"
#include "runtime/states/counting_state.hpp"
#include "runtime/states/detached_states.hpp"
#include "runtime/states/kinds.hpp"
#include "runtime/states/mps/fidelity.hpp"
#include "runtime/states/stabilizer/deviations.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum {
namespace {

/// This is what rounding leaves of an angle that was meant to be a multiple of a right angle.
constexpr double kRounding = 1e-13;
/// So many gates with angles are kept prepared. A few angles make up most of a program's native gates.
constexpr std::size_t kRecentGates = 64;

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
        gate = &gate_of(GateId::Rz);
        qubits[0] = controls.back();
        controls.clear();
    }
    for (; gate != nullptr && !controls.empty() && gate->controlled; controls.pop_back()) {
        gate = &gate_of(*gate->controlled);
        qubits = {controls.back(), qubits[0], qubits[1]};
    }
}

}  // namespace

/// A gate with its angles, as factors that have been classified.
struct Processor::PreparedGate {
    const Gate* gate = nullptr;
    std::array<Word, 2> angle_bits;
    std::array<AsClifford, std::tuple_size_v<decltype(Factors::items)>> cliffords;
    Factors factors;
};

bool SideState::can_merge() const { return kind_of(state->kind()).merge != nullptr; }

Processor::Processor(const SimulationOptions& options, Word seed, lanes::Lanes& lanes, SideState& side,
                     Host& host)
    : options_(options),
      lanes_(lanes),
      side_(side),
      context_(options, lanes, side.state, host),
      draws_(lanes, seed),
      faults_(options, lanes, draws_, context_.frames, side.clocks, side.qubits),
      tolerance_(options.simulator == Simulator::Stabilizer || options.simulator == Simulator::Coinflip
                     ? std::max(options.angle_tolerance, kRounding)
                     : kRounding),
      matches_selene_vector_(
          options.output_state && !mps::truncates(options) &&
          (options.simulator == Simulator::Auto || options.simulator == Simulator::StateVector)),
      keeps_freed_qubits_(matches_selene_vector_ || options.error_model ||
                          (options.output_stabilizers && options.simulator == Simulator::Stabilizer)),
      first_simulator_(matches_selene_vector_    ? Simulator::StateVector
                       : mps::truncates(options) ? Simulator::Mps
                                                 : options.simulator),
      last_simulator_(first_simulator_ == Simulator::Auto ? Simulator::Stabilizer : first_simulator_),
      prepared_(gates().size() + kRecentGates) {
    if (faults_.model().drops_gates) deviations_ = std::make_shared<Deviations>(context_);
    // Noise that is not Clifford spreads magic too far for many small states.
    if (faults_.model().drops_gates && !faults_.model().has_unsampled_noise &&
        (first_simulator_ == Simulator::Auto || first_simulator_ == Simulator::NearClifford))
        detached_ = std::make_shared<DetachedStates>(context_);
    if (faults_.model().coherent_half_turns != 0) context_.kept<CoherentNoise>().is_on = true;
    if (options.error_model)
        plugin_ = std::make_shared<ErrorPlugin>(*options.error_model,
                                                std::min(*options.qubit_limit, kMostQubits), seed);
}

void Processor::start() {
    faults_.start();
    if (deviations_) deviations_->start();
    if (detached_) detached_->start();
    context_.qubit_count = 0;
    auto& fallback = context_.kept<Fallback>();
    side_.state = fallback.counted_qubits
                      ? std::make_shared<CountingState>(*fallback.counted_qubits)
                      : kind_of(fallback.starts_as_mps() ? Simulator::Mps : first_simulator_).make(context_);
    side_.qubits.clear();
    side_.modifiers = {};
    side_.steps_done = 0;
    side_.result = {};
    replayed_ = 0;
    if (plugin_) plugin_->start_shot(lanes_.first_shot());
}

std::optional<Simulator> Processor::simulator_used() const {
    return has_used_qubits_ ? std::optional(last_simulator_) : std::nullopt;
}

void Processor::change_simulator() {
    if (detached_ && detached_->is_running() && side_.state->kind() != Simulator::Stabilizer)
        throw DetachedStates::Declined();
    const StateKind* const end = state_kinds().data() + state_kinds().size();
    for (const StateKind* kind = &kind_of(side_.state->kind()) + 1; kind != end; ++kind) {
        std::shared_ptr<State> taken = kind->take_over != nullptr ? kind->take_over(context_) : nullptr;
        if (!taken) continue;
        side_.state = std::move(taken);
        last_simulator_ = later_of(last_simulator_, kind->simulator);
        return;
    }
    fail(Code::LimitExceeded, "no simulator can hold the program's state");
}

void Processor::trace(const NativeOp& op) {
    if (options_.trace && context_.kept<Fallback>().is_new_in_trace())
        options_.trace(lanes_.first_shot(), op);
}

void Processor::apply(const Operation& operation, Word position, bool restores_outcome) {
    if (side_.modifiers.is_modified()) {
        if (side_.modifiers.due.empty()) side_.modifiers.submit({operation, position});
        return apply_due();
    }
    steps_ = 0;
    if (listener != nullptr) step([&] { listener->applying({operation, position}, restores_outcome); });
    run_noisy(operation, position);
    side_.steps_done = 0;
}

void Processor::apply_pauli(const Operation& operation, Word position, lanes::Mask mask,
                            bool restores_outcome) {
    if (!side_.clocks)
        return lanes_.within(std::move(mask), [&] { apply(operation, position, restores_outcome); });
    const Clocks before = side_.clocks;
    lanes_.within(mask, [&] { apply(operation, position, restores_outcome); });
    side_.clocks.merge(before, lanes_.without(lanes_.active, mask), lanes_.active);
}

void Processor::apply_due() {
    for (std::vector<Request>& due = side_.modifiers.due; !due.empty(); due.pop_back()) {
        steps_ = 0;
        run(due.back());
        side_.steps_done = 0;
    }
}

void Processor::run(Request request) {
    auto& [operation, position, controls, readout, is_inverted] = request;
    if (readout) {
        measure_now(operation.qubits[0], *readout, *position);
        return;
    }
    if (listener != nullptr && position) step([&] { listener->applying(request, false); });
    // Noise and traces are of native gates, so they need the gates that the hardware would be given.
    if (position && !controls.empty() && (gates_draw() || options_.trace)) {
        for (Word at = *position; const Operation& gate : without_controls(operation, controls, is_inverted))
            run_noisy(gate, std::exchange(at, mix(at, 0)));
        return;
    }
    // A recorder takes no gate with several controls but Toffoli.
    const std::size_t qubits = controls.size() + (operation.gate != nullptr ? operation.gate->qubits : 0);
    if (recorder != nullptr && !controls.empty() && qubits > 2) {
        for (const Operation& gate : without_controls(operation, controls, is_inverted)) run_gate(gate, {});
        return;
    }
    absorb_controls(request);
    if (operation.gate == nullptr) {
        if (controls.empty()) return;
        const Matrix matrix{1, 0, 0, phase(operation.angles[0])};
        const std::span others = std::span(controls).subspan(1);
        return run_matrix({matrix, controls[0], others}, classify(matrix, others.size(), tolerance_),
                          operation);
    }
    if (position && controls.empty()) return run_noisy(operation, *position);
    run_gate(operation, controls);
}

void Processor::run_noisy(const Operation& operation, Word position) {
    if (options_.trace) {
        for (const Operation& native : native_gates(operation, options_.platform))
            trace(as_native_op(native));
    }
    if (!gates_draw()) return run_exactly(operation);
    const auto run_one = [&](const Operation& gate, Word at) {
        if (plugin_) return static_cast<void>(hand_to_plugin(as_native_op(gate), at));
        if (side_.clocks) return run_on_hardware(gate, at);
        step([&] { faults_.before(gate, at); });
        run_exactly(gate);
        step([&] { faults_.after(gate, at); });
    };
    if (!plugin_ && !faults_.needs_natives(*operation.gate)) return run_one(operation, position);
    for (const Operation& native : native_gates(operation, options_.platform))
        run_one(native, position += kPositionsPerOp);
}

void Processor::run_exactly(const Operation& operation) {
    run_gate(operation, {});
    if (matches_selene_vector_)
        VectorState::own_vector(context_).global_phase *= selene_phase(operation, options_.platform);
}

[[gnu::always_inline]] inline const Processor::PreparedGate& Processor::prepare(const Operation& operation) {
    const Gate& gate = *operation.gate;
    std::size_t place = index_of(gate);
    std::array<Word, 2> bits = {};
    if (gate.angles > 0) {
        bits = {from_real(operation.angles[0]), from_real(operation.angles[1])};
        place = prepared_.size() - 1 - mix(mix(place, bits[0]), bits[1]) % kRecentGates;
    }
    std::shared_ptr<PreparedGate>& kept = prepared_[place];
    if (!kept) [[unlikely]]
        kept = std::make_shared<PreparedGate>();
    if (kept->gate == &gate && kept->angle_bits[0] == bits[0] && kept->angle_bits[1] == bits[1]) return *kept;
    // The place stays empty if an angle is refused.
    kept->gate = nullptr;
    factorise(operation, kept->factors);
    for (std::size_t i = 0; const Factor& factor : kept->factors)
        kept->cliffords[i++] = classify(factor.matrix, factor.controls, tolerance_);
    kept->gate = &gate;
    kept->angle_bits = bits;
    return *kept;
}

void Processor::run_gate(const Operation& operation, std::span<const Qubit> controls) {
    const PreparedGate& prepared = prepare(operation);
    const AsClifford* next = prepared.cliffords.data();
    for (const Factor& factor : prepared.factors) {
        const AsClifford& clifford = *next++;
        const Qubit target = operation.qubits[factor.target];
        const std::span own = std::span(operation.qubits).first(factor.controls);
        step([&] {
            if (controls.empty()) return run_matrix({factor.matrix, target, own}, clifford, operation);
            std::vector<Qubit> all(own.begin(), own.end());
            all.insert(all.end(), controls.begin(), controls.end());
            run_matrix({factor.matrix, target, all}, classify(factor.matrix, all.size(), tolerance_),
                       operation);
        });
    }
}

[[gnu::always_inline]] inline void Processor::apply_clifford(const MatrixGate& gate,
                                                             const AsClifford& clifford) {
    if (side_.state->has_tableau()) return context_.own<TableauState>().apply_clifford(gate, clifford);
    static_cast<MatrixState&>(*side_.state).apply_clifford(gate, context_);
}

void Processor::run_matrix(const MatrixGate& gate, const AsClifford& clifford, const Operation& cause) {
    if (options_.simulator == Simulator::Coinflip) return record(gate, clifford, cause);
    if (matches_selene_vector_ || !clifford) return run_non_clifford(gate, cause);
    if (clifford.single && clifford.single->is_pauli())
        return frames().flip(gate.target, clifford.single->pauli(), lanes_.active);
    if (detached_ && detached_->has_active_lanes()) [[unlikely]] {
        detached_->queue(gate, clifford);
        detached_->within(detached_->attached_among(lanes_.active), [&] { apply_clifford(gate, clifford); });
    } else {
        apply_clifford(gate, clifford);
    }
    context_.conjugate_frames(gate, clifford);
}

void Processor::run_non_clifford(const MatrixGate& gate, const Operation& cause) {
    if (!detached_) return apply_non_clifford(gate, cause);
    // Each lane that deviates is about to need a state of its own.
    if (const lanes::Mask deviating = deviations_->among(lanes_.active);
        !deviating.empty() && detached_->can_detach() && lanes_.active.count() > 1)
        deviating.for_each_lane([&](lanes::Lane lane) { detached_->detach(lanes_.only(lane)); });
    if (!detached_->has_active_lanes()) return apply_non_clifford(gate, cause);
    detached_->for_each_state([&] { apply_non_clifford(gate, cause); });
}

void Processor::apply_non_clifford(const MatrixGate& gate, const Operation& cause) {
    if (deviations_) deviations_->separate();
    while (!side_.state->apply(gate, context_)) {
        if (options_.simulator != Simulator::Auto) {
            fail(Code::Unsupported, "{} is not Clifford, so it is not representable in stabiliser form",
                 describe(cause, gate.controls.size()));
        }
        try {
            change_simulator();
        } catch (const NoRoom&) {
            throw;
        } catch (const Error& error) {
            fail(error.code(), "{} is not Clifford, and so needs the state vector: {}",
                 describe(cause, gate.controls.size()), error.what());
        }
    }
}

void Processor::record(const MatrixGate& gate, const AsClifford& clifford, const Operation& cause) const {
    if (recorder == nullptr) return;
    if (clifford.single) return recorder->apply(*clifford.single, gate.target);
    if (!clifford.controlled) {
        if (recorder->apply_non_clifford(gate)) return;
        fail(Code::NotExpressible, "{} is not Clifford", describe(cause, gate.controls.size()));
    }
    recorder->apply(clifford.controlled->pauli, gate.controls[0], gate.target);
    recorder->apply(clifford.controlled->on_control, gate.controls[0]);
}

void Processor::inject(Qubit qubit, Pauli pauli, const lanes::Mask& mask) {
    if (listener != nullptr) listener->injected(qubit, pauli, mask);
    if (recorder != nullptr && !mask.empty()) recorder->flip(pauli, qubit);
    frames().flip(qubit, pauli, mask);
}

bool Processor::merge_states(SideState& other, const lanes::Mask& all_its_lanes) {
    const lanes::Mask own_lanes = detached_ ? detached_->attached_among(lanes_.active) : lanes_.active;
    const lanes::Mask its_lanes = detached_ ? detached_->attached_among(all_its_lanes) : all_its_lanes;
    if (!side_.can_merge() || !other.can_merge()) return false;
    // A side whose lanes are all detached has no use for its state.
    if (own_lanes.empty()) side_.state = other.state;
    if (own_lanes.empty() || its_lanes.empty()) return true;
    const MergingSide own{side_.state, own_lanes};
    const MergingSide its{other.state, its_lanes};
    if (deviations_ && !deviations_->among(lanes_.joined(own_lanes, its_lanes)).empty())
        return deviations_->merge(own, its);
    return kind_of(later_of(side_.state->kind(), other.state->kind())).merge(own, its, context_);
}

bool Processor::absorb(SideState& other, const lanes::Mask& its_lanes) {
    if (side_.qubits != other.qubits || side_.modifiers != other.modifiers) return false;
    if (side_.state != other.state && !merge_states(other, its_lanes)) return false;
    if (side_.clocks) side_.clocks.merge(other.clocks, its_lanes, lanes_.joined(lanes_.active, its_lanes));
    return true;
}

}  // namespace hugrun::quantum
