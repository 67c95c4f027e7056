#include "runtime/lower/builder.hpp"

#include <numeric>

#include "extension/fail.hpp"

namespace hugrun::ir {
namespace {

/// About what an instruction or a block weighs, in words of operands.
constexpr std::size_t kOverhead = 16;

}  // namespace

void Builder::charge(std::size_t words) {
    if (words > budget_) {
        fail(Code::LimitExceeded,
             "the program's generic functions, constants or tuples expand too far to run");
    }
    budget_ -= words;
}

Values Builder::emit(Instruction instruction) {
    charge(kOverhead + instruction.operands.size() + instruction.result_count);
    Values results(instruction.result_count);
    std::iota(results.begin(), results.end(), instruction.result);
    instruction.origin = origin_;
    function_.blocks[block_].instructions.push_back(std::move(instruction));
    return results;
}

Values Builder::emit(Opcode opcode, Values operands, std::span<const Slot> results, std::uint32_t immediate) {
    return emit(function_.make(opcode, std::move(operands), results, immediate));
}

Value Builder::emit(Opcode opcode, Values operands, Slot result, std::uint32_t immediate) {
    return emit(opcode, std::move(operands), {&result, 1}, immediate)[0];
}

Value Builder::scalar(Opcode opcode, Value a, Value b) { return emit(function_.make(opcode, a, b))[0]; }

void Builder::end(Opcode opcode, Values operands, std::vector<Edge> edges) {
    charge(kOverhead + operands.size());
    for (const Edge& edge : edges) charge(edge.arguments.size());
    function_.blocks[block_].end = {opcode, origin_, std::move(operands), std::move(edges)};
}

void Builder::stop(Opcode panic_or_exit, Value signal, Value message) {
    end(panic_or_exit, {signal, message});
    move_to(function_.add_block());
}

Values Builder::choose(Value index, std::size_t count, std::span<const Slot> results,
                       const std::function<Values(std::size_t)>& arm) {
    const BlockId join = function_.add_block(results);
    std::vector<Edge> edges;
    for (std::size_t i = 0; i < count; ++i) edges.push_back({function_.add_block(), {}});
    end(Opcode::Switch, {index}, edges);
    for (std::size_t i = 0; i < count; ++i) {
        move_to(edges[i].target);
        jump(join, arm(i));
    }
    move_to(join);
    return function_.blocks[join].parameters;
}

Values Builder::repeat(Value count, const Values& initial, std::span<const Slot> slots,
                       const std::function<Values(Value, Values)>& body) {
    const BlockId header = function_.add_block(slots);
    Values carried = function_.blocks[header].parameters;
    const Value index = function_.blocks[header].parameters.emplace_back(function_.fresh(Slot::Data));
    const BlockId inside = function_.add_block();
    const BlockId after = function_.add_block();
    jump(header, joined(initial, Values{constant(0)}));
    move_to(header);
    end(Opcode::Switch, {scalar(Opcode::LtU, index, count)}, {{after, {}}, {inside, {}}});
    move_to(inside);
    Values next = body(index, carried);
    next.push_back(with_constant(Opcode::Add, index, 1));
    jump(header, std::move(next));
    move_to(after);
    return carried;
}

}  // namespace hugrun::ir
