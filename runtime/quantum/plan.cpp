#include "runtime/quantum/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

constexpr std::size_t kMostSteps = 128;
/// The search for better local bits pays only if a pass takes longer than it does.
constexpr unsigned kLeastBitsToSearch = 20;

struct Pending {
    const Step* step;
    std::uint64_t reads;
};

/// Visits the steps that a pass can do. `local` takes in the targets that come, while it has room.
template <class Visit>
std::size_t choose(std::span<Pending> pending, std::uint64_t& local, int room, const Visit& visit) {
    Precedence precedence;
    std::size_t count = 0;
    for (Pending& each : pending) {
        if (count == kMostSteps || (room == 0 && precedence.allows_none(local))) break;
        const bool is_ready = precedence.allows(*each.step, each.reads);
        if (is_ready && room > 0 && (local & each.step->target) == 0) {
            local |= each.step->target;
            --room;
        }
        if (is_ready && (local & each.step->target) != 0) {
            ++count;
            visit(each);
        } else {
            precedence.hold_back(*each.step, each.reads);
        }
    }
    return count;
}

/// Trades a local bit for another while that lets the pass do more.
std::uint64_t improved(std::span<Pending> pending, std::uint64_t local, std::uint64_t movable) {
    const auto score = [&](std::uint64_t bits) { return choose(pending, bits, 0, [](Pending&) {}); };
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

}  // namespace

std::vector<Pass> plan_passes(std::span<const Step> steps, unsigned bits, TileShape shape) {
    std::vector<Pending> pending;
    for (const Step& step : steps) pending.push_back({&step, step.reads()});
    const std::uint64_t all = (std::uint64_t{1} << bits) - 1;
    const std::uint64_t run = all & ((std::uint64_t{1} << shape.run_bits) - 1);
    const auto size = static_cast<int>(std::min(shape.bits, bits));
    std::vector<Pass> passes;
    while (!pending.empty()) {
        Pass& pass = passes.emplace_back(Pass{run, {}});
        choose(pending, pass.local, size - std::popcount(run), [](Pending&) {});
        while (std::popcount(pass.local) < size) pass.local |= pass.local + 1;
        if (bits >= kLeastBitsToSearch) pass.local = improved(pending, pass.local, all & ~run);
        choose(pending, pass.local, 0,
               [&](Pending& each) { pass.steps.push_back(std::exchange(each.step, nullptr)); });
        std::erase_if(pending, [](const Pending& each) { return each.step == nullptr; });
    }
    return passes;
}

}  // namespace hugrun::quantum
