#include "runtime/lower/registers.hpp"

#include <algorithm>
#include <numeric>
#include <queue>
#include <utility>

namespace hugrun::ir {
namespace {

using Point = std::uint32_t;

struct Interval {
    Point begin;
    Point end;
};

/// Sorted and disjoint.
using Life = std::vector<Interval>;

bool overlap(const Life& small, const Life& large) {
    return std::ranges::any_of(small, [&](Interval interval) {
        const auto next = std::ranges::upper_bound(large, interval.begin, {}, &Interval::end);
        return next != large.end() && next->begin < interval.end;
    });
}

/// A block's parameters are defined at its first point. Each instruction then has two points: it
/// reads at the first and writes at the second, so a result may take its operand's register. The terminator
/// reads at the last point.
class Allocator {
  public:
    Allocator(const Function& function, const Digraph& flow, std::span<const BlockId> layout)
        : function_(function),
          flow_(flow),
          layout_(layout),
          lives_(function.value_count()),
          leaders_(function.value_count()) {
        std::iota(leaders_.begin(), leaders_.end(), 0);
        result_.starts.resize(flow.size());
        Point next = 0;
        for (const BlockId block : layout) {
            result_.starts[block] = next;
            next = end_of(block);
        }
    }

    Allocation run(const Loops& loops) {
        find_lives();
        std::vector<BlockId> hottest_first(layout_.begin(), layout_.end());
        std::ranges::stable_sort(hottest_first, std::greater{},
                                 [&](BlockId block) { return loops.depth(block); });
        for (const BlockId block : hottest_first) {
            for (const Edge& edge : function_.blocks[block].end.edges) {
                for (std::size_t i = 0; i < edge.arguments.size(); ++i) {
                    coalesce(function_.blocks[edge.target].parameters[i], edge.arguments[i]);
                }
            }
        }
        assign();
        return std::move(result_);
    }

  private:
    Point end_of(BlockId block) const {
        return result_.starts[block] + 2 * static_cast<Point>(function_.blocks[block].instructions.size()) +
               2;
    }

    void find_lives() {
        // A graph from each value to the blocks that use it, labelled with the point of use.
        std::vector<Digraph::Arc> uses;
        std::vector<Point> births(function_.value_count());
        for (const BlockId id : layout_) {
            const Block& block = function_.blocks[id];
            Point point = result_.starts[id];
            const auto use_all = [&](const Values& values) {
                for (const Value value : values) uses.push_back({value, id, point + 1});
            };
            for (const Value parameter : block.parameters) births[parameter] = point;
            for (const Instruction& instruction : block.instructions) {
                use_all(instruction.operands);
                point += 2;
                std::fill_n(births.begin() + instruction.result, instruction.result_count, point);
            }
            use_all(block.end.operands);
            for (const Edge& edge : block.end.edges) use_all(edge.arguments);
        }
        const Digraph users(std::max(function_.value_count(), flow_.size()), uses);
        const std::vector<BlockId> homes = defining_blocks(function_);
        visitors_.assign(flow_.size(), kNone);
        deaths_.resize(flow_.size());
        for (Value value = 0; value < homes.size(); ++value) {
            if (homes[value] != kNone) trace(value, homes[value], births[value], users.out(value));
        }
    }

    /// Walks back from each use to the definition.
    void trace(Value value, BlockId home, Point birth, std::span<const Digraph::Arc> uses) {
        blocks_.clear();
        const auto extend = [&](BlockId block, Point end) {
            const bool is_new = std::exchange(visitors_[block], value) != value;
            if (is_new) blocks_.push_back(block);
            deaths_[block] = is_new ? end : std::max(deaths_[block], end);
        };
        extend(home, birth + 1);
        for (const Digraph::Arc& use : uses) extend(use.to, use.label + 1);
        for (std::size_t i = 1; i < blocks_.size(); ++i) {
            for (const Digraph::Arc& arc : flow_.in(blocks_[i])) extend(arc.from, end_of(arc.from));
        }
        std::ranges::sort(blocks_, {}, [&](BlockId block) { return result_.starts[block]; });
        Life& life = lives_[value];
        for (const BlockId block : blocks_) {
            const Point begin = block == home ? birth : result_.starts[block];
            if (life.empty() || life.back().end != begin) life.push_back({begin, begin});
            life.back().end = deaths_[block];
        }
    }

    Value leader(Value value) {
        while (leaders_[value] != value) value = leaders_[value] = leaders_[leaders_[value]];
        return value;
    }

    void coalesce(Value parameter, Value argument) {
        if (!function_.is_computed(argument)) return;
        Value large = leader(parameter);
        Value small = leader(argument);
        if (lives_[large].size() < lives_[small].size()) std::swap(large, small);
        if (large == small || overlap(lives_[small], lives_[large])) return;
        for (const Interval interval : std::exchange(lives_[small], {})) {
            Life& life = lives_[large];
            life.insert(std::ranges::upper_bound(life, interval.begin, {}, &Interval::begin), interval);
        }
        leaders_[small] = large;
    }

    /// A register is held from the first point of a life to the last, holes included.
    void assign() {
        Values order;
        for (const Value parameter : function_.blocks[0].parameters) order.push_back(leader(parameter));
        const std::size_t parameters = order.size();
        for (Value value = 0; value < lives_.size(); ++value) {
            if (!lives_[value].empty() && lives_[value].front().begin != 0) order.push_back(value);
        }
        std::ranges::stable_sort(order.begin() + parameters, order.end(), {},
                                 [&](Value value) { return lives_[value].front().begin; });
        using Held = std::pair<Point, bytecode::Register>;
        std::priority_queue<Held, std::vector<Held>, std::greater<>> held;
        result_.registers.resize(lives_.size());
        for (const Value value : order) {
            const Life& life = lives_[value];
            const bool reuses = !held.empty() && held.top().first <= life.front().begin;
            const bytecode::Register chosen = result_.registers[value] =
                reuses ? held.top().second : result_.spare++;
            if (reuses) held.pop();
            held.emplace(life.back().end, chosen);
            for (const Interval interval : life)
                result_.live_ranges.push_back({chosen, interval.begin, interval.end});
        }
        for (Value value = 0; value < lives_.size(); ++value)
            result_.registers[value] = result_.registers[leader(value)];
    }

    const Function& function_;
    const Digraph& flow_;
    std::span<const BlockId> layout_;
    std::vector<Life> lives_;  // By value; a leader holds those of its followers.
    Values leaders_;
    Allocation result_;

    // For `trace`.
    Values visitors_;
    std::vector<Point> deaths_;
    std::vector<BlockId> blocks_;
};

}  // namespace

Allocation allocate_registers(const Function& function, const Digraph& flow, const Loops& loops,
                              std::span<const BlockId> layout) {
    return Allocator(function, flow, layout).run(loops);
}

}  // namespace hugrun::ir
