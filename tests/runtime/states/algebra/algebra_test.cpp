#include <random>

#include "runtime/states/algebra/routines.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using algebra::Complex;
using algebra::Matrix;

Matrix random_matrix(std::size_t rows, std::size_t columns, std::mt19937_64& random) {
    Matrix matrix(rows, columns);
    std::normal_distribution<double> normal;
    for (Complex& entry : std::span(matrix.data(), matrix.size())) entry = {normal(random), normal(random)};
    return matrix;
}

/// Returns the weight of a b - expected, where the product is done by its definition.
double error_of_product(const Matrix& a, const Matrix& b, const Matrix& expected) {
    REQUIRE((a.rows() == expected.rows() && a.columns() == b.rows() && b.columns() == expected.columns()));
    double error = 0;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        Complex sum = -expected.data()[i];
        for (std::size_t k = 0; k < b.rows(); ++k) sum += a(i % a.rows(), k) * b(k, i / a.rows());
        error += std::norm(sum);
    }
    return error;
}

double error_of_orthonormality(const Matrix& columns) {
    return error_of_product(algebra::adjoint(columns), columns, Matrix::identity(columns.columns()));
}

TEST_CASE("each instruction set's products, ranks and eigenvectors are right") {
    std::mt19937_64 random(1);
    for (const algebra::Routines& routines : algebra::available_routines()) {
        for (const auto [rows, rank, columns] : {std::array<std::size_t, 3>{1, 1, 1},
                                                 {1, 1, 5},
                                                 {7, 1, 1},
                                                 {2, 2, 2},
                                                 {9, 3, 4},
                                                 {5, 5, 23},
                                                 {37, 18, 29}}) {
            CAPTURE(rows, rank, columns);
            const Matrix a = random_matrix(rows, rank, random);
            const Matrix b = random_matrix(rank, columns, random);
            const Matrix both = routines.product(a, b);
            CHECK(error_of_product(a, b, both) < 1e-22);

            const auto [basis, coordinates] = routines.orthogonalise(both, 1e-20);
            CHECK(basis.columns() == rank);
            CHECK(error_of_orthonormality(basis) < 1e-26);
            CHECK(error_of_product(basis, coordinates, both) < 1e-22);

            Matrix density = routines.product(both, algebra::adjoint(both));
            const auto [values, vectors] = routines.diagonalise(density *= 1 / algebra::weight(both));
            Matrix scaled = vectors;
            for (std::size_t i = 0; i < scaled.size(); ++i) scaled.data()[i] *= values[i / rows];
            CHECK(std::ranges::is_sorted(values, std::greater{}));
            CHECK(error_of_orthonormality(vectors) < 1e-26);
            CHECK(error_of_product(density, vectors, scaled) < 1e-26);
        }
    }
}

TEST_CASE("orthogonalising drops no more than its tolerance") {
    std::mt19937_64 random(2);
    Matrix graded = random_matrix(24, 24, random);
    for (std::size_t i = 0; i < graded.size(); ++i) graded.data()[i] *= std::pow(0.3, i % 24);
    graded = algebra::product(random_matrix(24, 24, random), graded);
    for (const double tolerance : {1e-4, 1e-10, 1e-16}) {
        const auto [basis, coordinates] = algebra::orthogonalise(graded, tolerance);
        const double dropped = error_of_product(basis, coordinates, graded) / algebra::weight(graded);
        CHECK(dropped <= tolerance);
        CHECK(dropped > tolerance / 1000);
    }
}

}  // namespace
}  // namespace hugrun::test
