#include "runtime/analysis/count/depth_counter.hpp"

#include <numeric>

#include "runtime/lanes/vectorised.hpp"

namespace hugrun::analysis {
namespace {

struct Comparison {
    /// Each of these two is zero if its column is the greater one, or equal, in every lane.
    std::uint32_t first_differs;
    std::uint32_t second_differs;
    std::uint32_t least;
    std::uint32_t most;
};

HUGRUN_VECTORISED Comparison take_greater(const std::uint32_t* first, std::uint32_t first_offset,
                                          const std::uint32_t* second, std::uint32_t second_offset,
                                          std::uint32_t* __restrict out, std::size_t count) {
    std::uint32_t first_differs = 0;
    std::uint32_t second_differs = 0;
    std::uint32_t least = UINT32_MAX;
    std::uint32_t most = 0;
#pragma omp simd reduction(| : first_differs, second_differs) reduction(min : least) reduction(max : most)
    for (std::size_t i = 0; i < count; ++i) {
        const std::uint32_t a = first[i] + first_offset;
        const std::uint32_t b = second[i] + second_offset;
        const std::uint32_t greater = a > b ? a : b;
        out[i] = greater;
        first_differs |= greater ^ a;
        second_differs |= greater ^ b;
        least = greater < least ? greater : least;
        most = greater > most ? greater : most;
    }
    return {first_differs, second_differs, least, most};
}

}  // namespace

void DepthCounter::start(std::uint32_t size) {
    write_back();
    size_ = size;
    qubits_.clear();
    mask_ = {};
    zeros_.resize(std::max<std::size_t>(zeros_.size(), size));
}

DepthCounter::Depths DepthCounter::deeper(const Depths& a, const Depths& b) {
    if (a.column == b.column) return a.offset >= b.offset ? a : b;
    if (a.least() >= b.most()) return a;
    if (b.least() >= a.most()) return b;

    if (!spare_) spare_ = std::make_shared<Column>();
    spare_->values.resize((a.column ? a : b).column->values.size());
    const std::uint64_t offset = std::min(a.offset, b.offset);
    const auto values = [&](const Depths& each) {
        return (each.column ? each.column->values : zeros_).data();
    };
    const Comparison found = take_greater(values(a), static_cast<std::uint32_t>(a.offset - offset), values(b),
                                          static_cast<std::uint32_t>(b.offset - offset),
                                          spare_->values.data(), spare_->values.size());
    // Keeping an old column lets it spread, until all the qubits that interact share one again.
    if (found.first_differs == 0) return a;
    if (found.second_differs == 0) return b;
    spare_->least = found.least;
    spare_->most = found.most;
    return {std::move(spare_), offset};
}

void DepthCounter::change_lanes(const lanes::Mask& active) {
    const bool is_same =
        active.begin == mask_.begin && active.end == mask_.end &&
        std::equal(active.data() + active.begin, active.data() + active.end, mask_.data() + mask_.begin);
    mask_ = active;
    if (is_same) return;
    write_back();
    if (active.count() < size_) active.for_each_lane([&](lanes::Lane lane) { listed_.push_back(lane); });
}

DepthCounter::Depths& DepthCounter::active_depths(std::size_t qubit) {
    Depths& whole = qubits_[qubit];
    if (listed_.empty()) return whole;
    std::optional<Depths>& known = short_qubits_[qubit];
    if (known) return *known;
    touched_.push_back(qubit);
    const auto [entry, is_new] = short_columns_.try_emplace(whole.column.get());
    if (is_new && whole.column) {
        Column column{std::vector<std::uint32_t>(listed_.size()), UINT32_MAX, 0};
        for (std::size_t i = 0; i < listed_.size(); ++i) {
            const std::uint32_t value = column.values[i] = whole.column->values[listed_[i]];
            column.least = std::min(column.least, value);
            column.most = std::max(column.most, value);
        }
        entry->second = column.least == column.most ? Depths{nullptr, column.least}
                                                    : Depths{std::make_shared<Column>(std::move(column))};
    }
    return known.emplace(Depths{entry->second.column, entry->second.offset + whole.offset});
}

void DepthCounter::write_back() {
    for (const std::size_t qubit : touched_) {
        const Depths now = *std::exchange(short_qubits_[qubit], std::nullopt);
        Depths& whole = qubits_[qubit];
        if (!whole.column) whole.column = std::make_shared<Column>(Column{std::vector<std::uint32_t>(size_)});
        if (whole.column.use_count() > 1) whole.column = std::make_shared<Column>(*whole.column);
        // Depths only grow, so the sum is right even if this difference wraps around.
        const auto shift = static_cast<std::uint32_t>(now.offset - whole.offset);
        const std::uint32_t* const values = (now.column ? now.column->values : zeros_).data();
        std::uint32_t* const out = whole.column->values.data();
        for (std::size_t i = 0; i < listed_.size(); ++i) out[listed_[i]] = values[i] + shift;
        whole.column->most =
            std::max(whole.column->most, static_cast<std::uint32_t>(now.most() - whole.offset));
    }
    touched_.clear();
    short_columns_.clear();
    listed_.clear();
}

void DepthCounter::add_gate(const lanes::Mask& active, std::size_t a, std::size_t b) {
    if (active.block != mask_.block) change_lanes(active);
    if (const std::size_t needed = std::max(a, b) + 1; needed > qubits_.size()) {
        qubits_.resize(needed);
        short_qubits_.resize(needed);
    }
    Depths& first = active_depths(a);
    Depths& second = active_depths(b);
    first = deeper(first, second);
    ++first.offset;
    second = first;
}

Totals DepthCounter::finish() {
    write_back();
    mask_ = {};
    Depths deepest;
    for (const Depths& qubit : qubits_) deepest = deeper(deepest, qubit);
    Totals totals = Totals::of(size_, deepest.offset);
    if (!deepest.column) return totals;
    const std::vector<std::uint32_t>& values = deepest.column->values;
    totals.sum += std::accumulate(values.begin(), values.end(), std::uint64_t{0});
    const auto [least, most] = std::ranges::minmax(values);
    totals.min += least;
    totals.max += most;
    return totals;
}

}  // namespace hugrun::analysis
