#include "runtime/states/near_clifford/waiting.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/lanes/kernels.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

/// A new rotation looks this far back for one that it can be added to.
constexpr std::size_t kMostPassed = 256;

/// Returns whether two rotations go opposite ways, if all the lanes agree on that.
std::optional<bool> are_opposite(const lanes::Block& a, const lanes::Block& b, const lanes::Mask& mask) {
    const auto difference = [&](std::size_t i) { return (a ? a.data()[i] : 0) ^ (b ? b.data()[i] : 0); };
    const bool first = (difference(mask.begin) & mask.data()[mask.begin]) != 0;
    for (std::size_t i = mask.begin; i < mask.end && (a || b); ++i) {
        if (((difference(i) ^ lanes::spread(first)) & mask.data()[i]) != 0) return std::nullopt;
    }
    return first;
}

}  // namespace

double tidy_angle(double half_turns) {
    const double angle = std::remainder(half_turns, 2);
    const double simple = std::round(angle * 1024) / 1024;
    return std::abs(angle - simple) < 1e-14 ? simple : angle;
}

bool may_cancel(std::span<const Rotation> rotations) {
    return std::ranges::all_of(
        rotations, [](const Rotation& rotation) { return std::remainder(rotation.half_turns, 0x1p-4) == 0; });
}

void Waiting::widen(std::size_t words) {
    flipped_.resize(words);
    phased_.resize(words);
    for (Rotation& rotation : rotations_) rotation.axis.widen(words);
}

void Waiting::note_axis(const VirtualPauli& axis) {
    for (std::size_t i = 0; i < flipped_.size(); ++i) {
        flipped_[i] |= axis.xs()[i];
        phased_[i] |= axis.zs()[i];
    }
}

void Waiting::note_all_axes() {
    std::ranges::fill(flipped_, 0);
    std::ranges::fill(phased_, 0);
    for (const Rotation& rotation : rotations_) note_axis(rotation.axis);
    has_changed_ = true;
}

bool Waiting::may_anticommute(const VirtualPauli& pauli) const {
    for (std::size_t i = 0; i < flipped_.size(); ++i) {
        if (((pauli.zs()[i] & flipped_[i]) | (pauli.xs()[i] & phased_[i])) != 0) return true;
    }
    return false;
}

void Waiting::change_basis(const BasisChange& change) {
    const bool flips_control = change.control() != kNoQubit && contains(flipped_.data(), change.control());
    if (!flips_control && !may_anticommute(change.axis())) return;
    for (Rotation& rotation : rotations_) change.apply(rotation.axis);
    note_all_axes();
}

std::optional<Rotation> Waiting::add(Rotation rotation, const QubitSet& active, const lanes::Lanes& lanes) {
    const VirtualPauli& axis = rotation.axis;
    // Z on any other qubit is a stabilizer, so axes that differ only there act alike.
    const auto matters = [&](std::size_t i) { return active[i] | flipped_[i] | axis.xs()[i]; };
    const auto acts_like = [&](const VirtualPauli& other) {
        for (std::size_t i = 0; i < axis.words(); ++i) {
            if (axis.xs()[i] != other.xs()[i] || ((axis.zs()[i] ^ other.zs()[i]) & matters(i)) != 0)
                return false;
        }
        return true;
    };
    if (acts_like(VirtualPauli{std::vector<Word>(axis.bits.size())})) return std::nullopt;

    for (std::size_t i = size(); i-- > size() - std::min(size(), kMostPassed);) {
        Rotation& earlier = rotations_[i];
        if (earlier.axis.anticommutes(axis)) break;
        if (!acts_like(earlier.axis)) continue;
        const std::optional<bool> opposite = are_opposite(earlier.signs, rotation.signs, lanes.active);
        if (!opposite) continue;
        const bool is_against = *opposite != (earlier.axis.is_negative() != axis.is_negative());
        earlier.half_turns = tidy_angle(earlier.half_turns + (is_against ? -1 : 1) * rotation.half_turns);
        if (!is_clifford_angle(earlier.half_turns)) return std::nullopt;
        Rotation sum = std::move(earlier);
        rotations_.erase(rotations_.begin() + static_cast<std::ptrdiff_t>(i));
        if (size() < kMostPassed) note_all_axes();
        return sum;
    }
    note_axis(axis);
    rotations_.push_back(std::move(rotation));
    return std::nullopt;
}

std::vector<Rotation> Waiting::take(std::size_t count) {
    const auto end = rotations_.begin() + static_cast<std::ptrdiff_t>(count);
    std::vector taken(std::make_move_iterator(rotations_.begin()), std::make_move_iterator(end));
    rotations_.erase(rotations_.begin(), end);
    note_all_axes();
    return taken;
}

void Waiting::drop_phases(const QubitSet& active) {
    if (!std::exchange(has_changed_, false)) return;
    const auto is_stabilizer = [&](const VirtualPauli& axis) {
        for (std::size_t i = 0; i < axis.words(); ++i) {
            if ((axis.xs()[i] | (axis.zs()[i] & active[i])) != 0) return false;
        }
        return true;
    };
    auto end = rotations_.begin();
    for (Rotation& rotation : rotations_) {
        const auto disturbs = [&](const Rotation& earlier) {
            return earlier.axis.anticommutes(rotation.axis);
        };
        if (is_stabilizer(rotation.axis) &&
            std::none_of(std::reverse_iterator(end), rotations_.rend(), disturbs))
            continue;
        if (&*end != &rotation) *end = std::move(rotation);
        ++end;
    }
    rotations_.erase(end, rotations_.end());
}

