#pragma once

#include "hugrun/runtime/estimate.hpp"
#include "runtime/analysis/estimate/trial.hpp"

namespace hugrun::estimation {

/// Chooses a method, and runs it until the estimate has converged or must end. `noiseless` runs the same
/// program with no noise of any kind.
Estimate estimate_with(ListingSampler& noisy, Sampler& noiseless, const EstimateOptions& options, Word seed);

}  // namespace hugrun::estimation
