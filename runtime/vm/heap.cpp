#include "runtime/vm/heap.hpp"

#include <algorithm>

#include "runtime/bytecode/panic.hpp"

namespace hugrun::vm {

void Heap::clear() {
    cells_.resize(0, false);
    std::ranges::fill(free_, kNone);
}

Word Heap::allocate(std::uint32_t size_index) {
    const std::size_t size = sizes_[size_index];
    const bool is_wide = lanes_.size() > 1;
    Word array = free_[size_index];
    if (array != kNone) {
        free_[size_index] = std::exchange(cells_.words[array - 1], 0);
        std::fill_n(words() + array, size, 0);
    } else {
        array = cells_.words.size() + 1;
        if (is_wide && array + size > kMostWords / 16) throw lanes::TooWide();
        if (array + size > kMostWords + 1)
            throw bytecode::Panic{bytecode::kRuntimePanic, "the program's arrays need more than 8 GiB"};
        cells_.resize(array + size, is_wide);
    }
    store(array - 1, {1});
    return array;
}

void Heap::free(Word array, std::uint32_t size_index) {
    store(array - 1, {0});
    if (!cells_[array - 1].is_same({0})) return;
    if (!cells_.columns.empty())
        std::fill_n(cells_.columns.data() + array, sizes_[size_index], lanes::Block());
    cells_.words[array - 1] = std::exchange(free_[size_index], array);
}

Cell Heap::gather(const Cell& addresses, Word offset) const {
    if (const std::optional<Word> address = lanes_.agreed(addresses)) return load(*address + offset);
    if (addresses.is_full())
        return lanes_.for_each_lane(
            [&](lanes::Lane lane) { return load(addresses.at(lane) + offset, lane); });
    const std::vector<lanes::Lanes::Class> both = lanes_.classes(addresses);
    Cell result = cells_[both[0].value + offset];
    lanes_.blend(result, cells_[both[1].value + offset], both[1].mask, lanes_.active);
    return lanes_.narrowed(std::move(result));
}

void Heap::scatter(const Cell& addresses, Word offset, const Cell& value) {
    if (addresses.is_uniform()) return store(addresses.word + offset, value);
    for (const lanes::Lanes::Class& each : lanes_.classes(addresses))
        lanes_.within(each.mask, [&] { store(each.value + offset, lanes_.narrowed(value)); });
}

void Heap::copy(Word from, std::size_t count, Word to) {
    if (lanes_.size() == 1) {
        std::copy_n(words() + from, count, words() + to);
        return;
    }
    for (std::size_t i = 0; i < count; ++i) store(to + i, cells_[from + i]);
}

void Heap::fill(Word address, std::size_t count, Word value) {
    for (std::size_t i = 0; i < count; ++i) store(address + i, {value});
}

bool Heap::holds(Word address, std::size_t count, Word value) const {
    for (std::size_t i = 0; i < count; ++i) {
        const Cell cell = load(address + i);
        if (cell.is_uniform()
                ? cell.word == value
                : !lanes_.apply({[](Word a, Word b) -> Word { return a == b; }}, cell, {value}).is_same({0}))
            return true;
    }
    return false;
}

bool Heap::is_uniform(Word address, std::size_t count) const {
    return cells_.columns.empty() ||
           std::ranges::none_of(std::span(cells_.columns).subspan(address, count),
                                [](const lanes::Block& column) { return bool{column}; });
}

}  // namespace hugrun::vm
