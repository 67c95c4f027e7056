#include "runtime/ops/list_tree.hpp"

#include <algorithm>

#include "runtime/bytecode/panic.hpp"

namespace hugrun::ops {
namespace {

using vm::Store;

constexpr unsigned kBitsPerLevel = 4;
constexpr Word kBranches = Word{1} << kBitsPerLevel;

// A node is these words, and then its entries: items if its height is 0, or else the handles of nodes.
constexpr std::size_t kHeight = 0;
/// How many entries have been written. No list can see the next one, so that may be written in place.
constexpr std::size_t kFilled = 1;
constexpr std::size_t kEntries = 2;

Word entry_of(Word index, Word height) { return index >> kBitsPerLevel * height & (kBranches - 1); }

}  // namespace

Word* ListTree::at(Word list, Word index) const {
    Word* node = store_.words(list);
    while (node[kHeight] > 0) node = store_.words(node[kEntries + entry_of(index, node[kHeight])]);
    return node + kEntries + entry_of(index, 0) * width_;
}

Word ListTree::written(Word node, Word height, Word index, const Word* item, bool is_last) const {
    const Word entry = entry_of(index, height);
    const std::size_t width = height == 0 ? width_ : 1;
    Word* words = node != 0 ? store_.words(node) : nullptr;
    const Word filled = words != nullptr ? words[kFilled] : 0;
    Word child = 0;
    if (height > 0) {
        const Word old = words != nullptr && entry < filled ? words[kEntries + entry] : 0;
        child = written(old, height - 1, index, item, is_last);
        if (child == old) return node;
    }
    if (words == nullptr || entry < filled) {
        node = store_.allocate(kEntries + kBranches * width);
        Word* const copy = store_.words(node);
        if (words != nullptr) std::copy_n(words, kEntries + (is_last ? entry : filled) * width, copy);
        words = copy;
        words[kHeight] = height;
    }
    if (is_last) words[kFilled] = entry + 1;
    std::copy_n(height > 0 ? &child : item, width, words + kEntries + entry * width);
    return node;
}

Word ListTree::replaced(Word list, Word index, const Word* item) const {
    return Store::with_count(written(list, store_.words(list)[kHeight], index, item, false),
                             Store::count_of(list));
}

Word ListTree::appended(Word list, const Word* item) const {
    const Word length = Store::count_of(list);
    if (length == Store::kLargestCount)
        throw bytecode::Panic{bytecode::kRuntimePanic,
                              "a list has at most " + std::to_string(length) + " items"};
    Word root = length > 0 ? list : 0;
    Word height = length > 0 ? store_.words(root)[kHeight] : 0;
    if (length >> kBitsPerLevel * height == kBranches) {
        root = store_.allocate(kEntries + kBranches);
        Word* const words = store_.words(root);
        words[kHeight] = ++height;
        words[kFilled] = 1;
        words[kEntries] = list;
    }
    return Store::with_count(written(root, height, length, item, true), length + 1);
}

Word ListTree::inserted(Word list, Word index, const Word* item) const {
    Word result = appended(Store::with_count(list, index), item);
    for (; index < Store::count_of(list); ++index) result = appended(result, at(list, index));
    return result;
}

}  // namespace hugrun::ops
