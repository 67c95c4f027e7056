#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "hugrun/runtime/shot.hpp"
#include "runtime/vm/arguments.hpp"
#include "runtime/vm/opcode.hpp"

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
    std::vector<LiveRange> live_ranges;

    std::vector<Register> live_at(std::uint32_t point) const;
};

/// What a group whose shots disagree at a conditional jump needs to know.
struct Branch {
    Address address;

    /// Where all the shots that neither panic nor exit meet again. Nothing if that is the function's return.
    std::optional<Address> join;
    /// For `Function::live_at`.
    std::uint32_t join_point = 0;
    /// Up to the join, calls included, there is only classical work, Paulis, outputs and panics, and every
    /// path brings the same handles there.
    bool maskable = false;
};

struct OutputSite {
    enum class Kind : std::uint8_t { Bool, Signed, Unsigned, Float, /** Made whole by a native. */ Prepared };

    std::string tag;
    Kind kind;
    unsigned width = 64;
    /// Of an array.
    std::optional<std::uint32_t> length;
};

/// An op written in C++. It sees one shot, and ends it by throwing `Panic`.
struct Native {
    std::string name;
    Effect effect;
    std::function<void(Group& group, const Word* operands, Word* results)> run;
};

/// What an extension keeps outside a group's registers and arrays. Each thread has its own.
class Resources {
  public:
    virtual ~Resources() = default;
    /// Releases what the shot still holds, however it ended.
    virtual void end_shot() noexcept = 0;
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
    std::vector<Branch> branches;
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
};

std::string disassemble(const Executable& executable);

}  // namespace hugrun::vm
