#pragma once

#include "hugrun/runtime/resources.hpp"
#include "runtime/analysis/count/depth_counter.hpp"
#include "runtime/analysis/count/lane_counter.hpp"
#include "runtime/lanes/lanes.hpp"
#include "runtime/quantum/operation_listener.hpp"

namespace hugrun::analysis {

/// A row of `ResourceCounts`: one of its totals, or a name in one of its tables.
struct Resource {
    Usage ResourceCounts::*total = nullptr;
    std::map<std::string, Usage> ResourceCounts::*table = nullptr;
    std::string name = {};

    friend bool operator==(const Resource&, const Resource&) = default;
};

/// The totals of each resource over some shots. A resource's totals may leave out shots that did not use it.
struct ResourceTotals {
    std::uint64_t shots = 0;
    std::vector<std::pair<Resource, Totals>> rows;

    /// Returns the index of a resource's row, which is added if it is new.
    std::size_t row_of(const Resource& resource);
    void add(const ResourceTotals& other);
    ResourceCounts counts() const;
};

/// Counts what each lane of a group uses, one group after another. While the same lanes stay active it only
/// adds up plain numbers, a *stretch* of amounts. The same stretches recur in loops, so once the mask changes
/// it counts only that those lanes have had this stretch, and multiplies out later.
class ResourceCounter final : public quantum::OperationListener {
  public:
    ResourceCounter(const lanes::Lanes& lanes, Platform platform);

    /// The totals of the groups that have finished.
    ResourceTotals totals;

    /// Forgets whatever was counted for a group that did not finish.
    void start_group();
    void finish_group();

    void allocated(quantum::Qubit qubit) override;
    void applying(const quantum::Request& gate, bool restores_outcome) override;
    void measured(quantum::Qubit qubit, quantum::Readout readout, const lanes::Cell& reported) override;
    /// Counts a call for the active lanes.
    void called(const std::string& function);

  private:
    /// An index of `totals.rows`.
    using Row = std::size_t;

    /// What one gate or readout adds.
    struct Cost {
        /// A row is listed as often as it is counted.
        std::vector<Row> rows;
        Row op = 0;
        /// The operands of each native two-qubit gate, as indices of the gate's qubits.
        std::vector<std::array<std::size_t, 2>> pairs = {};
        /// How many T gates and rotations the gate has at the angles that it last had.
        std::optional<std::array<double, 2>> angles = {};
        unsigned t_gates = 0;
        unsigned rotations = 0;
    };

    Row row_of(const Resource& resource);
    Row native_row(std::string_view name);
    Cost& cost_of(const quantum::Gate& gate);
    const Cost& cost_of(quantum::Readout readout);
    void count_gate(const quantum::Operation& operation, bool is_op);
    void count(Row row, std::uint64_t amount = 1);
    void end_stretch();
    void multiply_out();

    const lanes::Lanes& lanes_;
    Platform platform_;
    std::vector<LaneCounter> counters_;
    /// Counts how often each lane has had each stretch, whose amounts are indexed by row.
    std::map<std::vector<std::uint64_t>, LaneCounter> stretches_;
    DepthCounter depth_;
    /// For each qubit, the lanes that have had it. A lane has had as many qubits at once as it has had
    /// numbers.
    std::vector<lanes::Mask> users_;
    /// Every lane has had the qubits below this number.
    quantum::Qubit used_by_all_ = 0;

    /// The amounts that the lanes of this mask are owed, by row, and the rows in which those are not zero.
    lanes::Mask mask_;
    std::vector<std::uint64_t> pending_;
    std::vector<Row> pending_rows_;

    std::vector<std::optional<Cost>> gate_costs_;
    std::map<quantum::Readout, Cost> readout_costs_;
    std::map<std::string, Row> function_rows_;
    Row qubits_ = row_of({&ResourceCounts::qubits});
    Row t_gates_ = row_of({&ResourceCounts::t_gates});
    Row rotations_ = row_of({&ResourceCounts::rotations});
    Row depth_row_ = row_of({&ResourceCounts::two_qubit_depth});
    Row calls_ = row_of({&ResourceCounts::calls});
    Row allocations_ = row_of({nullptr, &ResourceCounts::ops, "QAlloc"});
    Row resets_ = native_row("Reset");
};

}  // namespace hugrun::analysis
