#include "runtime/lower/ir.hpp"

#include "extension/fail.hpp"

namespace hugrun::ir {

Value Function::constant(Word word) {
    const auto [entry, is_new] = constants_.try_emplace(word, static_cast<Value>(values_.size()));
    if (is_new) values_.push_back({word, word <= 1 ? Slot::Bit : Slot::Data, false});
    return entry->second;
}

Value Function::fresh(Slot slot) {
    constexpr std::size_t kMostValues = 200'000'000;
    if (values_.size() >= kMostValues) {
        fail(Code::LimitExceeded, "{} computes more than {} values", printable(name), kMostValues);
    }
    values_.push_back({0, slot, true});
    return static_cast<Value>(values_.size() - 1);
}

Values Function::fresh(std::span<const Slot> slots) {
    Values values;
    values.reserve(slots.size());
    for (const Slot slot : slots) values.push_back(fresh(slot));
    return values;
}

BlockId Function::add_block(std::span<const Slot> parameters) {
    blocks.push_back({.parameters = fresh(parameters)});
    return static_cast<BlockId>(blocks.size() - 1);
}

Instruction Function::make(Opcode opcode, Values operands, std::span<const Slot> results,
                           std::uint32_t immediate) {
    const auto first = static_cast<Value>(values_.size());
    for (const Slot slot : results) fresh(slot);
    return {opcode,
            bytecode::info(opcode).effect,
            immediate,
            0,
            std::move(operands),
            results.empty() ? 0 : first,
            static_cast<std::uint32_t>(results.size())};
}

Instruction Function::make(Opcode opcode, Value a, Value b) {
    const int bits = (slot(a) == Slot::Bit ? 1 : 0) + (slot(b) == Slot::Bit ? 1 : 0);
    const bool is_bit = bytecode::is_comparison(opcode) || (opcode == Opcode::And && bits > 0) ||
                        ((opcode == Opcode::Or || opcode == Opcode::Xor) && bits == 2);
    const Slot result = is_bit ? Slot::Bit : Slot::Data;
    return make(opcode, {a, b}, {&result, 1});
}

std::size_t Function::size() const {
    std::size_t size = 0;
    for (const Block& block : blocks) size += 1 + block.instructions.size();
    return size;
}

Value Copier::operator()(Value original) {
    if (const auto copy = copies_.find(original); copy != copies_.end()) return copy->second;
    if (&from_ == &to_ || original == Function::kUndefined) return original;
    return to_.constant(from_.known(original).value());
}

Block Copier::copy(const Block& block) {
    Block copy = block;
    std::erase_if(copy.parameters, [&](Value parameter) { return copies_.contains(parameter); });
    copy.for_each_definition([&](Value original) { map(original, to_.fresh(from_.slot(original))); });
    for (Value& parameter : copy.parameters) parameter = (*this)(parameter);
    for (Instruction& instruction : copy.instructions) {
        if (instruction.result_count > 0) instruction.result = (*this)(instruction.result);
    }
    Block::for_each_use(copy, [&](Value& use) { use = (*this)(use); });
    return copy;
}

}  // namespace hugrun::ir
