#include "runtime/vm/side.hpp"

#include <algorithm>

namespace hugrun::vm {

Rank rank_after_jump(const Executable& executable, Address from, Address target) {
    if (target > from) return rank_at(target);
    const Instruction& jump = executable.code[from];
    const bool is_natural = jump.opcode != Opcode::Switch && jump.c != 0;
    const bytecode::Loop loop = is_natural ? executable.loops[jump.c] : bytecode::Loop{target, from};
    // Of two loops that end at one instruction, the inner one comes first.
    return rank_at(loop.last) + (UINT32_MAX - loop.first);
}

CallStack Side::call_stack() const {
    CallStack addresses = {next};
    for (std::size_t level = depth; level-- > 0;) addresses.push_back(frames[level].call);
    return addresses;
}

bool Side::may_reach(const std::vector<bool>& leads) const {
    return leads[next] || std::ranges::any_of(std::span(frames).first(depth),
                                              [&](const Frame& frame) { return leads[frame.call + 1]; });
}

std::strong_ordering compare(const Side& a, const Side& b) {
    const std::size_t common = std::min(a.depth, b.depth);
    for (std::size_t i = 0; i < common; ++i) {
        if (a.frames[i].call != b.frames[i].call) return a.frames[i].call <=> b.frames[i].call;
    }
    // A side within a call is just ahead of one that is about to make it.
    const auto rank = [&](const Side& side) {
        return side.depth > common ? rank_at(side.frames[common].call) + 1 : side.rank;
    };
    return rank(a) <=> rank(b);
}

LiveRegisters::LiveRegisters(const Executable& executable, const Side& side) : base_(side.base) {
    const bytecode::MergePoint& here =
        *std::ranges::lower_bound(executable.merge_points, side.next, {}, &bytecode::MergePoint::address);
    function_ = &executable.functions[here.function];
    point_ = here.point;
}

}  // namespace hugrun::vm
