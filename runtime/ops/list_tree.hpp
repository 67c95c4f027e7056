#pragma once

#include "runtime/vm/store.hpp"

namespace hugrun::ops {

/// Reads and makes the lists whose items each have `width` words.
///
/// A list of copyable items may itself be copied, so an edit must leave the old list as it was. A list is
/// therefore a persistent tree with 16 branches to a node, and an edit copies one path. Its value is the
/// root's handle in the store, whose count is the length. So a smaller count makes it shorter.
class ListTree {
  public:
    static constexpr Word kEmpty = 0;

    ListTree(vm::Store& store, std::size_t width) : store_(store), width_(width) {}

    /// For these two, the index must be below the length. An edit returns the new list.
    Word* at(Word list, Word index) const;
    Word replaced(Word list, Word index, const Word* item) const;
    /// The index is at most the length. Throws `Panic` if the list would be too long.
    Word inserted(Word list, Word index, const Word* item) const;

  private:
    Word appended(Word list, const Word* item) const;
    /// Returns a node like this one, or like an empty one if it is 0, but with the item at the index. With
    /// `is_last`, the items after that do not matter.
    Word written(Word node, Word height, Word index, const Word* item, bool is_last) const;

    vm::Store& store_;
    std::size_t width_;
};

}  // namespace hugrun::ops
