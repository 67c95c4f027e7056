#pragma once

#include <cstddef>

#include "runtime/base/bit_set.hpp"

// Sets of qubits, and Paulis, as rows of bits.
namespace hugrun::quantum {

/// Returns 1 if two sets have an odd number of qubits in common, and otherwise 0.
inline unsigned overlap_parity(const Word* a, const Word* b, std::size_t words) {
    Word sum = 0;
    for (std::size_t i = 0; i < words; ++i) sum ^= a[i] & b[i];
    return __builtin_parityll(sum);
}

/// Each row is so many words of x, and then as many of z. Only the words of each half from `begin` up to
/// `end` are read, so one of the rows must be zero outside them.
[[gnu::always_inline]] inline bool rows_anticommute(const Word* a, const Word* b, std::size_t words,
                                                    std::size_t begin, std::size_t end) {
    Word sum = 0;
    for (std::size_t i = begin; i < end; ++i) sum ^= (a[i] & b[words + i]) ^ (a[words + i] & b[i]);
    return __builtin_parityll(sum) != 0;
}

inline bool rows_anticommute(const Word* a, const Word* b, std::size_t words) {
    return rows_anticommute(a, b, words, 0, words);
}

}  // namespace hugrun::quantum
