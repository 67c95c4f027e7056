#pragma once

#include <functional>
#include <span>

#include "hugrun/runtime/trace.hpp"

namespace hugrun::analysis {

/// Returns some of the faults, in order, with which `fails` still holds and of which no single one can be
/// dropped. It must hold for all of them together.
///
/// This is delta debugging: it drops long runs of faults first, so k faults that matter among n take about
/// k log n trials.
std::vector<FaultAtSite> shrink(std::vector<FaultAtSite> faults,
                                const std::function<bool(std::span<const FaultAtSite>)>& fails);

}  // namespace hugrun::analysis
