#include "runtime/states/mps/chain.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hugrun::quantum::mps {
namespace {

using algebra::Complex;
using algebra::Factorisation;
using algebra::product;
using algebra::transpose;
using Tensor = algebra::Matrix;

/// While an operator is being multiplied in, the chain is not canonical, and a cut's weights are right only
/// within a small factor.
constexpr double kOperatorMargin = 1e-4;

void apply_to_pair(const PairMatrix& gate, Tensor& pair, std::size_t left_bond) {
    for (Complex* block = pair.data(); block != pair.data() + pair.size(); block += 4 * left_bond) {
        for (Complex* at = block; at != block + left_bond; ++at) {
            const Complex old[] = {at[0], at[left_bond], at[2 * left_bond], at[3 * left_bond]};
            for (unsigned row = 0; row < 4; ++row) {
                at[row * left_bond] = times(gate(row, 0), old[0]) + times(gate(row, 1), old[1]) +
                                      times(gate(row, 2), old[2]) + times(gate(row, 3), old[3]);
            }
        }
    }
}

Tensor normalised(Tensor tensor) { return std::move(tensor *= 1 / std::sqrt(algebra::weight(tensor))); }

/// Returns a site's tensor with its two bonds exchanged.
Tensor mirrored(const Tensor& tensor) {
    const std::size_t left = tensor.rows() / 2;
    const std::size_t right = tensor.columns();
    Tensor result(2 * right, left);
    for (std::size_t r = 0; r < right; ++r) {
        for (std::size_t l = 0; l < left; ++l) {
            result(r, l) = tensor(l, r);
            result(r + right, l) = tensor(l + left, r);
        }
    }
    return result;
}

}  // namespace

void apply_to_wire(const Matrix& matrix, Tensor& tensor, std::size_t left_bond) {
    for (Complex* block = tensor.data(); block != tensor.data() + tensor.size(); block += 2 * left_bond) {
        for (Complex* at = block; at != block + left_bond; ++at) {
            const Complex zero = at[0];
            const Complex one = at[left_bond];
            at[0] = times(matrix.m00, zero) + times(matrix.m01, one);
            at[left_bond] = times(matrix.m10, zero) + times(matrix.m11, one);
        }
    }
}

std::size_t Chain::site_of(Wire wire) const { return std::ranges::find(wires_, wire) - wires_.begin(); }

std::size_t Chain::widest_bond() const {
    std::size_t widest = 1;
    for (std::size_t site = 0; site < size(); ++site) widest = std::max(widest, bond(site));
    return widest;
}

std::size_t Chain::bytes() const {
    std::size_t entries = 0;
    for (const auto& each : tensors_) entries += each->size();
    return entries * sizeof(Complex);
}

void Chain::set(std::size_t site, Tensor tensor, std::size_t left_bond) {
    tensor.reshape(2 * left_bond);
    tensors_[site] = std::make_shared<const Tensor>(std::move(tensor));
}

void Chain::erase(std::size_t site) {
    wires_.erase(wires_.begin() + static_cast<std::ptrdiff_t>(site));
    tensors_.erase(tensors_.begin() + static_cast<std::ptrdiff_t>(site));
}

void Chain::insert(std::size_t site, Wire wire) {
    // The new tensor passes the bond through, so it is an isometry from either side.
    const std::size_t width = bond(site);
    Tensor tensor(2 * width, width);
    for (std::size_t i = 0; i < width; ++i) tensor(i, i) = 1;
    if (site <= centre_ && size() > 0) ++centre_;
    wires_.insert(wires_.begin() + static_cast<std::ptrdiff_t>(site), wire);
    tensors_.insert(tensors_.begin() + static_cast<std::ptrdiff_t>(site),
                    std::make_shared<const Tensor>(std::move(tensor)));
}

void Chain::append(Chain other, const Truncation& truncation) {
    // A centre of weight 1 at the end of its chain is an isometry. The centre that is nearer to the joint
    // goes there.
    if (size() - 1 - centre_ < other.centre_) {
        move_centre(size() - 1, truncation);
        centre_ = size() + other.centre_;
    } else {
        other.move_centre(0, truncation);
    }
    wires_.insert(wires_.end(), other.wires_.begin(), other.wires_.end());
    tensors_.insert(tensors_.end(), other.tensors_.begin(), other.tensors_.end());
}

void Chain::reverse() {
    for (auto& each : tensors_) each = std::make_shared<const Tensor>(mirrored(*each));
    std::ranges::reverse(wires_);
    std::ranges::reverse(tensors_);
    centre_ = size() - 1 - centre_;
}

template <class Cut>
void Chain::step_left(const Cut& cut) {
    const auto [basis, coordinates] = cut(transpose(tensor(centre_).with_rows(bond(centre_))));
    set(centre_, transpose(basis), basis.columns());
    --centre_;
    set(centre_, product(tensor(centre_), transpose(coordinates)), bond(centre_));
}

