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
#include "runtime/states/kinds.hpp"
#include "runtime/states/mps/fidelity.hpp"
#include "runtime/states/stabilizer/deviations.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"
#include "runtime/states/vector/vector_state.hpp"

namespace hugrun::quantum {
namespace {

/// This is what rounding leaves of an angle that was meant to be a multiple of a right angle.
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
      fixed_(gates().size()) {
    if (faults_.model().drops_gates) deviations_ = std::make_shared<Deviations>(context_);
    if (faults_.model().coherent_half_turns != 0) context_.kept<CoherentNoise>().is_on = true;
    if (options.error_model)
        plugin_ = std::make_shared<ErrorPlugin>(*options.error_model,
                                                std::min(*options.qubit_limit, kMostQubits), seed);
    for (const Gate& gate : gates()) {
        if (gate.angles > 0) continue;
        const Matrix matrix = gate.matrix(nullptr);
        fixed_[index_of(gate)] = {matrix, classify(matrix, gate.qubits - 1)};
    }
}

void Processor::start() {
    faults_.start();
    if (deviations_) deviations_->start();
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
        return run_matrix({matrix, controls[0], others}, classify(matrix, others.size()), operation);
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

void Processor::run_gate(const Operation& operation, std::span<const Qubit> controls) {
    const auto& [gate, qubits, angles] = operation;
    if (const std::optional<FixedGate>& fixed = fixed_[index_of(*gate)]; fixed && controls.empty()) {
        return step([&, own = std::span(qubits).first(gate->qubits)] {
            run_matrix({fixed->matrix, own.back(), own.first(own.size() - 1)}, fixed->clifford, operation);
        });
    }
    if (side_.clocks && controls.empty()) {
        // A model of the hardware runs every gate as native gates, and a few angles make up most of those.
        struct Prepared {
            Operation key{nullptr};
            Factors factors;
            std::array<AsClifford, std::tuple_size_v<decltype(Factors::items)>> cliffords;
        };
        struct Recent {
            explicit Recent(const Context& /*context*/) {}

            std::array<Prepared, 64> by_hash;
        };
        auto& by_hash = context_.kept<Recent>().by_hash;
        Prepared& prepared =
            by_hash[mix(mix(index_of(*gate), from_real(angles[0])), from_real(angles[1])) % by_hash.size()];
        if (const Operation key{gate, {}, angles}; prepared.key != key) {
            prepared.key.gate = nullptr;
            factorise(operation, prepared.factors);
            for (std::size_t i = 0; const Factor& factor : prepared.factors)
                prepared.cliffords[i++] = classify(factor.matrix, factor.controls);
            prepared.key = key;
        }
        for (std::size_t i = 0; const Factor& factor : prepared.factors) {
            step([&, &clifford = prepared.cliffords[i++], own = std::span(qubits)] {
                run_matrix({factor.matrix, own[factor.target], own.first(factor.controls)}, clifford,
                           operation);
            });
        }
        return;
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
            run_matrix({factor.matrix, operation.qubits[factor.target], all},
                       classify(factor.matrix, all.size()), operation);
        });
    }
}

Processor::AsClifford Processor::classify(const Matrix& matrix, std::size_t controls) const {
    return {controls == 0 ? as_clifford(matrix, tolerance_) : std::nullopt,
            controls == 1 ? as_controlled_pauli(matrix, tolerance_) : std::nullopt};
}

void Processor::run_matrix(const MatrixGate& gate, const AsClifford& clifford, const Operation& cause) {
    const auto& [single, controlled] = clifford;
    if (options_.simulator == Simulator::Coinflip) return record(gate, clifford, cause);
    if (matches_selene_vector_ || (!single && !controlled)) return run_non_clifford(gate, cause);
    if (single && single->is_pauli()) return frames().flip(gate.target, single->pauli(), lanes_.active);

    if (!side_.state->has_tableau()) {
        side_.state->apply_clifford(gate, context_);
    } else {
        auto& state = context_.own<TableauState>();
        if (state.notes_cliffords) state.note_clifford(gate);
        single ? state.tableau.apply(*single, gate.target)
               : state.tableau.apply(*controlled, gate.controls[0], gate.target);
    }
    if (single) return frames().conjugate(*single, gate.target);
    frames().conjugate(controlled->pauli, gate.controls[0], gate.target);
    frames().conjugate(controlled->on_control, gate.controls[0]);
}

void Processor::run_non_clifford(const MatrixGate& gate, const Operation& cause) {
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

bool Processor::absorb(SideState& other, const lanes::Mask& its_lanes) {
    if (side_.qubits != other.qubits || side_.modifiers != other.modifiers) return false;
    if (side_.state != other.state) {
        if (!side_.can_merge() || !other.can_merge()) return false;
        const lanes::Mask active = lanes_.active;
        const MergingSide own{side_.state, active};
        const MergingSide its{other.state, its_lanes};
        const bool deviates = deviations_ && !deviations_->among(lanes_.joined(active, its_lanes)).empty();
        const StateKind& kind = kind_of(later_of(side_.state->kind(), other.state->kind()));
        if (!(deviates ? deviations_->merge(own, its) : kind.merge(own, its, context_))) return false;
    }
    if (side_.clocks) side_.clocks.merge(other.clocks, its_lanes, lanes_.joined(lanes_.active, its_lanes));
    return true;
}

}  // namespace hugrun::quantum
