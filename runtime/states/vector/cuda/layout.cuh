// The structures that the host passes to the state vector's kernels. Both compile this file.
#pragma once

namespace hugrun::quantum::device {

using Word = unsigned long long;

/// A block has one tile, and each of its threads holds a few of that tile's amplitudes in registers.
constexpr unsigned kThreadBits = 8;
constexpr unsigned kRegisterBits = 4;
constexpr unsigned kTileBits = kThreadBits + kRegisterBits;
constexpr unsigned kThreads = 1U << kThreadBits;
constexpr unsigned kRegisters = 1U << kRegisterBits;
constexpr unsigned kMostSegments = 32;

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
    Real real;
    Real imaginary;
};

/// A state lies in *segments*. The first is as long as a tile, and each later one as all before it together.
/// So a state grows and shrinks without moving.
struct Segments {
    Word addresses[kMostSegments];
};

/// A step whose target picks registers.
template <class Real>
struct Op {
    enum Kind : unsigned { kButterfly, kVariedButterfly, kControlled, kFlip };

    Kind kind;
    /// The target's position among the bits of a register's number.
    unsigned position;

    /// For a butterfly: the part of its twiddle that depends on no bit. A varied butterfly then has a factor
    /// for each further pair of registers. For a controlled step: the matrix.
    Complex<Real> numbers[kRegisters / 2];
    /// The twiddles that depend on other bits are this range of the pass's twiddles.
    unsigned first_twiddle;
    unsigned twiddles_end;
    Real slope;
    bool exchanges;

    /// The controls among the bits of a register's number, and those among the other bits of an index.
    unsigned register_controls;
    Word controls;
};

template <class Real>
struct Twiddle {
    Word bit;
    Complex<Real> factor;
};

/// One assignment of a tile's amplitudes to the threads, and the ops that it allows. Between two stages the
/// tile goes through shared memory.
struct Stage {
    /// For each bit of a thread's number and then of a register's: its bit in the indices, and what it flips
    /// in the place in shared memory.
    Word bits[kTileBits];
    unsigned places[kTileBits];
    /// The stage's ops start where those of the stage before end.
    unsigned ops_end;
};

// The kernels' parameters.

struct RunPass {
    Segments state;
    Word local;
    /// The addresses of three arrays.
    Word stages;
    Word ops;
    Word twiddles;
    unsigned stage_count;
    double scale;
};

/// Each block sums its share of the pairs of a subspace, for either value of `bit`, into two doubles.
struct Weigh {
    Segments state;
    Word fixed;
    Word base;
    Word bit;
    Word pairs;
    Word sums;
};

/// Sums the squared magnitudes for each value of `bits` in each of some subspaces, whose bases are in an
/// array. A launch does `count` of these sums from `first` on. Each is split into `slices`, with a thread and
/// a double for each slice.
struct Marginalise {
    Segments state;
    Word fixed;
    Word bases;
    Word bits;
    Word bit_count;
    /// The number of amplitudes in one sum.
    Word terms;
    Word first;
    Word count;
    Word slices;
    Word sums;
};

/// Fills a segment with a range of a subspace, times a factor.
struct Gather {
    Segments state;
    Word fixed;
    Word base;
    Word first;
    Word count;
    Word to;
    double factor;
};

}  // namespace hugrun::quantum::device
