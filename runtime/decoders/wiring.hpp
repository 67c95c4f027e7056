#pragma once

#include "runtime/decoders/matrices.hpp"

namespace hugrun::decoders {

/// The graph of detectors and faults, laid out for `width` of either to be updated side by side.
///
/// Each side is cut into *slices* of `width` places. A slice has as many *rows* of `width` edges as its
/// greatest degree. A message is numbered by its edge on the detectors' side.
struct Wiring {
    static constexpr Index kPadding = ~Index{0};

    /// The belief in a fault that is padding.
    static constexpr float kCertain = 1e30F;

    struct Side {
        std::size_t slices() const { return first_row.size() - 1; }

        /// The detector or fault at each place, or `kPadding`.
        Indices at;
        /// This has the first row of each slice, and then the number of rows.
        Indices first_row = {0};
        /// For each edge, the place of its fault on the detectors' side, and its message on the faults'. An
        /// edge that is padding has the first number past those in use.
        Indices edges;
    };

    /// Once the detectors' slices up to the first are updated, the faults' slices up to the second can be.
    struct Band {
        Index detectors_end;
        Index faults_end;
    };

    Wiring(const SparseMatrix& detectors_of, std::size_t width);

    /// Values by fault, in one or more runs, put in order of place with `padding` between. One more follows.
    std::vector<float> by_place(std::span<const float> values, float padding) const;

    Side detectors;
    Side faults;
    /// With a width of 1 there are many, so that a message is used while it is still in the cache.
    std::vector<Band> bands;
};

}  // namespace hugrun::decoders
