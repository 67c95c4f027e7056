#pragma once

#include <memory>
#include <vector>

#include "runtime/analysis/count/totals.hpp"
#include "runtime/lanes/lanes.hpp"

namespace hugrun::analysis {

/// Follows the two-qubit depth of each qubit in each lane of a group.
///
/// For the lanes of a large side, a qubit's depths are an offset plus a column that qubits share. A gate on
/// two qubits with the same column, or with none, then only changes offsets. Lanes that miss such a gate are
/// first *parked*: their depths move to an array of the qubit's own. A small side works on those arrays, lane
/// by lane.
class DepthCounter {
  public:
    explicit DepthCounter(const lanes::Lanes& lanes) : lanes_(lanes) {}

    /// Sets every depth to zero. All the lanes of the group must be living.
    void start();
    /// Counts a gate for the active lanes. Throws `lanes::TooWide` if that takes too much memory.
    void add_gate(std::size_t a, std::size_t b);
    /// Returns the totals of the depth of each lane's deepest qubit.
    Totals finish();

  private:
    struct Column {
        std::vector<std::int32_t> values;
        /// No value lies outside these bounds.
        std::int32_t least = 0;
        std::int32_t most = 0;
    };
    struct Depths {
        /// If this is null, every lane has just the offset.
        std::shared_ptr<Column> column;
        std::int64_t offset = 0;

        std::int64_t least() const { return offset + (column ? column->least : 0); }
        std::int64_t most() const { return offset + (column ? column->most : 0); }
    };
    struct Qubit {
        /// These count only in the lanes that are not parked.
        Depths depths;
        lanes::Mask parked;
        /// The mask of its latest gate.
        lanes::Block prepared_for;
    };

    /// Returns the greater of the two depths in each lane.
    Depths deeper(const Depths& a, const Depths& b);
    /// Parks and unparks lanes as a gate of the active lanes needs.
    void prepare(std::size_t qubit);
    void park(std::size_t qubit, const lanes::Mask& mask);
    void unpark(std::size_t qubit, const lanes::Mask& mask);

    const lanes::Lanes& lanes_;
    lanes::Mask all_;
    std::int32_t gates_ = 0;
    std::vector<Qubit> qubits_;
    /// The depths of the parked lanes, by qubit and then by lane.
    std::vector<std::vector<std::int32_t>> parked_depths_;

    /// These describe the mask of the latest gate. Its lanes are listed if it is small, and else the others
    /// are in `inactive_`.
    lanes::Block mask_;
    std::vector<lanes::Lane> listed_;
    lanes::Mask inactive_;

    std::vector<std::int32_t> zeros_;
    /// A column that was made and not needed.
    std::shared_ptr<Column> spare_;
};

}  // namespace hugrun::analysis
