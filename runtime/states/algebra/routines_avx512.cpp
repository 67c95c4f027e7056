// Compiles routines.cpp for AVX-512, in the way that routines_avx2.cpp explains.

#define HUGRUN_ALGEBRA_FOR_AVX512
#include "runtime/states/algebra/routines_avx2.cpp"  // NOLINT(bugprone-suspicious-include)
