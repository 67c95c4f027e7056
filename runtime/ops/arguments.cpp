// tket.argument. The same handler gives an entry point its own inputs.

#include <algorithm>

#include "extension/fail.hpp"
#include "runtime/ops/built_in.hpp"
#include "runtime/vm/native_context.hpp"
#include "runtime/vm/shot_arguments.hpp"

namespace hugrun::ops {
namespace {

std::uint32_t parameter(Lowering& lowering, std::string_view name, const Type& type) {
    std::vector<bytecode::Parameter>& parameters = lowering.executable.parameters;
    const auto known = std::ranges::find(parameters, name, &bytecode::Parameter::name);
    if (known != parameters.end() && known->type != type) {
        fail(Code::TypeMismatch, "the argument {} is read as {} and as {}", printable(name),
             to_string(known->type), to_string(type));
    }
    if (known != parameters.end()) return static_cast<std::uint32_t>(known - parameters.begin());
    if (!bytecode::can_be_argument(type)) {
        fail(Code::Unsupported,
             "the argument {} is a {}, but only bools, integers, floats and arrays of them can be given",
             printable(name), to_string(type));
    }
    parameters.push_back({std::string(name), type});
    return static_cast<std::uint32_t>(parameters.size() - 1);
}

Values read_argument(const OpUse& use) {
    Emitter& emit = use.emit;
    const Type& type = use.output_type(0);
    const std::uint32_t index = parameter(emit.lowering, use.argument(0).text(), type);
    const auto read = [index](vm::NativeContext& group, std::size_t element) {
        return vm::ShotArguments::read(group.environment(), group.lanes(), index, element);
    };
    if (use.output_slots()[0] != Slot::Handle) {
        const auto run = [read](vm::NativeContext& group, std::span<const lanes::Cell>,
                                std::span<lanes::Cell> out) { out[0] = read(group, 0); };
        return emit.call_native({.name = "read_argument", .effect = Effect::Reads, .run_wide = run}, {},
                                use.output_slots());
    }
    const auto fill = [read, length = Array(emit, type).length()](vm::NativeContext& group, const Word* array,
                                                                  Word*) {
        for (std::size_t i = 0; i < length; ++i) group.heap().store(*array + length + i, read(group, i));
    };
    const Value array = Array(emit, type).allocate();
    emit.call_native({.name = "read_argument",
                      .effect = Effect::Classical,
                      .run = fill,
                      .role = Native::Role::IgnoresElements},
                     {array});
    return {array};
}

}  // namespace

void add_arguments(Library& library) { library.add_op("tket.argument", "read_arg", read_argument); }

}  // namespace hugrun::ops
