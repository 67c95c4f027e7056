#include "runtime/bytecode/reachability.hpp"

#include <algorithm>

namespace hugrun::bytecode {
namespace {

/// A jump or a call.
struct Edge {
    Address target;
    Address source;
};

/// Returns the edges in the order of their targets.
std::vector<Edge> edges_of(const Executable& executable) {
    std::vector<Edge> edges;
    for (Address address = 0; address < executable.code.size(); ++address) {
        const Instruction& instruction = executable.code[address];
        if (instruction.opcode == Opcode::Call) {
            edges.push_back({executable.functions[instruction.d].entry, address});
        } else if (instruction.opcode == Opcode::Switch) {
            for (const Address target : std::span(executable.operands).subspan(instruction.b, instruction.c))
                edges.push_back({target, address});
        } else if (instruction.opcode == Opcode::Jump || is_conditional_jump(instruction.opcode)) {
            edges.push_back({instruction.d, address});
        }
    }
    std::ranges::sort(edges, {}, &Edge::target);
    return edges;
}

}  // namespace

std::vector<bool> find_code_leading_to(const Executable& executable,
                                       bool (*is_wanted)(const Executable&, const Instruction&)) {
    const std::vector<Instruction>& code = executable.code;
    std::vector<bool> leads(code.size());
    std::vector<Address> waiting;
    const auto add = [&](Address address) {
        if (!leads[address]) waiting.push_back(address);
        leads[address] = true;
    };
    for (Address address = 0; address < code.size(); ++address) {
        if (code[address].opcode == Opcode::CallIndirect || is_wanted(executable, code[address]))
            add(address);
    }
    const std::vector<Edge> edges = edges_of(executable);
    while (!waiting.empty()) {
        const Address address = waiting.back();
        waiting.pop_back();
        if (address > 0 && falls_through(code[address - 1].opcode)) add(address - 1);
        for (const Edge& edge : std::ranges::equal_range(edges, address, {}, &Edge::target)) add(edge.source);
    }
    return leads;
}

}  // namespace hugrun::bytecode
