#pragma once

#include <complex>
#include <cstddef>
#include <vector>

/// Dense complex linear algebra, done by Eigen. Only routines.cpp includes Eigen, which is slow to compile.
namespace hugrun::algebra {

using Complex = std::complex<double>;

/// Refers to a matrix that is stored column by column.
struct View {
    const Complex* data;
    std::size_t rows;
    std::size_t columns;
};

/// A matrix that is stored column by column.
class Matrix {
  public:
    Matrix() = default;
    /// Makes a matrix of zeros.
    Matrix(std::size_t rows, std::size_t columns)
        : rows_(rows), columns_(columns), entries_(rows * columns) {}
    explicit Matrix(View view)
        : rows_(view.rows), columns_(view.columns), entries_(view.data, view.data + rows_ * columns_) {}
    static Matrix identity(std::size_t size);

    std::size_t rows() const { return rows_; }
    std::size_t columns() const { return columns_; }
    std::size_t size() const { return entries_.size(); }

    Complex* data() { return entries_.data(); }
    const Complex* data() const { return entries_.data(); }
    Complex& operator()(std::size_t row, std::size_t column) { return entries_[row + rows_ * column]; }
    const Complex& operator()(std::size_t row, std::size_t column) const {
        return entries_[row + rows_ * column];
    }

    operator View() const { return {data(), rows_, columns_}; }
    /// Returns a view of the same entries, in the same order, as a matrix with this many rows.
    View with_rows(std::size_t rows) const { return {data(), rows, size() / rows}; }
    View some_columns(std::size_t first, std::size_t count) const {
        return {data() + first * rows_, rows_, count};
    }
    /// Keeps the entries and their order, and changes the number of rows.
    void reshape(std::size_t rows) {
        columns_ = size() / rows;
        rows_ = rows;
    }

    Matrix& operator*=(double factor);
    Matrix& operator+=(View other);

  private:
    std::size_t rows_ = 0;
    std::size_t columns_ = 0;
    std::vector<Complex> entries_;
};

Matrix product(View a, View b);
Matrix transpose(View matrix);
Matrix adjoint(View matrix);
/// Returns the sum of the squared magnitudes of the entries.
double weight(View matrix);

/// A matrix as the product `basis` times `coordinates`, where the columns of `basis` are orthonormal.
struct Factorisation {
    Matrix basis;
    Matrix coordinates;
};

/// Finds few columns that span all but `tolerance` of the matrix's weight, by QR with column pivoting. The
/// basis has at least one column, and the heavier ones come first.
Factorisation orthogonalise(Matrix matrix, double tolerance);

/// The eigenvalues of a Hermitian matrix, largest first, and a column for each one's eigenvector.
struct Spectrum {
    std::vector<double> values;
    Matrix vectors;
};

Spectrum diagonalise(View hermitian);

}  // namespace hugrun::algebra
