#include "runtime/states/vector/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

/// The search for better local bits pays only if a pass takes longer than it does.
constexpr unsigned kLeastBitsToSearch = 20;

/// The bits that a step writes and reads, which decide what it may be moved past.
struct Use {
    explicit Use(const Step& step)
        : target(step.target), reads(step.reads()), is_butterfly(step.controls == 0) {}

    std::uint64_t target;
    std::uint64_t reads;
    bool is_butterfly;
};

/// Is shown steps in order, and says which can move before all those that have been held back.
class Precedence {
  public:
    bool allows(const Use& use) const {
        const std::uint64_t barred = written_ | read_ | (use.is_butterfly ? 0 : offered_);
        return ((use.target & barred) | (use.reads & written_)) == 0;
    }
    bool allows_none(std::uint64_t targets) const { return (targets & ~(written_ | read_)) == 0; }

    void admit(const Use& use) { offered_ &= ~use.target; }
    /// Returns whether later butterflies may take over the step's twiddles. They may if no step that was held
    /// back has the same target.
    bool hold_back(const Use& use) {
        const bool offers = use.is_butterfly && (written_ & use.target) == 0;
        (offers ? offered_ : read_) |= use.reads;
        written_ |= use.target;
        return offers;
    }

  private:
    std::uint64_t written_ = 0;
    std::uint64_t read_ = 0;
    std::uint64_t offered_ = 0;
};

/// Returns how many steps a pass can do. Up to `room` new targets are added to `local` as they come.
std::size_t count_steps(std::span<const Use> uses, std::uint64_t& local, int room) {
    Precedence precedence;
    std::size_t count = 0;
    for (const Use& use : uses) {
        if (count == kMostStepsInPass || (room == 0 && precedence.allows_none(local))) break;
        const bool is_ready = precedence.allows(use);
        if (is_ready && room > 0 && (local & use.target) == 0) {
            local |= use.target;
            --room;
        }
        if (is_ready && (local & use.target) != 0) {
            ++count;
            precedence.admit(use);
        } else {
            precedence.hold_back(use);
        }
    }
    return count;
}

/// Trades a local bit for another while that lets the pass do more.
std::uint64_t improved(std::span<const Use> uses, std::uint64_t local, std::uint64_t movable) {
    const auto score = [&](std::uint64_t bits) { return count_steps(uses, bits, 0); };
    std::size_t best = score(local);
    for (std::uint64_t start = 0; start != local;) {
        start = local;
        for (std::uint64_t leaving = start & movable; leaving != 0; leaving &= leaving - 1) {
            for (std::uint64_t coming = ~start & movable; coming != 0; coming &= coming - 1) {
                const std::uint64_t tried = start ^ (leaving & -leaving) ^ (coming & -coming);
                if (const std::size_t count = score(tried); count > best) {
                    best = count;
                    local = tried;
                }
            }
        }
    }
    return local;
}

void hand_over_twiddles(Step& from, Step& to) {
    std::erase_if(from.twiddles, [&](const Phase& twiddle) {
        if (twiddle.mask == to.target) to.twiddles.push_back({from.target, twiddle.factor});
        return twiddle.mask == to.target;
    });
}

}  // namespace

std::vector<Step> take_first(std::vector<Step>& steps,
                             const std::function<bool(const Step&, std::uint64_t)>& wants) {
    std::vector<Step> taken;
    Precedence precedence;
    // For each bit, these hold the step on it whose twiddles may be taken over, and the targets of all such
    // steps that read it.
    std::array<Step*, 64> offering = {};
    std::array<std::uint64_t, 64> offers_to = {};
    auto kept = steps.begin();
    for (Step& step : steps) {
        const Use use(step);
        const int bit = std::countr_zero(step.target);
        if (precedence.allows(use) && wants(step, use.reads | offers_to[bit])) {
            precedence.admit(use);
            for (std::uint64_t& others = offers_to[bit]; others != 0; others &= others - 1)
                hand_over_twiddles(*offering[std::countr_zero(others)], step);
            taken.push_back(std::move(step));
            continue;
        }
        if (precedence.hold_back(use)) {
            offering[bit] = &*kept;
            for (std::uint64_t reads = use.reads; reads != 0; reads &= reads - 1)
                offers_to[std::countr_zero(reads)] |= use.target;
        }
        if (&*kept != &step) *kept = std::move(step);
        ++kept;
    }
    steps.erase(kept, steps.end());
    return taken;
}

std::vector<Step> take_before_growth(std::vector<Step>& steps, std::uint64_t size) {
    return take_first(steps, [&](const Step& step, std::uint64_t) { return step.target < size; });
}

std::vector<Pass> plan_passes(std::vector<Step> steps, unsigned bits, TileShape shape) {
    const std::uint64_t all = (std::uint64_t{1} << bits) - 1;
    const std::uint64_t run = all & ((std::uint64_t{1} << shape.run_bits) - 1);
    const auto size = static_cast<int>(std::min(shape.bits, bits));
    std::vector<Pass> passes;
    while (!steps.empty()) {
        const std::vector<Use> uses(steps.begin(), steps.end());
        std::uint64_t local = run;
        count_steps(uses, local, size - std::popcount(run));
        while (std::popcount(local) < size) local |= local + 1;
        if (bits >= kLeastBitsToSearch) local = improved(uses, local, all & ~run);
        std::size_t count = 0;
        passes.push_back({local, take_first(steps, [&](const Step& step, std::uint64_t) {
                              return (step.target & local) != 0 && ++count <= kMostStepsInPass;
                          })});
    }
    return passes;
}

}  // namespace hugrun::quantum
