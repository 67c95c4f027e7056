#include "runtime/states/vector/fusion.hpp"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

namespace hugrun::quantum {
namespace {

using Complex = std::complex<double>;

/// Phases that cancel come this close to 1.
constexpr double kRounding = 5e-16;
constexpr double kRootHalf = std::numbers::sqrt2 / 2;

Complex direction(Complex z) { return z == 0.0 ? 1 : z / std::abs(z); }

}  // namespace

Complex product_at(std::span<const Phase> phases, std::uint64_t index) {
    Complex product = 1;
    for (const auto& [mask, factor] : phases)
        product = (index & mask) == mask ? times(product, factor) : product;
    return product;
}

Complex Step::twiddle_of(std::uint64_t bits) const {
    Complex product = 1;
    for (const auto& [mask, factor] : twiddles)
        product = (bits & mask) != 0 ? times(product, factor) : product;
    return product;
}

std::vector<Complex> Step::twiddle_table(std::uint64_t bits) const {
    std::vector<Complex> table(std::size_t{1} << std::popcount(bits), 1);
    for (std::size_t half = 1; bits != 0; bits &= bits - 1, half *= 2) {
        const Complex factor = twiddle_of(bits & -bits);
        for (std::size_t i = 0; i < half; ++i) table[half + i] = times(table[i], factor);
    }
    return table;
}

std::uint64_t Step::reads() const {
    std::uint64_t bits = controls;
    for (const Phase& twiddle : twiddles) bits |= twiddle.mask;
    return bits;
}

void Fusion::add_phase(std::uint64_t mask, Complex factor) {
    auto known = std::ranges::find(phases_, mask, &Phase::mask);
    if (known == phases_.end()) known = phases_.insert(known, {mask, 1});
    known->factor = times(known->factor, factor);
    if (std::norm(known->factor - 1.0) < kRounding * kRounding) phases_.erase(known);
}

Step& Fusion::add_butterfly(std::uint64_t target) {
    Step& step = steps_.emplace_back(Step{target});
    std::erase_if(phases_, [&](const Phase& phase) {
        if ((phase.mask & target) != 0) step.twiddles.push_back({phase.mask ^ target, phase.factor});
        return (phase.mask & target) != 0;
    });
    return step;
}

void Fusion::hold(const Matrix& matrix, std::uint64_t target) {
    const auto held = std::ranges::find(held_, target, &Gate::target);
    if (held == held_.end()) return held_.push_back({matrix, target});
    held->matrix = product(matrix, held->matrix);
}

/// A unitary is a phase, times diag(1, after), times a real rotation, times diag(1, before).
void Fusion::release(std::uint64_t bits) {
    std::erase_if(held_, [&](const Gate& held) {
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
        global_phase_ *= exchanges ? direction(a) * after : direction(a);
        return true;
    });
}

/// Moves the phases on `target` from before a controlled flip to after it, unless one would then have three
/// bits.
bool Fusion::carry_phases(std::uint64_t target, std::uint64_t control) {
    Complex alone = 1;
    Complex joint = 1;
    for (const auto& [mask, factor] : phases_) {
        if ((mask & target) == 0) continue;
        if ((mask & ~(target | control)) != 0) return false;
        (mask == target ? alone : joint) *= factor;
    }
    add_phase(control, alone * joint);
    std::erase_if(phases_, [&](const Phase& phase) { return phase.mask == (target | control); });
    add_phase(target | control, direction(std::conj(alone * alone * joint)));
    return true;
}

/// Finds a flip of `target` under `control` that commutes with every later step.
auto Fusion::find_flip(std::uint64_t target, std::uint64_t control) const
    -> std::vector<Step>::const_iterator {
    for (auto step = steps_.rbegin(); step != steps_.rend() && step->target != control; ++step) {
        if (((step->target | step->reads()) & target) == 0) continue;
        const bool is_it =
            step->target == target && step->controls == control && step->matrix.is_antidiagonal();
        return is_it ? step.base() - 1 : steps_.end();
    }
    return steps_.end();
}

/// Removes a flip from the steps, and returns its matrix.
Matrix Fusion::take_back(std::vector<Step>::const_iterator flip) {
    const std::uint64_t target = flip->target;
    const Matrix matrix = flip->matrix;
    const auto next = steps_.erase(flip);
    if (next == steps_.begin()) return matrix;
    // The phases that it forced into a step may wait again.
    const Step& before = next[-1];
    const auto disturbs = [reads = before.reads()](const Step& step) { return (step.target & reads) != 0; };
    if (before.target == target && before.controls == 0 && before.slope == 0 && !before.exchanges &&
        std::none_of(next, steps_.end(), disturbs)) {
        for (const auto& [bit, factor] : before.twiddles) add_phase(bit | target, factor);
        steps_.erase(next - 1);
    }
    return matrix;
}

/// A controlled flip is a phase in another basis, which needs a butterfly on either side. That pays if one is
/// there anyway, unless the flip is one of a pair that cancels.
bool Fusion::is_better_as_phase(const Gate& flip, std::span<const Gate> later) const {
    const auto has_rotation = [&](std::uint64_t bit) {
        return std::ranges::any_of(
            held_, [&](const Gate& held) { return held.target == bit && !held.matrix.is_diagonal(); });
    };
    if (!has_rotation(flip.target) && !has_rotation(flip.controls) &&
        find_flip(flip.target, flip.controls) != steps_.end())
        return false;
    bool may_cancel = true;
    for (const Gate& next : later) {
        if (next.matrix.is_diagonal()) continue;
        may_cancel &= next.target != flip.controls;
        if (next.target != flip.target) continue;
        if (may_cancel && next.is_flip() && next.controls == flip.controls) return false;
        if (next.controls == 0) return true;
        break;
    }
    return has_rotation(flip.target);
}

void Fusion::fuse(const Gate& gate, std::span<const Gate> later) {
    const auto [matrix, target, controls] = gate;
    if (controls == 0) return hold(matrix, target);
    if (gate.is_flip() && is_better_as_phase(gate, later)) {
        // Its eigenvalues are `root` and its negative.
        const Complex root = std::sqrt(times(matrix.m01, matrix.m10));
        const Complex turn = kRootHalf * times(matrix.m10, std::conj(root));
        hold({kRootHalf, std::conj(turn), kRootHalf, -std::conj(turn)}, target);
        fuse({{root, 0, 0, -root}, target, controls}, later);
        return hold({kRootHalf, kRootHalf, turn, -turn}, target);
    }
    release(target | controls);
    if (matrix.is_diagonal() && std::has_single_bit(controls)) {
        add_phase(controls, matrix.m00);
        return add_phase(controls | target, matrix.m11 * std::conj(matrix.m00));
    }
    const auto involves = [&gate](const Phase& phase) { return (phase.mask & gate.target) != 0; };
    if (gate.is_flip() && carry_phases(target, controls)) {
        if (const auto earlier = find_flip(target, controls); earlier != steps_.end())
            return fuse({product(matrix, take_back(earlier)), target, controls}, later);
    } else if (!matrix.is_diagonal() && std::ranges::any_of(phases_, involves)) {
        add_butterfly(target);
    }
    steps_.push_back({.target = target, .controls = controls, .matrix = matrix});
}

std::vector<Step> Fusion::take(bool with_phases, std::size_t most) {
    const auto end = gates_.begin() + static_cast<std::ptrdiff_t>(std::min(most, gates_.size()));
    for (std::span<const Gate> rest(gates_.begin(), end); !rest.empty(); rest = rest.subspan(1))
        fuse(rest[0], rest.subspan(1));
    gates_.erase(gates_.begin(), end);
    release(~std::uint64_t{0});
    while (with_phases && has_phases()) add_butterfly(std::bit_floor(phases_.back().mask));
    return std::exchange(steps_, {});
}

void Fusion::fix(std::uint64_t bit, bool value) {
    for (const auto [mask, factor] : std::exchange(phases_, {})) {
        if ((mask & bit) != 0 && !value) continue;
        if (mask == bit) global_phase_ *= factor;
        if (mask != bit) add_phase(mask & ~bit, factor);
    }
}

void Fusion::remove(std::uint64_t bits) {
    for (Phase& phase : phases_) phase.mask = compress(phase.mask, ~bits);
}

}  // namespace hugrun::quantum
