#include "runtime/lanes/lanes.hpp"

#include <algorithm>
#include <unordered_map>

namespace hugrun::lanes {
namespace {

using Pair = std::array<Word, 2>;

/// Of a cell that is not full.
Pair values_of(const Cell& cell) {
    return cell.is_uniform() ? Pair{cell.word, cell.word} : cell.column->values;
}

/// Two values that cover these four, if there are such. The first of them is `a[0]`.
std::optional<Pair> cover(Pair a, Pair b) {
    Pair found = a;
    for (const Word value : b) {
        if (found[0] == found[1]) found[1] = value;
        if (value != found[0] && value != found[1]) return std::nullopt;
    }
    return found;
}

/// Where a cell that is not full differs from `zero`. A uniform one reads `any` and ignores it.
BitRow differing(const Cell& cell, Word zero, const Mask& any) {
    const auto [low, high] = values_of(cell);
    return {cell.is_uniform() ? any.data() : cell.column.data(), spread((low != zero) != (high != zero)),
            spread(low != zero)};
}

/// The values of 64 lanes, which are put in `room` if they are not already side by side.
const Word* expanded(const Cell& cell, std::size_t index, Word* room) {
    if (cell.is_full()) return cell.column.data() + 64 * index;
    const auto [low, high] = values_of(cell);
    std::fill_n(room, 64, low);
    for (Word bits = cell.is_uniform() ? 0 : cell.column.data()[index]; bits != 0; bits &= bits - 1)
        room[std::countr_zero(bits)] = high;
    return room;
}

/// Whether visiting the lanes one by one is less work than doing all 64.
bool is_sparse(Word bits) {
    for (int i = 0; i < 6; ++i) bits &= bits - 1;
    return bits == 0;
}

}  // namespace

std::uint32_t Mask::count() const {
    std::uint32_t count = 0;
    for (std::uint32_t i = begin; i < end; ++i) count += std::popcount(data()[i]);
    return count;
}

void Lanes::start(std::uint64_t first_shot, std::uint32_t size) {
    first_shot_ = first_shot;
    size_ = size;
    active = {new_bits(), 0, words()};
    std::fill_n(active.block.data(), words(), ~Word{0});
    active.block.data()[words() - 1] >>= -size % 64;
    living = active;
    is_alone = true;
}

Mask Lanes::where(const Mask& mask, BitRow bits) const {
    Mask result{new_bits(), mask.begin, mask.end};
    mask.for_each_word([=, out = result.block.data()](std::size_t i, Word word) { out[i] = word & bits[i]; });
    result.trim();
    return result;
}

Mask Lanes::joined(const Mask& a, const Mask& b) const {
    if (a.empty() || b.empty()) return a.empty() ? b : a;
    Mask result{new_bits(), std::min(a.begin, b.begin), std::max(a.end, b.end)};
    Word* const out = result.block.data();
    std::fill(out + result.begin, out + a.begin, 0);
    std::copy(a.data() + a.begin, a.data() + a.end, out + a.begin);
    std::fill(out + a.end, out + result.end, 0);
    b.for_each_word([=](std::size_t i, Word word) { out[i] |= word; });
    return result;
}

Mask Lanes::without(const Mask& mask, const Mask& part) const {
    if (part.empty()) return mask;
    Mask result{new_bits(), mask.begin, mask.end};
    Word* const out = result.block.data();
    std::copy(mask.data() + mask.begin, mask.data() + mask.end, out + mask.begin);
    part.for_each_word([=](std::size_t i, Word word) { out[i] &= ~word; });
    result.trim();
    return result;
}

std::optional<Word> Lanes::agreed(const Cell& cell, const Mask& mask) {
    if (cell.is_uniform()) return cell.word;
    const Word value = cell.at(mask.first());
    const Word* const data = cell.column.data();
    const Word* const lanes = mask.data();
    if (cell.is_binary()) {
        const Word expected = spread(value == cell.column->values[1]);
        for (std::uint32_t i = mask.begin; i < mask.end; ++i) {
            if (((data[i] ^ expected) & lanes[i]) != 0) return std::nullopt;
        }
        return value;
    }
    for (std::size_t i = mask.begin; i < mask.end; ++i) {
        for (Word bits = lanes[i]; bits != 0; bits &= bits - 1) {
            if (data[64 * i + std::countr_zero(bits)] != value) return std::nullopt;
        }
    }
    return value;
}

std::vector<Lanes::Class> Lanes::classes(const Cell& cell) const {
    if (const std::optional<Word> value = agreed(cell)) return {{*value, active}};
    if (cell.is_binary()) {
        const BitRow bits{cell.column.data()};
        return {{cell.column->values[0], where(active, ~bits)},
                {cell.column->values[1], where(active, bits)}};
    }
    std::vector<Class> found;
    std::unordered_map<Word, std::size_t> places;
    active.for_each_lane([&](Lane lane) {
        const auto [place, is_new] = places.try_emplace(cell.at(lane), found.size());
        if (is_new) found.push_back({place->first, {new_bits(), lane / 64, lane / 64}});
        Mask& mask = found[place->second].mask;
        while (mask.end <= lane / 64) mask.block.data()[mask.end++] = 0;
        mask.block.data()[lane / 64] |= Word{1} << lane % 64;
    });
    return found;
}

std::array<Mask, 2> Lanes::partition(const Cell& cell) const {
    if (cell.is_full()) return partition(apply({[](Word a, Word) -> Word { return a != 0; }}, cell, {}));
    const BitRow bits = differing(cell, 0, active);
    return {where(active, ~bits), where(active, bits)};
}

Cell Lanes::from_bits(Block bits, Word zero, Word one) const {
    bits->is_binary = true;
    bits->values = {zero, one};
    return zero == one ? Cell{zero} : narrowed({0, std::move(bits)});
}

Cell Lanes::from_words(Block words) const {
    words->is_binary = false;
    Block bits = new_bits();
    const Word zero = words.data()[active.first()];
    Word one = zero;
    for (std::size_t i = active.begin; i < active.end; ++i) {
        const Word* const values = words.data() + 64 * i;
        Word ones = 0;
        for (Word rest = active.data()[i]; rest != 0; rest &= rest - 1) {
            const Word value = values[std::countr_zero(rest)];
            if (one == zero) one = value;
            if (static_cast<int>(value != zero) + static_cast<int>(value != one) == 2)
                return {0, std::move(words)};
            ones |= rest & -rest & spread(value != zero);
        }
        bits.data()[i] = ones;
    }
    return from_bits(std::move(bits), zero, one);
}

Cell Lanes::apply(Operation operation, const Cell& a, const Cell& b) const {
    if (!a.is_full() && !b.is_full()) {
        const Pair as = values_of(a);
        const Pair bs = values_of(b);
        const Pair low = {operation.scalar(as[0], bs[0]), operation.scalar(as[0], bs[1])};
        const Pair high = {operation.scalar(as[1], bs[0]), operation.scalar(as[1], bs[1])};
        if (const std::optional<Pair> values = cover(low, high)) {
            const Word zero = low[0];
            if ((*values)[1] == zero) return {zero};
            // The truth table as a polynomial over GF(2).
            const Word of_a = spread(high[0] != zero);
            const Word of_b = spread(low[1] != zero);
            const Word of_both = spread(high[1] != zero) ^ of_a ^ of_b;
            const Word* const x = (a.is_uniform() ? b : a).column.data();
            const Word* const y = (b.is_uniform() ? a : b).column.data();
            Block bits = new_bits();
            active.for_each_word([=, out = bits.data()](std::size_t i, Word) {
                out[i] = (x[i] & (of_a ^ (y[i] & of_both))) ^ (y[i] & of_b);
            });
            return from_bits(std::move(bits), zero, (*values)[1]);
        }
    }
    Block words = new_words();
    Word rooms[2][64];
    for (std::uint32_t i = active.begin; i < active.end; ++i) {
        Word bits = active.data()[i];
        if (operation.wide != nullptr && !is_sparse(bits)) {
            operation.wide(expanded(a, i, rooms[0]), expanded(b, i, rooms[1]),
                           words.data() + std::size_t{64} * i);
            continue;
        }
        for (; bits != 0; bits &= bits - 1) {
            const Lane lane = 64 * i + std::countr_zero(bits);
            words.data()[lane] = operation.scalar(a.at(lane), b.at(lane));
        }
    }
    return from_words(std::move(words));
}

Cell Lanes::select(const Cell& condition, const Cell& yes, const Cell& no) const {
    if (const std::optional<Word> choice = agreed(condition)) return narrowed(*choice != 0 ? yes : no);
    Cell result = no;
    blend(result, yes,
          condition.is_full() ? partition(condition)[1] : where(active, differing(condition, 0, active)),
          active);
    return narrowed(std::move(result));
}

void Lanes::blend(Cell& target, const Cell& value, const Mask& written, const Mask& all) const {
    if (written.empty() || target.is_same(value)) return;
    const bool is_own = target.column && target.column.is_unique();
    const std::optional<Pair> values =
        target.is_full() || value.is_full() ? std::nullopt : cover(values_of(target), values_of(value));
    if (values) {
        const Word zero = (*values)[0];
        if (!is_own) {
            Block bits = new_bits();
            all.for_each_word([out = bits.data(), old = differing(target, zero, all)](std::size_t i, Word) {
                out[i] = old[i];
            });
            bits->is_binary = true;
            bits->values = *values;
            target.column = std::move(bits);
        }
        written.for_each_word([out = target.column.data(), ones = differing(value, zero, written)](
                                  std::size_t i, Word lanes) { out[i] ^= (out[i] ^ ones[i]) & lanes; });
        if (const std::optional<Word> only = agreed(target, all)) target = {*only};
        return;
    }
    Word room[64];
    if (!is_own || !target.is_full()) {
        Block words = new_words();
        words->is_binary = false;
        for (std::size_t i = all.begin; i < all.end; ++i) {
            Word* const out = words.data() + 64 * i;
            if (all.data()[i] == 0) continue;
            if (const Word* const old = expanded(target, i, out); old != out) std::copy_n(old, 64, out);
        }
        target.column = std::move(words);
    }
    for (std::uint32_t i = written.begin; i < written.end; ++i) {
        Word bits = written.data()[i];
        Word* const out = target.column.data() + std::size_t{64} * i;
        if (is_sparse(bits)) {
            for (; bits != 0; bits &= bits - 1)
                out[std::countr_zero(bits)] = value.at(64 * i + std::countr_zero(bits));
        } else {
            for (const Word* const from = expanded(value, i, room); bits != 0; bits &= bits - 1)
                out[std::countr_zero(bits)] = from[std::countr_zero(bits)];
        }
    }
}

}  // namespace hugrun::lanes
