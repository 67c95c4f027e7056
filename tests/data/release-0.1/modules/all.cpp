// The host code of all.json.

#include <cstdint>

static std::int64_t square(std::int64_t x) { return x * x; }

void square_all(const std::int64_t* items, int length, std::int64_t* squares) {
    for (int i = 0; i < length; ++i) squares[i] = square(items[i]);
}
