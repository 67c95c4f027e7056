#pragma once

#include "runtime/vm/group.hpp"
#include "runtime/vm/locals.hpp"

namespace hugrun::quantum {
class Modifiers;
class Processor;
}  // namespace hugrun::quantum

namespace hugrun::vm {

class Scheduler;

/// Gives a native what it may use of the group that runs it. That leaves out the registers, the calls in
/// progress and the other sides.
class NativeContext {
  public:
    NativeContext(Group& group, Scheduler& scheduler, quantum::Processor& processor);

    // These describe the run.

    const Environment& environment() const { return group_.environment; }
    const SimulationOptions& simulation() const { return group_.environment.simulation; }
    std::uint64_t seed() const { return group_.environment.seed; }
    bytecode::Resources& resources(std::size_t index) const { return *group_.resources[index]; }

    // These are about the shots that the native is running for.

    lanes::Lanes& lanes() { return group_.lanes; }
    /// Returns the current shot's index. Only a native that runs by shot may ask.
    std::uint64_t shot() const {
        return group_.lanes.first_shot() + (group_.lanes.are_copies() ? 0 : *group_.current_lane);
    }
    /// Returns the value that the active lanes have. Lanes with another value split off and run the
    /// instruction again, so this must come before the instruction's effects.
    Word uniform(const Cell& cell) { return cell.is_uniform() ? cell.word : split_by_value(cell); }
    /// Makes this lane the only active one, with the quantum state that its side had before the first such
    /// call. The other shots are lost, so the group must then be given up.
    void isolate(lanes::Lane lane);

    // These give access to memory.

    Heap& heap() { return group_.heap; }
    Store& store() { return group_.store; }
    /// Returns a word of the heap: the current shot's if there is one, and otherwise as `uniform` gives it.
    Word read(Word address) {
        return group_.current_lane ? heap().load(address, *group_.current_lane)
                                   : uniform(heap().load(address));
    }
    std::vector<Word> read(Word address, std::size_t count);
    const std::string& string(Word number) const { return group_.string(number); }
    Word add_string(std::string text) { return group_.add_string(std::move(text)); }
    /// Counts memory that will be held until the group ends, and panics once there is too much.
    void charge(std::size_t bytes) { group_.charge(bytes); }
    /// Returns the running side's one `T`, which is made on first use. Sides merge only if theirs are equal.
    template <class T>
    T& local() {
        return locals_.get<T>();
    }
    /// Returns the group's one `T`, which suits a table whose entries never change.
    template <class T>
    T& shared() {
        for (std::any& table : group_.tables) {
            if (T* found = std::any_cast<T>(&table)) return *found;
        }
        return group_.tables.emplace_back().emplace<T>();
    }

    // These act on qubits.

    quantum::Processor& processor() { return processor_; }
    quantum::Modifiers& modifiers();

    // These make outputs for the active lanes.

    /// Returns whether the user wants the outputs of this site.
    bool keeps(std::uint32_t site) const { return group_.environment.is_kept[site]; }
    void output(std::uint32_t site, Datum prepared);
    void output_scalar(std::uint32_t site, const Cell& value);

  private:
    Word split_by_value(const Cell& cell);

    Group& group_;
    Scheduler& scheduler_;
    Locals& locals_;
    quantum::Processor& processor_;
};

}  // namespace hugrun::vm
