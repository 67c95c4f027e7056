#include "extension/fail.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::bytecode {
namespace {

using GateName = std::string_view (*)(std::uint32_t index);

std::string marked(char mark, std::span<const std::uint32_t> numbers) {
    std::string text;
    for (const std::uint32_t number : numbers) text += fmt::format(" {}{}", mark, number);
    return text;
}

std::string registers(std::span<const Register> list) { return marked('r', list); }

std::string listed(const Executable& executable, const Instruction& instruction, GateName gate_name) {
    const std::uint32_t* list = executable.operands.data() + instruction.b;
    std::string text = registers({list, instruction.a});
    switch (instruction.opcode) {
        case Opcode::Gate: return fmt::format(" {}{}", gate_name(instruction.d), text);
        case Opcode::Output:
            return fmt::format(" \"{}\"{}", printable(executable.outputs[instruction.d].tag), text);
        case Opcode::Call:
            return fmt::format(" {}{}", printable(executable.functions[instruction.d].name), text);
        case Opcode::Native:
            return fmt::format(" {}{} ->{}", executable.natives[instruction.d].name, text,
                               registers({list + instruction.a, instruction.c}));
        default: return text;
    }
}

std::string operands(const Executable& executable, const Instruction& instruction, GateName gate_name) {
    const auto [opcode, a, b, c, d] = instruction;
    switch (info(opcode).format) {
        case Format::Listed: return listed(executable, instruction, gate_name);
        case Format::Immediate: return fmt::format(" r{} r{} {}", a, b, static_cast<std::int32_t>(c));
        case Format::Jump: return fmt::format(" r{} r{} @{}", a, b, d);
        case Format::JumpImmediate: return fmt::format(" r{} {} @{}", a, static_cast<std::int32_t>(b), d);
        case Format::Direct: break;
    }
    if (opcode == Opcode::Const) return fmt::format(" r{} {}", a, as_signed(Word{c} << 32 | b));
    if (opcode == Opcode::Jump) return fmt::format(" @{}", d);
    if (opcode == Opcode::Switch) {
        return fmt::format(" r{}{}", a, marked('@', std::span(executable.operands).subspan(b, c)));
    }
    const Register fields[] = {a, b, c, d};
    const std::size_t count = info(opcode).results + info(opcode).operands;
    return registers({fields, count}) + (count < 4 && d != 0 ? fmt::format(" {}", d) : "");
}

}  // namespace

std::string disassemble(const Executable& executable, GateName gate_name) {
    std::string text;
    for (const Function& function : executable.functions) {
        if (function.entry == function.end) continue;
        text += fmt::format("{}: {}\n", printable(function.name), counted(function.frame_size, "register"));
        for (Address address = function.entry; address < function.end; ++address) {
            const Instruction& instruction = executable.code[address];
            text += fmt::format("{:5}{} {}{}\n", address, executable.is_merge_point[address] != 0 ? '*' : ' ',
                                info(instruction.opcode).name, operands(executable, instruction, gate_name));
        }
    }
    return text;
}

}  // namespace hugrun::bytecode
