#pragma once

#include <span>

#include "runtime/states/algebra/algebra.hpp"

// As for HUGRUN_VECTORISED, only GCC builds further versions.
#if defined(__x86_64__) && !defined(__clang__)
#define HUGRUN_ALGEBRA_HAS_AVX
#endif

namespace hugrun::algebra {

/// The calls into Eigen, as compiled for one instruction set.
struct Routines {
    Matrix (*product)(View a, View b);
    Factorisation (*orthogonalise)(Matrix matrix, double tolerance);
    Spectrum (*diagonalise)(View hermitian);
};

extern const Routines baseline_routines;
extern const Routines avx2_routines;
extern const Routines avx512_routines;

/// Returns the versions that this processor can run, the fastest first.
std::span<const Routines> available_routines();

}  // namespace hugrun::algebra
