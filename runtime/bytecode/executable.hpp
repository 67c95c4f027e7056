// runtime/bytecode: the form in which a program runs.
//
// lower/ makes an `Executable` from a graph, and vm/ runs it. Start with `Executable` below, then read the
// table of opcodes in opcode.hpp. To add an operation, prefer a `Native` (native.hpp), which needs no change
// here. A new scalar opcode is one row of scalar.hpp. Any other opcode is a row of opcode.hpp and a handler
// in vm/interpreter.cpp.

#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "hugrun/runtime/batch.hpp"
#include "runtime/bytecode/arguments.hpp"
#include "runtime/bytecode/native.hpp"

namespace hugrun::bytecode {

using Register = std::uint32_t;
/// An index of `Executable::code`.
using Address = std::uint32_t;

/// The opcode's row in opcode.hpp says what each of the four fields means.
struct Instruction {
    Opcode opcode;
    std::uint32_t a = 0;
    std::uint32_t b = 0;
    std::uint32_t c = 0;
    std::uint32_t d = 0;
};

/// Returns the value of an immediate operand, which is sign-extended.
constexpr Word extended(std::uint32_t immediate) {
    return static_cast<Word>(static_cast<std::int32_t>(immediate));
}

/// Says that a register holds a value that is still needed at the points from `begin` up to `end`. Points
/// count through one function in the order of its code.
struct LiveRange {
    Register where;
    std::uint32_t begin;
    std::uint32_t end;
};

struct Function {
    std::string name;
    Address entry = 0;
    Address end = 0;
    /// How many registers a call needs. The arguments arrive in the first ones.
    std::uint32_t frame_size = 0;
    /// They are sorted by register, and then by point.
    std::vector<LiveRange> live_ranges;

    bool is_live(Register where, std::uint32_t point) const;
};

/// An instruction that shots can reach by several paths, so that the sides of a group may merge there.
struct MergePoint {
    Address address;
    std::uint32_t function;
    /// The instruction's point, as `Function::is_live` takes it.
    std::uint32_t point;
};

/// The addresses of a loop's code, which is contiguous. A jump back to its start has its index in `c`.
struct Loop {
    Address first = 0;
    Address last = 0;
};

/// Describes the outputs that have one tag and one type.
struct OutputSite {
    std::string tag;
    /// For the kind `Other`, a native makes the datum.
    Column::Kind kind;
    unsigned width = 64;
    /// It is set if the output is an array.
    std::optional<std::uint32_t> length;
    /// For a state output, this is the number of qubits that it lists, which an expectation may act on.
    std::optional<std::uint32_t> expectation_qubits = {};

    friend auto operator<=>(const OutputSite&, const OutputSite&) = default;
};

/// The node of the graph that an instruction came from.
struct Place {
    std::uint32_t node = 0;
    /// An index of `Executable::function_names`.
    std::uint32_t function = 0;
    /// The place of the call that was inlined to bring the instruction here, or 0.
    std::uint32_t caller = 0;
    std::optional<SourceLine> source;
};

/// A lowered program. Instructions refer to these tables by index.
struct Executable {
    std::vector<Instruction> code;
    /// The lists of registers and of jump targets that do not fit in an instruction.
    std::vector<std::uint32_t> operands;
    /// A shot starts in the first function. A function that was inlined everywhere has no code.
    std::vector<Function> functions;
    /// They are sorted by address.
    std::vector<MergePoint> merge_points;
    /// Says for each address whether it is one of `merge_points`.
    std::vector<std::uint8_t> is_merge_point;
    /// Says for each address whether the code from there to its function's return may do anything with qubits
    /// but free them.
    std::vector<bool> leads_to_qubits;
    /// The first entry stands for any cycle that is not a natural loop.
    std::vector<Loop> loops = {{}};
    /// Gives for each address an index of `places`, whose first entry stands for no place.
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
    /// Each thread calls these once, to make its own resources.
    std::vector<std::function<std::unique_ptr<Resources>(const std::atomic<bool>& interrupt)>> resources;

    /// Gives a list of the entry point's results.
    DatumDecoder decode_return;
    std::vector<std::string> notes;
    /// The most shots that a group may have.
    std::uint32_t most_lanes = UINT32_MAX;
    /// Whether the program calls a module or a plugin that must not see a shot's calls twice.
    bool has_side_effects = false;
    /// Whether a plugin may keep handles of the group's store, where the garbage collector cannot see them.
    bool lends_handles = false;

    /// Returns the registers that an instruction of the format `Listed` reads.
    std::span<const Register> operands_of(const Instruction& instruction) const {
        return {operands.data() + instruction.b, instruction.a};
    }
    /// Returns the registers that a `Native` instruction writes.
    std::span<const Register> results_of(const Instruction& instruction) const {
        return {operands.data() + instruction.b + instruction.a, instruction.c};
    }
};

/// Returns, for each output site, whether it has one of the tags. Throws `Error` for a tag that no site has.
std::vector<bool> sites_tagged(const Executable& executable, std::span<const std::string> tags);

/// Appends an instruction's place, and then those of the calls that were inlined to bring it there.
void append_place(const Executable& executable, Address address, std::vector<StackFrame>& stack);

/// Returns the code as text. `gate_name` names the gate that has this index in the table of gates.
std::string disassemble(const Executable& executable, std::string_view (*gate_name)(std::uint32_t index));

}  // namespace hugrun::bytecode
