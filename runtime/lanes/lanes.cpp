#include "runtime/lanes/lanes.hpp"

#include <algorithm>
#include <unordered_map>

#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/table.hpp"

namespace hugrun::lanes {
namespace {

using Pair = std::array<Word, 2>;

bool has_two_values_at_most(const Cell& cell) { return !cell.column || cell.column->is_binary; }

/// Returns the two values of a binary cell, or the value of a uniform cell twice.
Pair values_of(const Cell& cell) {
    return cell.is_uniform() ? Pair{cell.word, cell.word} : cell.column->values;
}

/// Returns the distinct values among these four, `a[0]` first, unless there are more than two.
std::optional<Pair> cover(Pair a, Pair b) {
    Pair found = a;
    for (const Word value : b) {
        if (found[0] == found[1]) found[1] = value;
        if (value != found[0] && value != found[1]) return std::nullopt;
    }
    return found;
}

/// Returns the row that is set where a uniform or binary cell differs from `zero`. A uniform cell has no bits
/// to read, so its row reads those of `any` and ignores them.
BitRow differing(const Cell& cell, Word zero, const Mask& any) {
    const auto [low, high] = values_of(cell);
    return {cell.is_uniform() ? any.data() : cell.column.data(), spread((low != zero) != (high != zero)),
            spread(low != zero)};
}

/// Writes a row over the words of a mask, whose lanes are listed. The bit of `lanes[i]` is `is_set(i)`.
template <class IsSet>
void write_bits(const Mask& mask, std::span<const Lane> lanes, Word* bits, const IsSet& is_set) {
    std::fill(bits + mask.begin, bits + mask.end, 0);
    for (std::size_t i = 0; i < lanes.size(); ++i)
        bits[lanes[i] / 64] |= static_cast<Word>(is_set(i)) << lanes[i] % 64;
}

}  // namespace

void Mask::trim() { kernels::trim(*this); }

std::uint32_t Mask::count() const { return kernels::count(*this); }

void Lanes::start(std::uint64_t first_shot, std::uint32_t size, bool are_copies) {
    first_shot_ = first_shot;
    are_copies_ = are_copies;
    size_ = size;
    active = {new_bits(), 0, words()};
    std::fill_n(active.block.data(), words(), ~Word{0});
    active.block.data()[words() - 1] >>= -size % 64;
    living = active;
    is_alone = true;
}

void Lanes::cache(const Mask& mask) const {
    if (cached_.block == mask.block) return;
    cached_ = mask;
    cached_count_ = mask.count();
    is_listed_ = false;
}

bool Lanes::are_all_active() const {
    if (!is_alone) return false;
    cache(active);
    return cached_count_ == size_;
}

bool Lanes::is_sparse(const Mask& mask) const {
    cache(mask);
    return cached_count_ < 12 * (mask.end - mask.begin);
}

std::span<const Lane> Lanes::listed(const Mask& mask) const {
    cache(mask);
    if (!is_listed_) {
        cached_lanes_.resize(std::max(cached_lanes_.size(), cached_count_ + kernels::kListSlack));
        if (!mask.empty()) kernels::list(mask, cached_count_, cached_lanes_.data());
        is_listed_ = true;
    }
    return {cached_lanes_.data(), cached_count_};
}

Mask Lanes::where(const Mask& mask, BitRow bits) const {
    Mask result{new_bits(), mask.begin, mask.end};
    if (!mask.empty()) kernels::filter(mask, bits, result.block.data());
    result.trim();
    return result;
}

std::array<Mask, 2> Lanes::partition(const Mask& mask, BitRow bits) const {
    std::array<Mask, 2> halves = {Mask{new_bits(), mask.begin, mask.end},
                                  Mask{new_bits(), mask.begin, mask.end}};
    kernels::divide(mask, bits, halves[0].block.data(), halves[1].block.data());
    for (Mask& half : halves) half.trim();
    return halves;
}

Block Lanes::bits_of(const Mask& subset, const Mask& mask) const {
    Block bits = new_bits();
    Word* const out = bits.data();
    std::fill(out + mask.begin, out + subset.begin, 0);
    std::copy(subset.data() + subset.begin, subset.data() + subset.end, out + subset.begin);
    std::fill(out + subset.end, out + mask.end, 0);
    return bits;
}

Mask Lanes::joined(const Mask& a, const Mask& b) const {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    Mask result{{}, std::min(a.begin, b.begin), std::max(a.end, b.end)};
    result.block = bits_of(a, result);
    kernels::set(b, true, result.block.data());
    return result;
}

Mask Lanes::without(const Mask& mask, const Mask& subset) const {
    if (subset.empty()) return mask;
    Mask result{new_bits(), mask.begin, mask.end};
    std::copy(mask.data() + mask.begin, mask.data() + mask.end, result.block.data() + mask.begin);
    kernels::set(subset, false, result.block.data());
    result.trim();
    return result;
}

bool Lanes::agree_in_column(const Cell& cell, const Mask& mask, Word& value) const {
    value = cell.at(mask.first());
    if (cell.is_table()) return table::agree(*this, cell, value, mask);
    const Word* const data = cell.column.data();
    if (cell.is_binary())
        return kernels::is_clear(mask, {data, ~Word{0}, spread(value == cell.column->values[1])});
    if (data[mask.last()] != value) return false;
    if (is_sparse(mask))
        return std::ranges::all_of(listed(mask), [&](Lane lane) { return data[lane] == value; });
    for (std::size_t i = mask.begin; i < mask.end; ++i) {
        if ((mask.data()[i] & ~kernels::equal(data + 64 * i, value)) != 0) return false;
    }
    return true;
}

void Lanes::find(const Word* values, Word value, Word* bits) const {
    if (!is_sparse(active)) {
        for (std::size_t i = active.begin; i < active.end; ++i)
            bits[i] = kernels::equal(values + 64 * i, value);
        return;
    }
    const std::span<const Lane> lanes = listed(active);
    write_bits(active, lanes, bits, [&](std::size_t i) { return values[lanes[i]] == value; });
}

std::vector<Lanes::Class> Lanes::classes(const Cell& cell) const {
    if (const std::optional<Word> value = agreed(cell)) return {{*value, active}};
    if (cell.is_table()) return table::classes(*this, cell, active);
    if (cell.is_binary()) {
        const auto [zeros, ones] = partition(active, {cell.column.data()});
        return {{cell.column->values[0], zeros}, {cell.column->values[1], ones}};
    }
    // Among many lanes, a pass for each of the first few values is quicker than sorting them.
    const std::size_t most_passes = is_sparse(active) ? 0 : 8;
    std::vector<Class> found;
    Mask rest = active;
    for (const Block bits = new_bits(); !rest.empty() && found.size() < most_passes;) {
        const Word value = cell.at(rest.first());
        find(cell.column.data(), value, bits.data());
        found.push_back({value, where(rest, {bits.data()})});
        rest = without(rest, found.back().mask);
    }
    if (rest.empty()) return found;
    std::unordered_map<Word, std::size_t> indices;
    std::array<std::size_t, 32> recent = {};  // A cache of `indices`, by the low bits of the value.
    for (const Lane lane : listed(rest)) {
        const Word value = cell.column.data()[lane];
        std::size_t& index = recent[value % recent.size()];
        if (found.empty() || found[index].value != value)
            index = indices.try_emplace(value, found.size()).first->second;
        if (index == found.size()) found.push_back({value, {new_bits(), lane / 64, lane / 64}});
        Mask& mask = found[index].mask;
        while (mask.end <= lane / 64) mask.block.data()[mask.end++] = 0;
        mask.block.data()[lane / 64] |= Word{1} << lane % 64;
    }
    return found;
}

std::array<Mask, 2> Lanes::partition(const Cell& cell) const {
    if (cell.is_uniform()) return {cell.word == 0 ? active : Mask(), cell.word == 0 ? Mask() : active};
    if (cell.is_binary()) return partition(active, differing(cell, 0, active));
    if (cell.is_table()) return partition(active, {table::differing(*this, cell, 0, active).data()});
    const Block zeros = new_bits();
    find(cell.column.data(), 0, zeros.data());
    return partition(active, ~BitRow{zeros.data()});
}

Cell Lanes::from_bits(Block bits, Word zero, Word one) const {
    bits->is_binary = true;
    bits->values = {zero, one};
    return zero == one ? Cell{zero} : narrowed({0, std::move(bits)});
}

Cell Lanes::from_packed(std::span<const Word> values) const {
    const Word zero = values[0];
    const auto other = std::ranges::find_if(values, [&](Word value) { return value != zero; });
    if (other == values.end()) return {zero};
    const Word one = *other;
    const std::span<const Lane> lanes = listed(active);
    const auto is_third = [&](Word value) { return std::min(value ^ zero, value ^ one) != 0; };
    if (std::any_of(other, values.end(), is_third)) {
        Block words = new_words();
        words->is_binary = false;
        for (std::size_t i = 0; i < lanes.size(); ++i) words.data()[lanes[i]] = values[i];
        return {0, std::move(words)};
    }
    Block bits = new_bits();
    write_bits(active, lanes, bits.data(), [&](std::size_t i) { return values[i] != zero; });
    return from_bits(std::move(bits), zero, one);
}

Cell Lanes::from_words(Block words) const {
    const Word* const values = words.data();
    if (is_sparse(active)) return for_each_lane([&](Lane lane) { return values[lane]; });
    words->is_binary = false;
    Block bits = new_bits();
    const Word zero = values[active.first()];
    Word one = zero;
    for (std::size_t i = active.begin; i < active.end; ++i) {
        const Word others = bits.data()[i] = active.data()[i] & ~kernels::equal(values + 64 * i, zero);
        if (others == 0) continue;
        if (one == zero) one = values[64 * i + std::countr_zero(others)];
        if ((others & ~kernels::equal(values + 64 * i, one)) != 0) return {0, std::move(words)};
    }
    return from_bits(std::move(bits), zero, one);
}

Cell Lanes::apply(Operation operation, const Cell& a, const Cell& b) const {
    if (has_two_values_at_most(a) && has_two_values_at_most(b)) {
        const Pair as = values_of(a);
        const Pair bs = values_of(b);
        const Pair low = {operation.scalar(as[0], bs[0]), operation.scalar(as[0], bs[1])};
        const Pair high = {operation.scalar(as[1], bs[0]), operation.scalar(as[1], bs[1])};
        if (const std::optional<Pair> values = cover(low, high)) {
            const Word zero = low[0];
            if ((*values)[1] == zero) return {zero};
            if (b.is_uniform() && *values == as) return narrowed(a);
            if (a.is_uniform() && *values == bs) return narrowed(b);
            const Word of_a = spread(high[0] != zero);
            const Word of_b = spread(low[1] != zero);
            Block bits = new_bits();
            kernels::combine(active, {of_a, of_b, spread(high[1] != zero) ^ of_a ^ of_b},
                             (a.is_uniform() ? b : a).column.data(), (b.is_uniform() ? a : b).column.data(),
                             bits.data());
            return from_bits(std::move(bits), zero, (*values)[1]);
        }
    }
    if (!a.is_full() && !b.is_full()) {
        if (std::optional<Cell> result = table::apply(*this, operation, a, b)) return *std::move(result);
    }
    if (operation.wide == nullptr || is_sparse(active))
        return for_each_lane([&](Lane lane) { return operation.scalar(a.at(lane), b.at(lane)); });
    Block words = new_words();
    Word buffers[2][64];
    const Word* operands[2] = {};
    for (std::size_t i = active.begin; i < active.end; ++i) {
        if (i == active.begin || a.column) operands[0] = kernels::expand(a, i, buffers[0]);
        if (i == active.begin || b.column) operands[1] = kernels::expand(b, i, buffers[1]);
        operation.wide(operands[0], operands[1], words.data() + 64 * i);
    }
    return from_words(std::move(words));
}

Cell Lanes::look_up(const Cell& indices, std::span<const Word> entries) const {
    if (!indices.is_full()) return table::look_up(*this, indices, entries);
    return for_each_lane([&, all = indices.column.data()](Lane lane) { return entries[all[lane]]; });
}

Cell Lanes::select(const Cell& condition, const Cell& yes, const Cell& no) const {
    if (const std::optional<Word> choice = agreed(condition)) return narrowed(*choice != 0 ? yes : no);
    if (condition.is_binary() && has_two_values_at_most(yes) && has_two_values_at_most(no)) {
        // These are chosen where the condition's bit is 0, and where it is 1.
        const Cell& low = condition.column->values[0] != 0 ? yes : no;
        const Cell& high = condition.column->values[1] != 0 ? yes : no;
        if (const std::optional<Pair> values = cover(values_of(low), values_of(high))) {
            if (low.is_uniform() && high.is_uniform() && *values == condition.column->values)
                return condition;
            const auto [zero, one] = *values;
            Block bits = new_bits();
            kernels::choose(active, condition.column.data(), differing(high, zero, active),
                            differing(low, zero, active), bits.data());
            return from_bits(std::move(bits), zero, one);
        }
    }
    Cell result = no;
    blend(result, yes,
          condition.is_binary() ? where(active, differing(condition, 0, active)) : partition(condition)[1],
          active);
    return narrowed(std::move(result));
}

void Lanes::blend(Cell& target, const Cell& value, const Mask& written, const Mask& all) const {
    if (written.empty() || target.is_same(value)) return;
    const std::optional<Pair> values = has_two_values_at_most(target) && has_two_values_at_most(value)
                                           ? cover(values_of(target), values_of(value))
                                           : std::nullopt;
    if (!values) {
        std::optional<Cell> result;
        if (!target.is_full() && !value.is_full()) result = table::blend(*this, target, value, written, all);
        if (!result) return blend_full(target, value, written, all);
        target = *std::move(result);
        return;
    }
    const Word zero = (*values)[0];
    if (!target.column || !target.column.is_unique()) {
        Block bits = new_bits();
        kernels::copy(all, differing(target, zero, all), bits.data());
        bits->is_binary = true;
        bits->values = *values;
        target.column = std::move(bits);
    }
    kernels::write(written, differing(value, zero, written), target.column.data());
    if (const std::optional<Word> only = agreed(target, all)) target = {*only};
}

void Lanes::blend_full(Cell& target, const Cell& value, const Mask& written, const Mask& all) const {
    if (!target.is_full() || !target.column.is_unique()) {
        Block words = new_words();
        words->is_binary = false;
        if (is_sparse(all)) {
            for (const Lane lane : listed(all)) words.data()[lane] = target.at(lane);
        } else {
            for (std::size_t i = all.begin; i < all.end; ++i) {
                Word* const out = words.data() + 64 * i;
                if (const Word* const old = kernels::expand(target, i, out); old != out)
                    std::copy_n(old, 64, out);
            }
        }
        target.column = std::move(words);
    }
    Word* const out = target.column.data();
    if (is_sparse(written)) {
        for (const Lane lane : listed(written)) out[lane] = value.at(lane);
        return;
    }
    Word buffer[64];
    for (std::size_t i = written.begin; i < written.end; ++i)
        kernels::write(written.data()[i], kernels::expand(value, i, buffer), out + 64 * i);
}

}  // namespace hugrun::lanes
