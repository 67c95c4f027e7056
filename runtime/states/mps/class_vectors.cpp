#include "runtime/states/mps/class_vectors.hpp"

#include <algorithm>
#include <cmath>

namespace hugrun::quantum::mps {

using algebra::Complex;

void ClassVectors::resize(std::size_t bond, std::size_t count) {
    constexpr std::size_t kHalfPanel = Kernel::kPanel / 2;
    bond_ = bond;
    stride_ = (2 * bond + kHalfPanel - 1) / kHalfPanel * kHalfPanel;
    numbers_.resize(std::max(numbers_.size(), count * stride_));
    weights_.resize(count);
}

ClassVectors::ClassVectors(const algebra::Matrix& columns) {
    resize(columns.rows(), columns.columns());
    for (std::size_t i = 0; i < columns.columns(); ++i) {
        std::copy_n(reinterpret_cast<const double*>(&columns(0, i)), 2 * bond_, &numbers_[i * stride_]);
        weights_[i] = algebra::weight(columns.some_columns(i, 1));
    }
}

algebra::Matrix ClassVectors::unit_columns(std::span<const std::uint32_t> classes) const {
    algebra::Matrix columns(bond_, classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i) {
        const double* const numbers = vector(classes[i]);
        const double factor = 1 / std::sqrt(weights_[classes[i]]);
        for (std::size_t row = 0; row < bond_; ++row)
            columns(row, i) = factor * Complex(numbers[2 * row], numbers[2 * row + 1]);
    }
    return columns;
}

void ClassVectors::branch(const ClassVectors& before, std::span<const std::uint32_t> classes,
                          const algebra::Matrix& tensor, const Kernel& kernel) {
    resize(tensor.columns(), 2 * classes.size());
    const std::size_t depth = 2 * before.bond_;
    std::vector<double> matrix(depth * 2 * stride_);
    for (std::size_t right = 0; right < bond_; ++right) {
        for (const std::size_t value : {0, 1}) {
            const std::size_t column = value * stride_ + 2 * right;
            double* at = &matrix[column / Kernel::kPanel * Kernel::kPanel * depth + column % Kernel::kPanel];
            for (std::size_t left = 0; left < before.bond_; ++left, at += 2 * Kernel::kPanel) {
                const Complex entry = tensor(left + before.bond_ * value, right);
                at[0] = at[Kernel::kPanel + 1] = entry.real();
                at[1] = entry.imag();
                at[Kernel::kPanel] = -entry.imag();
            }
        }
    }
    std::vector<const double*> rows(classes.size());
    for (std::size_t i = 0; i < classes.size(); ++i) rows[i] = before.vector(classes[i]);
    kernel.multiply(rows, matrix.data(), depth, 2 * stride_, numbers_.data(), weights_.data());

    // A weight is the probability of all of a class's outcomes so far, which in a long chain would underflow.
    constexpr double kRescale = 0x1p200;
    for (std::size_t i = 0; i < weights_.size(); i += 2) {
        if (weights_[i] + weights_[i + 1] > 1 / (kRescale * kRescale)) continue;
        for (double& number : std::span(numbers_).subspan(i * stride_, 2 * stride_)) number *= kRescale;
        for (double& weight : std::span(weights_).subspan(i, 2)) weight *= kRescale * kRescale;
    }
}

}  // namespace hugrun::quantum::mps
