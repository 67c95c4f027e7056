// What comes before host.cuh for device code.

// Under NVRTC the 64-bit types are `long long`, and in the C library `long`. Overloads and pointers tell the
// two apart, so the C library's get other names.
#define int64_t hugrun_c_int64_t
#define uint64_t hugrun_c_uint64_t
#include <stdint.h>
#include <sys/types.h>
#undef int64_t
#undef uint64_t
using int64_t = long long;
using uint64_t = unsigned long long;

#undef INT64_C
#undef UINT64_C
#undef INT64_MIN
#undef INT64_MAX
#undef UINT64_MAX
#define INT64_C(value) value##LL
#define UINT64_C(value) value##ULL
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 9223372036854775807LL
#define UINT64_MAX 18446744073709551615ULL

// This leaves out libstdc++'s special functions, which CUDA lacks, and which are most of the time that
// <math.h> takes to compile. Its first header sets the macro.
#include <cstddef>
#undef _GLIBCXX_USE_STD_SPEC_FUNCS
