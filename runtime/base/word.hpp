// runtime/base: the small things that every other folder of the runtime may use.
//
// This header has `Word`, the unit of all program data, and its hash. bit_set.hpp uses rows of words as sets,
// handles.hpp numbers the things that a program allocates, stopped.hpp ends long work early, memory.hpp and
// threads.hpp say how much of the machine a run may use, and cache.hpp keeps compiled code between runs.
// Something belongs here only if several folders need it and it needs none.

#pragma once

#include <bit>
#include <cstdint>

namespace hugrun {

/// What a register or an array slot holds for one shot: an integer, zero-extended from its width; the bits
/// of a double; a sum's tag; or a handle. Rows of bits are also stored in words, the lowest bit first.
using Word = std::uint64_t;

constexpr std::int64_t as_signed(Word word) { return static_cast<std::int64_t>(word); }
constexpr double as_real(Word word) { return std::bit_cast<double>(word); }
constexpr Word from_real(double real) { return std::bit_cast<Word>(real); }

/// Hashes two words into one. This is SplitMix64's output function, on `position` stepped `salt + 1` times.
constexpr Word mix(Word position, Word salt) {
    Word z = position + (salt + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

}  // namespace hugrun
