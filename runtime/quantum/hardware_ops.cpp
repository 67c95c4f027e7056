// What the processor does for a model of the hardware beyond drawing faults: it keeps time, drops the gates
// that some lanes lose, and applies coherent dephasing and Kraus operators.

#include <numbers>

#include "extension/fail.hpp"
#include "runtime/noise/kraus.hpp"
#include "runtime/quantum/kraus_hooks.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/states/detached_states.hpp"
#include "runtime/states/no_room.hpp"
#include "runtime/states/stabilizer/deviations.hpp"

namespace hugrun::quantum {
namespace {

using lanes::Mask;
using Source = Site::Source;

/// Returns an angle in right angles, modulo 4, if it is a whole number of them within the tolerance.
std::optional<unsigned> right_angles(double half_turns, double tolerance) {
    int count = 0;
    const double rest = std::remquo(half_turns, 0.5, &count);
    return std::abs(rest) * std::numbers::pi <= tolerance ? std::optional<unsigned>(count & 3) : std::nullopt;
}

/// A native gate is a rotation about a Pauli, or about minus one.
struct Axis {
    PauliString paulis;
    bool is_negative = false;
};

std::optional<Axis> axis_of(const Operation& native, double tolerance) {
    const std::optional<unsigned> direction = right_angles(native.angles[1], tolerance);
    if (!direction) return std::nullopt;
    const Pauli pauli = native.gate->angles == 1 ? Pauli::Z : *direction % 2 == 0 ? Pauli::X : Pauli::Y;
    Axis axis{{}, native.gate->qubits == 1 && *direction >= 2};
    for (unsigned i = 0; i < native.gate->qubits; ++i) axis.paulis.emplace_back(native.qubits[i], pauli);
    return axis;
}

/// Says which part of the noise model an error comes from.
template <class Work>
void blaming(std::string_view cause, const Work& work) {
    try {
        work();
    } catch (const NoRoom&) {
        throw;
    } catch (const Error& error) {
        fail(error.code(), "{}: {}", cause, error.what());
    }
}

}  // namespace

/// Runs the steps of `work` unless `is_skipped` says so, and counts `most_steps` for them either way. Lanes
/// that run the instruction again then find their place, although `is_skipped` can no longer be asked.
template <class IsSkipped, class Work>
void Processor::steps_unless(std::size_t most_steps, const IsSkipped& is_skipped, const Work& work) {
    const auto end = static_cast<std::uint32_t>(steps_ + 1 + most_steps);
    if (side_.steps_done < end) {
        bool skips = false;
        step([&] { skips = is_skipped(); });
        if (!skips) work();
        side_.steps_done = end;
    }
    steps_ = end;
}

bool Processor::split_by(const Mask& mask) {
    if (mask.empty()) return false;
    const Mask rest = lanes_.without(lanes_.active, mask);
    if (rest.empty()) return true;
    const bool keeps_mask = mask.count() <= rest.count();
    context_.host.set_aside(keeps_mask ? rest : mask);
    return keeps_mask;
}

void Processor::run_on_hardware(const Operation& native, Word position) {
    const GateNoise& noise = faults_.noise_of(native);
    if (noise.ends_dephasing) dephase_coherently(std::span(native.qubits).first(native.gate->qubits));
    step([&] { faults_.schedule(native, position); });
    run_attached(noise.attached_before, FaultSampler::op_of(Source::BeforeGate, native, position), &native);
    step([&] { faults_.before(native, position); });
    Mask skipping;
    const auto all_skip = [&] {
        skipping = lose_gate(native);
        return !skipping.empty() && skipping.count() == lanes_.active.count();
    };
    steps_unless(std::tuple_size_v<decltype(Factors::items)>, all_skip, [&] {
        if (skipping.empty()) return run_exactly(native);
        detached_->within(lanes_.without(lanes_.active, skipping), [&] { run_exactly(native); });
    });
    step([&] { faults_.after(native, position); });
    run_attached(noise.attached_after, FaultSampler::op_of(Source::AfterGate, native, position), &native);
}

/// Deals with the lanes that lose this gate, and returns those that are to skip it, which are all the active
/// lanes or else detached ones. Where it can, it gives lanes the gate's inverse instead, so that they keep
/// the side's state.
Mask Processor::lose_gate(const Operation& native) {
    Mask lost = faults_.lanes_that_lose(native);
    if (lost.empty() || options_.simulator == Simulator::Coinflip) return {};
    if (lost.count() == lanes_.active.count()) return lost;
    const std::optional<unsigned> turns = right_angles(native.angles[0], tolerance_);
    if (turns == 0U) return {};
    const std::optional<Axis> axis = turns ? axis_of(native, tolerance_) : std::nullopt;
    if (axis && turns == 2U) {
        frames().flip(axis->paulis, lost);
        return {};
    }
    const Mask attached = detached_ ? detached_->attached_among(lost) : lost;
    if (attached.empty()) return lost;
    if (axis && side_.state->kind() == Simulator::Stabilizer) {
        deviations_->turn(axis->paulis, (turns == 3U) != axis->is_negative, attached);
        return detached_ ? detached_->among(lost) : Mask();
    }
    if (detached_ && side_.state->kind() == Simulator::NearClifford && detached_->can_detach()) {
        detached_->detach(attached);
        return lost;
    }
    return split_by(lost) ? lost : Mask();
}

void Processor::dephase_coherently(std::span<const Qubit> qubits, double sign) {
    const double rate = sign * faults_.model().coherent_half_turns;
    if (rate == 0) return;
    for (const Qubit qubit : qubits) {
        step([&] {
            // On a qubit whose value is known, the rotation is only a phase.
            if (side_.state->known_value(qubit) &&
                (!deviations_ || deviations_->among(lanes_.active).empty()))
                return;
            const lanes::Lanes::Class first = lanes_.classes(side_.clocks.dephasing_before(qubits, qubit))[0];
            if (Mask rest = lanes_.without(lanes_.active, first.mask); !rest.empty())
                context_.host.set_aside(std::move(rest));
            if (first.value == 0) return;
            const Operation rotation{
                &gate_of(GateId::Rz), {qubit}, {static_cast<double>(first.value) * rate}};
            const Matrix matrix = rotation.gate->matrix(rotation.angles.data());
            blaming("the noise model's dephasing is a rotation, unless coherent_dephasing is false", [&] {
                run_matrix({matrix, qubit}, classify(matrix, 0, tolerance_), rotation);
            });
        });
    }
}

void Processor::run_attached(std::span<const PlacedChannel> channels, const FaultSampler::Op& op,
                             const Operation* native) {
    for (const PlacedChannel& placed : channels) {
        if (placed.operators == nullptr) {
            step([&] { faults_.strike(placed, op); });
            continue;
        }
        const KrausChannel& channel = *placed.operators;
        const auto is_skipped = [&] {
            return options_.simulator == Simulator::Coinflip ||
                   (native != nullptr && split_by(faults_.lanes_that_lose(*native)));
        };
        steps_unless(channel.circuit().size() + 2 * std::size_t{channel.scratch_qubits()}, is_skipped, [&] {
            blaming("the noise model has Kraus operators", [&] {
                run_operators(channel, std::span(op.qubits).subspan(placed.operand, channel.qubits()),
                              op.position + placed.offset);
            });
        });
    }
}

void Processor::run_operators(const KrausChannel& channel, std::span<const Qubit> qubits, Word position) {
    // The scratch qubits are the lowest free ones, and are free again afterwards.
    std::vector<Qubit> wires(qubits.begin(), qubits.end());
    Handles taken = side_.qubits;
    for (unsigned i = 0; i < channel.scratch_qubits(); ++i) {
        const Qubit scratch = wires.emplace_back(taken.take());
        step([&] {
            context_.qubit_count = std::max(context_.qubit_count, scratch + 1);
            if (keeps_freed_qubits_) collapse(scratch, mix(position, 2 * Word{i}), std::nullopt);
            clear_qubit(scratch);
        });
    }
    std::vector<Qubit> controls;
    for (const KrausChannel::Gate& gate : channel.circuit()) {
        step([&] {
            controls.clear();
            for (std::size_t wire = 0; wire < wires.size(); ++wire) {
                if ((gate.controls >> wire & 1) != 0) controls.push_back(wires[wire]);
            }
            const AsClifford clifford = classify(gate.matrix, controls.size(), tolerance_);
            if (!clifford && options_.simulator == Simulator::Stabilizer)
                fail(Code::Unsupported, "the stabilizer simulator cannot apply them");
            run_matrix({gate.matrix, wires[gate.target], controls}, clifford, {});
        });
    }
    const KrausHooks& hooks = context_.kept<KrausHooks>();
    unsigned index = 0;
    for (unsigned i = 0; i < channel.scratch_qubits(); ++i) {
        step([&, scratch = wires[qubits.size() + i]] {
            const Word at = mix(position, 2 * Word{i} + 1);
            if (hooks.before_outcome) hooks.before_outcome(position, i, at);
            collapse(scratch, at, std::nullopt);
            if (hooks.acted) index |= (*outcomes_of(scratch, at, std::nullopt).data() & 1) << i;
            clear_qubit(scratch);
        });
    }
    if (hooks.acted) hooks.acted(position, qubits, index);
}

void Processor::prepare_measurement(Qubit qubit, Readout readout, Word position) {
    const NoiseModel& model = faults_.model();
    if (model.measurement_ends_dephasing) dephase_coherently({&qubit, 1});
    step([&] { faults_.schedule_measurement(qubit, readout == Readout::MeasureLeaked, position); });
    run_attached(model.before_measurement, {Source::BeforeMeasurement, {qubit, kNoQubit}, position}, nullptr);
}

}  // namespace hugrun::quantum
