#pragma once

#include "runtime/states/mps/chain.hpp"
#include "runtime/states/mps/class_vectors.hpp"
#include "runtime/states/outcome_classes.hpp"

namespace hugrun::quantum::mps {

/// A chain, and what each lane has of its own while the chain is being sampled.
///
/// Measuring the first site leaves a shot with a vector on the next bond, and the same tensors as every other
/// shot. So lanes with different outcomes stay together, and the next site costs one matrix product for all.
struct Cluster {
    Chain chain;

    /// The members below mean something only while there are classes.
    OutcomeClasses classes = {};
    /// Each class has a vector on the chain's first bond.
    std::shared_ptr<ClassVectors> vectors = {};
    /// The vectors of the site before are overwritten by the next, unless another side has them.
    std::shared_ptr<ClassVectors> spare = {};
    /// Bringing a site to the front may make bonds this large. Beyond that, separate shots cost less.
    std::size_t affordable_bond = 0;

    /// Starts to sample with this site, if that should cost less than splitting these many lanes off.
    bool start_sampling(std::size_t site, std::uint32_t differing_lanes, const Truncation& truncation,
                        const Context& context);
    /// Makes a site the first while sampling, unless splitting the side should cost less.
    bool bring_to_front(std::size_t site, const Truncation& truncation, const Context& context);
    /// Measures the first site in every active lane, and removes it. Its wire is that of `qubit`.
    void sample_first(Qubit qubit, OutcomeDraw& draw, Context& context);
    /// Makes the chain that of the active lanes, which must all be in one class.
    void stop_sampling(const Context& context);
};

}  // namespace hugrun::quantum::mps
