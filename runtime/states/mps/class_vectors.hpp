#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/states/algebra/algebra.hpp"

namespace hugrun::quantum::mps {

/// A vector on one bond for each class of lanes, and its weight. Only their directions have a meaning.
///
/// Sampling multiplies thousands of these by one small tensor, which a general matrix product does slowly. So
/// it has a kernel of its own, which treats complex numbers as pairs of real ones.
class ClassVectors {
  public:
    /// The loop of `branch`, for one instruction set.
    struct Kernel {
        /// The matrix is stored in *panels* of this many columns, each row by row.
        static constexpr std::size_t kPanel = 16;

        std::string_view name;
        /// Multiplies each row, of `depth` numbers, by a matrix of `width` columns. It also writes the
        /// weights of the two halves of each product.
        void (*multiply)(std::span<const double* const> rows, const double* matrix, std::size_t depth,
                         std::size_t width, double* products, double* weights);
    };
    /// Returns the kernels that this processor can run, the fastest first.
    static std::span<const Kernel> available_kernels();

    ClassVectors() = default;
    /// Takes a vector from each column.
    explicit ClassVectors(const algebra::Matrix& columns);

    std::span<const double> weights() const { return weights_; }
    /// Returns the vectors of some classes as columns, each scaled to a weight of 1.
    algebra::Matrix unit_columns(std::span<const std::uint32_t> classes) const;

    /// Takes some classes past a site, whose left bond is theirs. Vector 2i + v of this object becomes what
    /// is left of the i-th of them if it finds the value v there.
    void branch(const ClassVectors& before, std::span<const std::uint32_t> classes,
                const algebra::Matrix& tensor, const Kernel& kernel = available_kernels().front());

  private:
    void resize(std::size_t bond, std::size_t count);
    const double* vector(std::size_t index) const { return numbers_.data() + index * stride_; }

    std::size_t bond_ = 0;
    /// A vector takes this many numbers, of which the last few may be zeros that fill half a panel.
    std::size_t stride_ = 0;
    std::vector<double> numbers_;
    std::vector<double> weights_;
};

}  // namespace hugrun::quantum::mps
