#include "runtime/lower/joins.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "runtime/quantum/gates.hpp"

namespace hugrun::ir {
namespace {

/// The flow graph backwards, from one more vertex that stands for the function's return.
Digraph reversed(const Function& function, const Digraph& flow) {
    std::vector<Digraph::Arc> arcs;
    const auto exit = static_cast<BlockId>(flow.size());
    for (BlockId block = 0; block < exit; ++block) {
        if (function.blocks[block].end.is(Opcode::Return)) arcs.push_back({exit, block});
        for (const Digraph::Arc& arc : flow.out(block)) arcs.push_back({arc.to, block});
    }
    return {flow.size() + 1, arcs};
}

class JoinFinder {
  public:
    JoinFinder(const Function& function, const Digraph& flow)
        : function_(function),
          flow_(flow),
          exit_(static_cast<BlockId>(flow.size())),
          after_(reversed(function, flow), exit_),
          allows_mask_(flow.size(), true) {}

    /// Marks the blocks whose work cannot run under a mask, given which callees can.
    void classify(const std::vector<bool>& maskable_functions) {
        const std::vector<bool> restored = restored_borrows();
        for (BlockId id = 0; id < exit_; ++id) {
            allows_mask_[id] =
                std::ranges::all_of(function_.blocks[id].instructions, [&](const Instruction& at) {
                    switch (at.opcode) {
                        case Opcode::Gate: return quantum::gates()[at.immediate].is_pauli();
                        case Opcode::Call: return bool{maskable_functions[at.immediate]};
                        case Opcode::Take: return bool{restored[at.result]};
                        case Opcode::Put: return restores_.contains(&at);
                        case Opcode::Set:
                        case Opcode::Store: return function_.slot(at.operands[2]) != Slot::Handle;
                        default: return at.effect <= Effect::Classical;
                    }
                });
        }
    }

    std::vector<Join> run() {
        joins_.resize(exit_);
        handles_.resize(exit_);
        arrivals_.resize(exit_);
        visited_by_.assign(exit_, kNone);
        // Inner branches come later, and are done first so that outer ones can step over them.
        for (BlockId id = exit_; id-- > 0;) {
            if (!function_.blocks[id].end.is(Opcode::Switch)) continue;
            const BlockId join = after_.reaches(id) ? after_.parent(id) : exit_;
            const auto goes_on = [&](const Digraph::Arc& arc) { return after_.reaches(arc.to); };
            joins_[id] = {.block = join != exit_ ? join : kNone,
                          .maskable = explore(id, join),
                          .is_guard = std::ranges::count_if(flow_.out(id), goes_on) <= 1};
        }
        return std::move(joins_);
    }

    bool allows_mask() const { return std::ranges::find(allows_mask_, false) == allows_mask_.end(); }

  private:
    /// Borrow flags and handles are the same for all shots, so a masked side must leave them as it found
    /// them. That holds for a Take whose element is put back in its place by a Put that always follows.
    std::vector<bool> restored_borrows() {
        std::unordered_map<Value, std::pair<const Instruction*, BlockId>> takes;
        std::vector<bool> restored(function_.value_count());
        for (BlockId id = 0; id < exit_; ++id) {
            for (const Instruction& at : function_.blocks[id].instructions) {
                if (at.opcode == Opcode::Take) takes[at.result] = {&at, id};
                const auto take = at.opcode == Opcode::Put ? takes.find(at.operands[2]) : takes.end();
                if (take == takes.end()) continue;
                const auto [taken, block] = take->second;
                if (taken->operands[0] != at.operands[0] || taken->operands[1] != at.operands[1]) continue;
                if (block != id && !after_.dominates(id, block)) continue;
                restored[taken->result] = true;
                restores_.insert(&at);
            }
        }
        return restored;
    }

