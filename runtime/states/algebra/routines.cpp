// All of hugrun's calls into Eigen. routines_avx2.cpp and routines_avx512.cpp compile this file again.

#include "runtime/states/algebra/routines.hpp"

// Each version gets a namespace of its own, so that the linker never takes one's functions for another's, or
// for those of a program that uses Eigen itself.
#ifndef HUGRUN_ROUTINES
#define HUGRUN_ROUTINES baseline_routines
#define Eigen hugrun_eigen_baseline
#endif
// The runner decides what threads do.
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

namespace hugrun::algebra {
namespace {

using Eigen::Index;
using Dense = Eigen::MatrixXcd;

Eigen::Map<const Dense> mapped(View view) { return {view.data, Index(view.rows), Index(view.columns)}; }
Eigen::Map<Dense> mapped(Matrix& matrix) {
    return {matrix.data(), Index(matrix.rows()), Index(matrix.columns())};
}

Matrix multiply(View a, View b) {
    Matrix result(a.rows, b.columns);
    mapped(result).noalias() += mapped(a) * mapped(b);
    return result;
}

/// Undoes a Householder reflection that a decomposition has stored.
void reflect(Eigen::Block<Eigen::Ref<Dense>> block, const auto& direction, Complex factor,
             Eigen::VectorXcd& scratch) {
    block.applyHouseholderOnTheLeft(direction, std::conj(factor), scratch.data());
}

Factorisation pivoted_qr(Matrix matrix, double tolerance) {
    Eigen::Ref<Dense> entries = mapped(matrix);
    const Index rows = entries.rows();
    const Index columns = entries.cols();
    double droppable = tolerance * entries.squaredNorm();
    // This works in place. It leaves R on and above the diagonal, and the reflections that make Q below.
    const Eigen::ColPivHouseholderQR<Eigen::Ref<Dense>> qr(entries);
    Index rank = std::min(rows, columns);
    for (; rank > 1; --rank) {
        droppable -= entries.row(rank - 1).tail(columns - rank + 1).squaredNorm();
        if (droppable < 0) break;
    }

    Factorisation factors{Matrix(rows, rank), Matrix(rank, columns)};
    for (Index column = 0; column < columns; ++column) {
        const Index height = std::min(column + 1, rank);
        mapped(factors.coordinates).col(qr.colsPermutation().indices()[column]).head(height) =
            entries.col(column).head(height);
    }
    // `householderQ` would apply every reflection to every column, which is twice the work.
    Eigen::Ref<Dense> basis = mapped(factors.basis).setIdentity();
    Eigen::VectorXcd scratch(rank);
    for (Index k = rank; k-- > 0;) {
        reflect(basis.bottomRightCorner(rows - k, rank - k), entries.col(k).tail(rows - k - 1),
                qr.hCoeffs()[k], scratch);
    }
    return factors;
}

/// The solver for complex matrices would rotate complex eigenvectors. Those of the tridiagonal form are real,
/// which halves the time, both to run and to compile.
Spectrum eigenvectors(View hermitian) {
    const Eigen::Tridiagonalization<Dense> tridiagonal(mapped(hermitian));
    Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
    solver.computeFromTridiagonal(tridiagonal.diagonal(), tridiagonal.subDiagonal());
    const Index size = solver.eigenvalues().size();
    Spectrum spectrum{std::vector<double>(size), Matrix(size, size)};
    for (Index i = 0; i < size; ++i) spectrum.values[i] = solver.eigenvalues()[size - 1 - i];

    Eigen::Ref<Dense> vectors = mapped(spectrum.vectors) = solver.eigenvectors().rowwise().reverse();
    Dense reflections = tridiagonal.packedMatrix();
    const Eigen::VectorXcd factors = tridiagonal.householderCoefficients();
    Eigen::VectorXcd scratch(size);
    for (Index k = size - 1; k-- > 0;) {
        reflect(vectors.bottomRightCorner(size - k - 1, size),
                Eigen::Ref<Dense>(reflections).col(k).tail(size - k - 2), factors[k], scratch);
    }
    return spectrum;
}

}  // namespace

const Routines HUGRUN_ROUTINES = {multiply, pivoted_qr, eigenvectors};

}  // namespace hugrun::algebra
