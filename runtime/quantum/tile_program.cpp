#include "runtime/quantum/tile_program.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

/// A butterfly that changes nothing, for one that has no partner.
const Step& idle_step() {
    static const Step step{0};
    return step;
}

template <class Coefficient>
void set(Coefficient& coefficient, unsigned lane, std::complex<double> value) {
    using Real = std::remove_reference_t<decltype(coefficient.real[0])>;
    coefficient.real[lane] = static_cast<Real>(value.real());
    coefficient.imaginary[lane] = static_cast<Real>(value.imag());
}

/// A controlled step's matrix in one lane.
Matrix in_lane(const Step& step, unsigned lane, unsigned lanes) {
    return (step.controls & (lanes - 1) & ~std::uint64_t{lane}) == 0 ? step.matrix : Matrix{1, 0, 0, 1};
}

}  // namespace

template <class Real>
TileProgram<Real>::TileProgram(const Pass& pass, const TileKernels<Real>& kernels)
    : kernels_(kernels),
      local_(pass.local),
      vector_bits_(pass.local & -std::uint64_t{kernels.lanes}),
      run_length_(std::size_t{1} << std::countr_one(pass.local)) {
    for (std::uint64_t run = 0; runs_.empty() || run != 0; run = next_within(run, local_ & -run_length_))
        runs_.push_back(run);

    std::vector<const Step*> steps = pass.steps;
    for (auto step = steps.begin(); step != steps.end(); ++step) {
        if (*step == nullptr) continue;
        const Step* partner = &idle_step();
        Precedence precedence;
        for (auto next = step + 1; is_pairable(**step) && next != steps.end(); ++next) {
            if (*next == nullptr) continue;
            if (is_pairable(**next) && (*next)->target != (*step)->target &&
                precedence.allows(**next, (*next)->reads())) {
                partner = std::exchange(*next, nullptr);
                break;
            }
            precedence.hold_back(**next, (*next)->reads());
        }
        add_sweep(**step, *partner);
    }
}

template <class Real>
void TileProgram<Real>::add_sweep(const Step& first, const Step& second) {
    Sweep& sweep = sweeps_.emplace_back(Sweep{{&first, &second}, {first.target, second.target}, 0, {}});
    if (is_pairable(first) && second.target == 0)
        sweep.targets[1] = std::bit_floor(vector_bits_ & ~first.target);
    if (first.controls == 0)
        sweep.outer =
            (first.reads() | second.reads()) & vector_bits_ & ~(sweep.targets[0] | sweep.targets[1]);
    for (const int i : {0, 1})
        sweep.twiddles[i] = sort_twiddles(*sweep.steps[i], sweep.targets[1 - i], sweep.outer);
    scale_ *= first.scale * second.scale;
}

template <class Real>
auto TileProgram<Real>::sort_twiddles(const Step& step, std::uint64_t partner, std::uint64_t outer) const
    -> Twiddles {
    Twiddles sorted;
    sorted.by_lane.fill(1);
    for (const auto& [bit, factor] : step.twiddles) {
        if ((bit & local_) == 0) sorted.by_tile.push_back({bit, factor});
        if ((bit & partner) != 0) sorted.by_partner *= factor;
        for (unsigned lane = 0; lane < kernels_.lanes; ++lane)
            sorted.by_lane[lane] *= (lane & bit) != 0 ? factor : 1;
    }
    std::vector<Complex> table(std::size_t{1} << std::popcount(outer), 1);
    for (std::size_t half = 1; outer != 0; outer &= outer - 1, half *= 2) {
        Complex factor = 1;
        for (const Phase& twiddle : step.twiddles)
            factor *= twiddle.mask == (outer & -outer) ? twiddle.factor : 1;
        for (std::size_t i = 0; i < half; ++i) table[half + i] = times(table[i], factor);
    }
    sorted.by_vector = std::vector<std::complex<Real>>(table.begin(), table.end());
    return sorted;
}

