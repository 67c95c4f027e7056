#include "runtime/analysis/count/depth_counter.hpp"

#include <numeric>

#include "runtime/lanes/vectorised.hpp"

namespace hugrun::analysis {
namespace {

struct Comparison {
    /// Each of these two is zero if its column is the greater one, or equal, in every lane.
    std::int32_t first_differs;
    std::int32_t second_differs;
    std::int32_t least;
    std::int32_t most;
};

HUGRUN_VECTORISED Comparison take_greater(const std::int32_t* first, std::int32_t first_offset,
                                          const std::int32_t* second, std::int32_t second_offset,
                                          std::int32_t* __restrict out, std::size_t count) {
    std::int32_t first_differs = 0;
    std::int32_t second_differs = 0;
    std::int32_t least = INT32_MAX;
    std::int32_t most = INT32_MIN;
#pragma omp simd reduction(| : first_differs, second_differs) reduction(min : least) reduction(max : most)
    for (std::size_t i = 0; i < count; ++i) {
        const std::int32_t a = first[i] + first_offset;
        const std::int32_t b = second[i] + second_offset;
        const std::int32_t greater = a > b ? a : b;
        out[i] = greater;
        first_differs |= greater ^ a;
        second_differs |= greater ^ b;
        least = greater < least ? greater : least;
        most = greater > most ? greater : most;
    }
    return {first_differs, second_differs, least, most};
}

}  // namespace

void DepthCounter::start() {
    all_ = lanes_.living;
    qubits_.clear();
    gates_ = 0;
    mask_.reset();
    zeros_.resize(std::max<std::size_t>(zeros_.size(), lanes_.size()));
}

DepthCounter::Depths DepthCounter::deeper(const Depths& a, const Depths& b) {
    if (a.column == b.column) return a.offset >= b.offset ? a : b;
    if (a.least() >= b.most()) return a;
    if (b.least() >= a.most()) return b;

    if (!spare_) spare_ = std::make_shared<Column>();
    spare_->values.resize((a.column ? a : b).column->values.size());
    const std::int64_t offset = std::min(a.offset, b.offset);
    const auto values = [&](const Depths& each) {
        return (each.column ? each.column->values : zeros_).data();
    };
    const Comparison found = take_greater(values(a), static_cast<std::int32_t>(a.offset - offset), values(b),
                                          static_cast<std::int32_t>(b.offset - offset), spare_->values.data(),
                                          spare_->values.size());
    // Keeping an old column lets it spread, until all the qubits that interact share one again.
    if (found.first_differs == 0) return a;
    if (found.second_differs == 0) return b;
    spare_->least = found.least;
    spare_->most = found.most;
    return {std::move(spare_), offset};
}

void DepthCounter::park(std::size_t qubit, const lanes::Mask& mask) {
    if (mask.empty()) return;
    // Each qubit may come to have an array and a column.
    if (2 * qubits_.size() * lanes_.size() * sizeof(std::int32_t) > lanes::Pool::kMostBytes)
        throw lanes::TooWide();
    const Depths& depths = qubits_[qubit].depths;
    const std::vector<std::int32_t>& values = depths.column ? depths.column->values : zeros_;
    std::vector<std::int32_t>& parked = parked_depths_[qubit];
    if (parked.size() != lanes_.size()) parked = std::vector<std::int32_t>(lanes_.size());
    const auto offset = static_cast<std::int32_t>(depths.offset);
    mask.for_each_lane([&](lanes::Lane lane) { parked[lane] = values[lane] + offset; });
}

void DepthCounter::unpark(std::size_t qubit, const lanes::Mask& mask) {
    if (mask.empty()) return;
    std::shared_ptr<Column>& column = qubits_[qubit].depths.column;
    if (!column) column = std::make_shared<Column>(Column{std::vector<std::int32_t>(lanes_.size())});
    if (column.use_count() > 1) column = std::make_shared<Column>(*column);
    const auto offset = static_cast<std::int32_t>(qubits_[qubit].depths.offset);
    const std::int32_t* const parked = parked_depths_[qubit].data();
    std::int32_t* const values = column->values.data();
    std::int32_t least = column->least;
    std::int32_t most = column->most;
    mask.for_each_lane([&](lanes::Lane lane) {
        const std::int32_t value = values[lane] = parked[lane] - offset;
        least = std::min(least, value);
        most = std::max(most, value);
    });
    column->least = least;
    column->most = most;
}

void DepthCounter::prepare(std::size_t qubit) {
    auto& [depths, parked, prepared_for] = qubits_[qubit];
    if (prepared_for == mask_) return;
    prepared_for = mask_;
    const bool is_small = !listed_.empty();
    lanes::Mask joined = lanes_.joined(parked, is_small ? lanes_.active : inactive_);
    park(qubit, lanes_.without(joined, parked));
    if (!is_small) unpark(qubit, lanes_.without(joined, inactive_));
    parked = is_small ? std::move(joined) : inactive_;
}

void DepthCounter::add_gate(std::size_t a, std::size_t b) {
    if (const std::size_t needed = std::max(a, b) + 1; needed > qubits_.size()) {
        qubits_.resize(needed);
        parked_depths_.resize(std::max(needed, parked_depths_.size()));
    }
    if (lanes_.size() > 1) {
        if (lanes_.active.block != mask_) {
            mask_ = lanes_.active.block;
            listed_.clear();
            if (4 * lanes_.active.count() < lanes_.size()) {
                lanes_.active.for_each_lane([&](lanes::Lane lane) { listed_.push_back(lane); });
            } else {
                inactive_ = lanes_.without(all_, lanes_.active);
            }
        }
        // Single shots have no columns, so their depths are not limited to 32 bits.
        if (++gates_ == INT32_MAX / 4) throw lanes::TooWide{1};
        prepare(a);
        prepare(b);
        std::int32_t* const first = parked_depths_[a].data();
        std::int32_t* const second = parked_depths_[b].data();
        for (const lanes::Lane lane : listed_)
            first[lane] = second[lane] = std::max(first[lane], second[lane]) + 1;
        if (!listed_.empty()) return;
    }
    Depths& first = qubits_[a].depths;
    first = deeper(first, qubits_[b].depths);
    ++first.offset;
    qubits_[b].depths = first;
}

Totals DepthCounter::finish() {
    Depths deepest;
    for (std::size_t qubit = 0; qubit < qubits_.size(); ++qubit) {
        unpark(qubit, qubits_[qubit].parked);
        deepest = deeper(deepest, qubits_[qubit].depths);
    }
    if (!deepest.column) return Totals::of(lanes_.size(), deepest.offset);
    const std::vector<std::int32_t>& values = deepest.column->values;
    const auto [least, most] = std::ranges::minmax(values);
    const std::int64_t sum = std::accumulate(values.begin(), values.end(), deepest.offset * lanes_.size());
    return {lanes_.size(), static_cast<long double>(sum), static_cast<std::uint64_t>(deepest.offset + least),
            static_cast<std::uint64_t>(deepest.offset + most)};
}

}  // namespace hugrun::analysis
