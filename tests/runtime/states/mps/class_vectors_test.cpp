#include "runtime/states/mps/class_vectors.hpp"

#include <cmath>
#include <numeric>

#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

using algebra::Matrix;
using quantum::mps::ClassVectors;

Matrix some_matrix(std::size_t rows, std::size_t columns) {
    Matrix matrix(rows, columns);
    for (std::size_t i = 0; i < matrix.size(); ++i)
        matrix.data()[i] = std::polar(1 + 0.1 * static_cast<double>(i % 7), static_cast<double>(i * i));
    return matrix;
}

TEST_CASE("each instruction set takes vectors past a site as a matrix product does") {
    const auto [left, right, count] =
        GENERATE(table<std::size_t, std::size_t, std::uint32_t>({{1, 1, 1}, {3, 5, 11}, {9, 4, 53}}));
    const Matrix vectors = some_matrix(left, count + 2);
    const Matrix tensor = some_matrix(2 * left, right);
    const Matrix expected = algebra::product(algebra::transpose(vectors), tensor.with_rows(left));
    std::vector<std::uint32_t> classes(count);
    std::iota(classes.begin(), classes.end(), 2);
    for (const ClassVectors::Kernel& kernel : ClassVectors::available_kernels()) {
        CAPTURE(kernel.name, left, right, count);
        ClassVectors after;
        after.branch(ClassVectors(vectors), classes, tensor, kernel);
        double error = 0;
        for (std::uint32_t i = 0; i < 2 * count; ++i) {
            const Matrix found = after.unit_columns({&i, 1});
            for (std::size_t r = 0; r < right; ++r)
                error += std::norm(std::sqrt(after.weights()[i]) * found(r, 0) -
                                   expected(2 + i / 2, i % 2 + 2 * r));
            CHECK(std::abs(algebra::weight(found) - 1) < 1e-14);
        }
        CHECK(error < 1e-22);
    }
}

TEST_CASE("the weights of a class stay in range along a chain of any length") {
    Matrix tensor(2, 1);
    tensor(0, 0) = 0.6;
    tensor(1, 0) = 0.8;
    ClassVectors vectors(Matrix::identity(1));
    for (int site = 0; site < 3000; ++site) vectors.branch(ClassVectors(vectors), std::array{0U}, tensor);
    CHECK(std::abs(vectors.weights()[0] / vectors.weights()[1] - 0.36 / 0.64) < 1e-14);
}

}  // namespace
}  // namespace hugrun::test
