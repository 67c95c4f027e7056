#include "runtime/analysis/count/resource_counter.hpp"

#include <cmath>

#include "runtime/analysis/event_names.hpp"
#include "runtime/gates/controlled_gates.hpp"
#include "runtime/gates/native_gates.hpp"

namespace hugrun::analysis {
namespace {

using quantum::Operation;
using quantum::Readout;

/// Returns whether an angle is a multiple of a step, both in half-turns, but for rounding.
bool is_multiple(double angle, double step) { return std::abs(std::remainder(angle, step)) < 1e-10; }

enum class Rotation : std::uint8_t { Clifford, T, Other };

Rotation classify(const Operation& native) {
    const auto [angle, axis] = native.angles;
    if (is_multiple(angle, 2)) return Rotation::Clifford;
    // A half turn about an axis is X and then a rotation about Z by twice the axis's angle.
    const double turned = is_multiple(angle, 1) ? 2 * axis : axis;
    const auto are_multiples = [&, angle = angle](double step) {
        return is_multiple(angle, step) && is_multiple(turned, step);
    };
    return are_multiples(0.5) ? Rotation::Clifford : are_multiples(0.25) ? Rotation::T : Rotation::Other;
}

/// T gates and rotations are counted in the shortest native form, so they do not depend on the platform.
std::vector<Operation> shortest_native_form(const Operation& operation) {
    std::vector<Operation> on_helios = native_gates(operation, Platform::Helios);
    std::vector<Operation> on_sol = native_gates(operation, Platform::Sol);
    return on_sol.size() < on_helios.size() ? std::move(on_sol) : std::move(on_helios);
}

std::string_view native_name(const Operation& native) {
    using enum NativeOp::Kind;
    const NativeOp::Kind kind = as_native_op(native).kind;
    return kind == Rxy ? "Rxy" : kind == Rz ? "Rz" : kind == Rzz ? "Rzz" : "Rpp";
}

}  // namespace

std::size_t ResourceTotals::row_of(const Resource& resource) {
    const std::size_t index =
        std::ranges::find(rows, resource, &std::pair<Resource, Totals>::first) - rows.begin();
    if (index == rows.size()) rows.emplace_back(resource, Totals());
    return index;
}

void ResourceTotals::add(const ResourceTotals& other) {
    shots += other.shots;
    for (const auto& [resource, totals] : other.rows) {
        const std::size_t row = row_of(resource);
        rows[row].second.add(totals);
    }
}

ResourceCounts ResourceTotals::counts() const {
    ResourceCounts counts{.shots = shots};
    for (const auto& [resource, totals] : rows) {
        if (totals.max == 0) continue;
        Usage& usage =
            resource.total != nullptr ? counts.*resource.total : (counts.*resource.table)[resource.name];
        usage = {static_cast<double>(totals.sum / shots), totals.shots < shots ? 0 : totals.min, totals.max};
    }
    return counts;
}

ResourceCounter::ResourceCounter(const lanes::Lanes& lanes, Platform platform)
    : lanes_(lanes), platform_(platform), depth_(lanes), gate_costs_(quantum::gates().size()) {}

ResourceCounter::Row ResourceCounter::row_of(const Resource& resource) {
    const Row row = totals.row_of(resource);
    if (row == counters_.size()) {
        counters_.emplace_back().start(lanes_.size());
        pending_.push_back(0);
    }
    return row;
}

ResourceCounter::Row ResourceCounter::native_row(std::string_view name) {
    return row_of({nullptr, &ResourceCounts::native_gates, std::string(name)});
}

void ResourceCounter::start_group() {
    for (const Row row : pending_rows_) pending_[row] = 0;
    pending_rows_.clear();
    mask_ = {};
    for (LaneCounter& counter : counters_) counter.start(lanes_.size());
    stretches_.clear();
    depth_.start();
    users_.clear();
    used_by_all_ = 0;
}

void ResourceCounter::finish_group() {
    end_stretch();
    multiply_out();
    totals.shots += lanes_.size();
    for (Row row = 0; row < counters_.size(); ++row)
        totals.rows[row].second.add(row == depth_row_ ? depth_.finish() : counters_[row].totals());
}

void ResourceCounter::end_stretch() {
    constexpr std::size_t kMostStretches = 512;
    if (pending_rows_.empty()) return;
    if (mask_.count() == lanes_.size()) {
        for (const Row row : pending_rows_) counters_[row].add_to_all(pending_[row]);
    } else {
        if (stretches_.size() == kMostStretches) multiply_out();
        const auto [entry, is_new] = stretches_.try_emplace(pending_);
        if (is_new) entry->second.start(lanes_.size());
        entry->second.add(mask_, 1);
    }
    for (const Row row : pending_rows_) pending_[row] = 0;
    pending_rows_.clear();
}

void ResourceCounter::multiply_out() {
    for (const auto& [amounts, times] : stretches_) {
        for (Row row = 0; row < amounts.size(); ++row) {
            if (amounts[row] != 0) counters_[row].add(times, amounts[row]);
        }
    }
    stretches_.clear();
}

void ResourceCounter::count(Row row, std::uint64_t amount) {
    if (amount == 0) return;
    if (lanes_.active.block != mask_.block) {
        end_stretch();
        mask_ = lanes_.active;
    }
    if (pending_[row] == 0) pending_rows_.push_back(row);
    pending_[row] += amount;
}

void ResourceCounter::allocated(quantum::Qubit qubit) {
    count(allocations_);
    count(resets_);
    if (qubit < used_by_all_) return;
    if (qubit == used_by_all_ && qubit >= users_.size() && lanes_.active.count() == lanes_.size()) {
        ++used_by_all_;
        return counters_[qubits_].add_to_all(1);
    }
    users_.resize(std::max<std::size_t>(users_.size(), qubit + 1));
    lanes::Mask& users = users_[qubit];
    lanes::Mask joined = lanes_.joined(users, lanes_.active);
    const lanes::Mask first_time = lanes_.without(joined, users);
    if (!first_time.empty()) counters_[qubits_].add(first_time, 1);
    users = std::move(joined);
    if (qubit == used_by_all_ && users.count() == lanes_.size()) ++used_by_all_;
}

ResourceCounter::Cost& ResourceCounter::cost_of(const quantum::Gate& gate) {
    std::optional<Cost>& cost = gate_costs_[index_of(gate)];
    if (cost) return *cost;
    cost = Cost{.op = row_of({nullptr, &ResourceCounts::ops, std::string(gate.name)})};
    for (const Operation& native : quantum::native_gates({&gate, {0, 1, 2}}, platform_)) {
        cost->rows.push_back(native_row(native_name(native)));
        if (native.gate->qubits == 1) continue;
        cost->rows.push_back(row_of({&ResourceCounts::two_qubit_gates}));
        cost->pairs.push_back({native.qubits[0], native.qubits[1]});
    }
    return *cost;
}

void ResourceCounter::count_gate(const Operation& operation, bool is_op) {
    Cost& cost = cost_of(*operation.gate);
    if (cost.angles != operation.angles) {
        cost.angles = operation.angles;
        cost.t_gates = cost.rotations = 0;
        for (const Operation& native : shortest_native_form(operation)) {
            const Rotation rotation = classify(native);
            cost.t_gates += rotation == Rotation::T ? 1 : 0;
            cost.rotations += rotation == Rotation::Other ? 1 : 0;
        }
    }
    if (is_op) count(cost.op);
    for (const Row row : cost.rows) count(row);
    count(t_gates_, cost.t_gates);
    count(rotations_, cost.rotations);
    for (const auto& [a, b] : cost.pairs) depth_.add_gate(operation.qubits[a], operation.qubits[b]);
}

void ResourceCounter::applying(const quantum::Request& gate, bool restores_outcome) {
    if (!gate.controls.empty()) {
        for (const Operation& each : without_controls(gate.operation, gate.controls, gate.is_inverted))
            count_gate(each, true);
    } else if (gate.operation.gate != nullptr) {
        count_gate(gate.operation, !restores_outcome);
    }
}

const ResourceCounter::Cost& ResourceCounter::cost_of(Readout readout) {
    const auto [entry, is_new] = readout_costs_.try_emplace(readout);
    Cost& cost = entry->second;
    if (!is_new) return cost;
    cost.op = row_of({nullptr, &ResourceCounts::ops, std::string(name_of(readout))});
    if (resets(readout)) cost.rows.push_back(resets_);
    if (readout == Readout::Free || readout == Readout::Reset) return cost;
    cost.rows.push_back(row_of({&ResourceCounts::measurements}));
    cost.rows.push_back(native_row(readout == Readout::MeasureLeaked ? "MeasureLeaked" : "Measure"));
    return cost;
}

void ResourceCounter::measured(quantum::Qubit /*qubit*/, Readout readout, const lanes::Cell& /*reported*/) {
    const Cost& cost = cost_of(readout);
    count(cost.op);
    for (const Row row : cost.rows) count(row);
}

void ResourceCounter::called(const std::string& function) {
    const auto [entry, is_new] = function_rows_.try_emplace(function);
    if (is_new) entry->second = row_of({nullptr, &ResourceCounts::functions, function});
    count(entry->second);
    count(calls_);
}

}  // namespace hugrun::analysis
