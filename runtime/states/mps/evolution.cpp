#include "runtime/states/mps/evolution.hpp"

#include <algorithm>
#include <cmath>
#include <queue>
#include <utility>

namespace hugrun::quantum::mps {
namespace {

/// Work is judged only once a bond is larger than this.
constexpr std::size_t kSmallBond = 32;
constexpr std::size_t kLargeBond = 128;
/// A cut with bonds of size n takes about n^3 units of work. This many take a core some minutes.
constexpr double kMostWork = 3e10;
/// Until a bond is large, the others may well stay far smaller, so only hours of work are too much.
constexpr double kMostWorkBeforeLargeBond = 50 * kMostWork;

struct PlacedGate {
    const WireGate* gate;
    std::vector<std::size_t> sites;
    std::size_t first = SIZE_MAX;
    std::size_t last = 0;

    bool is_between_neighbours() const { return last == first + 1; }
};

std::vector<PlacedGate> schedule(const Chain& chain, std::span<const WireGate> gates) {
    std::vector<std::size_t> site_of(std::ranges::max(chain.wires()) + 1);
    for (std::size_t site = 0; site < chain.size(); ++site) site_of[chain.wires()[site]] = site;

    std::vector<PlacedGate> placed;
    std::vector<std::vector<std::size_t>> followers(gates.size());
    std::vector<std::size_t> awaited(gates.size());
    std::vector<std::size_t> latest(chain.size(), SIZE_MAX);
    using Ready = std::pair<std::size_t, std::size_t>;
    std::priority_queue<Ready, std::vector<Ready>, std::greater<>> ready;
    for (std::size_t i = 0; i < gates.size(); ++i) {
        PlacedGate& gate = placed.emplace_back(PlacedGate{&gates[i]});
        for (const Wire wire : gates[i].wires) {
            const std::size_t site = gate.sites.emplace_back(site_of[wire]);
            gate.first = std::min(gate.first, site);
            gate.last = std::max(gate.last, site);
            if (const std::size_t before = std::exchange(latest[site], i); before != SIZE_MAX) {
                followers[before].push_back(i);
                ++awaited[i];
            }
        }
        if (awaited[i] == 0) ready.emplace(gate.first, i);
    }

    std::vector<PlacedGate> ordered;
    while (!ready.empty()) {
        const std::size_t next = ready.top().second;
        ready.pop();
        ordered.push_back(std::move(placed[next]));
        for (const std::size_t follower : followers[next]) {
            if (--awaited[follower] == 0) ready.emplace(placed[follower].first, follower);
        }
    }
    return ordered;
}

/// Estimates the work of some gates, if the bonds grow to this size wherever the chain's length lets them.
double work_of(std::span<const PlacedGate> gates, std::size_t bond, std::size_t sites) {
    std::vector<double> work_before(sites);
    for (std::size_t cut = 1; cut < sites; ++cut) {
        const double most = std::exp2(static_cast<double>(std::min(cut, sites - cut)));
        work_before[cut] = work_before[cut - 1] + std::pow(std::min(static_cast<double>(bond), most), 3);
    }
    double work = 0;
    for (const PlacedGate& gate : gates)
        work += (gate.is_between_neighbours() ? 1 : 4) * (work_before[gate.last] - work_before[gate.first]);
    return work;
}

}  // namespace

void evolve(Chain& chain, std::span<const WireGate> gates, Truncation& truncation) {
    const std::vector<PlacedGate> ordered = schedule(chain, gates);
    std::size_t judged_bond = kSmallBond;
    for (std::size_t i = 0; i < ordered.size(); ++i) {
        const auto& [gate, sites, first, last] = ordered[i];
        if (ordered[i].is_between_neighbours()) {
            const bool goes_left = i + 1 < ordered.size() && ordered[i + 1].first < first;
            chain.apply(sites[0] == first ? gate->pair : gate->pair.reversed(), first,
                        goes_left ? Direction::Left : Direction::Right, truncation);
        } else {
            chain.apply(gate->as_terms(), sites, truncation);
        }

        std::size_t bond = 0;
        for (std::size_t site = first + 1; site <= last; ++site) bond = std::max(bond, chain.bond(site));
        if (bond > kLargeBond && chain.bytes() > truncation.most_bytes) throw TooEntangled{bond, true};
        if (bond <= judged_bond || truncation.max_bond) continue;
        judged_bond = bond;
        if (work_of(std::span(ordered).subspan(i + 1), bond, chain.size()) >
            (bond > kLargeBond ? kMostWork : kMostWorkBeforeLargeBond))
            throw TooEntangled{bond};
    }
}

}  // namespace hugrun::quantum::mps
