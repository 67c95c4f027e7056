#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/analysis/count/totals.hpp"
#include "runtime/lanes/mask.hpp"

namespace hugrun::analysis {

/// Follows the two-qubit depth of each qubit in each lane of a group.
///
/// A qubit's depths are an offset plus a column, which qubits share. A gate on two qubits with the same
/// column, or with none, only changes offsets. While only some lanes are active, the qubits that they touch
/// get short columns of just those lanes, which are written back when other lanes take over.
class DepthCounter {
  public:
    /// Sets every depth to zero, for a group of this many lanes.
    void start(std::uint32_t size);
    void add_gate(const lanes::Mask& active, std::size_t a, std::size_t b);
    /// Returns the totals of the depth of each lane's deepest qubit.
    Totals finish();

  private:
    struct Column {
        std::vector<std::uint32_t> values;
        /// No value lies outside these bounds.
        std::uint32_t least = 0;
        std::uint32_t most = 0;
    };
    struct Depths {
        /// If this is null, every lane has just the offset.
        std::shared_ptr<Column> column;
        std::uint64_t offset = 0;

        std::uint64_t least() const { return offset + (column ? column->least : 0); }
        std::uint64_t most() const { return offset + (column ? column->most : 0); }
    };

    /// Returns the greater of the two depths in each lane.
    Depths deeper(const Depths& a, const Depths& b);
    void change_lanes(const lanes::Mask& active);
    /// Returns a qubit's depths in the active lanes.
    Depths& active_depths(std::size_t qubit);
    void write_back();

    std::uint32_t size_ = 0;
    std::vector<Depths> qubits_;

    /// The lanes of the latest gate. The list is empty if they are the whole group.
    lanes::Mask mask_;
    std::vector<lanes::Lane> listed_;
    /// The short forms of the qubits that those lanes have touched, and of the columns that these had.
    std::vector<std::optional<Depths>> short_qubits_;
    std::vector<std::size_t> touched_;
    std::map<const Column*, Depths> short_columns_;

    std::vector<std::uint32_t> zeros_;
    /// A column that was made and not needed.
    std::shared_ptr<Column> spare_;
};

}  // namespace hugrun::analysis
