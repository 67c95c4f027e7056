#pragma once

#include <cstddef>
#include <vector>

namespace hugrun::detail {

/// Memory for a table. A large one asks for huge pages: touching small ones for the first time would
/// otherwise be a third of the time that it takes to load a large graph.
void* allocate_table(std::size_t bytes);
void free_table(void* memory, std::size_t bytes) noexcept;

template <class Entry>
struct TableAllocator {
    using value_type = Entry;

    TableAllocator() = default;
    template <class Other>
    TableAllocator(const TableAllocator<Other>& /*other*/) {}

    Entry* allocate(std::size_t count) { return static_cast<Entry*>(allocate_table(count * sizeof(Entry))); }
    void deallocate(Entry* entries, std::size_t count) { free_table(entries, count * sizeof(Entry)); }

    friend bool operator==(TableAllocator, TableAllocator) = default;
};

/// A vector that may grow to an entry per node, port or edge.
template <class Entry>
using Table = std::vector<Entry, TableAllocator<Entry>>;

}  // namespace hugrun::detail
