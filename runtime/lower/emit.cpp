#include "runtime/lower/emit.hpp"

#include <algorithm>

#include "runtime/gates/gates.hpp"
#include "runtime/lower/prepare.hpp"
#include "runtime/lower/registers.hpp"
#include "runtime/lower/spill.hpp"

namespace hugrun::ir {
namespace {

using bytecode::Address;
using bytecode::Register;

class FunctionEmitter {
  public:
    FunctionEmitter(Function& function, bytecode::Executable& executable)
        : function_(function),
          executable_(executable),
          code_(executable.code),
          flow_(split_edges(function)),
          loops_(flow_),
          layout_(lay_out(function, flow_, loops_)),
          forwards_(flow_.size()),
          addresses_(flow_.size()) {
        prepare_instructions(function, loops_);
        spill_long_lived_values(function, flow_, executable.array_sizes);
        allocation_ = allocate_registers(function, flow_, loops_, layout_);
        uses_ = use_counts(function);
    }

    bytecode::Function run() {
        const auto entry = static_cast<Address>(code_.size());
        for (auto id = static_cast<BlockId>(flow_.size()); id-- > 0;) {
            const BlockId target = is_empty(id) ? flow_.out(id)[0].to : id;
            // A cycle of empty blocks must keep one, so a jump backwards is followed only to a block with
            // code.
            forwards_[id] = target > id ? forwards_[target] : is_empty(target) ? id : target;
        }
        std::erase_if(layout_, [&](BlockId id) { return forwards_[id] != id; });
        for (std::size_t i = 0; i < layout_.size(); ++i) {
            next_ = i + 1 < layout_.size() ? layout_[i + 1] : kNone;
            emit_block(layout_[i]);
        }
        link(entry);
        find_merge_points(entry);
        std::ranges::sort(allocation_.live_ranges, {}, [](const bytecode::LiveRange& range) {
            return std::pair(range.where, range.begin);
        });
        return {function_.name, entry, static_cast<Address>(code_.size()), frame_size(),
                std::move(allocation_.live_ranges)};
    }

  private:
    Register where(Value value) const { return allocation_.registers[value]; }
    std::uint32_t frame_size() const { return allocation_.spare + 1; }

    bool needs_move(const Edge& edge, std::size_t i) const {
        const Value argument = edge.arguments[i];
        return argument != Function::kUndefined &&
               (!function_.is_computed(argument) ||
                where(argument) != where(function_.blocks[edge.target].parameters[i]));
    }

    bool is_empty(BlockId id) const {
        const Block& block = function_.blocks[id];
        if (id == 0 || !block.instructions.empty() || !block.end.is(Opcode::Jump)) return false;
        for (std::size_t i = 0; i < block.end.edges[0].arguments.size(); ++i) {
            if (needs_move(block.end.edges[0], i)) return false;
        }
        return true;
    }

    /// Returns the comparison that becomes part of the block's branch, if any.
    const Instruction* fused_comparison(const Block& block) const {
        if (block.end.edges.size() != 2 || block.instructions.empty()) return nullptr;
        const Instruction& last = block.instructions.back();
        const bool fuses = bytecode::is_comparison(last.opcode) && last.result == block.end.operands[0];
        return fuses && uses_[last.result] == 1 ? &last : nullptr;
    }