void Chain::move_centre(std::size_t site, const Truncation& truncation) {
    while (centre_ > site)
        step_left([&](Tensor matrix) { return truncation.cut_exactly(std::move(matrix)); });
    while (centre_ < site) {
        auto [basis, coordinates] = truncation.cut_exactly(tensor(centre_));
        set(centre_, std::move(basis), bond(centre_));
        ++centre_;
        set(centre_, product(coordinates, tensor(centre_).with_rows(bond(centre_))), coordinates.rows());
    }
}

void Chain::compress(const Truncation& truncation) {
    move_centre(size() - 1, truncation);
    move_centre(0, truncation);
}

void Chain::apply(const Matrix& matrix, std::size_t site) {
    Tensor changed = tensor(site);
    apply_to_wire(matrix, changed, bond(site));
    set(site, std::move(changed), bond(site));
}

void Chain::apply(const PairMatrix& gate, std::size_t site, Direction direction, Truncation& truncation) {
    move_centre(std::clamp(centre_, site, site + 1), truncation);
    const std::size_t left = bond(site);
    Tensor pair = product(tensor(site), tensor(site + 1).with_rows(bond(site + 1)));
    apply_to_pair(gate, pair, left);
    if (direction == Direction::Right) {
        auto [basis, coordinates] = truncation.cut(std::move(pair));
        set(site + 1, std::move(coordinates), basis.columns());
        set(site, std::move(basis), left);
        centre_ = site + 1;
    } else {
        const auto [basis, coordinates] = truncation.cut(transpose(pair));
        set(site + 1, transpose(basis), basis.columns());
        set(site, transpose(coordinates), left);
        centre_ = site;
    }
}

void Chain::exchange(std::size_t site, Direction direction, Truncation& truncation) {
    apply(PairMatrix::swap(), site, direction, truncation);
    std::swap(wires_[site], wires_[site + 1]);
}

void Chain::apply(const Terms& terms, std::span<const std::size_t> sites, Truncation& truncation) {
    const auto [first, last] = std::ranges::minmax(sites);
    move_centre(first, truncation);
    // On the way to the right, a bond has a block of indices for each term. `carried` is what the cuts so far
    // have left over for the next site.
    Tensor carried;
    for (std::size_t site = first; site <= last; ++site) {
        const algebra::View old = tensor(site).with_rows(bond(site));
        const std::size_t left = site == first ? old.rows : carried.rows();
        const std::size_t wire = std::ranges::find(sites, site) - sites.begin();
        Tensor joined(2 * left, bond(site + 1) * (site == last ? 1 : terms.size()));
        for (std::size_t k = 0; k < terms.size(); ++k) {
            Tensor term =
                site == first ? Tensor(old) : product(carried.some_columns(k * old.rows, old.rows), old);
            if (wire < sites.size()) apply_to_wire(terms[k][wire], term, left);
            if (site == last) joined += term;
            if (site != last) std::copy_n(term.data(), term.size(), joined.data() + k * term.size());
        }
        if (site != last) {
            Factorisation factors = truncation.cut_exactly(std::move(joined), kOperatorMargin);
            joined = std::move(factors.basis);
            carried = std::move(factors.coordinates);
        }
        set(site, std::move(joined), left);
    }
    for (centre_ = last; centre_ > first;)
        step_left([&](Tensor matrix) { return truncation.cut(std::move(matrix)); });
}

std::array<double, 2> Chain::weights() const {
    const algebra::View by_value = tensor(centre_).with_rows(bond(centre_));
    std::array<double, 2> sums = {};
    for (std::size_t column = 0; column < by_value.columns; ++column)
        sums[column % 2] += algebra::weight({by_value.data + column * by_value.rows, by_value.rows, 1});
    return sums;
}

void Chain::collapse(bool value) {
    const std::size_t left = bond(centre_);
    Tensor kept(left, bond(centre_ + 1));
    for (std::size_t r = 0; r < kept.columns(); ++r)
        std::copy_n(&tensor(centre_)(value ? left : 0, r), left, &kept(0, r));
    erase(centre_);
    if (centre_ < size()) {
        set(centre_, normalised(product(kept, tensor(centre_).with_rows(kept.columns()))), left);
    } else if (centre_ > 0) {
        --centre_;
        set(centre_, normalised(product(tensor(centre_), kept)), bond(centre_));
    }
}

void Chain::normalise() { set(centre_, normalised(tensor(centre_)), bond(centre_)); }

void Chain::drop_first() { erase(0); }

void Chain::absorb(algebra::View matrix) {
    set(0, product(matrix, tensor(0).with_rows(bond(0))), matrix.rows);
}

}  // namespace hugrun::quantum::mps
