#include "runtime/states/mps/layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "runtime/states/mps/ordering.hpp"

namespace hugrun::quantum::mps {
namespace {

/// A better order is sought once this many pairs of wires have gates across one cut. A ring has two.
constexpr int kLeastCrossingsToSearch = 4;
/// A dense eigenvalue problem of more wires would take longer than a second.
constexpr std::size_t kMostForSpectralOrder = 600;
/// However many wires one wire meets, it carries about as much entanglement as if they were this many.
constexpr double kMostPartners = 6;

template <class Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
    to.insert(to.end(), std::move_iterator(from.begin()), std::move_iterator(from.end()));
    from.clear();
}

/// Adds the wires of `other` to `order`, so that its wire `theirs` comes close to the wire `ours`.
void join(std::vector<Wire>& order, Wire ours, std::vector<Wire>& other, Wire theirs) {
    const std::size_t site = std::ranges::find(order, ours) - order.begin();
    const bool goes_in_front = order.size() == 1 ? theirs < ours : 2 * site + 1 < order.size();
    if (other.size() == 1) {
        order.insert(order.begin() + static_cast<std::ptrdiff_t>(goes_in_front && site == 0 ? 0 : site + 1),
                     theirs);
        return other.clear();
    }
    const std::size_t its_site = std::ranges::find(other, theirs) - other.begin();
    if (goes_in_front == (2 * its_site + 1 < other.size())) std::ranges::reverse(other);
    order.insert(goes_in_front ? order.begin() : order.end(), other.begin(), other.end());
    other.clear();
}

/// Numbers some wires from 0, in the order of their own numbers.
class Vertices {
  public:
    explicit Vertices(std::vector<Wire> wires) : wires_(std::move(wires)) { std::ranges::sort(wires_); }

    std::uint32_t size() const { return wires_.size(); }
    std::uint32_t of(Wire wire) const { return std::ranges::lower_bound(wires_, wire) - wires_.begin(); }
    Wire wire(std::uint32_t vertex) const { return wires_[vertex]; }

  private:
    std::vector<Wire> wires_;
};

/// Returns an edge for each pair of wires that have gates. The weights are rough: even a weak gate adds
/// Schmidt coefficients that an exact run must keep, and repeating it adds fewer each time.
std::vector<Edge> edges_of(std::span<const WireGate> gates, const Vertices& vertices) {
    std::map<std::pair<Wire, Wire>, double> squares;
    for (const WireGate& gate : gates) {
        const double strength = gate.wires.size() == 2 ? gate.pair.strength() : 1;
        const double bits = std::max(0.1, 1 + std::log10(strength) / 8);
        for (const Wire wire : std::span(gate.wires).subspan(1))
            squares[std::minmax(wire, gate.wires[0])] += std::pow(bits, 4);
    }
    std::vector<Edge> edges;
    std::vector<double> partners(vertices.size());
    for (const auto& [pair, square] : squares) {
        const Edge& edge =
            edges.emplace_back(Edge{vertices.of(pair.first), vertices.of(pair.second), std::sqrt(square)});
        ++partners[edge.a];
        ++partners[edge.b];
    }
    for (Edge& edge : edges)
        edge.weight *= kMostPartners / std::max({kMostPartners, partners[edge.a], partners[edge.b]});
    return edges;
}

/// Returns the inverse of an order.
Order sites_in(const Order& order) {
    Order sites(order.size());
    for (std::uint32_t site = 0; site < order.size(); ++site) sites[order[site]] = site;
    return sites;
}

int most_crossings(const Order& order, std::span<const Edge> edges) {
    const Order sites = sites_in(order);
    std::vector<int> crossings(order.size());
    for (const Edge& edge : edges) {
        ++crossings[std::min(sites[edge.a], sites[edge.b])];
        --crossings[std::max(sites[edge.a], sites[edge.b])];
    }
    std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
    return std::ranges::max(crossings);
}

Order choose_order(Entangled& entangled, const Vertices& vertices, const Truncation& truncation) {
    Order joined;
    for (const Wire wire : entangled.wires) joined.push_back(vertices.of(wire));
    std::vector<Edge> edges = edges_of(entangled.gates, vertices);
    const bool searches = most_crossings(joined, edges) >= kLeastCrossingsToSearch;
    if (!searches && !entangled.chains.empty()) return joined;

    // What the chains hold already counts as edges between neighbours.
    for (Chain& chain : entangled.chains) {
        chain.compress(truncation);
        for (std::size_t site = 1; site < chain.size(); ++site) {
            edges.push_back({vertices.of(chain.wires()[site - 1]), vertices.of(chain.wires()[site]),
                             std::log2(static_cast<double>(chain.bond(site)) + 0.1)});
        }
    }
    Order by_number(vertices.size());
    std::iota(by_number.begin(), by_number.end(), 0);
    const bool must_swap = !entangled.chains.empty();
    Order best = must_swap ? joined : by_number;
    double to_beat = cost_of(best, edges) - (must_swap ? 1 : 0.5);
    const auto consider = [&](Order order) {
        if (const double cost = cost_of(order, edges); cost < to_beat) {
            best = std::move(order);
            to_beat = cost - 0.25;
        }
    };
    consider(must_swap ? by_number : joined);
    if (searches) consider(greedy_order(vertices.size(), edges));
    if (searches && vertices.size() <= kMostForSpectralOrder)
        consider(spectral_order(vertices.size(), edges));
    return best;
}

}  // namespace

