#pragma once

#include "runtime/modules/linker.hpp"
#include "runtime/quantum/processor.hpp"

// The latencies that a noise model declares for the functions of modules and for decoders.
namespace hugrun::ops {

/// A call of a module, in the active lanes.
struct TimedCall {
    const modules::Linked& linked;
    Word context;
    Word module;
    Word lookup;
};

/// Notes on the clocks when the call will be answered. `first_argument` is asked for only if that is a
/// decoder's id, and before anything changes, so it may split the side.
void start_latency(const Noise& noise, quantum::Clocks& clocks, const TimedCall& call,
                   const std::function<Word()>& first_argument);
/// Holds the controller until the context's last call has been answered.
void finish_latency(quantum::Clocks& clocks, modules::Dialect dialect, Word context);

/// Returns the key that a function has under `function_latency`: its name, or else its id.
std::string latency_name(const modules::Lookup& lookup);

}  // namespace hugrun::ops
