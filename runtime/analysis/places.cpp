#include "runtime/analysis/places.hpp"

#include "runtime/vm/group.hpp"

namespace hugrun::analysis {

Places::Id Places::of(const vm::Group& group) {
    const auto [entry, is_new] = ids_.try_emplace(group.call_stack(), static_cast<Id>(stacks_.size()));
    if (is_new) stacks_.push_back(&entry->first);
    return entry->second;
}

std::vector<StackFrame> Places::frames(Id place) const {
    std::vector<StackFrame> frames;
    for (vm::Address address : *stacks_[place]) {
        // A jump may be an instruction that no node gave rise to.
        while (executable_.origins[address] == 0 && address > 0) --address;
        vm::append_place(executable_, address, frames);
    }
    return frames;
}

std::string Places::lines(Id place) const { return lines_of(frames(place)); }

std::string lines_of(std::span<const StackFrame> frames) {
    constexpr std::size_t kMostFrames = 16;
    std::string text;
    for (const StackFrame& frame : frames.first(std::min(frames.size(), kMostFrames)))
        text += "\n  " + to_string(frame);
    return frames.size() > kMostFrames ? text + "\n  ..." : text;
}

}  // namespace hugrun::analysis
