#include "runtime/states/mps/cluster.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/base/memory.hpp"
#include "runtime/states/context.hpp"

namespace hugrun::quantum::mps {
namespace {

/// Swapping a site past another, once for all lanes, costs about as much as moving the centre for this many.
constexpr std::size_t kLanesPerSwap = 8;
/// With smaller bonds than this, the side of a separate shot costs more than its algebra does.
constexpr std::size_t kSmallBond = 32;

}  // namespace

bool Cluster::start_sampling(std::size_t site, std::uint32_t differing_lanes, const Truncation& truncation,
                             const Context& context) {
    const std::size_t distance = std::min(site, chain.size() - 1 - site);
    if (2 * differing_lanes < kLanesPerSwap * distance) return false;
    Cluster started{chain};
    if (distance != site) started.chain.reverse();
    started.classes.start(context);
    started.vectors = std::make_shared<ClassVectors>(algebra::Matrix::identity(1));
    // Swaps cost the cube of the bond, and are done once in place of once for each lane.
    const double growth = std::max(2.0, std::cbrt(context.lanes.active.count() / double{kLanesPerSwap}));
    started.affordable_bond =
        std::max(kSmallBond, static_cast<std::size_t>(growth * static_cast<double>(chain.widest_bond())));
    if (!started.bring_to_front(distance, truncation, context)) return false;
    *this = std::move(started);
    return true;
}

bool Cluster::bring_to_front(std::size_t site, const Truncation& truncation, const Context& context) {
    if (site == 0) return true;
    if (context.lanes.active.count() < kLanesPerSwap * site) return false;
    // The chain takes in what the lanes' vectors have in common. It is then canonical for their sum, so each
    // of them loses little if the cuts drop little enough of that.
    algebra::Matrix own_parts = vectors->unit_columns(classes.renumber(context));
    vectors = std::make_shared<ClassVectors>(own_parts);
    Truncation exact{.stop = truncation.stop,
                     .exact_tolerance = kExactTolerance / static_cast<double>(own_parts.columns()),
                     .refused_bond = std::min(affordable_bond, 2 * kMostBond) + 1};
    Chain moved = chain;
    if (chain.bond(0) > 1) {
        const auto [own, common] = exact.cut_exactly(algebra::transpose(own_parts));
        moved.absorb(common);
        own_parts = algebra::transpose(own);
    }
    try {
        for (; site > 0; --site) moved.exchange(site - 1, Direction::Left, exact);
    } catch (const TooEntangled&) {
        return false;
    }
    chain = std::move(moved);
    vectors = std::make_shared<ClassVectors>(own_parts);
    return true;
}

void Cluster::sample_first(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const std::vector<std::uint32_t> living = classes.renumber(context);
    const std::size_t bond = chain.bond(1);
    const std::size_t bytes = 5 * std::max(bond, chain.bond(0)) * living.size() * sizeof(algebra::Complex);
    if (bytes > lanes::Pool::kMostBytes && bytes > memory_limit() / 4 / context.groups)
        throw lanes::TooWide();

    if (spare.use_count() != 1) spare = std::make_shared<ClassVectors>();
    spare->branch(*vectors, living, chain.tensor(0));
    std::swap(vectors, spare);
    classes.measure(qubit, vectors->weights(), draw, context);
    chain.drop_first();
    // Across a bond of 1, the lanes differ only by a phase.
    if (bond > 1) return;
    classes = {};
    vectors = spare = nullptr;
}

void Cluster::stop_sampling(const Context& context) {
    const std::uint32_t only = classes.class_of(context.lanes.active.first());
    chain.absorb(vectors->unit_columns({&only, 1}).with_rows(1));
    chain.normalise();
    classes = {};
    vectors = spare = nullptr;
}

}  // namespace hugrun::quantum::mps
