// Highway includes this file again for each instruction set.

#include "runtime/states/vector/kernels.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/states/vector/kernels.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// This one must come after.
#include <hwy/highway.h>

#include "runtime/lanes/instruction_sets.hpp"

// Arrays of vectors stay in registers only if their loops are unrolled.
#define HUGRUN_UNROLLED _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace hugrun::quantum::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class Real>
struct Loops {
    using Table = TileKernels<Real>;
    using Tag = hn::CappedTag<Real, Table::kMostLanes>;
    using Vector = hn::Vec<Tag>;
    static constexpr std::size_t kLanes = hn::MaxLanes(Tag());

    struct Complex {
        Vector real;
        Vector imaginary;
    };

    static HWY_INLINE Complex load(const Real* at) {
        return {hn::Load(Tag(), at), hn::Load(Tag(), at + kLanes)};
    }
    static HWY_INLINE Complex load(const typename Table::Coefficient& from) {
        return {hn::Load(Tag(), from.real), hn::Load(Tag(), from.imaginary)};
    }
    static HWY_INLINE Complex spread(std::complex<Real> z) {
        return {hn::Set(Tag(), z.real()), hn::Set(Tag(), z.imag())};
    }
    static HWY_INLINE void store(const Complex& z, Real* at) {
        hn::Store(z.real, Tag(), at);
        hn::Store(z.imaginary, Tag(), at + kLanes);
    }

