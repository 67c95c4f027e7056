#pragma once

#include <any>
#include <atomic>
#include <list>

#include "runtime/quantum/circuit.hpp"
#include "runtime/vm/heap.hpp"
#include "runtime/vm/results.hpp"

namespace hugrun::vm {

/// What the groups of one thread share, and a copy of a group does not copy.
struct Environment {
    Environment(const Executable& executable, std::uint64_t seed, const Arguments& arguments,
                const std::atomic<bool>& interrupt);

    const Executable& executable;
    std::uint64_t seed;
    const Arguments& arguments;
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
    quantum::Circuit& circuit() { return circuit_; }
    quantum::StateVector& qubits() { return circuit_.state; }
    Results& results() const { return environment_->results; }
    std::span<const Word> argument(std::size_t parameter) const { return environment_->arguments[parameter]; }
    Resources& resources(std::size_t index) const { return *environment_->resources[index]; }

    /// The shot's one `T`, which an extension keeps its state in. It is made on first use.
    template <class T>
    T& local() {
        for (std::any& state : locals_) {
            if (T* found = std::any_cast<T>(&state)) return *found;
        }
        return locals_.emplace_back().emplace<T>();
    }
    /// Counts memory that will be held until the shot ends, and panics once there is too much.
    void charge(std::size_t bytes);

    /// Strings are numbered: first the program's, then those that this shot has made.
    const std::string& string(Word number) const;
    Word add_string(std::string text);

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
    Shot finish(const Word* slots);
    void trace(Shot& shot) const;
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
    quantum::Circuit circuit_;
    std::vector<std::string> strings_;
    std::list<std::any> locals_;
    std::size_t charged_ = 0;
};

}  // namespace hugrun::vm
