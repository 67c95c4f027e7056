#include "runtime/lower/ssa_repair.hpp"

#include <utility>

#include "runtime/lower/flow.hpp"

namespace hugrun::ir {
namespace {

class Repair {
  public:
    explicit Repair(Function& function)
        : function_(function),
          flow_(sort_blocks(function, &rank_)),
          dominators_(flow_, 0),
          frontiers_(frontiers()),
          marks_(flow_.size()) {}

    void run(std::span<const BlockVersions> copied) {
        struct Owner {
            std::uint32_t group = kNone;
            std::uint32_t index = 0;
        };
        std::vector<Owner> owners(function_.value_count());
        for (std::uint32_t group = 0; group < copied.size(); ++group) {
            const Values& originals = copied[group].versions[0].values;
            for (std::uint32_t i = 0; i < originals.size(); ++i) owners[originals[i]] = {group, i};
        }
        std::vector<std::vector<Use>> uses(copied.size());
        for (BlockId id = 0; id < flow_.size(); ++id) {
            Block::for_each_use(function_.blocks[id], [&](Value& use) {
                if (owners[use].group != kNone)
                    uses[owners[use].group].push_back({&use, id, owners[use].index});
            });
        }
        for (std::uint32_t group = 0; group < copied.size(); ++group) {
            if (!uses[group].empty()) repair(copied[group], uses[group]);
        }
        // Only now, since `uses` points into the lists of arguments.
        for (const auto& [arc, argument] : arguments_) edge_of(function_, arc).arguments.push_back(argument);
    }

  private:
    struct Use {
        Value* value;
        BlockId block;
        std::uint32_t index;
    };
    /// What is known of a block for the group being repaired.
    struct Mark {
        const BlockVersions* group = nullptr;
        const Values* versions = nullptr;
        bool is_merge_point = false;
    };
    struct Join {
        BlockId block;
        std::uint32_t index;
    };

    /// Returns an arc from each block to those where its dominance ends.
    Digraph frontiers() const {
        std::vector<Digraph::Arc> arcs;
        std::vector<BlockId> latest(flow_.size(), kNone);
        for (BlockId block = 1; block < flow_.size(); ++block) {
            for (const Digraph::Arc& arc : flow_.in(block)) {
                for (BlockId up = arc.from; up != dominators_.parent(block) && latest[up] != block;
                     up = dominators_.parent(up)) {
                    arcs.push_back({up, block});
                    latest[up] = block;
                }
            }
        }
        return {flow_.size(), arcs};
    }

    Mark& mark(BlockId block) {
        if (marks_[block].group != group_) marks_[block] = {group_};
        return marks_[block];
    }

    void repair(const BlockVersions& group, std::span<const Use> uses) {
        group_ = &group;
        std::vector<BlockId> pending;
        for (const BlockVersions::Version& version : group.versions) {
            if (rank_[version.block] == kNone) continue;
            mark(rank_[version.block]).versions = &version.values;
            pending.push_back(rank_[version.block]);
        }
        marked_.clear();
        while (!pending.empty()) {
            const BlockId block = marked_.emplace_back(pending.back());
            pending.pop_back();
            for (const Digraph::Arc& arc : frontiers_.out(block)) {
                if (!std::exchange(mark(arc.to).is_merge_point, true)) pending.push_back(arc.to);
            }
        }
        parameters_ = {};
        joins_.clear();
        for (const Use& use : uses) *use.value = version_in(use.block, use.index);
        // The list grows meanwhile.
        for (std::size_t i = 0; i < joins_.size(); ++i) {
            const Join join = joins_[i];
            for (const Digraph::Arc& arc : flow_.in(join.block)) {
                arguments_.emplace_back(arc, version_in(arc.from, join.index));
            }
        }
    }

    /// Returns the nearest block that dominates this one and has a version or is a join, or `kNone`.
    BlockId nearest_marked(BlockId block) {
        // A use may be far below, so the climb stops once trying every marked block would be quicker.
        for (std::size_t steps = marked_.size(); steps > 0; --steps, block = dominators_.parent(block)) {
            if (mark(block).versions != nullptr || mark(block).is_merge_point) return block;
        }
        BlockId nearest = kNone;
        for (const BlockId candidate : marked_) {
            if (dominators_.dominates(candidate, block) && (nearest == kNone || candidate > nearest))
                nearest = candidate;
        }
        return nearest;
    }

    Value version_in(BlockId user, std::uint32_t index) {
        const BlockId block = nearest_marked(user);
        if (block == kNone) return Function::kUndefined;
        if (mark(block).versions != nullptr) return (*mark(block).versions)[index];
        const auto [entry, is_new] = parameters_.try_emplace(std::uint64_t{block} << 32 | index);
        if (is_new) {
            entry->second = function_.fresh(function_.slot(group_->versions[0].values[index]));
            function_.blocks[block].parameters.push_back(entry->second);
            joins_.push_back({block, index});
        }
        return entry->second;
    }

    Function& function_;
    std::vector<BlockId> rank_;
    Digraph flow_;
    DominatorTree dominators_;
    Digraph frontiers_;
    std::vector<Mark> marks_;
    std::vector<BlockId> marked_;
    const BlockVersions* group_ = nullptr;
    std::unordered_map<std::uint64_t, Value> parameters_;
    std::vector<Join> joins_;
    std::vector<std::pair<Digraph::Arc, Value>> arguments_;
};

}  // namespace

void repair_ssa(Function& function, std::span<const BlockVersions> copied) { Repair(function).run(copied); }

}  // namespace hugrun::ir
