#pragma once

#include <any>
#include <atomic>
#include <list>

#include "runtime/bytecode/executable.hpp"
#include "runtime/modules/call_log.hpp"
#include "runtime/vm/heap.hpp"
#include "runtime/vm/store.hpp"

namespace hugrun {
struct SimulationOptions;
}

namespace hugrun::vm {

using bytecode::Address;
using bytecode::Executable;
using bytecode::Instruction;
using bytecode::Opcode;
using bytecode::Register;

class Expectations;
class Results;
class ShotArguments;

/// What all the groups of a run share.
struct Environment {
    const Executable& executable;
    const SimulationOptions& simulation;
    std::uint64_t seed;
    bytecode::Arguments arguments;
    /// Says for each output site whether the user wants it.
    std::vector<bool> is_kept;
    /// Once this is set, a running group soon stops.
    const std::atomic<bool>& interrupt;
    /// The shots whose calls of decoders are logged, in ascending order.
    std::vector<std::uint64_t> logged_shots;
    /// These two are null unless the run has them.
    const ShotArguments* shot_arguments = nullptr;
    const Expectations* expectations = nullptr;
};

/// The classical data that all the sides of the running group share. One object serves one group of shots
/// after another, on one thread.
struct Group {
    /// The pool must outlive this, and the results too.
    Group(const Environment& environment, lanes::Pool& pool);

    /// Frees what the last group left.
    void clear();
    /// Tells the resources that the group has ended, or has been given up.
    void end_resources(bool has_finished);

    /// Counts memory that will be held until the group ends, and panics once there is too much.
    void charge(std::size_t bytes);
    /// Strings are numbered: first the program's, and then those that this group has made.
    const std::string& string(Word number) const;
    Word add_string(std::string text);

    const Environment& environment;
    lanes::Lanes lanes;
    modules::CallLog calls;
    std::vector<std::unique_ptr<bytecode::Resources>> resources;
    Heap heap;
    Store store;
    Results* results = nullptr;
    /// It is set while a native runs, or a returned value is read, for one shot.
    std::optional<lanes::Lane> current_lane;
    /// Natives keep tables here, at most one of each type.
    std::list<std::any> tables;
    std::size_t charged_bytes = 0;

  private:
    std::vector<std::string> strings_;
    /// So many of the strings were made for pending shots, whose recorded answers may name them.
    std::size_t pending_strings_ = 0;
};

}  // namespace hugrun::vm
