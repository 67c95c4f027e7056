#include "runtime/vm/heap.hpp"

#include <algorithm>
#include <functional>

#include "runtime/bytecode/panic.hpp"
#include "runtime/lanes/kernels.hpp"
#include "runtime/lanes/table.hpp"

namespace hugrun::vm {
namespace {

using lanes::Mask;

/// Returns `a` in only the words that `b` defines too. Its first and last words may be zero.
Mask in_words_of(const Mask& a, const Mask& b) {
    const std::uint32_t begin = std::max(a.begin, b.begin);
    return {a.block, begin, std::max(begin, std::min(a.end, b.end))};
}

bool are_disjoint(const Mask& a, const Mask& b) {
    return lanes::kernels::is_clear(in_words_of(a, b), {b.data()});
}

bool includes(const Mask& whole, const Mask& subset) {
    return whole.block == subset.block || (whole.begin <= subset.begin && subset.end <= whole.end &&
                                           lanes::kernels::is_clear(subset, ~lanes::BitRow{whole.data()}));
}

}  // namespace

void Heap::clear() {
    cells_.resize(0, false);
    for (Vacancies& each : vacancies_) {
        each.last_freed = kNone;
        each.unheld.clear();
        each.partly_held.clear();
    }
    array_numbers_.clear();
    holders_.clear();
    deferred_.clear();
    deferring_ = {};
    classified_column_ = classified_lanes_ = {};
    classes_.clear();
}

Word Heap::grow(std::size_t size) {
    const bool is_wide = lanes_.size() > 1;
    const Word array = cells_.words.size() + 1;
    if (is_wide && array + size > kMostWords / 16) throw lanes::TooWide();
    if (array + size > kMostWords + 1)
        throw bytecode::Panic{bytecode::kRuntimePanic, "the program's arrays need more than 8 GiB"};
    cells_.resize(array + size, is_wide);
    return array;
}

Word Heap::allocate(std::uint32_t size_index) {
    if (lanes_.size() > 1) return allocate_in_group(size_index);
    const Word array = vacancies_[size_index].last_freed;
    if (array == kNone) return grow(sizes_[size_index]);
    vacancies_[size_index].last_freed = std::exchange(cells_.words[array - 1], 0);
    std::fill_n(words() + array, sizes_[size_index], 0);
    return array;
}

Word Heap::find_partly_held(Vacancies& vacancies, Word limit) {
    // Missing a vacancy only makes handles differ, so a long search is not worth its time.
    constexpr int kMostTries = 32;
    std::set<Word>& arrays = vacancies.partly_held;
    auto next = arrays.begin();
    for (int tries = 0; next != arrays.end() && *next < limit && tries < kMostTries; ++tries) {
        const Mask& holders = holders_of(*next - 1);
        if (are_disjoint(holders, lanes_.active)) return *next;
        next = includes(holders, lanes_.living) ? arrays.erase(next) : std::next(next);
    }
    return kNone;
}

Word Heap::allocate_in_group(std::uint32_t size_index) {
    commit_those_of_others();
    const std::size_t size = sizes_[size_index];
    Vacancies& vacancies = vacancies_[size_index];
    std::vector<Word>& unheld = vacancies.unheld;
    Word array = find_partly_held(vacancies, unheld.empty() ? kNone : unheld.front());
    if (array != kNone) {
        Mask& holders = holders_of(array - 1);
        holders = lanes_.joined(holders, lanes_.active);
        fill(array, size, 0);
        return array;
    }
    if (unheld.empty()) {
        array = grow(size);
        array_numbers_.resize(array + size, static_cast<std::uint32_t>(holders_.size()));
        holders_.emplace_back();
    } else {
        std::ranges::pop_heap(unheld, std::greater());
        array = unheld.back();
        unheld.pop_back();
        std::fill_n(words() + array, size, 0);
    }
    holders_of(array - 1) = lanes_.active;
    if (!lanes_.is_alone) vacancies.partly_held.insert(array);
    return array;
}

void Heap::free(Word array, std::uint32_t size_index) {
    Vacancies& vacancies = vacancies_[size_index];
    if (lanes_.size() == 1) {
        cells_.words[array - 1] = std::exchange(vacancies.last_freed, array);
        return;
    }
    commit_those_of_others();
    has_freed_ = true;
    Mask& holders = holders_of(array - 1);
    holders = is_private(array - 1) ? Mask() : lanes_.without(holders, lanes_.active);
    if (!are_disjoint(holders, lanes_.living)) {
        vacancies.partly_held.insert(array);
        return;
    }
    holders = {};
    std::fill_n(columns() + array, sizes_[size_index], lanes::Block());
    vacancies.partly_held.erase(array);
    vacancies.unheld.push_back(array);
    std::ranges::push_heap(vacancies.unheld, std::greater());
}

Cell Heap::load_column(Word address) {
    commit_those_of_others();
    if (is_deferred(address)) return lanes_.narrowed(deferred_[cells_.words[address]].own);
    Cell cell = cells_[address];
    const std::optional<Word> value = lanes_.agreed(cell);
    if (!value) return cell;
    // The next load need not look at the lanes again.
    if (cell.column) is_private(address) ? cells_.set(address, {*value}) : defer(address, {*value}, false);
    return {*value};
}

Word Heap::load(Word address, lanes::Lane lane) const {
    if (cells_.columns.empty()) return cells_.words[address];
    if (!is_deferred(address)) return cells_[address].at(lane);
    const Deferred& cell = deferred_[cells_.words[address]];
    return (deferring_.contains(lane) ? cell.own : cell.shared).at(lane);
}

void Heap::store_beside_others(Word address, const Cell& value) {
    commit_those_of_others();
    if (is_deferred(address)) {
        Deferred& cell = deferred_[cells_.words[address]];
        cell.own = value;
        cell.is_written = true;
    } else if (is_private(address)) {
        cells_.set(address, value);
    } else if (!cells_[address].is_same(value)) {
        defer(address, value, true);
    }
}

void Heap::defer(Word address, Cell own, bool is_written) {
    if (!marker_) marker_ = lanes_.new_block(1);
    if (deferred_.empty()) {
        deferring_ = lanes_.active;
        has_freed_ = false;
    }
    deferred_.push_back({address, cells_.take(address), std::move(own), is_written});
    cells_.set(address, {deferred_.size() - 1, marker_});
}

void Heap::commit_those_of_others() {
    if (!deferred_.empty() && (lanes_.is_alone || deferring_.block != lanes_.active.block)) commit();
}

void Heap::commit() {
    const Mask* holders = nullptr;
    Mask written;
    bool is_whole = false;
    for (std::size_t i = 0; i < deferred_.size(); ++i) {
        auto& [address, shared, own, is_written] = deferred_[i];
        // The array may have been freed by all its holders since.
        if (!is_deferred(address) || cells_.words[address] != i) continue;
        if (is_written && !shared.is_same(own)) {
            if (std::exchange(holders, &holders_of(address)) != &holders_of(address)) {
                written = has_freed_ ? lanes_.where(in_words_of(deferring_, *holders), {holders->data()})
                                     : deferring_;
                is_whole = includes(written, *holders);
            }
            if (is_whole) {
                shared = std::move(own);
            } else {
                lanes_.blend(shared, own, written, *holders);
            }
        }
        cells_.set(address, std::move(shared));
    }
    deferred_.clear();
}

std::span<const lanes::Lanes::Class> Heap::classes_of(const Cell& addresses) {
    if (classified_column_ != addresses.column || classified_lanes_ != lanes_.active.block) {
        classes_ = lanes_.classes(addresses);
        classified_column_ = addresses.column;
        classified_lanes_ = lanes_.active.block;
    }
    return classes_;
}

Cell Heap::gather(const Cell& addresses, Word offset) {
    if (const std::optional<Word> address = lanes_.agreed(addresses)) return load(*address + offset);
    commit();
    if (addresses.is_full()) {
        return lanes_.for_each_lane([&, all = addresses.column.data()](lanes::Lane lane) {
            const Word address = all[lane] + offset;
            return cells_.columns[address] ? cells_[address].at(lane) : cells_.words[address];
        });
    }
    const auto is_plain = [&](Word address) {
        return address + offset < cells_.words.size() && !cells_.columns[address + offset];
    };
    if (std::ranges::all_of(addresses.values(), is_plain))
        return lanes_.look_up(addresses, std::span(cells_.words).subspan(offset));

    // First come the classes that find one value, and then those that find several are blended in.
    std::vector<lanes::Lanes::Class> found;
    std::vector<const lanes::Lanes::Class*> varying;
    for (const lanes::Lanes::Class& each : classes_of(addresses)) {
        const std::optional<Word> value = lanes_.agreed(cells_[each.value + offset], each.mask);
        value ? found.push_back({*value, each.mask}) : varying.push_back(&each);
    }
    Cell result = found.empty() ? cells_[varying[0]->value + offset]
                                : lanes::table::from_classes(lanes_, found, lanes_.active);
    for (const lanes::Lanes::Class* each : varying)
        lanes_.blend(result, cells_[each->value + offset], each->mask, lanes_.active);
    return lanes_.narrowed(std::move(result));
}

void Heap::scatter(const Cell& addresses, Word offset, const Cell& value) {
    if (addresses.is_uniform()) return store(addresses.word + offset, value);
    commit();
    for (const auto& [address, mask] : classes_of(addresses)) {
        const std::optional<Word> only = lanes_.agreed(value, mask);
        Cell cell = cells_.take(address + offset);
        lanes_.blend(cell, only ? Cell{*only} : value, mask, holders_of(address + offset));
        cells_.set(address + offset, std::move(cell));
    }
}

void Heap::copy(Word from, std::size_t count, Word to) {
    if (lanes_.size() == 1) {
        std::copy_n(words() + from, count, words() + to);
        return;
    }
    commit_those_of_others();
    for (std::size_t i = 0; i < count; ++i)
        store(to + i, is_deferred(from + i) ? load(from + i) : cells_[from + i]);
}

void Heap::fill(Word address, std::size_t count, Word value) {
    for (std::size_t i = 0; i < count; ++i) store(address + i, {value});
}

bool Heap::holds(Word address, std::size_t count, Word value) {
    for (std::size_t i = 0; i < count; ++i) {
        const Cell cell = load(address + i);
        if (cell.is_uniform()
                ? cell.word == value
                : !lanes_.apply({[](Word a, Word b) -> Word { return a == b; }}, cell, {value}).is_same({0}))
            return true;
    }
    return false;
}

bool Heap::is_uniform(Word address, std::size_t count) {
    return cells().columns.empty() ||
           std::ranges::none_of(std::span(cells_.columns).subspan(address, count),
                                [](const lanes::Block& column) { return bool{column}; });
}

const lanes::Cells& Heap::cells() {
    commit();
    return cells_;
}

}  // namespace hugrun::vm
