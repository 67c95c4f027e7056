#include "runtime/quantum/fusion.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;

Complex direction(Complex z) { return z == 0.0 ? 1 : z / std::abs(z); }

Matrix product(const Matrix& a, const Matrix& b) {
    return {times(a.m00, b.m00) + times(a.m01, b.m10), times(a.m00, b.m01) + times(a.m01, b.m11),
            times(a.m10, b.m00) + times(a.m11, b.m10), times(a.m10, b.m01) + times(a.m11, b.m11)};
}

}  // namespace

std::uint64_t Step::reads() const {
    std::uint64_t bits = controls;
    for (const Phase& twiddle : twiddles) bits |= twiddle.mask;
    return bits;
}

void Fusion::add_phase(std::uint64_t mask, Complex factor) {
    auto known = std::ranges::find(phases_, mask, &Phase::mask);
    if (known == phases_.end()) known = phases_.insert(known, {mask, 1});
    known->factor = times(known->factor, factor);
    if (known->factor == 1.0) phases_.erase(known);
}

Step& Fusion::add_butterfly(std::uint64_t target) {
    Step& step = steps_.emplace_back(Step{target});
    std::erase_if(phases_, [&](const Phase& phase) {
        if ((phase.mask & target) != 0) step.twiddles.push_back({phase.mask ^ target, phase.factor});
        return (phase.mask & target) != 0;
    });
    return step;
}

/// A unitary is a phase, times diag(1, after), times a real rotation, times diag(1, before).
void Fusion::release(std::uint64_t bits, Complex& global_phase) {
    std::erase_if(held_, [&](const Held& held) {
        if ((held.target & bits) == 0) return false;
        // The larger entries go on the diagonal, so that the slope is at most 1.
        const bool exchanges = std::norm(held.matrix.m00) < std::norm(held.matrix.m10);
        const auto [a, b, c, d] =
            exchanges ? Matrix{held.matrix.m10, held.matrix.m11, held.matrix.m00, held.matrix.m01}
                      : held.matrix;
        const Complex before = direction(-b * std::conj(a));
        const Complex after = direction(d * std::conj(a * before));
        if (exchanges || b != 0.0) {
            add_phase(held.target, before);
            Step& step = add_butterfly(held.target);
            step.slope = std::abs(b) / std::abs(a);
            step.exchanges = exchanges;
            step.scale = 1 / std::sqrt(1 + step.slope * step.slope);
        }
        add_phase(held.target, exchanges ? std::conj(after) : after);
        global_phase *= exchanges ? direction(a) * after : direction(a);
        return true;
    });
}

void Fusion::add(const Matrix& matrix, std::uint64_t target, std::uint64_t controls, Complex& global_phase) {
    if (controls == 0) {
        const auto held = std::ranges::find(held_, target, &Held::target);
        if (held == held_.end()) return held_.push_back({target, matrix});
        held->matrix = product(matrix, held->matrix);
        return;
    }
    release(target | controls, global_phase);
    if (matrix.is_diagonal() && std::has_single_bit(controls)) {
        add_phase(controls, matrix.m00);
        return add_phase(controls | target, matrix.m11 * std::conj(matrix.m00));
    }
    const auto involves = [&](const Phase& phase) { return (phase.mask & target) != 0; };
    if (!matrix.is_diagonal() && std::ranges::any_of(phases_, involves)) add_butterfly(target);
    steps_.push_back({.target = target, .controls = controls, .matrix = matrix});
}

std::vector<Step> Fusion::take(bool with_phases, Complex& global_phase) {
    release(~std::uint64_t{0}, global_phase);
    while (with_phases && has_phases()) add_butterfly(std::bit_floor(phases_.back().mask));
    return std::exchange(steps_, {});
}

void Fusion::fix(std::uint64_t bit, bool value, Complex& global_phase) {
    for (const auto [mask, factor] : std::exchange(phases_, {})) {
        if ((mask & bit) != 0 && !value) continue;
        if (mask == bit) global_phase *= factor;
        if (mask != bit) phases_.push_back({mask & ~bit, factor});
    }
}

void Fusion::remove(std::uint64_t bits) {
    for (Phase& phase : phases_) phase.mask = compress(phase.mask, ~bits);
}

}  // namespace hugrun::quantum
