#include "runtime/states/near_clifford/vector_pool.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/stopped.hpp"
#include "runtime/gates/matrix.hpp"
#include "runtime/states/context.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

constexpr std::size_t kLeastFull = std::size_t{32} << 20;
constexpr std::size_t kLargestCompared = std::size_t{1} << VectorPool::kMostQubitsCompared;
/// A large table is between a quarter full and half full.
constexpr std::size_t kEntryBytes = 3 * sizeof(TransitionTable::Entry);

/// Returns the bytes of a vector, with those of its records.
std::size_t bytes_of(const SmallVector& vector) { return 160 + vector.size() * sizeof(vector[0]); }
std::size_t bytes_of(const Step& step) { return 400 + 64 * step.rotations.size(); }

std::uint32_t key_of(std::size_t size, std::complex<double> overlap) {
    return static_cast<std::uint32_t>(mix(size, static_cast<Word>(std::norm(overlap) * 0x1p26)));
}

/// Removes the rounding from a probability of 0, a half or 1. A fair coin then takes one random bit.
double snapped(double probability) {
    const double nearest = std::round(2 * probability) / 2;
    return std::abs(probability - nearest) < 1e-13 ? nearest : probability;
}

}  // namespace

std::size_t VectorPool::StepHash::operator()(const Step& step) const {
    Word hash = mix(step.qubits, step.measured.value_or(64));
    for (const auto& [axis, half_turns] : step.rotations)
        hash = mix(hash ^ from_real(half_turns), axis.x << 32 ^ axis.z);
    return hash;
}

VectorPool::VectorPool(Context& context)
    : context_(context), full_at_(std::min(kLeastFull, kMostBytes / context.groups)) {
    add({1}, 1);
}

void VectorPool::extend_probe(std::size_t size) {
    const auto uniform = [](Word index, Word part) {
        return static_cast<double>(as_signed(mix(index, part))) * 0x1p-63;
    };
    for (Word index = probe_.size(); index < size; ++index)
        probe_.emplace_back(uniform(index, 0), uniform(index, 1));
}

VectorId VectorPool::add(SmallVector amplitudes, std::complex<double> overlap) {
    if (free_ids_.empty()) {
        free_ids_.push_back(static_cast<VectorId>(vectors_.size()));
        vectors_.emplace_back();
    }
    const VectorId id = free_ids_.back();
    free_ids_.pop_back();
    bytes_ += bytes_of(amplitudes);
    vectors_[id] = {std::move(amplitudes), overlap};
    return id;
}

std::pair<VectorId, bool> VectorPool::intern(SmallVector& vector) {
    if (vector.size() == 1) return {kEmptyVector, true};
    if (vector.size() > kLargestCompared) return {add(std::exchange(vector, {}), 0), false};
    extend_probe(vector.size());
    const std::complex<double> overlap = dot(vector, probe_.data());
    const std::uint32_t key = key_of(vector.size(), overlap);
    const std::size_t last = by_overlap_.size() - 1;
    std::size_t at = key & last;
    for (int compared = 0; by_overlap_[at].id != kEmptyVector; at = (at + 1) & last) {
        if (by_overlap_[at].key != key) continue;
        // Vectors that are close but not equal have one key, and there may be any number of them.
        constexpr int kMostCompared = 8;
        if (++compared == kMostCompared) return {add(vector, overlap), false};
        const Stored& other = vectors_[by_overlap_[at].id];
        const std::complex<double> ratio = times(overlap, std::conj(other.overlap));
        if (other.amplitudes.size() == vector.size() &&
            squared_distance(vector, other.amplitudes, ratio / std::sqrt(std::norm(ratio))) <
                kSquaredTolerance)
            return {by_overlap_[at].id, true};
    }
    const VectorId id = add(vector, overlap);
    by_overlap_[at] = {key, id};
    if (2 * ++filled_slots_ > last) rehash();
    return {id, false};
}

