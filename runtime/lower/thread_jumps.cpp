// Guppy builds a sum in each arm of one branch, only to branch on its tag right after the arms have met.
// An edge that brings a known tag gets a copy of the block it enters, and that copy needs no branch.

#include <algorithm>

#include "runtime/lower/flow.hpp"
#include "runtime/lower/passes.hpp"
#include "runtime/lower/ssa_repair.hpp"

namespace hugrun::ir {
namespace {

constexpr std::size_t kMostInstructions = 6;
/// How far to look along jumps for a branch that an edge decides.
constexpr int kReach = 6;

class Threader {
  public:
    explicit Threader(Function& function)
        : function_(function),
          flow_(sort_blocks(function)),
          added_edges_(flow_.size()),
          budget_(2 * flow_.size() + 64) {
        for (BlockId id = 0; id < flow_.size(); ++id) {
            only_edge_into_.push_back(flow_.in(id).size() == 1 ? std::optional(flow_.in(id)[0])
                                                               : std::nullopt);
            const Block& block = function.blocks[id];
            // Copying a loop's header would peel the loop or give it a second entry. Copying effects into
            // the arms of a branch would put its join after them.
            copyable_.push_back(!starts_cycle(flow_, id) && block.instructions.size() <= kMostInstructions &&
                                std::ranges::all_of(block.instructions, [](const Instruction& instruction) {
                                    return instruction.effect <= Effect::Reads;
                                }));
        }
    }

    bool run() {
        for (BlockId id = 1; id < flow_.size(); ++id) {
            if (!copyable_[id] || function_.blocks[id].end.edges.empty()) continue;
            std::vector<Digraph::Arc> arcs = std::move(added_edges_[id]);
            arcs.insert(arcs.end(), flow_.in(id).begin(), flow_.in(id).end());
            for (const Digraph::Arc& arc : arcs) {
                if (arcs.size() == 1 && function_.blocks[id].end.is(Opcode::Jump)) break;
                if (budget_ == 0) break;
                const std::optional<std::uint32_t> taken = decided_edge(arc);
                if (taken || (arcs.size() > 1 && brings_comparison(arc))) copy_for(arc, taken);
            }
        }
        if (!copied_.empty()) repair_ssa(function_, copied_);
        return !copied_.empty();
    }

  private:
    std::optional<Word> known(Value value) const {
        for (std::size_t i = facts_.size(); i-- > 0;) {
            if (facts_[i].first == value) return facts_[i].second;
        }
        return value != Function::kUndefined ? function_.known(value) : std::nullopt;
    }

    /// Returns the edge by which the arc's target is left, if the arc decides that block's branch or a later
    /// one.
    std::optional<std::uint32_t> decided_edge(const Digraph::Arc& arc) {
        facts_.clear();
        std::optional<Digraph::Arc> before = arc;
        for (int step = 0; before && step < kReach; ++step, before = only_edge_into_[before->from]) {
            const Terminator& end = function_.blocks[before->from].end;
            if (end.is(Opcode::Switch)) facts_.emplace_back(end.operands[0], before->label);
        }
        const Edge* edge = &edge_of(function_, arc);
        for (int step = 0; step < kReach && copyable_[edge->target]; ++step) {
            const Block& block = function_.blocks[edge->target];
            enter(block, *edge);
            if (block.end.is(Opcode::Switch)) {
                const std::optional<Word> index = known(block.end.operands[0]);
                if (!index || *index >= block.end.edges.size()) break;
                return step == 0 ? static_cast<std::uint32_t>(*index) : 0;
            }
            if (!block.end.is(Opcode::Jump)) break;
            edge = block.end.edges.data();
        }
        return std::nullopt;
    }

    /// Returns whether the arc's target only branches on a comparison that was made just before. A copy of
    /// the branch can fuse with it.
    bool brings_comparison(const Digraph::Arc& arc) const {
        const Block& from = function_.blocks[arc.from];
        const Block& to = function_.blocks[arc.to];
        if (!from.end.is(Opcode::Jump) || from.instructions.empty() || !to.instructions.empty() ||
            to.end.edges.size() != 2)
            return false;
        const std::size_t index =
            std::ranges::find(to.parameters, to.end.operands[0]) - to.parameters.begin();
        return index < to.parameters.size() && bytecode::is_comparison(from.instructions.back().opcode) &&
               from.end.edges[0].arguments[index] == from.instructions.back().result;
    }

    void enter(const Block& block, const Edge& edge) {
        constexpr std::size_t kMostFacts = 64;
        for (std::size_t i = 0; i < block.parameters.size() && facts_.size() < kMostFacts; ++i) {
            if (const std::optional<Word> word = known(edge.arguments[i]))
                facts_.emplace_back(block.parameters[i], *word);
        }
        for (const Instruction& instruction : block.instructions) {
            if (!bytecode::is_scalar(instruction.opcode)) continue;
            const std::optional<Word> a = known(instruction.operands[0]);
            const std::optional<Word> b = known(instruction.operands[1]);
            if (a && b)
                facts_.emplace_back(instruction.result, bytecode::info(instruction.opcode).evaluate(*a, *b));
        }
    }

    void copy_for(const Digraph::Arc& arc, std::optional<std::uint32_t> taken) {
        --budget_;
        const auto copy_id = static_cast<BlockId>(function_.blocks.size());
        const Block& original = function_.blocks[arc.to];
        Edge& edge = edge_of(function_, arc);
        Copier copier(function_, function_);
        for (std::size_t i = 0; i < original.parameters.size(); ++i) {
            if (!function_.is_computed(edge.arguments[i]))
                copier.map(original.parameters[i], edge.arguments[i]);
        }
        std::erase_if(edge.arguments, [&](Value argument) { return !function_.is_computed(argument); });
        edge.target = copy_id;
        Block copy = copier.copy(original);
        if (taken) copy.end.jump(std::move(copy.end.edges[*taken]));

        if (copied_.empty() || copied_.back().versions[0].block != arc.to) {
            Values& originals =
                copied_.emplace_back().versions.emplace_back(BlockVersions::Version{arc.to}).values;
            original.for_each_definition([&](Value value) { originals.push_back(value); });
        }
        Values versions = copied_.back().versions[0].values;
        for (Value& value : versions) value = copier(value);
        copied_.back().versions.push_back({copy_id, std::move(versions)});

        for (std::uint32_t i = 0; i < copy.end.edges.size(); ++i) {
            const BlockId next = copy.end.edges[i].target;
            if (next > arc.to) added_edges_[next].push_back({copy_id, next, i});
            only_edge_into_[next].reset();
        }
        only_edge_into_.emplace_back(arc);
        copyable_.push_back(false);
        function_.blocks.push_back(std::move(copy));
    }

    Function& function_;
    Digraph flow_;
    std::vector<bool> copyable_;
    std::vector<std::optional<Digraph::Arc>> only_edge_into_;  // By block: its only incoming edge.
    std::vector<std::vector<Digraph::Arc>> added_edges_;
    std::size_t budget_;
    std::vector<std::pair<Value, Word>> facts_;
    std::vector<BlockVersions> copied_;
};

}  // namespace

bool thread_jumps(Function& function) { return Threader(function).run(); }

}  // namespace hugrun::ir
