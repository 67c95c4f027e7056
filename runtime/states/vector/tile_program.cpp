#include "runtime/states/vector/tile_program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

template <class Coefficient>
void set(Coefficient& coefficient, unsigned lane, std::complex<double> value) {
    using Real = std::remove_reference_t<decltype(coefficient.real[0])>;
    coefficient.real[lane] = static_cast<Real>(value.real());
    coefficient.imaginary[lane] = static_cast<Real>(value.imag());
}

/// Returns what a controlled step does in one SIMD lane.
Matrix in_lane(const Step& step, unsigned lane, unsigned lanes) {
    return (step.controls & (lanes - 1) & ~std::uint64_t{lane}) == 0 ? step.matrix : Matrix{1, 0, 0, 1};
}

}  // namespace

template <class Real>
TileProgram<Real>::TileProgram(const Pass& pass, const TileKernels<Real>& kernels)
    : kernels_(kernels),
      local_(pass.local),
      vector_bits_(pass.local & -std::uint64_t{kernels.lanes}),
      run_length_(std::size_t{2} << std::countr_one(pass.local)) {
    for (std::uint64_t run = 0; runs_.empty() || run != 0; run = next_within(run, 2 * local_ & -run_length_))
        runs_.push_back(run);

    for (const Step& step : pass.steps) scale_ *= step.scale;
    for (std::vector<Step> steps = pass.steps; !steps.empty();) {
        std::vector<Step> taken = take_sweep(steps);
        sweeps_.push_back(taken[0].controls != 0 ? controlled(taken[0]) : layer(std::move(taken)));
    }
}

/// Takes out the first step and, if it is a butterfly, later ones that can share its sweep.
template <class Real>
std::vector<Step> TileProgram<Real>::take_sweep(std::vector<Step>& steps) const {
    const bool is_layer = steps[0].controls == 0;
    std::uint64_t targets = 0;
    return take_first(steps, [&](const Step& step, std::uint64_t reads) {
        const bool fits =
            std::cmp_less_equal(std::popcount((targets | step.target) & vector_bits_), Table::kMostAcross);
        const bool joins = targets == 0 ||
                           (is_layer && step.controls == 0 && fits && ((step.target | reads) & targets) == 0);
        targets |= joins ? step.target : 0;
        return joins;
    });
}

template <class Real>
auto TileProgram<Real>::layer(std::vector<Step> steps) const -> Sweep {
    // The targets that pick vectors come first, in the order of a corner's bits.
    std::ranges::sort(steps, {},
                      [&](const Step& step) { return std::pair(step.target < kernels_.lanes, step.target); });
    std::uint64_t targets = 0;
    std::uint64_t exchanged = 0;
    std::uint64_t reads = 0;
    for (const Step& step : steps) {
        targets |= step.target & vector_bits_;
        exchanged |= step.exchanges ? step.target : 0;
        reads |= step.reads();
    }
    const std::uint64_t outer = reads & vector_bits_ & ~targets;

    Sweep sweep;
    auto& work = std::get<typename Table::Layer>(sweep.work);
    work.across = std::popcount(targets);
    work.outer = offset(outer);
    work.inner = offset(~(outer | targets));
    for (std::size_t corner = 0; corner < 1U << work.across; ++corner) {
        const std::uint64_t bits = deposit(corner, targets);
        work.from[corner] = offset(bits);
        work.to[corner] = offset(bits ^ exchanged);
        for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
            Complex product = 1;
            for (const Step& step : steps) {
                if (((bits | lane) & step.target) != 0)
                    product = times(product, step.twiddle_of(bits | lane));
            }
            set(work.twiddles[corner], lane, product);
        }
    }
    for (const Step& step : steps) {
        const std::vector<Complex> table = step.twiddle_table(outer);
        work.butterflies.push_back({static_cast<Real>(step.slope),
                                    static_cast<unsigned>(step.target % kernels_.lanes),
                                    step.exchanges,
                                    {table.begin(), table.end()}});
        std::ranges::copy_if(step.twiddles, std::back_inserter(sweep.by_tile.emplace_back()),
                             [&](const Phase& twiddle) { return (twiddle.mask & local_) == 0; });
    }
    return sweep;
}

template <class Real>
auto TileProgram<Real>::controlled(const Step& step) const -> Sweep {
    Sweep sweep{.controls = step.controls & ~local_};
    if (step.matrix.is_x()) {
        sweep.work =
            typename Table::Flip{static_cast<unsigned>(step.target % kernels_.lanes),
                                 static_cast<unsigned>(step.controls % kernels_.lanes), offset(step.target),
                                 offset(step.controls), offset(~(step.target | step.controls))};
        return sweep;
    }
    if ((step.target & vector_bits_) == 0) {
        auto& work = sweep.work.template emplace<typename Table::WithinVectors>();
        for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
            const auto [m00, m01, m10, m11] = in_lane(step, lane, kernels_.lanes);
            set(work.own, lane, (lane & step.target) != 0 ? m11 : m00);
            set(work.other, lane, (lane & step.target) != 0 ? m10 : m01);
        }
        work.target = static_cast<unsigned>(step.target);
        work.controls = offset(step.controls);
        work.inner = offset(~step.controls);
        return sweep;
    }
    auto& work = sweep.work.template emplace<typename Table::AcrossVectors>();
    for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
        const auto [m00, m01, m10, m11] = in_lane(step, lane, kernels_.lanes);
        set(work.matrix[0][0], lane, m00);
        set(work.matrix[0][1], lane, m01);
        set(work.matrix[1][0], lane, m10);
        set(work.matrix[1][1], lane, m11);
    }
    work.target = offset(step.target);
    work.controls = offset(step.controls);
    work.inner = offset(~(step.target | step.controls));
    return sweep;
}

template <class Real>
void TileProgram<Real>::run(Real* state, std::uint64_t first, Real* scratch) const {
    const typename Table::Place place{state + 2 * first, runs_, run_length_};
    kernels_.fetch(place, scratch);
    for (const auto& [work, controls, by_tile] : sweeps_) {
        if ((controls & ~first) != 0) continue;
        if (const auto* const layer = std::get_if<typename Table::Layer>(&work)) {
            std::complex<Real> factors[Table::kMostAcross + Table::kMostWithin];
            for (std::size_t i = 0; i < by_tile.size(); ++i)
                factors[i] = std::complex<Real>(product_at(by_tile[i], first));
            kernels_.layer(*layer, factors, scratch);
        } else if (const auto* const within = std::get_if<typename Table::WithinVectors>(&work)) {
            kernels_.within_vectors(*within, scratch);
        } else if (const auto* const flip = std::get_if<typename Table::Flip>(&work)) {
            kernels_.flip(*flip, scratch);
        } else {
            kernels_.across_vectors(std::get<typename Table::AcrossVectors>(work), scratch);
        }
    }
    kernels_.put_back(place, scratch, static_cast<Real>(scale_));
}

template class TileProgram<double>;
template class TileProgram<float>;

}  // namespace hugrun::quantum
