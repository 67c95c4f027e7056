// hugrun.noise: faults that the program asks for. They come on top of the run's noise model, which does not
// count them as gates.

#include <cmath>
#include <map>

#include "extension/fail.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/quantum/processor.hpp"
#include "runtime/vm/native_context.hpp"

namespace hugrun::ops {
namespace {

constexpr std::string_view kExtension = "hugrun.noise";

using quantum::FaultSampler;

quantum::Processor& unmodified(vm::NativeContext& group) {
    if (group.modifiers().is_modified())
        fail(Code::Unsupported, "noise cannot be put under a control or a dagger");
    return group.processor();
}

/// An op that applies a channel. Its operands are the qubits, the parameters and the position.
struct ChannelOp {
    std::string_view name;
    std::size_t qubits;
    void (*apply)(FaultSampler& faults, const Word* in);
};

/// Amplitude damping and dephasing, twirled into a Pauli channel.
void idle(FaultSampler& faults, const Word* in) {
    const double duration = as_real(in[1]);
    const double t1 = as_real(in[2]);
    const double t2 = as_real(in[3]);
    if (!(duration >= 0 && t1 > 0 && t2 > 0 && t2 <= 2 * t1)) {
        fail(Code::InvalidOption,
             "idling needs a duration of 0 or more and 0 < t2 <= 2 t1, but has {}, t1 = {} and t2 = {}",
             duration, t1, t2);
    }
    const double flip = -std::expm1(-duration / t1) / 4;
    faults.pauli_channel(in[0], flip, flip, std::max(0.0, -std::expm1(-duration / t2) / 2 - flip), in[4]);
}

constexpr ChannelOp kChannelOps[] = {
    {"pauli_channel", 1,
     [](FaultSampler& faults, const Word* in) {
         faults.pauli_channel(in[0], as_real(in[1]), as_real(in[2]), as_real(in[3]), in[4]);
     }},
    {"depolarize1", 1,
     [](FaultSampler& faults, const Word* in) {
         const double third = as_real(in[1]) / 3;
         faults.pauli_channel(in[0], third, third, third, in[2]);
     }},
    {"depolarize2", 2,
     [](FaultSampler& faults, const Word* in) { faults.depolarize(in[0], in[1], as_real(in[2]), in[3]); }},
    {"idle", 1, idle},
};

/// All uses of a channel op share one native. A circuit has thousands, whose own natives would not stay in
/// the cache.
class ChannelNatives : public lower::Service {
  public:
    explicit ChannelNatives(Lowering& lowering) : natives_(lowering.executable.natives) {}

    void call(const ChannelOp& channel, const OpUse& use) {
        const auto [entry, is_new] =
            indices_.try_emplace(&channel, static_cast<std::uint32_t>(natives_.size()));
        if (is_new) {
            const auto run = [&channel](vm::NativeContext& group, const Word* in, Word*) {
                channel.apply(unmodified(group).faults(), in);
            };
            natives_.push_back({.name = std::string(channel.name),
                                .effect = Effect::Random,
                                .run = run,
                                .role = Native::Role::IgnoresElements});
        }
        ir::Instruction call = use.emit.function().make(Opcode::Native, use.slots, {}, entry->second);
        call.effect = Effect::Random;
        use.emit.emit(std::move(call));
    }

  private:
    std::vector<Native>& natives_;
    std::map<const ChannelOp*, std::uint32_t> indices_;
};

void fault(vm::NativeContext& group, std::span<const lanes::Cell> in, std::span<lanes::Cell> /*none*/) {
    const Word qubit = group.uniform(in[0]);
    unmodified(group).inject(qubit, quantum::Pauli::X, group.lanes().partition(in[1])[1]);
    unmodified(group).inject(qubit, quantum::Pauli::Z, group.lanes().partition(in[2])[1]);
}

}  // namespace

void add_noise(Library& library) {
    for (const ChannelOp& channel : kChannelOps) {
        library.add_op(kExtension, channel.name, [&channel](const OpUse& use) {
            use.emit.lowering.service<ChannelNatives>().call(channel, use);
            return copied(std::span(use.slots).first(channel.qubits));
        });
    }
    library.add_op(kExtension, "measure_ideal", [](const OpUse& use) {
        constexpr auto kReadout = static_cast<std::uint32_t>(quantum::Readout::MeasureIdeal);
        return Values{use[0], use.emit.emit(Opcode::Measure, use.slots, Slot::Bit, kReadout)};
    });
    library.add_op(kExtension, "fault", [](const OpUse& use) {
        use.emit.call_native({.name = "fault",
                              .effect = Effect::External,
                              .run_wide = fault,
                              .role = Native::Role::IgnoresElements},
                             use.slots);
        return Values{use[0]};
    });
}

}  // namespace hugrun::ops
