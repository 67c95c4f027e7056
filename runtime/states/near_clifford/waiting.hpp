#pragma once

#include <cmath>
#include <functional>

#include "runtime/states/near_clifford/factor.hpp"
#include "runtime/states/stabilizer/virtual_pauli.hpp"

namespace hugrun::quantum::near_clifford {

/// exp(-i pi/2 half_turns axis), on the virtual qubits.
struct Rotation {
    VirtualPauli axis;
    double half_turns;
    /// A bit for each lane in which its angle is negated, or null if there is no such lane. Copies share the
    /// block, and each side writes only its own lanes.
    lanes::Block signs = {};
};

/// Negates the rotation's angle in these of the active lanes.
void flip_signs(Rotation& rotation, const lanes::Mask& mask, const lanes::Lanes& lanes);

/// Reduces an angle to between -1 and 1 half-turns, and snaps it to a nearby simple fraction.
double tidy_angle(double half_turns);
inline bool is_clifford_angle(double tidied) {
    return tidied == 0 || std::abs(tidied) == 0.5 || std::abs(tidied) == 1;
}

/// Returns whether the rotations are all like T, as those of arithmetic are. Their magic often cancels.
bool may_cancel(std::span<const Rotation> rotations);

/// The rotations that have not been applied to the vectors yet, the earliest first. A rotation waits until a
/// measurement needs it, by which time it may have cancelled, or be needed with few others.
class Waiting {
  public:
    std::span<const Rotation> rotations() const { return rotations_; }
    std::size_t size() const { return rotations_.size(); }

    /// Makes room for more qubits.
    void widen(std::size_t words);
    void change_basis(const BasisChange& change);

    /// Adds a rotation, unless it is only a phase. It is added to an earlier one about the same axis if the
    /// active lanes allow that. If their sum is a Clifford gate, that is returned instead of waiting.
    std::optional<Rotation> add(Rotation rotation, const QubitSet& active, const lanes::Lanes& lanes);
    /// Removes the first rotations, and returns them.
    std::vector<Rotation> take(std::size_t count);
    /// Removes the rotations that have become phases.
    void drop_phases(const QubitSet& active);

    /// Moves a Pauli from next to the vectors past all the rotations, in these of the active lanes.
    void pass(const VirtualPauli& pauli, const lanes::Mask& mask, const lanes::Lanes& lanes);

    /// Moves to the front the rotations that must be applied before these Paulis can be measured, and returns
    /// how many they are. Those anticommute with one of the Paulis, or with a later rotation that is due.
    std::size_t move_due_to_front(std::span<const VirtualPauli> measured);
    /// Returns whether every rotation commutes with the product of Z on these qubits.
    bool commute_with_z(const Word* qubits) const;

  private:
    void note_axis(const VirtualPauli& axis);
    void note_all_axes();
    /// Returns false if every axis is sure to commute with the Pauli. That spares most measurements a look at
    /// them.
    bool may_anticommute(const VirtualPauli& pauli) const;

    std::vector<Rotation> rotations_;
    /// It has every qubit on which an axis has X or Y, and perhaps others.
    QubitSet flipped_;
    /// The same for Z or Y.
    QubitSet phased_;
    /// Whether an axis has changed or left since `drop_phases`.
    bool has_changed_ = false;
};

/// Groups virtual qubits by which of them are entangled.
class Entanglement {
  public:
    Entanglement(std::size_t qubits, std::span<const Factor> factors);

    /// Joins the groups of the qubits, of which there is at least one, and returns the size of the result.
    std::size_t join(std::span<const std::size_t> qubits);
    /// Returns the same number for all qubits of a group.
    std::size_t group_of(std::size_t qubit);

  private:
    std::vector<std::size_t> parents_;
    std::vector<std::size_t> sizes_;
};

/// Is told of the rotations that are left, the first of which is about to activate a qubit, and of the change
/// of basis that it needs. It returns whether to go on.
using OnActivation =
    std::function<bool(std::span<Rotation> rest, std::size_t qubit, const BasisChange& change)>;

/// Rewrites rotations so that they act on active qubits alone, and returns the qubits that this adds to
/// those. An axis with X on dormant qubits becomes X or Y on just one of them.
std::vector<std::size_t> activate(std::span<Rotation> rotations, QubitSet& active,
                                  const OnActivation& on_activation);

/// Returns the number of qubits in the largest factor that the rotations would act on, or a measurement after
/// them, if no qubit became dormant again. Beyond a few hundred it gives a lower bound.
std::size_t largest_factor(std::span<const Rotation> rotations, QubitSet active,
                           std::span<const Factor> factors, const VirtualPauli* measured = nullptr);

}  // namespace hugrun::quantum::near_clifford
