// The amplitudes are read as an array A of real numbers, so bit 0 of an index picks the real or the imaginary
// part. Every Pauli's expectation value is then, for some masks X and Z and a sign,
//
//     the sum over j of A[j] A[j ^ X] (-1)^popcount(j & Z).
//
// Paulis with one X share the products. Within a block, the products are first added up over the bits that
// none of their Zs has. A Walsh transform over the other bits then gives the sum for every Z at once.

#include "runtime/states/vector/expectation.hpp"

#include <cstring>
#include <map>

#include "runtime/lanes/vectorised.hpp"
#include "runtime/states/vector/host_amplitudes.hpp"

namespace hugrun::quantum {
namespace {

using Index = std::uint64_t;
using Four = double __attribute__((vector_size(32)));
using FourFloats = float __attribute__((vector_size(16)));

/// A step of the inner loop takes this many numbers, as four independent sums of four.
constexpr Index kStep = 16;
/// A block has so many numbers, and stays in the fastest cache.
constexpr Index kBlock = 1024;
/// The array is cut into at most so many shares for threads, whatever their number, so that sums round alike.
constexpr Index kMostShares = 64;
constexpr Index kLeastShare = Index{1} << 16;

struct Term {
    std::size_t place;
    Index z;
    double sign;
};

/// The terms that have one X.
struct Family {
    Index x = 0;
    /// The bits that any of the terms has in its Z.
    Index any_z = 0;
    std::vector<Term> terms;
};

double sign_of(Index bits) { return std::popcount(bits) % 2 == 0 ? 1 : -1; }

[[gnu::always_inline]] inline void load(const double* at, Four& four) { std::memcpy(&four, at, sizeof four); }

[[gnu::always_inline]] inline void load(const float* at, Four& four) {
    FourFloats narrow;
    std::memcpy(&narrow, at, sizeof narrow);
    four = __builtin_convertvector(narrow, Four);
}

[[gnu::always_inline]] inline void butterfly(Four& low, Four& high) {
    const Four difference = low - high;
    low += high;
    high = difference;
}

/// Adds up the products of a block over the `folded` bits, into the places of `sums` that have only `kept`
/// bits. It also does the transform over the two bits that pick among a step's four sums.
template <unsigned kLowX, class Real>
[[gnu::always_inline]] inline void fold(const Real* own, const Real* partner, Index x, Index kept,
                                        Index folded, Four* sums) {
    const Real* const partners[] = {partner + (x & 12), partner + (~x & 4) + (x & 8),
                                    partner + (x & 4) + (~x & 8), partner + (~x & 12)};
    Index place = 0;
    do {
        Four totals[4] = {};
        Index rest = 0;
        do {
            const Index at = place | rest;
#pragma GCC unroll 4
            for (Index i = 0; i < 4; ++i) {
                Four a;
                Four b;
                load(own + at + 4 * i, a);
                load(partners[i] + (at ^ (x & -kStep)), b);
                totals[i] += a * __builtin_shufflevector(b, b, kLowX, 1 ^ kLowX, 2 ^ kLowX, 3 ^ kLowX);
            }
            rest = next_within(rest, folded);
        } while (rest != 0);
        butterfly(totals[0], totals[1]);
        butterfly(totals[2], totals[3]);
        butterfly(totals[0], totals[2]);
        butterfly(totals[1], totals[3]);
#pragma GCC unroll 4
        for (Index i = 0; i < 4; ++i) sums[place / 4 + i] = totals[i];
        place = next_within(place, kept);
    } while (place != 0);
}

/// Adds what the block from `first` on gives to the value of each of a family's terms.
template <class Real>
[[gnu::always_inline]] inline void add_block(const Real* all, Index first, Index size, const Family& family,
                                             double* values) {
    // The indices j and j ^ X add the same. So those with the highest bit of X are left out, and the others
    // count twice.
    const Index left_out = std::bit_floor(family.x & -kStep);
    if ((first & left_out) != 0) return;
    const Real* const own = all + first;
    const Real* const partner = all + (first ^ (family.x & -size));
    const Index x = family.x & (size - 1);
    const Index kept = family.any_z & (size - kStep) & ~left_out;
    const Index folded = ~family.any_z & (size - kStep) & ~left_out;
    Four sums[kBlock / 4];
    switch (x % 4) {
        case 0: fold<0>(own, partner, x, kept, folded, sums); break;
        case 1: fold<1>(own, partner, x, kept, folded, sums); break;
        case 2: fold<2>(own, partner, x, kept, folded, sums); break;
        default: fold<3>(own, partner, x, kept, folded, sums);
    }
    for (Index bits = kept / 4; bits != 0; bits &= bits - 1) {
        const Index bit = bits & -bits;
        Index low = 0;
        do {
#pragma GCC unroll 4
            for (Index i = 0; i < 4; ++i) butterfly(sums[low + i], sums[low + bit + i]);
            low = next_within(low, kept / 4 & ~bit);
        } while (low != 0);
    }
    for (const auto& [place, z, sign] : family.terms) {
        const Four& sum = sums[(z & (kept | (kStep - 1))) / 4];
        const double total =
            sum[0] + sign_of(z & 1) * sum[1] + sign_of(z & 2) * (sum[2] + sign_of(z & 1) * sum[3]);
        values[place] += (left_out == 0 ? 1 : 2) * sign * sign_of(first & z) * total;
    }
}

HUGRUN_VECTORISED void add_block_of_any(const void* all, bool is_single, Index first, Index size,
                                        const Family& family, double* values) {
    is_single ? add_block(static_cast<const float*>(all), first, size, family, values)
              : add_block(static_cast<const double*>(all), first, size, family, values);
}

std::map<Index, Family> families_of(const StateVector& vector, std::span<const PauliString> paulis) {
    std::map<Index, Family> families;
    for (std::size_t place = 0; place < paulis.size(); ++place) {
        Index x = 0;
        Index z = 0;
        unsigned ys = 0;
        double sign = 1;
        for (const auto& [qubit, pauli] : paulis[place]) {
            if (const std::optional<bool> known = vector.known_value(qubit))
                sign *= has_x(pauli) ? 0 : has_z(pauli) && *known ? -1 : 1;
            x |= has_x(pauli) ? vector.bit_of(qubit) : 0;
            z |= has_z(pauli) ? vector.bit_of(qubit) : 0;
            ys += pauli == Pauli::Y ? 1 : 0;
        }
        if (sign == 0) continue;
        // Each Y is i X Z. An odd number of them takes the imaginary part of each product of amplitudes.
        Family& family = families[2 * x + ys % 2];
        family.x = 2 * x + ys % 2;
        family.terms.push_back({place, 2 * z + ys % 2, sign * sign_of(ys & 2)});
        family.any_z |= family.terms.back().z;
    }
    return families;
}

}  // namespace

std::vector<double> expectation_values(const StateVector& vector, std::span<const PauliString> paulis) {
    const VectorSettings& settings = vector.settings();
    const std::map<Index, Family> families = families_of(vector, paulis);
    const void* numbers = vector.on_host().bytes();
    double padded[kStep] = {};
    if (2 * vector.amplitude_count() < kStep) {
        std::memcpy(padded, numbers, vector.amplitude_count() * settings.bytes_per_amplitude());
        numbers = padded;
    }
    const Index size = std::max(2 * vector.amplitude_count(), kStep);
    const Index block = std::min(size, kBlock);
    const Index shares = std::clamp<Index>(size / kLeastShare, 1, kMostShares);
    std::vector<double> values(shares * paulis.size());
#pragma omp parallel for num_threads(settings.threads) \
    schedule(dynamic) if (settings.threads > 1 && shares > 1)
    for (Index share = 0; share < shares; ++share) {
        const Index end = (share + 1) * (size / shares);
        for (Index first = share * (size / shares); first < end && !settings.is_stopped(); first += block) {
            for (const auto& [x, family] : families) {
                add_block_of_any(numbers, settings.precision == Precision::Single, first, block, family,
                                 values.data() + share * paulis.size());
            }
        }
    }
    if (settings.is_stopped()) throw Stopped();
    for (std::size_t i = paulis.size(); i < values.size(); ++i) values[i % paulis.size()] += values[i];
    values.resize(paulis.size());
    return values;
}

}  // namespace hugrun::quantum