void VectorPool::rehash() {
    std::vector<Slot> slots = std::move(by_overlap_);
    std::erase_if(slots, [&](Slot slot) { return slot.id == kEmptyVector || vector(slot.id).empty(); });
    filled_slots_ = slots.size();
    by_overlap_.assign(std::bit_ceil(3 * filled_slots_ + 16), {});
    const std::size_t last = by_overlap_.size() - 1;
    for (const Slot slot : slots) {
        std::size_t at = slot.key & last;
        while (by_overlap_[at].id != kEmptyVector) at = (at + 1) & last;
        by_overlap_[at] = slot;
    }
}

std::span<const SmallPauli> VectorPool::stabilizers_of(VectorId id) {
    Stored& stored = vectors_[id];
    if (stored.amplitudes.size() > kLargestCompared) return {};
    if (!stored.stabilizers)
        stored.stabilizers = std::make_unique<std::vector<SmallPauli>>(stabilizers(stored.amplitudes));
    return *stored.stabilizers;
}

void VectorPool::store_result(const Step& step, KnownStep& known, SmallVector& vector, bool outcome,
                              Transition& transition) {
    // The search for a Pauli costs more than the step, so it stops where it has found few repeats.
    const bool is_up_to_pauli = step.may_leave_pauli && vector.size() > 1 &&
                                vector.size() <= 1U << kMostQubitsUpToPauli &&
                                known.results < 256 + 4 * known.repeats;
    if (is_up_to_pauli) {
        extend_probe(vector.size());
        const SmallPauli pauli = closest_pauli_image(vector, probe_.data());
        multiply(vector, pauli);
        transition.pauli[outcome] = static_cast<std::uint16_t>(pauli.x | pauli.z << 8);
    }
    const auto [id, is_repeat] = intern(vector);
    transition.next[outcome] = id;
    known.results += is_up_to_pauli ? 1 : 0;
    known.repeats += is_up_to_pauli && is_repeat ? 1 : 0;
}

Transition VectorPool::compute(const Step& step, KnownStep& known, Input input) {
    const std::size_t size = std::size_t{1} << step.qubits;
    context_.most_amplitudes = std::max(context_.most_amplitudes, size);
    if (step.is_product) {
        working_ = tensor_product(vector(input.id), vector(static_cast<VectorId>(input.signs)));
    } else {
        working_.reserve(size);
        working_ = vector(input.id);
    }
    for (std::size_t pass = 0; pass < known.passes.count(); ++pass) {
        if (context_.stop != nullptr && context_.stop->load(std::memory_order_relaxed)) throw Stopped();
        known.passes.apply(pass, input.signs, working_, context_.threads);
    }
    working_.resize(size);

    Transition transition;
    if (!step.measured) {
        store_result(step, known, working_, false, transition);
        return transition;
    }
    const std::array<double, 2> parts = weights(working_, *step.measured);
    transition.probability = snapped(parts[1] / (parts[0] + parts[1]));
    for (const bool outcome : {false, true}) {
        if (transition.probability == (outcome ? 0 : 1)) continue;
        project(working_, *step.measured, outcome, 1 / std::sqrt(parts[outcome]), projected_);
        store_result(step, known, projected_, outcome, transition);
    }
    if (size > kLargestCompared) working_ = SmallVector();
    return transition;
}

void VectorPool::begin(const Step& step) {
    auto found = steps_.find(step);
    if (found == steps_.end()) {
        found = steps_.emplace(step, KnownStep{RotationPasses(step)}).first;
        bytes_ += bytes_of(step);
    }
    running_ = &*found;
    pinned_.clear();
}