void Waiting::pass(const VirtualPauli& pauli, const lanes::Mask& mask, const lanes::Lanes& lanes) {
    if (!may_anticommute(pauli)) return;
    for (Rotation& rotation : rotations_) {
        if (rotation.axis.anticommutes(pauli)) flip_signs(rotation, mask, lanes);
    }
}

void flip_signs(Rotation& rotation, const lanes::Mask& mask, const lanes::Lanes& lanes) {
    if (!rotation.signs) {
        rotation.signs = lanes.new_bits();
        std::fill(rotation.signs.data() + lanes.active.begin, rotation.signs.data() + lanes.active.end, 0);
    }
    lanes::kernels::flip(mask, rotation.signs.data());
}

std::size_t Waiting::move_due_to_front(std::span<const VirtualPauli> measured) {
    if (std::ranges::none_of(measured, [&](const VirtualPauli& pauli) { return may_anticommute(pauli); }))
        return 0;
    // A Pauli anticommutes with one of a set just if it does with one of the set's basis, which stays small.
    // No later row of the basis has an earlier one's pivot.
    std::vector<std::pair<VirtualPauli, std::size_t>> basis;
    const auto add_to_basis = [&](VirtualPauli pauli) {
        for (const auto& [row, pivot] : basis) {
            if (contains(pauli.bits.data(), pivot)) pauli.multiply(row);
        }
        const auto word = std::ranges::find_if(pauli.bits, [](Word bits) { return bits != 0; });
        if (word == pauli.bits.end()) return;
        const std::size_t pivot = 64 * (word - pauli.bits.begin()) + std::countr_zero(*word);
        basis.emplace_back(std::move(pauli), pivot);
    };
    std::ranges::for_each(measured, add_to_basis);

    std::vector<Rotation> due;
    auto begin = rotations_.end();
    for (auto at = rotations_.end(); at != rotations_.begin();) {
        --at;
        if (std::ranges::any_of(basis, [&](const auto& row) { return row.first.anticommutes(at->axis); })) {
            add_to_basis(at->axis);
            due.push_back(std::move(*at));
        } else if (--begin != at) {
            *begin = std::move(*at);
        }
    }
    std::move(due.rbegin(), due.rend(), rotations_.begin());
    return due.size();
}

bool Waiting::commute_with_z(const Word* qubits) const {
    const auto overlap = [&](const Word* xs, const auto& combine) {
        return std::inner_product(xs, xs + flipped_.size(), qubits, Word{0}, combine, std::bit_and());
    };
    return overlap(flipped_.data(), std::bit_or()) == 0 ||
           std::ranges::none_of(rotations_, [&](const Rotation& rotation) {
               return __builtin_parityll(overlap(rotation.axis.xs(), std::bit_xor())) != 0;
           });
}

Entanglement::Entanglement(std::size_t qubits, std::span<const Factor> factors)
    : parents_(qubits), sizes_(qubits, 1) {
    std::iota(parents_.begin(), parents_.end(), 0);
    for (const Factor& factor : factors) join(factor.qubits);
}

std::size_t Entanglement::group_of(std::size_t qubit) {
    while (parents_[qubit] != qubit) qubit = parents_[qubit] = parents_[parents_[qubit]];
    return qubit;
}

std::size_t Entanglement::join(std::span<const std::size_t> qubits) {
    const std::size_t group = group_of(qubits[0]);
    for (const std::size_t qubit : qubits) {
        const std::size_t other = group_of(qubit);
        if (other == group) continue;
        parents_[other] = group;
        sizes_[group] += sizes_[other];
    }
    return sizes_[group];
}

std::vector<std::size_t> activate(std::span<Rotation> rotations, QubitSet& active,
                                  const OnActivation& on_activation) {
    std::vector<std::size_t> activated;
    for (std::size_t i = 0; i < rotations.size(); ++i) {
        VirtualPauli& axis = rotations[i].axis;
        if (const std::optional<std::size_t> qubit = axis.first_x_outside(active)) {
            const BasisChange change = BasisChange::isolating(axis, *qubit);
            if (!on_activation(rotations.subspan(i), *qubit, change)) break;
            for (Rotation& rotation : rotations.subspan(i)) change.apply(rotation.axis);
            toggle(active.data(), *qubit);
            activated.push_back(*qubit);
        }
        axis.drop_z_outside(active);
    }
    return activated;
}

std::size_t largest_factor(std::span<const Rotation> rotations, QubitSet active,
                           std::span<const Factor> factors, const VirtualPauli* measured) {
    // So many qubits are far too many, and counting on would take long.
    constexpr std::size_t kMostCounted = 200;
    std::vector<Rotation> copies(rotations.begin(), rotations.end());
    if (measured != nullptr) copies.push_back({*measured, 0});
    Entanglement entanglement(64 * active.size(), factors);
    std::size_t largest = 0;
    std::size_t counted = 0;
    const auto count_up_to = [&](std::size_t end) {
        for (; counted < end; ++counted) {
            const std::vector<std::size_t> qubits = copies[counted].axis.support();
            if (!qubits.empty()) largest = std::max(largest, entanglement.join(qubits));
        }
        return largest < kMostCounted;
    };
    activate(copies, active,
             [&](std::span<Rotation> rest, std::size_t /*qubit*/, const BasisChange& /*change*/) {
                 return count_up_to(copies.size() - rest.size());
             });
    if (largest < kMostCounted) count_up_to(copies.size());
    return largest;
}

}  // namespace hugrun::quantum::near_clifford
