#pragma once

#include "runtime/states/context.hpp"
#include "runtime/states/kinds.hpp"
#include "runtime/states/stabilizer/deviation.hpp"

namespace hugrun::quantum {

/// Lets the lanes of a side share one tableau, although some have had Clifford gates that the others have
/// not.
///
/// Such a lane *deviates*: its state is its frame, times the tableau's Clifford, times its `Deviation` in
/// place of |0...0>. Gates change only the tableau and the frames, so they cost these lanes nothing more. A
/// measurement looks at each deviation, and one that reveals the difference removes it, after which the lane
/// is like any other again. In an error-correcting code, that takes a round or so.
///
/// Only lanes whose side has a `StabilizerState` deviate. The methods work for the active lanes.
class Deviations {
  public:
    explicit Deviations(Context& context) : context_(context) {}

    /// Prepares for a new group.
    void start();
    /// Returns those of the lanes that deviate.
    lanes::Mask among(const lanes::Mask& mask) const {
        return count_ == 0 ? lanes::Mask() : context_.lanes.where(mask, {deviating_.data()});
    }

    /// Applies (1 + i P) / sqrt 2, or (1 - i P) / sqrt 2 if `is_inverse`, in these lanes only. Throws
    /// `TooWide` if the deviations take too much memory.
    void turn(const PauliString& axis, bool is_inverse, const lanes::Mask& mask);
    /// Does what `State::measure` does, whether or not the tableau knows the qubit's value. `deviating` is
    /// what `among` gives for the active lanes.
    void measure(Qubit qubit, OutcomeDraw& draw, const lanes::Mask& deviating);
    /// Does what `StabilizerState::merge` does, and rewrites the other side's deviations for the active
    /// tableau.
    bool merge(MergingSide active, MergingSide other);
    /// Sets lanes aside until none that stays deviates. A deviating lane gets a tableau of its own.
    void separate();

  private:
    /// Returns the active lanes' tableau, with room for all qubits. Other sides may share it.
    Tableau& tableau() const;
    /// Calls `change` with the lane's deviation, and keeps the counts up to date.
    template <class Change>
    void edit(lanes::Lane lane, std::size_t words, const Change& change);
    void project(Deviation& deviation, const VirtualPauli& pauli, const Tableau& tableau, lanes::Lane lane);

    Context& context_;
    std::vector<Deviation> by_lane_;
    /// A bit for each lane, and how many are set.
    std::vector<Word> deviating_;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
    VirtualPauli stabilizer_;
};

}  // namespace hugrun::quantum
