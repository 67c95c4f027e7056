#pragma once

#include <span>

#include "hugrun/runtime/decoding.hpp"

namespace hugrun::modules {

/// What decoders note while a group runs. It goes with the group's results, so a group that is given up and
/// run again counts once.
struct Journal {
    std::uint64_t first_shot = 0;
    /// The shots whose calls are wanted, in ascending order.
    std::span<const std::uint64_t> logged_shots;

    std::vector<DecoderCounts> counts;
    std::vector<DecoderCall> calls;
};

/// Adds a journal's counts, in order of id, and its calls, in order of shot, to those of earlier shots.
void add_up(const Journal& journal, std::vector<DecoderCounts>& counts, std::vector<DecoderCall>& calls);
/// Returns the entry for this id, and inserts one in order if there is none.
DecoderCounts& counts_of(std::uint64_t id, std::vector<DecoderCounts>& counts);

}  // namespace hugrun::modules
