#pragma once

#include <atomic>

#include "runtime/quantum/state_vector.hpp"
#include "runtime/vm/heap.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun::vm {

/// What the groups of one thread share, and a copy of a group does not copy.
struct Environment {
    Environment(const Executable& executable, std::uint64_t seed, const std::atomic<bool>& interrupt);

    const Executable& executable;
    std::uint64_t seed;
    /// Once this is set, a running group soon pauses.
    const std::atomic<bool>& interrupt;
    /// By the index of `Executable::resources`.
    std::vector<std::unique_ptr<Resources>> resources;
    Results results;
};

/// Shots that run the same instructions together; so far, always one. All of its state is here and none is
/// on the C++ stack, so a paused group can be copied, and either copy resumed.
class Group {
  public:
    static constexpr std::size_t kDeepestCall = 1'000'000;

    explicit Group(Environment& environment);

    void start(std::uint64_t shot);
    /// Runs until the shot ends and is in the environment's results, and then returns true; or until it is
    /// interrupted.
    bool resume();

    const Executable& executable() const { return environment_->executable; }
    std::uint64_t shot() const { return shot_; }
    Heap& heap() { return heap_; }
    const Heap& heap() const { return heap_; }
    quantum::StateVector& qubits() { return qubits_; }
    Resources& resources(std::size_t index) const { return *environment_->resources[index]; }

  private:
    struct Frame {
        Address call;
        std::uint32_t base;
    };

    std::optional<Shot> interpret();
    /// The values of a Listed instruction's operands, with room after them for its results.
    Word* gather(const Instruction& instruction, const Word* frame, std::size_t results = 0);
    void call_native(const Instruction& instruction, Word* frame);
    void output(std::uint32_t site, Word value);
    Word measure(Word qubit, Word position, bool reset);
    Shot stop(Ending ending, const Word* error) const;
    Shot finish(const Word* slots) const;
    void grow_stack(std::size_t registers);

    Environment* environment_;
    std::uint64_t shot_ = 0;
    Address next_ = 0;
    std::uint32_t base_ = 0;
    std::vector<Word> registers_;
    std::vector<Frame> frames_;
    std::size_t depth_ = 0;
    std::vector<Word> scratch_;
    Heap heap_;
    quantum::StateVector qubits_;
};

}  // namespace hugrun::vm
