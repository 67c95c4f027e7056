#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hugrun/runtime/batch.hpp"
#include "runtime/bytecode/arguments.hpp"
#include "runtime/bytecode/opcode.hpp"
#include "runtime/lanes/cell.hpp"

namespace hugrun::modules {
class CallLog;
struct Journal;
}  // namespace hugrun::modules

namespace hugrun::vm {

class Group;
using Register = std::uint32_t;
/// An index of `Executable::code`.
using Address = std::uint32_t;

struct Instruction {
    Opcode opcode;
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t c = 0;
    std::uint32_t d = 0;
};

/// The value of an immediate.
constexpr Word extended(std::uint32_t immediate) {
    return static_cast<Word>(static_cast<std::int32_t>(immediate));
}

/// A register holds something of use at the points from `begin` up to `end`. Points count through one
/// function in the order of its code.
struct LiveRange {
    Register where;
    std::uint32_t begin;
    std::uint32_t end;
};

struct Function {
    std::string name;
    Address entry = 0;
    Address end = 0;
    /// Its arguments arrive in the first registers.
    std::uint32_t frame_size = 0;
    /// In the order of their registers, and then of their points.
    std::vector<LiveRange> live_ranges;

    bool is_live(Register where, std::uint32_t point) const;
};

/// An instruction that shots can reach in several ways, and so a place where sides of a group may merge.
struct Meeting {
    Address address;
    std::uint32_t function;
    /// For `Function::is_live`.
    std::uint32_t point;
};

/// The code of a loop, which is contiguous. A jump back to its start names it in `c`.
struct Loop {
    Address first = 0;
    Address last = 0;
};

struct OutputSite {
    std::string tag;
    /// A native prepares the datum of `Other`.
    Column::Kind kind;
    unsigned width = 64;
    /// Of an array.
    std::optional<std::uint32_t> length;

    friend auto operator<=>(const OutputSite&, const OutputSite&) = default;
};

/// An op written in C++. It ends the run by throwing `Panic` or `Error`.
struct Native {
    /// How it runs for a group.
    enum class Lifting : std::uint8_t {
        /// Once for each list of operands that some shots have, with those shots active.
        BySide,
        /// For each shot, or once if the operands are uniform. It touches neither arrays nor qubits nor
        /// locals.
        ByShot,
        /// For each shot in any case.
        AlwaysByShot,
    };

    /// What it is to the tracer, which runs a program once with symbols in place of measured values.
    enum class Role : std::uint8_t {
        /// It may look at any of its operands, and at the contents of any array among them.
        Opaque,
        /// It looks at its operands, but at most copies the elements of arrays.
        IgnoresElements,
        /// It looks at none of its operands, and at most stores them.
        IgnoresOperands,
        /// It looks at a list and an index, and only stores the operands after them.
        EditsList,
        /// These two end a context, which is their one operand.
        DisposesGpuContext,
        DisposesWasmContext,
        /// These four are never run by the tracer.
        CallsGpuModule,
        ReadsGpuResult,
        CallsWasmModule,
        ReadsWasmResult,
    };

    /// For people only: a plugin's function may have any name.
    std::string name;
    Effect effect;
    std::function<void(Group& group, const Word* operands, Word* results)> run;
    Lifting lifting = Lifting::BySide;
    /// Takes the operands of all active shots. It is called in place of running `run` for each shot of a wide
    /// group or, if there is no `run`, always.
    std::function<void(Group& group, std::span<const lanes::Cell> operands, std::span<lanes::Cell> results)>
        run_wide = {};
    Role role = Role::Opaque;

    Native with_role(Role its_role) && {
        role = its_role;
        return std::move(*this);
    }
};

/// What an extension keeps outside a group's registers and arrays. Each thread has its own.
class Resources {
  public:
    virtual ~Resources() = default;
    /// Is called once, by a group, with the log in which calls with side effects are to be recorded.
    virtual void use_log(modules::CallLog&) {}
    /// The journal lasts until `end_shot` has returned.
    virtual void start_shot(modules::Journal&) {}
    /// Releases what the shots of a group still hold, however they ended.
    virtual void end_shot() noexcept = 0;
    /// Takes the place of `end_shot` while the log has pending shots, whose state must be kept.
    virtual void end_with_pending_shots(bool /*has_group_finished*/) noexcept { end_shot(); }
};

/// Turns the slots of a value into what the user sees.
using Decoder = std::function<Datum(Group& group, const Word* slots)>;

/// The node of the graph that an instruction came from.
struct Place {
    std::uint32_t node = 0;
    /// An index of `Executable::function_names`.
    std::uint32_t function = 0;
    /// The place of the call that was inlined to bring it here, or 0.
    std::uint32_t caller = 0;
    std::optional<SourceLine> source;
};

/// A lowered program. Instructions refer to these tables by index.
struct Executable {
    std::vector<Instruction> code;
    std::vector<std::uint32_t> operands;
    /// The first is where a shot starts. One that was inlined everywhere has no code.
    std::vector<Function> functions;
    /// In order of address.
    std::vector<Meeting> meetings;
    /// By address: whether it is one of those.
    std::vector<std::uint8_t> is_meeting;
    /// The first stands for a cycle that is not a natural loop.
    std::vector<Loop> loops = {{}};
    /// By address: an index of `places`, whose first entry stands for nowhere.
    std::vector<std::uint32_t> origins;
    std::vector<Place> places;
    std::vector<std::string> function_names;
    std::vector<Parameter> parameters;

    std::vector<ScalarFunction> scalar_functions;
    std::vector<Native> natives;
    std::vector<OutputSite> outputs;
    std::vector<std::uint32_t> array_sizes;
    std::vector<Word> static_data;
    std::vector<std::string> strings;
    std::vector<std::function<std::unique_ptr<Resources>(const std::atomic<bool>& interrupt)>> resources;

    /// Gives a list of the entry point's results.
    Decoder decode_return;
    std::vector<std::string> notes;
    /// How many shots a group may have.
    std::uint32_t most_lanes = UINT32_MAX;
    /// Whether it calls a module or a plugin that must not see a shot's calls twice.
    bool has_side_effects = false;
    /// Whether a plugin may keep handles of the group's store, where the garbage collector cannot see them.
    bool lends_handles = false;
};

std::string disassemble(const Executable& executable);

}  // namespace hugrun::vm