std::span<const Transition> VectorPool::look_up(std::span<const Input> inputs) {
    auto& [step, known] = *running_;
    if (results_.size() < inputs.size()) results_.resize(inputs.size());
    constexpr std::size_t kCachedEntries = 2048;
    if (known.table.size() > kCachedEntries) {
        for (const auto [id, signs] : inputs) known.table.prefetch(id, signs);
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const auto [id, signs] = inputs[i];
        Transition& result = results_[i];
        if (TransitionTable::Entry& entry = known.table.find(id, signs); entry.is_filled) [[likely]] {
            if (!entry.was_found) entry.was_found = true;
            result.probability = entry.probability;
            result.next = entry.next;
            result.pauli = entry.pauli;
            continue;
        }
        result_count_ = i;
        if (bytes_ > full_at_) collect(step);
        result = compute(step, known, inputs[i]);
        known.table.insert({signs, result.probability, result.next, result.pauli, id, true, false});
        bytes_ += kEntryBytes;
    }
    return std::span(results_).first(inputs.size());
}

std::size_t VectorPool::mark_held(std::vector<bool>& is_kept) const {
    std::size_t bytes = 0;
    const auto mark = [&](VectorId id) {
        if (!is_kept[id]) bytes += bytes_of(vector(id));
        is_kept[id] = true;
    };
    mark(kEmptyVector);
    std::ranges::for_each(pinned_, mark);
    for (const Transition& result : std::span(results_).first(result_count_))
        std::ranges::for_each(result.next, mark);
    std::unordered_set<const Word*> seen;
    for (const std::vector<Factor>* factors : holders_) {
        for (const Factor& factor : *factors) {
            mark(factor.common);
            if (!factor.strays || !seen.insert(factor.strays.data()).second) continue;
            // Other sides' lanes may have left ids here that are no longer in use, which is harmless.
            factor.strays_among(context_.lanes.living, context_.lanes).for_each_lane([&](lanes::Lane lane) {
                mark(factor.ids()[lane]);
            });
        }
    }
    return bytes;
}

void VectorPool::collect(const Step& running) {
    const std::size_t vector_bytes = sizeof(std::complex<double>) << running.qubits;
    const std::size_t most = std::max(kMostBytes / context_.groups, 6 * vector_bytes);
    std::vector<bool> is_kept(vectors_.size());
    std::size_t kept = mark_held(is_kept);
    if (kept > most / 4 * 3 && context_.lanes.size() > 1) {
        // The next group then starts by dropping the vectors of this one.
        full_at_ = 0;
        throw lanes::TooWide();
    }
    const std::size_t room = std::max(kept, most / 2);
    for (const auto& [step, known] : steps_) {
        for (const TransitionTable::Entry& entry : known.table.slots()) {
            if (!entry.is_filled || !entry.was_found || kept >= room) continue;
            kept += kEntryBytes;
            for (const VectorId id : {VectorId{entry.from}, entry.next[0], entry.next[1]}) {
                if (!is_kept[id]) kept += bytes_of(vector(id));
                is_kept[id] = true;
            }
        }
    }
    sweep(is_kept, running);
    full_at_ = std::max(std::min(std::max(4 * bytes_, kLeastFull), most), bytes_ + bytes_ / 8);
}

void VectorPool::sweep(const std::vector<bool>& is_kept, const Step& running) {
    bytes_ = 0;
    free_ids_.clear();
    for (auto id = static_cast<VectorId>(vectors_.size()); id-- > 0;) {
        if (!is_kept[id]) vectors_[id] = {};
        if (vector(id).empty()) free_ids_.push_back(id);
        bytes_ += vector(id).empty() ? 0 : bytes_of(vector(id));
    }
    rehash();
    for (auto at = steps_.begin(); at != steps_.end();) {
        auto& [step, known] = *at;
        for (TransitionTable::Entry& entry : known.table.take()) {
            if (!entry.was_found || !is_kept[entry.from] || !is_kept[entry.next[0]] ||
                !is_kept[entry.next[1]] || (step.is_product && !is_kept[entry.signs]))
                continue;
            entry.was_found = false;
            known.table.insert(entry);
        }
        const bool stays = known.table.size() > 0 || &step == &running;
        bytes_ += stays ? bytes_of(step) + known.table.size() * kEntryBytes : 0;
        at = stays ? std::next(at) : steps_.erase(at);
    }
}

}  // namespace hugrun::quantum::near_clifford
