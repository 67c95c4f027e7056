#pragma once

#include "runtime/gpu/back_end.hpp"

namespace hugrun::gpu {

/// Compiles and loads a plan. A call on any number of lanes is then one run through its function's launches.
std::unique_ptr<const Module> load_plan(Plan plan, const BackEnd& back_end);

}  // namespace hugrun::gpu