    void emit_block(BlockId id) {
        const Block& block = function_.blocks[id];
        addresses_[id] = static_cast<Address>(code_.size());
        std::uint32_t point = allocation_.starts[id];
        for (const Instruction& instruction : block.instructions) {
            if (&instruction != fused_comparison(block)) emit_instruction(instruction);
            point += 2;
            if (may_part(instruction))
                merge_points_.push_back({static_cast<Address>(code_.size()), number(), point});
            executable_.origins.resize(code_.size(),
                                       instruction.effect > Effect::Reads ? instruction.origin : 0);
        }
        if (block.end.is(Opcode::Jump)) {
            emit_moves(block.end.edges[0]);
            emit_jump(id, forwards_[block.end.edges[0].target]);
        } else if (block.end.is(Opcode::Switch)) {
            emit_branch(id);
        } else {
            emit_instruction({.opcode = block.end.opcode, .operands = block.end.operands});
        }
        executable_.origins.resize(code_.size(), block.end.origin);
        for (BlockId loop = loops_.loop_of(id); loop != kNone; loop = loops_.outer(loop)) {
            const auto [entry, is_new] = loop_numbers_.try_emplace(loop, executable_.loops.size());
            if (is_new) executable_.loops.push_back({addresses_[id]});
            executable_.loops[entry->second].last = static_cast<Address>(code_.size()) - 1;
        }
    }

    /// Returns whether the instruction may split a side, so that sides may merge after it.
    static bool may_part(const Instruction& instruction) {
        const Opcode opcode = instruction.opcode;
        return opcode == Opcode::Call || opcode == Opcode::CallIndirect || opcode == Opcode::Native ||
               (opcode == Opcode::Gate && quantum::gates()[instruction.immediate].angles > 0);
    }

    std::uint32_t number() const { return static_cast<std::uint32_t>(executable_.functions.size()); }

    void emit_constant(Register to, Word word) {
        code_.push_back(
            {Opcode::Const, to, static_cast<std::uint32_t>(word), static_cast<std::uint32_t>(word >> 32)});
    }

    void emit_instruction(const Instruction& instruction) {
        const auto& [opcode, effect, immediate, origin, operands, result, result_count] = instruction;
        if (opcode == Opcode::Const) return emit_constant(where(result), *function_.known(operands[0]));
        if (has_immediate(function_, instruction)) {
            const auto word = static_cast<std::uint32_t>(*function_.known(operands[1]));
            return code_.push_back(
                {bytecode::with_immediate(opcode), where(result), where(operands[0]), word});
        }
        if (bytecode::info(opcode).format == bytecode::Format::Direct) {
            std::uint32_t fields[] = {0, 0, 0, immediate};
            if (result_count == 1) fields[0] = where(result);
            std::ranges::transform(operands, fields + result_count,
                                   [&](Value value) { return where(value); });
            return code_.push_back({opcode, fields[0], fields[1], fields[2], fields[3]});
        }
        std::vector<std::uint32_t>& list = executable_.operands;
        const bool is_call = opcode == Opcode::Call || opcode == Opcode::CallIndirect;
        code_.push_back({opcode, static_cast<std::uint32_t>(operands.size()),
                         static_cast<std::uint32_t>(list.size()), is_call ? frame_size() : result_count,
                         immediate});
        for (const Value operand : operands) list.push_back(where(operand));
        for (std::uint32_t i = 0; i < result_count; ++i) list.push_back(where(result + i));
    }

    /// All parameters are written at once, so a register is overwritten only when no move still reads it.
    void emit_moves(const Edge& edge) {
        const Values& parameters = function_.blocks[edge.target].parameters;
        std::unordered_map<Register, Register> sources;
        std::unordered_map<Register, std::uint32_t> readers;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (!needs_move(edge, i) || !function_.is_computed(edge.arguments[i])) continue;
            ++readers[sources[where(parameters[i])] = where(edge.arguments[i])];
        }
        const auto move_chain = [&](Register to, std::optional<Register> saved) {
            for (auto move = sources.find(to); move != sources.end() && readers[to] == 0;
                 move = sources.find(to)) {
                code_.push_back({Opcode::Move, to, move->second == saved ? allocation_.spare : move->second});
                --readers[to = move->second];
                sources.erase(move);
            }
        };
        for (const Value parameter : parameters) move_chain(where(parameter), std::nullopt);
        for (const Value parameter : parameters) {
            const Register in_cycle = where(parameter);
            if (!sources.contains(in_cycle)) continue;
            code_.push_back({Opcode::Move, allocation_.spare, in_cycle});
            readers[in_cycle] = 0;
            move_chain(in_cycle, in_cycle);
        }
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (!needs_move(edge, i) || function_.is_computed(edge.arguments[i])) continue;
            emit_constant(where(parameters[i]), *function_.known(edge.arguments[i]));
        }
    }

