#include "runtime/vm/heap.hpp"

#include <algorithm>

#include "runtime/vm/panic.hpp"

namespace hugrun::vm {

Word Heap::allocate(std::uint32_t size_index) {
    const std::size_t size = std::max<std::size_t>(sizes_[size_index], 1);
    const Word reused = free_[size_index];
    if (reused != kNone) {
        free_[size_index] = words_[reused];
        std::fill_n(&words_[reused], size, 0);
        return reused;
    }
    if (words_.size() + size > kMostWords)
        throw Panic{kRuntimePanic, "the program's arrays need more than 8 GiB"};
    words_.resize(words_.size() + size);
    return words_.size() - size;
}

void Heap::clear() {
    words_.clear();
    std::ranges::fill(free_, kNone);
}

}  // namespace hugrun::vm