std::vector<Entangled> sort_by_entanglement(std::vector<WireGate> gates, std::size_t wire_count,
                                            const std::function<std::optional<Chain>(Wire)>& take_chain) {
    constexpr std::uint32_t kNone = UINT32_MAX;
    std::vector<Entangled> sets;
    std::vector<std::uint32_t> set_of(wire_count, kNone);
    const auto find = [&](Wire wire) {
        if (set_of[wire] != kNone) return set_of[wire];
        Entangled& set = sets.emplace_back(Entangled{{wire}});
        if (std::optional<Chain> chain = take_chain(wire)) {
            // Sampling may have turned the chain round, and what is truncated must not depend on that.
            if (chain->wires().front() > chain->wires().back()) chain->reverse();
            set.wires = chain->wires();
            set.chains.push_back(std::move(*chain));
        }
        for (const Wire each : set.wires) set_of[each] = sets.size() - 1;
        return set_of[wire];
    };
    for (const WireGate& gate : gates) {
        for (std::size_t i = 1; i < gate.wires.size(); ++i) {
            Wire ours = gate.wires[i - 1];
            Wire theirs = gate.wires[i];
            std::uint32_t larger = find(ours);
            std::uint32_t smaller = find(theirs);
            if (larger == smaller) continue;
            if (sets[larger].wires.size() < sets[smaller].wires.size()) {
                std::swap(larger, smaller);
                std::swap(ours, theirs);
            }
            for (const Wire wire : sets[smaller].wires) set_of[wire] = larger;
            join(sets[larger].wires, ours, sets[smaller].wires, theirs);
            move_to_end(sets[smaller].chains, sets[larger].chains);
        }
    }
    for (WireGate& gate : gates) sets[set_of[gate.wires[0]]].gates.push_back(std::move(gate));
    std::erase_if(sets, [](const Entangled& set) { return set.wires.empty(); });
    return sets;
}

Chain lay_out(Entangled& entangled, Truncation& truncation) {
    const Vertices vertices(entangled.wires);
    Order order = choose_order(entangled, vertices, truncation);
    if (order.front() > order.back()) std::ranges::reverse(order);
    const Order sites = sites_in(order);
    const auto goal_of = [&](Wire wire) { return sites[vertices.of(wire)]; };

    // The chains go end to end, each the way round and in the place that leaves the least to swap.
    std::vector<Chain>& chains = entangled.chains;
    for (Chain& chain : chains) {
        if (goal_of(chain.wires().front()) > goal_of(chain.wires().back())) chain.reverse();
    }
    std::ranges::sort(chains, {},
                      [&](const Chain& chain) { return goal_of(chain.wires()[chain.size() / 2]); });
    Chain whole = chains.empty() ? Chain(vertices.wire(order[0])) : std::move(chains[0]);
    for (std::size_t i = 1; i < chains.size(); ++i) whole.append(std::move(chains[i]), truncation);
    for (std::size_t next = 1; next < whole.size(); ++next) {
        for (std::size_t site = next;
             site > 0 && goal_of(whole.wires()[site - 1]) > goal_of(whole.wires()[site]); --site)
            whole.exchange(site - 1, Direction::Left, truncation);
    }
    for (std::size_t site = 0; site < order.size(); ++site) {
        const Wire wire = vertices.wire(order[site]);
        if (site == whole.size() || whole.wires()[site] != wire) whole.insert(site, wire);
    }
    return whole;
}

}  // namespace hugrun::quantum::mps
