#pragma once

#include "hugrun/runtime/simulation.hpp"
#include "runtime/decoders/decoder.hpp"
#include "runtime/decoders/device/schedule.cuh"

// The family of belief propagation: min-sum and sum-product, with memory, in relays, and with ordered
// statistics (OSD) for what they leave unexplained.
namespace hugrun::decoders {

/// Beliefs are floats, and larger messages would round away the priors that they are added to.
inline constexpr float kLargestMessage = 8192;

struct BeliefSettings {
    Schedule schedule;
    /// The memory strength of each fault, for each leg in turn.
    std::vector<float> strengths;
};

/// A problem with priors, ready for any processor.
struct BeliefModel : BeliefSettings {
    BeliefModel(Problem problem, BeliefSettings settings);

    Problem problem;
    /// log((1 - p) / p).
    std::vector<float> ratios;
    /// The same in fixed point, so that sums do not depend on their order.
    std::vector<std::int32_t> weights;
};

/// With `Device::Auto` it moves to the GPU, if there is one, once the CPU has spent as long as CUDA takes to
/// start. Every processor gives the same verdicts.
std::unique_ptr<Decoder> belief_decoder(Problem problem, BeliefSettings settings, Device device);

}  // namespace hugrun::decoders
