#include <utility>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"

namespace hugrun::ir {
namespace {

// Sizes count blocks and instructions.
constexpr std::size_t kAlwaysInlined = 40;
constexpr std::size_t kInlinedIfCalledOnce = 500;
constexpr std::size_t kLargestCaller = 200'000;
/// Each level of nested loops can take a round. Stopping early only leaves slower code.
constexpr int kMostRounds = 24;

std::vector<std::uint32_t> returned_parameters(const Function& function) {
    std::optional<Values> returned;
    for (const Block& block : function.blocks) {
        if (!block.end.is(Opcode::Return)) continue;
        if (!returned) returned = block.end.operands;
        for (std::size_t i = 0; i < returned->size(); ++i) {
            if ((*returned)[i] != block.end.operands[i]) (*returned)[i] = kNone;
        }
    }
    std::unordered_map<Value, std::uint32_t> indices;
    for (const Value parameter : function.blocks[0].parameters) indices.emplace(parameter, indices.size());
    std::vector<std::uint32_t> parameters;
    for (const Value value : returned.value_or(Values()))
        parameters.push_back(indices.contains(value) ? indices[value] : kNone);
    return parameters;
}

class Optimiser {
  public:
    explicit Optimiser(Module& module)
        : module_(module), call_counts_(module.functions.size()), sizes_(module.functions.size(), SIZE_MAX) {}

    void run() {
        module_.returned_parameters.resize(module_.functions.size());
        const std::vector<std::uint32_t> callers_first = call_graph().reverse_post_order(0);
        for (std::size_t i = callers_first.size(); i-- > 0;) {
            Function& function = module_.functions[callers_first[i]];
            inline_calls(function);
            simplify(function);
            // Folding may have shown which function an indirect call calls.
            if (inline_calls(function)) simplify(function);
            sort_blocks(function);
            sizes_[callers_first[i]] = function.size();
            module_.returned_parameters[callers_first[i]] = returned_parameters(function);
            unroll_recursion(callers_first[i]);
        }
    }

  private:
    Digraph call_graph() {
        std::vector<Digraph::Arc> arcs;
        // Loaded functions come first, so that they are ready for any caller that turns out to call them.
        for (std::uint32_t id = 0; id < module_.functions.size(); ++id) {
            if (module_.is_loaded[id]) arcs.push_back({0, id});
        }
        for (std::uint32_t id = 0; id < module_.functions.size(); ++id) {
            for (const Block& block : module_.functions[id].blocks) {
                for (const Instruction& instruction : block.instructions) {
                    if (instruction.opcode != Opcode::Call) continue;
                    arcs.push_back({id, instruction.immediate});
                    ++call_counts_[instruction.immediate];
                }
            }
        }
        return {module_.functions.size(), arcs};
    }

    void simplify(Function& function) const {
        for (int round = 0; round < kMostRounds; ++round) {
            const bool folded = fold(function, module_);
            if (folded || round == 0) merge_blocks(function);
            remove_dead_code(function);
            // Selects hide known tags from threading, so they wait until nothing else is left to do.
            if (!thread_jumps(function) && !folded && !merge_blocks(function) && !convert_ifs(function))
                return;
        }
    }

    /// Only a function that is finished has a size, so recursion is never unrolled without end.
    bool is_worth_inlining(const Instruction& call) const {
        return call.opcode == Opcode::Call &&
               sizes_[call.immediate] <=
                   (call_counts_[call.immediate] == 1 ? kInlinedIfCalledOnce : kAlwaysInlined);
    }

    /// Inlines a small function in itself once, which saves half of its calls, and then nowhere else.
    void unroll_recursion(std::uint32_t id) {
        if (sizes_[id] > kAlwaysInlined) return;
        Function unrolled = module_.functions[id];
        if (!inline_calls(unrolled, id)) return;
        simplify(unrolled);
        sort_blocks(unrolled);
        sizes_[id] = SIZE_MAX;
        module_.functions[id] = std::move(unrolled);
    }

    bool inline_calls(Function& caller, std::optional<std::uint32_t> only = {}) const {
        bool changed = false;
        std::size_t size = caller.size();
        for (BlockId id = 0, count = static_cast<BlockId>(caller.blocks.size()); id < count; ++id) {
            BlockId current = id;
            Terminator end = std::move(caller.blocks[id].end);
            for (Instruction& instruction : std::exchange(caller.blocks[id].instructions, {})) {
                if (size < kLargestCaller && is_worth_inlining(instruction) &&
                    (!only || instruction.immediate == only)) {
                    size += sizes_[instruction.immediate];
                    current = splice(caller, current, instruction);
                    changed = true;
                } else {
                    caller.blocks[current].instructions.push_back(std::move(instruction));
                }
            }
            caller.blocks[current].end = std::move(end);
        }
        return changed;
    }

    /// Ends `block` with a jump into a copy of the callee, and returns the block that it returns to.
    BlockId splice(Function& caller, BlockId block, const Instruction& call) const {
        const Function& callee = module_.functions[call.immediate];
        const BlockId after = caller.add_block();
        for (std::uint32_t i = 0; i < call.result_count; ++i)
            caller.blocks[after].parameters.push_back(call.result + i);
        const BlockId entry = after + 1;
        caller.blocks[block].end = {Opcode::Jump, call.origin, {}, {{entry, call.operands}}};
        Copier copier(callee, caller);
        for (const Block& original : callee.blocks) {
            Block& copy = caller.blocks.emplace_back(copier.copy(original));
            for (Instruction& instruction : copy.instructions) {
                if (instruction.effect > Effect::Reads)
                    instruction.origin = module_.origins.through(instruction.origin, call.origin);
            }
            Terminator& end = copy.end;
            end.origin = module_.origins.through(end.origin, call.origin);
            for (Edge& edge : end.edges) edge.target += entry;
            if (end.is(Opcode::Return)) end.jump({after, std::move(end.operands)});
        }
        return after;
    }

    Module& module_;
    std::vector<std::uint32_t> call_counts_;
    std::vector<std::size_t> sizes_;
};

}  // namespace

std::uint32_t Origins::through(std::uint32_t origin, std::uint32_t call) {
    // A chain of thousands of inlined calls would cost their square, so only the innermost are remembered.
    constexpr std::size_t kLongest = 32;
    std::vector<std::uint32_t> nodes;
    for (; origin != 0 && nodes.size() < kLongest; origin = caller(origin)) nodes.push_back(node(origin));
    for (std::size_t i = nodes.size(); i-- > 0;
         call = kInlined + static_cast<std::uint32_t>(inlined_.size()) - 1) {
        inlined_.emplace_back(nodes[i], call);
    }
    return call;
}

void optimise(Module& module) { Optimiser(module).run(); }

}  // namespace hugrun::ir
