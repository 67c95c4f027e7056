#include "runtime/analysis/places.hpp"

#include "runtime/bytecode/reachability.hpp"

namespace hugrun::analysis {
namespace {

/// Guppy gives a branch no line of its own, only its function's. So this looks back through the straight code
/// that computes its condition, and returns the address itself if none of that has a line either.
bytecode::Address nearest_with_line(const bytecode::Executable& executable, bytecode::Address address) {
    for (bytecode::Address earlier = address;; --earlier) {
        const std::optional<SourceLine>& source = executable.places[executable.origins[earlier]].source;
        if (source && source->column > 0) return earlier;
        if (earlier == 0 || executable.is_merge_point[earlier] != 0 || (earlier == address && !source))
            return address;
        if (!bytecode::falls_through(executable.code[earlier - 1].opcode)) return address;
    }
}

}  // namespace

Places::Id Places::of(std::vector<bytecode::Address> stack) {
    const auto [entry, is_new] = ids_.try_emplace(std::move(stack), static_cast<Id>(stacks_.size()));
    if (is_new) stacks_.push_back(&entry->first);
    return entry->second;
}

std::vector<StackFrame> Places::frames(Id place) const {
    std::vector<StackFrame> frames;
    for (bytecode::Address address : *stacks_[place]) {
        // A jump may be an instruction that no node gave rise to.
        while (executable_.origins[address] == 0 && address > 0) --address;
        bytecode::append_place(executable_, nearest_with_line(executable_, address), frames);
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