    /// Walks the blocks between a branch and its join.
    bool explore(BlockId branch, BlockId join) {
        std::vector<Digraph::Arc> pending(flow_.out(branch).begin(), flow_.out(branch).end());
        std::optional<Values>& brought = handles_[branch];
        const auto agrees = [&](const Values& handles) {
            return handles == (brought ? *brought : brought.emplace(handles));
        };
        while (!pending.empty()) {
            const Digraph::Arc arc = pending.back();
            pending.pop_back();
            const Values handles =
                handles_among(function_.blocks[arc.to].parameters, edge_of(function_, arc).arguments);
            if (arc.to == join) {
                if (!agrees(handles)) return false;
                arrivals_[branch] = arc;
                continue;
            }
            // A handle that depends on the path taken within a side may differ between its shots.
            if (!handles.empty() || !allows_mask_[arc.to]) return false;
            if (std::exchange(visited_by_[arc.to], branch) == branch) continue;

            const Terminator& end = function_.blocks[arc.to].end;
            if (end.is(Opcode::Return) && !agrees(returned_handles(end))) return false;
            const bool is_done = arc.to > branch && end.is(Opcode::Switch);
            if (is_done && !joins_[arc.to].maskable) return false;
            if (is_done && joins_[arc.to].block == (join != exit_ ? join : kNone)) {
                if (handles_[arc.to] && !agrees(*handles_[arc.to])) return false;
                if (arrivals_[arc.to]) arrivals_[branch] = arrivals_[arc.to];
            } else if (is_done && arrivals_[arc.to]) {
                pending.push_back(*arrivals_[arc.to]);
            } else {
                pending.insert(pending.end(), flow_.out(arc.to).begin(), flow_.out(arc.to).end());
            }
        }
        return true;
    }

    Values handles_among(const Values& places, const Values& values) const {
        Values handles;
        for (std::size_t i = 0; i < places.size(); ++i) {
            if (function_.slot(places[i]) == Slot::Handle) handles.push_back(values[i]);
        }
        return handles;
    }

    Values returned_handles(const Terminator& end) const {
        Values handles = end.operands;
        std::ranges::replace_if(
            handles, [&](Value value) { return function_.slot(value) != Slot::Handle; }, kNone);
        return handles;
    }

    const Function& function_;
    const Digraph& flow_;
    BlockId exit_;
    DominatorTree after_;
    std::vector<bool> allows_mask_;
    std::unordered_set<const Instruction*> restores_;
    std::vector<Join> joins_;
    std::vector<std::optional<Values>> handles_;         // By branch: those that its sides bring to its join.
    std::vector<std::optional<Digraph::Arc>> arrivals_;  // By branch: one edge that brings them.
    std::vector<BlockId> visited_by_;
};

}  // namespace

std::vector<Join> find_joins(const Function& function, const Digraph& flow,
                             const std::vector<bool>& maskable_functions) {
    JoinFinder finder(function, flow);
    finder.classify(maskable_functions);
    return finder.run();
}

std::vector<bool> maskable_functions(const Module& module) {
    const auto count = static_cast<std::uint32_t>(module.functions.size());
    std::vector<bool> maskable(count, true);
    std::vector<Digraph::Arc> taints;
    for (std::uint32_t id = 0; id < count; ++id) {
        const Function& function = module.functions[id];
        if (function.blocks.empty()) continue;
        const Digraph flow = flow_graph(function);
        JoinFinder finder(function, flow);
        finder.classify(maskable);
        const std::vector<Join> joins = finder.run();
        bool branches_mask = true;
        for (BlockId block = 0; block < flow.size(); ++block) {
            branches_mask &= joins[block].maskable || !function.blocks[block].end.is(Opcode::Switch);
            for (const Instruction& instruction : function.blocks[block].instructions) {
                if (instruction.opcode == Opcode::Call) taints.push_back({instruction.immediate, id});
            }
        }
        if (!finder.allows_mask() || !branches_mask) taints.push_back({count, id});
    }
    for (const std::uint32_t id : Digraph(count + 1, taints).reverse_post_order(count)) {
        if (id != count) maskable[id] = false;
    }
    return maskable;
}

std::vector<bool> dead_ends(const Function& function, const Digraph& flow) {
    std::vector<bool> dead(flow.size() + 1, true);
    for (const BlockId block :
         reversed(function, flow).reverse_post_order(static_cast<BlockId>(flow.size()))) {
        dead[block] = false;
    }
    return dead;
}

}  // namespace hugrun::ir