    /// A jump back to a loop's test becomes a copy of the test.
    void emit_jump(BlockId from, BlockId to) {
        if (to == next_) return;
        const Block& target = function_.blocks[to];
        const bool only_tests = target.end.edges.size() == 2 &&
                                target.instructions.size() == (fused_comparison(target) != nullptr ? 1 : 0);
        if (to <= from && only_tests) return emit_branch(to);
        code_.push_back({.opcode = Opcode::Jump, .d = to});
    }

    void emit_branch(BlockId id) {
        const Block& block = function_.blocks[id];
        executable_.origins.resize(code_.size() + 1, block.end.origin);
        const std::vector<Edge>& edges = block.end.edges;
        if (edges.size() != 2) {
            code_.push_back({Opcode::Switch, where(block.end.operands[0]),
                             static_cast<std::uint32_t>(executable_.operands.size()),
                             static_cast<std::uint32_t>(edges.size())});
            for (const Edge& edge : edges) executable_.operands.push_back(forwards_[edge.target]);
            return;
        }
        BlockId taken = forwards_[edges[1].target];
        BlockId other = forwards_[edges[0].target];
        const Instruction* comparison = fused_comparison(block);
        Opcode test = comparison != nullptr ? comparison->opcode : Opcode::Ne;
        // Falling through is free. Failing that, the side that stays in the loop should not need two jumps.
        if (taken == next_ || (other != next_ && loops_.depth(other) > loops_.depth(taken))) {
            std::swap(taken, other);
            test = bytecode::info(test).negated;
        }
        bytecode::Instruction jump{bytecode::with_immediate(bytecode::as_jump(test)),
                                   where(block.end.operands[0]), 0, 0, taken};
        if (comparison != nullptr) {
            const bool immediate = has_immediate(function_, *comparison);
            const Value b = comparison->operands[1];
            if (!immediate) jump.opcode = bytecode::as_jump(test);
            jump.a = where(comparison->operands[0]);
            jump.b = immediate ? static_cast<std::uint32_t>(*function_.known(b)) : where(b);
        }
        code_.push_back(jump);
        if (other != next_) code_.push_back({.opcode = Opcode::Jump, .d = other});
    }

    /// Turns the blocks that jumps name into addresses, and fuses bounds checks with their accesses.
    void link(Address entry) {
        for (Address address = entry; address < code_.size(); ++address) {
            bytecode::Instruction& instruction = code_[address];
            if (is_jump(instruction)) {
                if (addresses_[instruction.d] <= address)
                    instruction.c = repeated_loop(address, instruction.d);
                instruction.d = addresses_[instruction.d];
            } else if (instruction.opcode == Opcode::Switch) {
                for (Address& target :
                     std::span(executable_.operands).subspan(instruction.b, instruction.c)) {
                    target = addresses_[target];
                }
            }
            if (instruction.opcode != Opcode::JumpGeUImm) continue;
            if (code_[address + 1].opcode == Opcode::Get) instruction.opcode = Opcode::GuardedGet;
            if (code_[address + 1].opcode == Opcode::Set) instruction.opcode = Opcode::GuardedSet;
        }
    }

    static bool is_jump(const bytecode::Instruction& instruction) {
        const bytecode::Format format = bytecode::info(instruction.opcode).format;
        return instruction.opcode == Opcode::Jump || format == bytecode::Format::Jump ||
               format == bytecode::Format::JumpImmediate;
    }

