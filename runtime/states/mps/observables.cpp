#include "runtime/states/mps/observables.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace hugrun::quantum::mps {

using algebra::product;
using Tensor = algebra::Matrix;

std::vector<double> expectations(Chain& chain, std::span<const SitePaulis> products,
                                 const std::function<Matrix(std::size_t site, Pauli)>& seen_as,
                                 const Truncation& truncation) {
    std::vector<std::size_t> order(products.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return products[a] < products[b]; });

    // Entry k is the overlap of the chain with itself, up to the k-th site after the centre, with these
    // Paulis in between. With the centre at a product's first site, everything outside its span cancels.
    struct Overlap {
        Pauli pauli;
        Tensor matrix;
    };
    std::vector<Overlap> overlaps;
    std::vector<double> values(products.size());
    for (const std::size_t index : order) {
        const SitePaulis& paulis = products[index];
        const std::size_t first = paulis.front().first;
        if (chain.centre() != first) overlaps.clear();
        chain.move_centre(first, truncation);
        std::size_t done = 0;
        for (auto next = paulis.begin(); next != paulis.end(); ++done) {
            const std::size_t site = first + done;
            const Pauli pauli = next->first == site ? (next++)->second : Pauli::I;
            if (done < overlaps.size() && overlaps[done].pauli == pauli) continue;
            overlaps.resize(done);
            const Tensor& tensor = chain.tensor(site);
            Tensor ket =
                done == 0 ? tensor : product(overlaps.back().matrix, tensor.with_rows(chain.bond(site)));
            if (pauli != Pauli::I) apply_to_wire(seen_as(site, pauli), ket, chain.bond(site));
            overlaps.push_back({pauli, product(algebra::adjoint(tensor), ket.with_rows(tensor.rows()))});
        }
        const Tensor& last = overlaps[done - 1].matrix;
        for (std::size_t i = 0; i < last.rows(); ++i) values[index] += last(i, i).real();
        values[index] /= algebra::weight(chain.tensor(first));
    }
    return values;
}

std::optional<Purification> purify(Chain chain, std::span<const Wire> wires, std::size_t most_entries,
                                   const Truncation& truncation) {
    // The wires' sites are gathered after the first of them.
    Purification found;
    Truncation exact{.stop = truncation.stop,
                     .refused_bond = std::max(kMostBond, 2 * chain.widest_bond()) + 1};
    std::size_t first = 0;
    for (std::size_t site = 0; site < chain.size(); ++site) {
        if (std::ranges::find(wires, chain.wires()[site]) == wires.end()) continue;
        if (found.wires.empty()) first = site;
        found.wires.push_back(chain.wires()[site]);
        try {
            for (std::size_t at = site; at >= first + found.wires.size(); --at)
                chain.exchange(at - 1, Direction::Left, exact);
        } catch (const TooEntangled&) {
            return std::nullopt;
        }
    }
    chain.move_centre(first, exact);

    const std::size_t left = chain.bond(first);
    Tensor block = chain.tensor(first);
    for (std::size_t site = first + 1; site < first + wires.size(); ++site) {
        if (2 * block.rows() * chain.bond(site + 1) > most_entries) return std::nullopt;
        block = product(block, chain.tensor(site).with_rows(chain.bond(site)));
        block.reshape(2 * block.rows());
    }
    // The two bonds at the ends of the block stand for the rest of the chain.
    const std::size_t values = block.rows() / left;
    found.amplitudes = Tensor(values, left * block.columns());
    for (std::size_t i = 0; i < block.size(); ++i)
        found.amplitudes(i / left % values, i % left + left * (i / block.rows())) = block.data()[i];
    found.amplitudes *= 1 / std::sqrt(algebra::weight(block));
    if (constexpr std::size_t kCheapRank = 256; std::min(values, found.amplitudes.columns()) <= kCheapRank)
        found.amplitudes =
            algebra::transpose(exact.cut_exactly(algebra::transpose(found.amplitudes)).coordinates);
    return found;
}

Purification combine(const Purification& low, const Purification& high) {
    const Tensor& a = low.amplitudes;
    const Tensor& b = high.amplitudes;
    Purification both{low.wires, Tensor(a.rows() * b.rows(), a.columns() * b.columns())};
    both.wires.insert(both.wires.end(), high.wires.begin(), high.wires.end());
    algebra::Complex* next = both.amplitudes.data();
    for (std::size_t column = 0; column < both.amplitudes.columns(); ++column) {
        for (std::size_t high_row = 0; high_row < b.rows(); ++high_row) {
            for (std::size_t row = 0; row < a.rows(); ++row)
                *next++ = times(a(row, column % a.columns()), b(high_row, column / a.columns()));
        }
    }
    return both;
}

}  // namespace hugrun::quantum::mps
