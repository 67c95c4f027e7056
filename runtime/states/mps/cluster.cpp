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

/// Returns some columns of a matrix, each scaled to a weight of 1.
algebra::Matrix unit_columns(const algebra::Matrix& matrix, std::span<const std::uint32_t> columns) {
    algebra::Matrix chosen(matrix.rows(), columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
        const algebra::View column = matrix.some_columns(columns[i], 1);
        const double factor = 1 / std::sqrt(algebra::weight(column));
        for (std::size_t row = 0; row < column.rows; ++row) chosen(row, i) = factor * column.data[row];
    }
    return chosen;
}

}  // namespace

bool Cluster::start_sampling(std::size_t site, std::uint32_t differing_lanes, const Truncation& truncation,
                             const Context& context) {
    const std::size_t distance = std::min(site, chain.size() - 1 - site);
    if (2 * differing_lanes < kLanesPerSwap * distance) return false;
    Cluster started{chain};
    if (distance != site) started.chain.reverse();
    started.classes.start(context);
    started.vectors = std::make_shared<algebra::Matrix>(algebra::Matrix::identity(1));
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
    vectors = std::make_shared<algebra::Matrix>(unit_columns(*vectors, classes.renumber(context)));
    Truncation exact{.stop = truncation.stop,
                     .exact_tolerance = kExactTolerance / static_cast<double>(vectors->columns()),
                     .refused_bond = std::min(affordable_bond, 2 * kMostBond) + 1};
    Chain moved = chain;
    algebra::Matrix own_parts = *vectors;
    if (chain.bond(0) > 1) {
        const auto [own, common] = exact.cut_exactly(algebra::transpose(*vectors));
        moved.absorb(common);
        own_parts = algebra::transpose(own);
    }
    try {
        for (; site > 0; --site) moved.exchange(site - 1, Direction::Left, exact);
    } catch (const TooEntangled&) {
        return false;
    }
    chain = std::move(moved);
    vectors = std::make_shared<algebra::Matrix>(std::move(own_parts));
    return true;
}

void Cluster::sample_first(Qubit qubit, OutcomeDraw& draw, Context& context) {
    const std::vector<std::uint32_t> living = classes.renumber(context);
    const std::size_t bond = chain.bond(1);
    const std::size_t bytes = 6 * std::max(bond, chain.bond(0)) * living.size() * sizeof(algebra::Complex);
    if (bytes > lanes::Pool::kMostBytes && bytes > memory_limit() / 4 / context.groups)
        throw lanes::TooWide();

    // Column 2c + v becomes what is left of class c if it finds the value v.
    algebra::Matrix next = algebra::product(mirrored(chain.tensor(0)), unit_columns(*vectors, living));
    next.reshape(bond);
    std::vector<double> weights(next.columns());
    for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = algebra::weight(next.some_columns(i, 1));
    classes.measure(qubit, weights, draw, context);
    vectors = std::make_shared<algebra::Matrix>(std::move(next));
    chain.drop_first();
    // Across a bond of 1, the lanes differ only by a phase.
    if (bond == 1) classes = {};
}

void Cluster::stop_sampling(const Context& context) {
    const std::uint32_t only = classes.class_of(context.lanes.active.first());
    chain.absorb(unit_columns(*vectors, {&only, 1}).with_rows(1));
    chain.normalise();
    classes = {};
    vectors = nullptr;
}

}  // namespace hugrun::quantum::mps
