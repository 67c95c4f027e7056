#include "runtime/states/mps/ordering.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>
#include <tuple>

#include "runtime/states/algebra/algebra.hpp"

namespace hugrun::quantum::mps {
namespace {

using Neighbours = std::vector<std::vector<std::pair<std::uint32_t, double>>>;

Order grow_from(std::uint32_t start, const Neighbours& neighbours) {
    // Taking a vertex lightens the cut by its edges to those taken, and burdens it with its other edges.
    std::vector<double> gains(neighbours.size());
    for (std::size_t vertex = 0; vertex < gains.size(); ++vertex) {
        for (const auto& [other, weight] : neighbours[vertex]) gains[vertex] -= weight;
    }
    // Of equal gains, the latest to be offered wins, which finishes one branch before it starts another.
    std::priority_queue<std::tuple<double, std::size_t, std::uint32_t>> offers;
    std::size_t offered = 0;
    std::vector<bool> is_taken(gains.size());
    Order order;
    for (offers.emplace(0, 0, start); !offers.empty();) {
        const std::uint32_t vertex = std::get<2>(offers.top());
        offers.pop();
        if (is_taken[vertex]) continue;
        is_taken[vertex] = true;
        order.push_back(vertex);
        for (const auto& [other, weight] : neighbours[vertex])
            offers.emplace(std::round(64 * (gains[other] += 2 * weight)), ++offered, other);
    }
    return order;
}

}  // namespace

double cost_of(const Order& order, std::span<const Edge> edges) {
    std::vector<std::size_t> sites(order.size());
    for (std::size_t site = 0; site < order.size(); ++site) sites[order[site]] = site;
    std::vector<double> bits(order.size());
    for (const auto& [a, b, weight] : edges) {
        bits[std::min(sites[a], sites[b])] += weight;
        bits[std::max(sites[a], sites[b])] -= weight;
    }
    std::partial_sum(bits.begin(), bits.end(), bits.begin());
    // No bond has more bits than there are sites on its shorter side.
    for (std::size_t site = 0; site < bits.size(); ++site)
        bits[site] = std::min(bits[site], static_cast<double>(std::min(site + 1, bits.size() - site - 1)));
    const double most = std::ranges::max(bits);
    double sum = 0;
    for (const double each : bits) sum += std::exp2(each - most);
    return most + std::log2(sum);
}

Order greedy_order(std::uint32_t size, std::span<const Edge> edges) {
    Neighbours neighbours(size);
    for (const auto& [a, b, weight] : edges) {
        neighbours[a].emplace_back(b, weight);
        neighbours[b].emplace_back(a, weight);
    }
    // Wherever it starts, a first order finishes at an end of the graph.
    return grow_from(grow_from(0, neighbours).back(), neighbours);
}

Order spectral_order(std::uint32_t size, std::span<const Edge> edges) {
    algebra::Matrix laplacian(size, size);
    for (const auto& [a, b, weight] : edges) {
        laplacian(a, a) += weight;
        laplacian(b, b) += weight;
        laplacian(a, b) = laplacian(b, a) -= weight;
    }
    const algebra::Matrix vectors = algebra::diagonalise(laplacian).vectors;
    Order order(size);
    std::iota(order.begin(), order.end(), 0);
    // The entries along a grid's short side differ only by rounding, which must not decide their order.
    std::ranges::stable_sort(
        order, {}, [&](std::uint32_t vertex) { return std::round(1e8 * vectors(vertex, size - 2).real()); });
    return order;
}

}  // namespace hugrun::quantum::mps
