#pragma once

#include "runtime/analysis/fault_trials.hpp"

namespace hugrun::analysis {

/// Is told what a trace of all single faults and all outcomes finds.
class FindingsReader {
  public:
    /// A shot that panics, or that is not discarded and has other outputs than a shot without a fault.
    struct Example {
        Shot shot;
        /// What its measurements report, as 0s and 1s.
        std::string outcomes;
    };

    virtual void note_site(const Site& site) = 0;
    /// The example takes time to work out, so it is only made if it is called for.
    virtual void note_harm(const Site& site, const SingleFault& fault, const Places& places,
                           const std::function<Example()>& example) = 0;
    /// Is called if two shots without a fault disagree.
    virtual void note_disagreement(const Example& one, const Example& other) = 0;

  protected:
    ~FindingsReader() = default;
};

/// Finds every single fault that does harm for any outcomes of a Clifford program's measurements.
/// `longest_path` counts the sites of a long fault-free shot. Returns why some outcomes could not be covered,
/// or nothing if all were. What it has reported is right either way.
std::optional<std::string> trace_all_outcomes(const vm::Environment& environment,
                                              const FaultCheckOptions& options, std::size_t longest_path,
                                              FindingsReader& reader);

}  // namespace hugrun::analysis
