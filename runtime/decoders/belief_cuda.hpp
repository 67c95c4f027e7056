#pragma once

#include "runtime/decoders/belief.hpp"
#include "runtime/gpu/back_end.hpp"

namespace hugrun::decoders {

/// The kernels that `belief_on_device` loads, where a block may have so much shared memory.
gpu::Plan belief_plan(const BeliefModel& model, std::size_t most_shared_bytes);

/// A block for each shot, with its beliefs and messages in shared memory if they fit. The model must outlive
/// the decoder.
std::unique_ptr<Decoder> belief_on_device(const BeliefModel& model, const gpu::BackEnd& back_end,
                                          std::size_t most_shared_bytes);

}  // namespace hugrun::decoders
