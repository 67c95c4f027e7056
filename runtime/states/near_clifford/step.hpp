#pragma once

#include <optional>

#include "runtime/states/near_clifford/factor.hpp"
#include "runtime/states/near_clifford/small_vector.hpp"

namespace hugrun::quantum::near_clifford {

/// What is done to a factor's vectors in one go: rotations, each with a sign for each lane, and perhaps the
/// measurement of a qubit. Equal steps share their table, wherever they come in a program.
struct Step {
    struct Rotation {
        SmallPauli axis;
        double half_turns;

        friend bool operator==(const Rotation&, const Rotation&) = default;
    };

    /// Bit i of a lane's signs says that the angle of rotation i is negated.
    static constexpr std::size_t kMostRotations = 64;

    /// The number of qubits once the new ones, which start in |0>, have been added.
    unsigned qubits = 0;
    std::vector<Rotation> rotations = {};
    /// The qubit that is measured at the end, and leaves the vector.
    std::optional<unsigned> measured = {};
    /// Whether a Pauli may be split off the result, for the frames.
    bool may_leave_pauli = false;
    /// Whether the step is instead the tensor product with the vector whose id takes the place of the signs.
    bool is_product = false;

    friend bool operator==(const Step&, const Step&) = default;
};

/// A Pauli is split off only the vectors of so many qubits, for which finding it is cheap.
inline constexpr unsigned kMostQubitsUpToPauli = 5;

/// What a step makes of one vector with one choice of signs.
struct Transition {
    /// The probability that the measured qubit is 1, or 0 if none is measured.
    double probability = 0;
    /// By outcome, the state is a Pauli times the vector `next`. Its X part is in the low byte of `pauli`,
    /// and its Z part in the high one.
    std::array<VectorId, 2> next = {};
    std::array<std::uint16_t, 2> pauli = {};
};

/// The transitions of one step that have been computed, by vector and signs.
class TransitionTable {
  public:
    struct Entry {
        Word signs;
        double probability;
        std::array<VectorId, 2> next;
        std::array<std::uint16_t, 2> pauli;
        VectorId from : 30;
        bool is_filled : 1;
        /// Whether it has been found since the last collection.
        bool was_found : 1;
    };

    void prefetch(VectorId from, Word signs) const { __builtin_prefetch(&entries_[slot(from, signs)]); }
    /// Returns the entry, or else the empty one where it would go.
    Entry& find(VectorId from, Word signs) {
        for (std::size_t at = slot(from, signs);; at = (at + 1) & (entries_.size() - 1)) {
            Entry& entry = entries_[at];
            if (!entry.is_filled || (entry.from == from && entry.signs == signs)) return entry;
        }
    }
    void insert(const Entry& entry);
    /// Removes all entries, and returns them.
    std::vector<Entry> take();

    std::span<const Entry> slots() const { return entries_; }
    std::size_t size() const { return size_; }

  private:
    std::size_t slot(VectorId from, Word signs) const {
        // The high bits of a product depend on all bits of its factors.
        const Word hash = (signs + from * Word{0x9e3779b97f4a7c15}) * 0xbf58476d1ce4e5b9;
        return hash >> (std::countl_zero(entries_.size()) + 1);
    }

    std::vector<Entry> entries_ = std::vector<Entry>(2);
    std::size_t size_ = 0;
};

/// Applies a step's rotations to vectors. Rotations about one axis become one pass if nothing between them
/// anticommutes with it.
class RotationPasses {
  public:
    explicit RotationPasses(const Step& step);

    std::size_t count() const { return passes_.size(); }
    /// The vector grows only as far as the pass needs.
    void apply(std::size_t pass, Word signs, SmallVector& vector, unsigned threads) const;

  private:
    struct Pass {
        SmallPauli axis;
        /// The rotations that it stands for, as a set of their indices.
        Word rotations;
    };

    std::vector<Pass> passes_;
    /// By rotation: cos + i sin of half its angle.
    std::vector<std::complex<double>> turns_;
};

}  // namespace hugrun::quantum::near_clifford
