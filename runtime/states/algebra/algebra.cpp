#include "runtime/states/algebra/algebra.hpp"

#include <utility>

#include "runtime/states/algebra/routines.hpp"

namespace hugrun::algebra {

std::span<const Routines> available_routines() {
    // This is never freed, since a thread that was left to finish a factorisation may outlive `main`.
    static const std::span<const Routines> available = [] {
        static auto& found = *new std::vector<Routines>;
#ifdef HUGRUN_ALGEBRA_HAS_AVX
        if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
            found.push_back(avx512_routines);
        if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) found.push_back(avx2_routines);
#endif
        found.push_back(baseline_routines);
        return std::span(found);
    }();
    return available;
}

Matrix Matrix::identity(std::size_t size) {
    Matrix result(size, size);
    for (std::size_t i = 0; i < size; ++i) result(i, i) = 1;
    return result;
}

Matrix& Matrix::operator*=(double factor) {
    for (Complex& entry : entries_) entry *= factor;
    return *this;
}

Matrix& Matrix::operator+=(View other) {
    for (std::size_t i = 0; i < size(); ++i) entries_[i] += other.data[i];
    return *this;
}

Matrix transpose(View matrix) {
    Matrix result(matrix.columns, matrix.rows);
    for (std::size_t row = 0; row < matrix.rows; ++row) {
        for (std::size_t column = 0; column < matrix.columns; ++column)
            result(column, row) = matrix.data[row + matrix.rows * column];
    }
    return result;
}

Matrix adjoint(View matrix) {
    Matrix result = transpose(matrix);
    for (Complex& entry : std::span(result.data(), result.size())) entry = std::conj(entry);
    return result;
}

double weight(View matrix) {
    const auto* const numbers = reinterpret_cast<const double*>(matrix.data);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t i = 0; i < 2 * matrix.rows * matrix.columns; ++i) sum += numbers[i] * numbers[i];
    return sum;
}

Matrix product(View a, View b) { return available_routines().front().product(a, b); }

Factorisation orthogonalise(Matrix matrix, double tolerance) {
    return available_routines().front().orthogonalise(std::move(matrix), tolerance);
}

Spectrum diagonalise(View hermitian) { return available_routines().front().diagonalise(hermitian); }

}  // namespace hugrun::algebra
