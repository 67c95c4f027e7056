#pragma once

#include <cstddef>

#include "runtime/base/word.hpp"

// Sets of qubits or of lanes, as rows of bits.
namespace hugrun {

inline bool contains(const Word* set, std::size_t index) { return (set[index / 64] >> index % 64 & 1) != 0; }
inline void toggle(Word* set, std::size_t index) { set[index / 64] ^= Word{1} << index % 64; }

}  // namespace hugrun
