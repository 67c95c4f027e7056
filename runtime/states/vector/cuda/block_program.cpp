#include "runtime/states/vector/cuda/block_program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

template <class Real>
device::Complex<Real> rounded(std::complex<double> z) {
    return {static_cast<Real>(z.real()), static_cast<Real>(z.imag())};
}

/// Shared memory serves 128 bytes at once, if they are in different banks.
template <class Real>
constexpr unsigned kBankBits = std::countr_zero(128 / sizeof(device::Complex<Real>));

/// Returns what a tile's nth bit flips in the number of the bank: x^n modulo the primitive polynomial
/// x^kBankBits + x
/// + 1. Whichever four bits pick registers, the others then still reach every bank.
template <class Real>
unsigned bank_flips(unsigned nth) {
    constexpr unsigned kTop = 1U << kBankBits<Real>;
    unsigned power = 1;
    for (; nth > 0; --nth) power = 2 * power < kTop ? 2 * power : 2 * power ^ (kTop | 3);
    return power;
}

}  // namespace

template <class Real>
BlockProgram<Real>::BlockProgram(const Pass& pass) {
    // In the first stage and the last, neighbouring threads must hold the amplitudes of a run.
    constexpr std::uint64_t kRun = (std::uint64_t{1} << kShape.run_bits) - 1;
    std::vector<Step> steps = pass.steps;
    for (bool may_end = false; !steps.empty() || !may_end;) {
        const std::uint64_t barred = stages.empty() ? kRun : 0;
        Pass stage_steps{};
        stage_steps.steps = take_first(steps, [&](const Step& step, std::uint64_t) {
            const std::uint64_t local = stage_steps.local | step.target;
            const bool fits =
                (local & barred) == 0 && std::cmp_less_equal(std::popcount(local), device::kRegisterBits);
            if (fits) stage_steps.local = local;
            return fits;
        });
        while (std::popcount(stage_steps.local) < static_cast<int>(device::kRegisterBits))
            stage_steps.local |= std::bit_floor(pass.local & ~stage_steps.local);
        add_stage(stage_steps, pass.local);
        may_end = (stage_steps.local & kRun) == 0;
    }
}

template <class Real>
void BlockProgram<Real>::add_stage(const Pass& stage_steps, std::uint64_t local) {
    device::Stage& stage = stages.emplace_back();
    unsigned count = 0;
    std::uint64_t dealt = 0;
    const auto deal = [&](unsigned nth, std::uint64_t among) {
        const std::uint64_t bit = deposit(1U << nth, local);
        if ((bit & among & ~dealt) == 0) return false;
        dealt |= bit;
        stage.bits[count] = bit;
        stage.places[count++] = 1U << nth | bank_flips<Real>(nth);
        return true;
    };
    // The lowest bits of a thread's number go to bits that between them reach every bank.
    std::vector<unsigned> banks = {0};
    for (unsigned nth = 0; nth < device::kTileBits; ++nth) {
        const unsigned flips = bank_flips<Real>(nth);
        if (std::ranges::count(banks, flips) > 0 || !deal(nth, ~stage_steps.local)) continue;
        for (const unsigned bank : std::vector(banks)) banks.push_back(bank ^ flips);
    }
    for (const std::uint64_t among : {~stage_steps.local, stage_steps.local}) {
        for (unsigned nth = 0; nth < device::kTileBits; ++nth) deal(nth, among);
    }
    for (const Step& step : stage_steps.steps) add_op(step, stage_steps.local);
    stage.ops_end = ops.size();
}

template <class Real>
void BlockProgram<Real>::add_op(const Step& step, std::uint64_t registers) {
    using Op = device::Op<Real>;
    Op& op = ops.emplace_back();
    op.position = std::countr_zero(compress(step.target, registers));
    if (step.controls != 0) {
        op.kind = step.matrix.is_x() ? Op::kFlip : Op::kControlled;
        op.register_controls = compress(step.controls, registers);
        op.controls = step.controls & ~registers;
        for (int i = 0;
             const auto entry : {step.matrix.m00, step.matrix.m01, step.matrix.m10, step.matrix.m11})
            op.numbers[i++] = rounded<Real>(entry);
        return;
    }
    op.kind = (step.reads() & registers) != 0 ? Op::kVariedButterfly : Op::kButterfly;
    for (int i = 0; const auto entry : step.twiddle_table(registers & ~step.target))
        op.numbers[i++] = rounded<Real>(entry);
    op.numbers[0] = rounded<Real>(product_at(step.twiddles, 0));
    op.first_twiddle = twiddles.size();
    for (std::uint64_t bits = step.reads() & ~registers; bits != 0; bits &= bits - 1)
        twiddles.push_back({bits & -bits, rounded<Real>(step.twiddle_of(bits & -bits))});
    op.twiddles_end = twiddles.size();
    op.slope = static_cast<Real>(step.slope);
    op.exchanges = step.exchanges;
    scale *= step.scale;
}

template struct BlockProgram<double>;
template struct BlockProgram<float>;

}  // namespace hugrun::quantum
