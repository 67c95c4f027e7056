#pragma once

#include <cstdint>
#include <span>
#include <vector>

/// Finds an order of a weighted graph's vertices in which little weight crosses each cut.
namespace hugrun::quantum::mps {

struct Edge {
    std::uint32_t a;
    std::uint32_t b;
    /// About how many bits the edge adds to each bond that it crosses.
    double weight;
};

/// Lists each of the vertices, which are numbered from 0, once.
using Order = std::vector<std::uint32_t>;

/// Returns the logarithm of the sum of the bonds that the edges would give a chain in this order.
double cost_of(const Order& order, std::span<const Edge> edges);

/// Starts at one end of the graph, and always goes on with the vertex that adds the least to the cut. This
/// finds the best order of a line, a ring, a ladder or a tree, or one close to it.
Order greedy_order(std::uint32_t size, std::span<const Edge> edges);

/// Sorts by the Laplacian's second eigenvector, which runs along the long side of a grid.
Order spectral_order(std::uint32_t size, std::span<const Edge> edges);

}  // namespace hugrun::quantum::mps
