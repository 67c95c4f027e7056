#include <utility>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {
namespace {

/// Says for each function whether it may draw. The last entry is for calls through values: all loaded
/// functions must take the same arguments, so if one of them draws, all count as drawing.
std::vector<bool> random_functions(const Module& module) {
    const auto indirect = static_cast<std::uint32_t>(module.functions.size());
    const std::uint32_t draw = indirect + 1;
    std::vector<Digraph::Arc> taints;
    for (std::uint32_t id = 0; id < indirect; ++id) {
        if (module.is_loaded[id]) taints.insert(taints.end(), {{id, indirect}, {indirect, id}});
        for (const Block& block : module.functions[id].blocks) {
            for (const Instruction& instruction : block.instructions) {
                if (instruction.effect == Effect::Random) taints.push_back({draw, id});
                if (instruction.opcode == Opcode::Call) taints.push_back({instruction.immediate, id});
                if (instruction.opcode == Opcode::CallIndirect) taints.push_back({indirect, id});
            }
        }
    }
    std::vector<bool> random(draw + 1);
    for (const std::uint32_t id : Digraph(draw + 1, taints).reverse_post_order(draw)) random[id] = true;
    random.pop_back();
    return random;
}

class Positions {
  public:
    Positions(Function& function, const std::vector<bool>& random, bool is_root)
        : function_(function),
          random_(random),
          flow_(sort_blocks(function)),
          loops_(flow_),
          counters_(flow_.size()) {
        counters_[0] = is_root ? function.constant(0) : add_parameter(0);
    }

    void run() {
        for (BlockId block = 1; block < flow_.size(); ++block) {
            if (has_counter(block)) counters_[block] = add_parameter(block);
        }
        for (BlockId block = 0; block < flow_.size(); ++block) rewrite(block);
    }

  private:
    /// Each loop counts its iterations. Where cycles are not loops, every block counts visits instead.
    bool has_counter(BlockId block) const { return !loops_.reducible() || loops_.loop_of(block) == block; }
    Value counter_of_loop(BlockId header) const { return counters_[header == kNone ? 0 : header]; }

    Value add_parameter(BlockId block) {
        return function_.blocks[block].parameters.emplace_back(function_.fresh(Slot::Data));
    }

    bool draws(const Instruction& instruction) const {
        if (instruction.opcode == Opcode::Call) return random_[instruction.immediate];
        return instruction.opcode == Opcode::CallIndirect ? random_.back()
                                                          : instruction.effect == Effect::Random;
    }

    void rewrite(BlockId id) {
        Block& block = function_.blocks[id];
        const Value position = loops_.reducible() ? counter_of_loop(loops_.loop_of(id)) : counters_[id];
        const auto compute = [&](Opcode opcode, Value a, Word b) {
            return block.instructions.emplace_back(function_.make(opcode, a, function_.constant(b))).result;
        };
        for (Instruction& instruction : std::exchange(block.instructions, {})) {
            if (draws(instruction)) instruction.operands.push_back(compute(Opcode::Mix, position, salt_++));
            block.instructions.push_back(std::move(instruction));
        }
        for (Edge& edge : block.end.edges) {
            if (!has_counter(edge.target)) continue;
            if (!loops_.reducible()) {
                edge.arguments.push_back(compute(Opcode::Add, position, 1));
            } else if (edge.target <= id) {
                edge.arguments.push_back(compute(Opcode::Add, counters_[edge.target], 1));
            } else {
                // Every edge into a loop gives the same start, so shots that enter differently can merge.
                const Word salt = kLoopSalts + edge.target;
                edge.arguments.push_back(
                    compute(Opcode::Mix, counter_of_loop(loops_.outer(edge.target)), salt));
            }
        }
    }

    static constexpr Word kLoopSalts = Word{1} << 30;

    Function& function_;
    const std::vector<bool>& random_;
    Digraph flow_;
    Loops loops_;
    Values counters_;  // By block.
    Word salt_ = 0;
};

}  // namespace

void add_positions(Module& module) {
    const std::vector<bool> random = random_functions(module);
    for (std::size_t id = 0; id < module.functions.size(); ++id) {
        if (random[id]) Positions(module.functions[id], random, id == 0).run();
    }
}

}  // namespace hugrun::ir
