// Highway includes this file again for each instruction set.

#include "runtime/decoders/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/decoders/sweep.cpp"  // NOLINT(bugprone-suspicious-include)
#include <hwy/foreach_target.h>
// These must come after.
#include <hwy/highway.h>

#include "runtime/lanes/instruction_sets.hpp"

HWY_BEFORE_NAMESPACE();
namespace hugrun::decoders::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#define HUGRUN_RULE HWY_INLINE
#include "runtime/decoders/device/rules.cuh"

using Tag = hn::CappedTag<float, Sweep::kMostLanes>;
using IntTag = hn::RebindToSigned<Tag>;
using Vector = hn::Vec<Tag>;
constexpr std::size_t kLanes = hn::MaxLanes(Tag());

/// `kStarts` says whether any lane starts a leg.
template <bool kAcrossShots, bool kStarts>
struct Arrays {
    static Vector splat(float value) { return hn::Set(Tag(), value); }
    static Vector from_bits(Vector x) { return hn::BitCast(Tag(), hn::ConvertTo(IntTag(), x)); }
    static Vector to_bits(Vector x) { return hn::ConvertTo(Tag(), hn::BitCast(IntTag(), x)); }
    static Vector read(const float* array, std::size_t index) {
        return hn::LoadU(Tag(), array + index * kLanes);
    }
    static void write(float* array, std::size_t index, Vector x) {
        hn::StoreU(x, Tag(), array + index * kLanes);
    }

    /// What a row's edges lead to.
    static Vector follow(const Index* edges, std::size_t row, const float* array) {
        if constexpr (kAcrossShots) return read(array, edges[row]);
        return hn::GatherIndex(
            Tag(), array, hn::LoadU(IntTag(), reinterpret_cast<const std::int32_t*>(edges) + row * kLanes));
    }

    Vector load(unsigned row) const { return read(messages, row); }
    void store(unsigned row, Vector x) const { write(messages, row, x); }

    Vector incoming(unsigned row) const {
        if constexpr (kStarts && !kAcrossShots) return follow(edges, row, priors);
        const Vector heard = follow(edges, row, beliefs) - load(row);
        if constexpr (kStarts) return hn::IfThenElse(starts_leg, splat(priors[edges[row]]), heard);
        return heard;
    }

    const Index* edges;
    const float* priors;
    float* beliefs;
    float* messages;
    hn::Mask<Tag> starts_leg;
};

template <bool kAcrossShots, bool kStarts>
std::size_t run(const Sweep& sweep) {
    using At = Arrays<kAcrossShots, kStarts>;
    const Wiring& wiring = *sweep.wiring;
    const At at{wiring.detectors.edges.data(), sweep.priors, sweep.beliefs, sweep.messages,
                At::read(sweep.starts_leg, 0) > At::splat(0)};
    const auto starts_shot = At::read(sweep.starts_shot, 0) > At::splat(0);
    const Vector scale = At::read(sweep.scales, 0);
    const Vector clip = At::splat(sweep.clip);
    // Stores of vectors may alias anything, so what the loops read is copied first.
    const Index* const detector_rows = wiring.detectors.first_row.data();
    const Index* const fault_rows = wiring.faults.first_row.data();
    const Index* const fault_edges = wiring.faults.edges.data();
    const float* const strengths = sweep.strengths;
    Sweep::Mark* mark = sweep.marks;

    Index detector = 0;
    Index fault = 0;
    for (const Wiring::Band band : wiring.bands) {
        for (; detector < band.detectors_end; ++detector) {
            const Vector sign = At::read(sweep.signs, detector);
            if (sweep.is_sum_product) {
                sum_product(at, detector_rows[detector], detector_rows[detector + 1], sign, clip);
            } else {
                min_sum(at, detector_rows[detector], detector_rows[detector + 1], sign, scale, clip);
            }
        }
        for (; fault < band.faults_end; ++fault) {
            Vector belief = kAcrossShots ? At::splat(at.priors[fault]) : At::read(at.priors, fault);
            if (strengths != nullptr) {
                const Vector last = At::read(at.beliefs, fault);
                belief = remembered(belief, kStarts ? hn::IfThenElse(starts_shot, belief, last) : last,
                                    At::read(strengths, fault));
            }
            for (std::size_t row = fault_rows[fault], end = fault_rows[fault + 1]; row < end; ++row)
                belief = belief + At::follow(fault_edges, row, at.messages);
            At::write(at.beliefs, fault, belief);
            std::uint8_t bytes[8] = {};
            hn::StoreMaskBits(Tag(), belief <= At::splat(0), bytes);
            const Index lanes = kLanes > 8 ? bytes[0] | bytes[1] << 8 : bytes[0];
            *mark = {fault, lanes};
            mark += lanes != 0;
        }
    }
    return mark - sweep.marks;
}

template <bool kAcrossShots>
std::size_t iterate(const Sweep& sweep) {
    const bool starts = !hn::AllFalse(Tag(), hn::LoadU(Tag(), sweep.starts_leg) > hn::Zero(Tag()));
    return starts ? run<kAcrossShots, true>(sweep) : run<kAcrossShots, false>(sweep);
}

SweepKernels kernels(std::string_view name) { return {name, kLanes, iterate<true>, iterate<false>}; }

}  // namespace hugrun::decoders::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hugrun::decoders {

std::span<const SweepKernels> available_sweeps() {
    static const std::vector<SweepKernels> available = HUGRUN_FOR_EACH_INSTRUCTION_SET(kernels);
    return available;
}

}  // namespace hugrun::decoders
#endif
