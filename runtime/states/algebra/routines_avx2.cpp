// Compiles routines.cpp for AVX2. With a compiler flag, the standard library's inline functions would use
// AVX2 too, and the linker might choose those copies for the whole program. So every standard header that
// Eigen uses is included first, and the instruction set changes only after them.

#include "runtime/states/algebra/routines.hpp"

#ifdef HUGRUN_ALGEBRA_HAS_AVX

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <sstream>
#include <string>
#include <utility>

#ifdef HUGRUN_ALGEBRA_FOR_AVX512
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512vl")
// GCC 12 mistakes the undefined operands within its own intrinsics for errors.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#define EIGEN_VECTORIZE_AVX512
#define EIGEN_VECTORIZE_AVX512DQ
#define HUGRUN_ROUTINES avx512_routines
#define Eigen hugrun_eigen_avx512
#else
#pragma GCC target("avx2,fma")
#define HUGRUN_ROUTINES avx2_routines
#define Eigen hugrun_eigen_avx2
#endif

// In C++, the pragma does not define the macros from which Eigen would derive these.
#define EIGEN_VECTORIZE_SSE3
#define EIGEN_VECTORIZE_SSSE3
#define EIGEN_VECTORIZE_SSE4_1
#define EIGEN_VECTORIZE_SSE4_2
#define EIGEN_VECTORIZE_AVX
#define EIGEN_VECTORIZE_AVX2
#define EIGEN_VECTORIZE_FMA
#define EIGEN_MAX_ALIGN_BYTES 64
#define EIGEN_MAX_STATIC_ALIGN_BYTES 64

#include "runtime/states/algebra/routines.cpp"

#endif