    /// Returns the innermost loop that holds both ends of a jump.
    std::uint32_t repeated_loop(Address from, BlockId to) const {
        for (BlockId loop = loops_.loop_of(to); loop != kNone; loop = loops_.outer(loop)) {
            if (from <= executable_.loops[loop_numbers_.at(loop)].last) return loop_numbers_.at(loop);
        }
        return 0;
    }

    /// Adds the blocks that the code enters by several paths.
    void find_merge_points(Address entry) {
        std::vector<std::uint32_t> entries(code_.size() - entry + 1);
        for (Address address = entry; address < code_.size(); ++address) {
            const auto [opcode, a, b, c, d] = code_[address];
            if (is_jump(code_[address])) ++entries[d - entry];
            if (opcode == Opcode::Switch) {
                for (const Address target : std::span(executable_.operands).subspan(b, c))
                    ++entries[target - entry];
            } else if (opcode != Opcode::Jump && opcode != Opcode::Return && opcode != Opcode::Panic &&
                       opcode != Opcode::Exit) {
                ++entries[address + 1 - entry];
            }
        }
        // Shots leave a loop at different times.
        for (BlockId id = 0; id < flow_.size(); ++id) {
            for (const Digraph::Arc& arc : flow_.out(id)) {
                if (loops_.loop_of(id) != kNone && loops_.loop_of(arc.to) != loops_.loop_of(id))
                    ++entries[addresses_[forwards_[arc.to]] - entry];
            }
        }
        for (const BlockId id : layout_) {
            if (entries[addresses_[id] - entry] > 1)
                merge_points_.push_back({addresses_[id], number(), allocation_.starts[id]});
        }
        // Where several share an address, the last one is the point of the instruction there.
        std::ranges::stable_sort(merge_points_, {}, &bytecode::MergePoint::address);
        executable_.is_merge_point.resize(code_.size());
        for (const bytecode::MergePoint& each : merge_points_) {
            if (std::exchange(executable_.is_merge_point[each.address], 1) != 0)
                executable_.merge_points.pop_back();
            executable_.merge_points.push_back(each);
        }
    }

    const Function& function_;
    bytecode::Executable& executable_;
    std::vector<bytecode::Instruction>& code_;
    Digraph flow_;
    Loops loops_;
    std::vector<BlockId> layout_;
    Allocation allocation_;
    std::vector<std::uint32_t> uses_;
    std::vector<BlockId> forwards_;  // By block: the first one from it on that has code.
    std::vector<Address> addresses_;
    std::vector<bytecode::MergePoint> merge_points_;
    std::unordered_map<BlockId, std::uint32_t> loop_numbers_;
    BlockId next_ = kNone;
};

}  // namespace

void remove_unused_functions(Module& module) {
    const auto indirect = static_cast<std::uint32_t>(module.functions.size());
    std::vector<Digraph::Arc> calls;
    for (std::uint32_t id = 0; id < indirect; ++id) {
        if (module.is_loaded[id]) calls.push_back({indirect, id});
        sort_blocks(module.functions[id]);
        for (const Block& block : module.functions[id].blocks) {
            for (const Instruction& instruction : block.instructions) {
                if (instruction.opcode == Opcode::Call) calls.push_back({id, instruction.immediate});
                if (instruction.opcode == Opcode::CallIndirect) calls.push_back({id, indirect});
            }
        }
    }
    std::vector<bool> used(indirect + 1);
    for (const std::uint32_t id : Digraph(indirect + 1, calls).reverse_post_order(0)) used[id] = true;
    for (std::uint32_t id = 0; id < indirect; ++id) {
        if (!used[id]) module.functions[id].blocks.clear();
    }
}

void emit(Module& module, bytecode::Executable& executable) {
    for (Function& function : module.functions) {
        if (function.blocks.empty()) {
            executable.functions.push_back({function.name});
            continue;
        }
        executable.functions.push_back(FunctionEmitter(function, executable).run());
    }
    executable.scalar_functions = std::move(module.scalar_functions);
}

}  // namespace hugrun::ir