template <class Real>
std::complex<double> TileProgram<Real>::Twiddles::of_tile(std::uint64_t first) const {
    Complex product = 1;
    for (const auto& [bit, factor] : by_tile)
        product = (first & bit) == bit ? times(product, factor) : product;
    return product;
}

template <class Real>
void TileProgram<Real>::run_pair(const Sweep& sweep, std::uint64_t first, Real* tile) const {
    typename Table::Butterflies work;
    work.exchanged = 0;
    for (const int i : {0, 1}) {
        const Twiddles& twiddles = sweep.twiddles[i];
        const Complex common = twiddles.of_tile(first);
        // The first butterfly's exchange is made only as the results are stored.
        const int flip = i == 1 && sweep.steps[0]->exchanges ? 1 : 0;
        for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
            const Complex twiddle = times(common, twiddles.by_lane[lane]);
            set(work.twiddles[i][flip], lane, twiddle);
            set(work.twiddles[i][1 - flip], lane, times(twiddle, twiddles.by_partner));
        }
        work.tables[i] = twiddles.by_vector.data();
        work.slopes[i] = static_cast<Real>(sweep.steps[i]->slope);
        work.targets[i] = offset(sweep.targets[i]);
        if (sweep.steps[i]->exchanges) work.exchanged |= work.targets[i];
    }
    work.outer = offset(sweep.outer);
    work.inner = offset(~(sweep.outer | sweep.targets[0] | sweep.targets[1]));
    kernels_.butterflies(work, tile);
}

template <class Real>
void TileProgram<Real>::run_within_vectors(const Sweep& sweep, std::uint64_t first, Real* tile) const {
    const Step& step = *sweep.steps[0];
    typename Table::WithinVectors work = {};
    work.table = sweep.twiddles[0].by_vector.data();
    work.target = static_cast<unsigned>(step.target);
    work.controls = offset(step.controls);
    work.outer = offset(sweep.outer);
    work.inner = offset(~(sweep.outer | step.controls));
    const Complex common = sweep.twiddles[0].of_tile(first);
    for (unsigned lane = 0; lane < kernels_.lanes; ++lane) {
        const bool is_one = (lane & work.target) != 0;
        const Matrix matrix = step.controls != 0 ? in_lane(step, lane, kernels_.lanes)
                              : step.exchanges   ? Matrix{step.slope, 1, 1, -step.slope}
                                                 : Matrix{1, -step.slope, step.slope, 1};
        const Complex twiddle = times(common, sweep.twiddles[0].by_lane[lane]);
        set((is_one ? work.other : work.own)[0], lane, is_one ? matrix.m10 : matrix.m00);
        set((is_one ? work.own : work.other)[1], lane, times(twiddle, is_one ? matrix.m11 : matrix.m01));
    }
    kernels_.within_vectors(work, tile);
}

template <class Real>
void TileProgram<Real>::run_across_vectors(const Step& step, Real* tile) const {
    typename Table::AcrossVectors work;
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
    kernels_.across_vectors(work, tile);
}

template <class Real>
void TileProgram<Real>::run(Real* real, Real* imaginary, std::uint64_t first, Real* room) const {
    const typename Table::Place place{real + first, imaginary + first, runs_, run_length_};
    kernels_.fetch(place, room);
    for (const Sweep& sweep : sweeps_) {
        const Step& step = *sweep.steps[0];
        if ((step.controls & ~(local_ | first)) != 0) continue;
        if (is_pairable(step)) {
            run_pair(sweep, first, room);
        } else if ((step.target & vector_bits_) != 0) {
            run_across_vectors(step, room);
        } else {
            run_within_vectors(sweep, first, room);
        }
    }
    kernels_.put_back(place, room, static_cast<Real>(scale_));
}

template class TileProgram<double>;
template class TileProgram<float>;

}  // namespace hugrun::quantum
