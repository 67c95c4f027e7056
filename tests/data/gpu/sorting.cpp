// A CPU kernel, which may use the standard library.

#include <algorithm>
#include <cstdint>

static bool is_before(std::int64_t a, std::int64_t b) { return a < b; }

void sort_items(const std::int64_t* items, int length, std::int64_t* sorted) {
    std::partial_sort_copy(items, items + length, sorted, sorted + length, is_before);
}