    static HWY_INLINE Complex product(const Complex& a, const Complex& b) {
        return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::Mul(a.real, b.real)),
                hn::MulAdd(a.imaginary, b.real, hn::Mul(a.real, b.imaginary))};
    }
    /// Returns a b + c.
    static HWY_INLINE Complex product(const Complex& a, const Complex& b, const Complex& c) {
        return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::MulAdd(a.real, b.real, c.real)),
                hn::MulAdd(a.imaginary, b.real, hn::MulAdd(a.real, b.imaginary, c.imaginary))};
    }

    /// Returns the shuffle that takes each lane to the one that differs by `target`.
    static HWY_INLINE auto partners(unsigned target) {
        const hn::RebindToSigned<Tag> integers;
        return hn::IndicesFromVec(Tag(), hn::Xor(hn::Iota(integers, 0), hn::Set(integers, target)));
    }
    /// Does that shuffle for a target that is a constant. AVX2's general shuffle is four times slower than
    /// these.
    static HWY_INLINE Vector swapped(Vector vector, unsigned target) {
#if HWY_TARGET == HWY_AVX2
        if (target == 1) return hn::Reverse2(Tag(), vector);
        if (target == kLanes / 2) return hn::SwapAdjacentBlocks(vector);
        return hn::BitCast(Tag(), hn::Shuffle01(hn::BitCast(hn::Repartition<double, Tag>(), vector)));
#else
        return hn::TableLookupLanes(vector, partners(target));
#endif
    }
    static HWY_INLINE auto lanes_with(unsigned target) {
        const hn::RebindToSigned<Tag> integers;
        return hn::RebindMask(Tag(), hn::TestBit(hn::Iota(integers, 0), hn::Set(integers, target)));
    }

    /// The runs are too short for the CPU's own prefetcher.
    static HWY_INLINE void prefetch(const typename Table::Place& place, std::size_t run) {
        constexpr std::size_t kLine = 64 / sizeof(Real);
        const std::size_t ahead = run + std::max<std::size_t>(1, 32 * kLine / place.run_length);
        if (ahead >= place.runs.size()) return;
        for (std::size_t i = 0; i < std::min(place.run_length, 32 * kLine); i += kLine)
            __builtin_prefetch(place.first + place.runs[ahead] + i);
    }

    static void fetch(const typename Table::Place& from, Real* tile) {
        const typename Table::Place place = from;
        for (std::size_t run = 0; run < place.runs.size(); ++run) {
            prefetch(place, run);
            for (std::size_t i = place.runs[run], end = i + place.run_length; i < end;
                 i += 2 * kLanes, tile += 2 * kLanes) {
                Complex z;
                hn::LoadInterleaved2(Tag(), place.first + i, z.real, z.imaginary);
                store(z, tile);
            }
        }
    }

    static void put_back(const typename Table::Place& to, const Real* tile, Real scale) {
        const typename Table::Place place = to;
        const Vector factor = hn::Set(Tag(), scale);
        for (std::size_t run = 0; run < place.runs.size(); ++run) {
            prefetch(place, run);
            for (std::size_t i = place.runs[run], end = i + place.run_length; i < end;
                 i += 2 * kLanes, tile += 2 * kLanes) {
                const Complex z = load(tile);
                hn::StoreInterleaved2(hn::Mul(z.real, factor), hn::Mul(z.imaginary, factor), Tag(),
                                      place.first + i);
            }
        }
    }

    /// The loop of a layer with `kAcross` targets that pick vectors.
    template <std::size_t kAcross, bool kHasWithin>
    class Sweep {
      public:
        static void run(const typename Table::Layer& work, const std::complex<Real>* factors, Real* tile) {
            Sweep sweep(work);
            const std::size_t inner = work.inner;
            std::size_t outer = 0;
            for (std::size_t entry = 0; entry == 0 || outer != 0;
                 ++entry, outer = next_within(outer, work.outer)) {
                sweep.find_twiddles(factors, entry);
                std::size_t offset = 0;
                do {
                    sweep.apply(tile + outer + offset);
                    offset = next_within(offset, inner);
                } while (offset != 0);
            }
        }

      private:
        static constexpr std::size_t kCorners = std::size_t{1} << kAcross;

        static constexpr unsigned kLaneBits = std::countr_zero(kLanes);

        HWY_INLINE explicit Sweep(const typename Table::Layer& work)
            : work_(work), count_(work.butterflies.size() - kAcross) {
            for (std::size_t i = 0; i < kAcross; ++i) slopes_[i] = hn::Set(Tag(), work.butterflies[i].slope);
            for (std::size_t i = 0; i < count_; ++i) {
                const auto& [slope, target, exchanges, table] = work.butterflies[kAcross + i];
                const Vector of_ones = hn::Set(Tag(), exchanges ? -slope : slope);
                lane_slopes_[std::countr_zero(target)] =
                    hn::IfThenElse(lanes_with(target), of_ones, hn::Neg(of_ones));
                (exchanges ? exchanging_ : turning_) |= target;
            }
        }

        HWY_INLINE void find_twiddles(const std::complex<Real>* factors, std::size_t entry) {
            const auto factor = [&](std::size_t i) HWY_ATTR {
                return spread(times(factors[i], work_.butterflies[i].table[entry]));
            };
            Complex products[kCorners];
            products[0] = spread(1);
            for (std::size_t i = kAcross; kHasWithin && i < kAcross + count_; ++i) {
                const auto has_bit = lanes_with(work_.butterflies[i].target);
                const Complex turned = product(products[0], factor(i));
                products[0] = {hn::IfThenElse(has_bit, turned.real, products[0].real),
                               hn::IfThenElse(has_bit, turned.imaginary, products[0].imaginary)};
            }
            HUGRUN_UNROLLED for (std::size_t i = 0; i < kAcross; ++i) {
                const Complex turn = factor(i);
                HUGRUN_UNROLLED for (std::size_t c = 0; c < 1U << i; ++c) products[c | 1U << i] =
                    c == 0 && !kHasWithin ? turn : product(products[c], turn);
            }
            HUGRUN_UNROLLED for (std::size_t c = kHasWithin ? 0 : 1; c < kCorners; ++c) twiddles_[c] =
                product(products[c], load(work_.twiddles[c]));
        }

        HWY_INLINE void rotate(Vector (&parts)[kCorners], Real* at) const {
            HUGRUN_UNROLLED for (unsigned i = 0; i != (kHasWithin ? kLaneBits : 0); ++i) {
                if ((exchanging_ >> i & 1) != 0) {
                    HUGRUN_UNROLLED for (Vector& part : parts) part =
                        hn::MulAdd(lane_slopes_[i], part, swapped(part, 1U << i));
                } else if ((turning_ >> i & 1) != 0) {
                    HUGRUN_UNROLLED for (Vector& part : parts) part =
                        hn::MulAdd(lane_slopes_[i], swapped(part, 1U << i), part);
                }
            }
            HUGRUN_UNROLLED for (std::size_t i = 0; i < kAcross; ++i) {
                HUGRUN_UNROLLED for (std::size_t c = 0; c < kCorners; ++c) {
                    if ((c >> i & 1) != 0) continue;
                    const Vector a = parts[c];
                    parts[c] = hn::NegMulAdd(slopes_[i], parts[c | 1U << i], a);
                    parts[c | 1U << i] = hn::MulAdd(slopes_[i], a, parts[c | 1U << i]);
                }
            }
            HUGRUN_UNROLLED for (std::size_t c = 0; c < kCorners; ++c)
                hn::Store(parts[c], Tag(), at + work_.to[c]);
        }

        HWY_INLINE void apply(Real* at) const {
            Vector real[kCorners];
            Vector imaginary[kCorners];
            HUGRUN_UNROLLED for (std::size_t c = 0; c < kCorners; ++c) {
                Complex z = load(at + work_.from[c]);
                if (c > 0 || kHasWithin) z = product(z, twiddles_[c]);
                real[c] = z.real;
                imaginary[c] = z.imaginary;
            }
            rotate(real, at);
            rotate(imaginary, at + kLanes);
        }

        const typename Table::Layer& work_;
        std::size_t count_;
        Vector slopes_[Table::kMostAcross];
        Vector lane_slopes_[Table::kMostWithin] = {};
        unsigned turning_ = 0;
        unsigned exchanging_ = 0;
        Complex twiddles_[kCorners];
    };

    static void layer(const typename Table::Layer& work, const std::complex<Real>* factors, Real* tile) {
        static constexpr decltype(Table::layer) kSweeps[][2] = {{nullptr, Sweep<0, true>::run},
                                                                {Sweep<1, false>::run, Sweep<1, true>::run},
                                                                {Sweep<2, false>::run, Sweep<2, true>::run},
                                                                {Sweep<3, false>::run, Sweep<3, true>::run}};
        kSweeps[work.across][work.butterflies.size() > work.across ? 1 : 0](work, factors, tile);
    }

    static void within_vectors(const typename Table::WithinVectors& work, Real* tile) {
        const auto shuffle = partners(work.target);
        const Complex own = load(work.own);
        const Complex other = load(work.other);
        Real* const start = tile + work.controls;
        const std::size_t inner = work.inner;
        std::size_t offset = 0;
        do {
            const Complex z = load(start + offset);
            const Complex partner = {hn::TableLookupLanes(z.real, shuffle),
                                     hn::TableLookupLanes(z.imaginary, shuffle)};
            store(product(other, partner, product(own, z)), start + offset);
            offset = next_within(offset, inner);
        } while (offset != 0);
    }

    static void across_vectors(const typename Table::AcrossVectors& work, Real* tile) {
        const Complex m[] = {load(work.matrix[0][0]), load(work.matrix[0][1]), load(work.matrix[1][0]),
                             load(work.matrix[1][1])};
        Real* const zeros = tile + work.controls;
        Real* const ones = zeros + work.target;
        const std::size_t inner = work.inner;
        std::size_t offset = 0;
        do {
            const Complex a = load(zeros + offset);
            const Complex b = load(ones + offset);
            store(product(m[1], b, product(m[0], a)), zeros + offset);
            store(product(m[3], b, product(m[2], a)), ones + offset);
            offset = next_within(offset, inner);
        } while (offset != 0);
    }

    static void flip(const typename Table::Flip& work, Real* tile) {
        const hn::RebindToSigned<Tag> integers;
        const auto lanes = hn::Iota(integers, 0);
        const auto controls = hn::Set(integers, work.lane_controls);
        const auto has_controls = hn::Eq(hn::And(lanes, controls), controls);
        const auto shuffle = hn::IndicesFromVec(
            Tag(), hn::Xor(lanes, hn::IfThenElseZero(has_controls, hn::Set(integers, work.lane_target))));
        const auto moves = hn::RebindMask(Tag(), has_controls);
        Real* const zeros = tile + work.controls;
        Real* const ones = zeros + work.target;
        const std::size_t inner = work.inner;
        std::size_t offset = 0;
        do {
            HUGRUN_UNROLLED for (const std::size_t at : {offset, offset + kLanes}) {
                const Vector a = hn::Load(Tag(), zeros + at);
                if (ones == zeros) {
                    hn::Store(hn::TableLookupLanes(a, shuffle), Tag(), zeros + at);
                    continue;
                }
                const Vector b = hn::Load(Tag(), ones + at);
                hn::Store(hn::IfThenElse(moves, b, a), Tag(), zeros + at);
                hn::Store(hn::IfThenElse(moves, a, b), Tag(), ones + at);
            }
            offset = next_within(offset, inner);
        } while (offset != 0);
    }

    static Table table() { return {kLanes, fetch, put_back, layer, within_vectors, across_vectors, flip}; }
};

Kernels kernels(std::string_view name) { return {name, Loops<double>::table(), Loops<float>::table()}; }

}  // namespace hugrun::quantum::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hugrun::quantum {

std::span<const Kernels> available_kernels() {
    static const std::vector<Kernels> available = HUGRUN_FOR_EACH_INSTRUCTION_SET(kernels);
    return available;
}

}  // namespace hugrun::quantum
#endif
