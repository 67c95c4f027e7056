#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "runtime/states/near_clifford/step.hpp"

namespace hugrun::quantum {
class Context;
}

namespace hugrun::quantum::near_clifford {

/// One thread's vectors, and what each step has made of them. Both outlive groups.
///
/// Vectors never change, and equal ones are stored once, whatever their phase. So a program becomes an
/// automaton that is built as shots meet its parts, and most shots compute nothing. Missing an equality only
/// costs time. When the pool is full, it keeps what lanes hold and what has been found again since it was
/// last full.
class VectorPool {
  public:
    /// The pools of all threads together stay within this, unless a few of their vectors need more.
    static constexpr std::size_t kMostBytes = std::size_t{400} << 20;
    /// Larger vectors are neither compared nor searched for stabilizers.
    static constexpr unsigned kMostQubitsCompared = 14;

    /// A vector, and the signs of a step's rotations.
    struct Input {
        VectorId id;
        Word signs;
    };

    explicit VectorPool(Context& context);

    /// The vectors of these factors are kept until `release`.
    void hold(const std::vector<Factor>& factors) { holders_.insert(&factors); }
    void release(const std::vector<Factor>& factors) { holders_.erase(&factors); }

    const SmallVector& vector(VectorId id) const { return vectors_[id].amplitudes; }
    /// Returns generators of a vector's stabilizers. They last until the next step.
    std::span<const SmallPauli> stabilizers_of(VectorId id);

    /// Starts on a step, which `look_up` is then for.
    void begin(const Step& step);
    /// Returns what the step makes of each input, which lasts until the next call. Throws `lanes::TooWide` if
    /// the group's lanes need too many vectors at once.
    std::span<const Transition> look_up(std::span<const Input> inputs);
    /// Keeps a vector that no factor holds yet until the next step.
    void pin(VectorId id) { pinned_.push_back(id); }

  private:
    struct Stored {
        /// It is empty while the id is free.
        SmallVector amplitudes;
        /// Its `dot` with `probe_`, whose size is a hash and whose angle is the vector's phase.
        std::complex<double> overlap = {};
        std::unique_ptr<std::vector<SmallPauli>> stabilizers = {};
    };
    struct Slot {
        std::uint32_t key;
        VectorId id;
    };
    struct KnownStep {
        RotationPasses passes;
        TransitionTable table = {};
        /// How many results were stored up to a Pauli, and how many of those were there already.
        std::size_t results = 0;
        std::size_t repeats = 0;
    };
    struct StepHash {
        std::size_t operator()(const Step& step) const;
    };

    Transition compute(const Step& step, KnownStep& known, Input input);
    void store_result(const Step& step, KnownStep& known, SmallVector& vector, bool outcome,
                      Transition& transition);
    /// Returns the id of an equal vector, and whether there was one. It may take the amplitudes.
    std::pair<VectorId, bool> intern(SmallVector& vector);
    VectorId add(SmallVector amplitudes, std::complex<double> overlap);
    /// Rebuilds `by_overlap_` with room to grow, without the vectors that have been dropped.
    void rehash();
    void extend_probe(std::size_t size);

    void collect(const Step& running);
    /// Marks the vectors that lanes hold, and returns their bytes.
    std::size_t mark_held(std::vector<bool>& is_kept) const;
    void sweep(const std::vector<bool>& is_kept, const Step& running);

    Context& context_;
    std::vector<Stored> vectors_;
    std::vector<VectorId> free_ids_;
    /// A hash table of the vectors that are compared, with linear probing. A free slot has the empty vector.
    std::vector<Slot> by_overlap_ = std::vector<Slot>(16);
    std::size_t filled_slots_ = 0;
    std::unordered_map<Step, KnownStep, StepHash> steps_;
    std::unordered_set<const std::vector<Factor>*> holders_;
    /// A fixed random vector.
    SmallVector probe_;

    std::size_t bytes_ = 0;
    /// The pool is full at this size, which follows what the last collection kept.
    std::size_t full_at_;

    std::pair<const Step, KnownStep>* running_ = nullptr;
    std::vector<VectorId> pinned_;
    /// The first `result_count_` belong to the look-up that is under way.
    std::vector<Transition> results_;
    std::size_t result_count_ = 0;
    SmallVector working_;
    SmallVector projected_;
};

}  // namespace hugrun::quantum::near_clifford
