#pragma once

#include "runtime/decoders/belief.hpp"
#include "runtime/decoders/sweep.hpp"

namespace hugrun::decoders {

/// The model must outlive the decoder.
std::unique_ptr<Decoder> belief_on_cpu(const BeliefModel& model, const SweepKernels& kernels);

}  // namespace hugrun::decoders
