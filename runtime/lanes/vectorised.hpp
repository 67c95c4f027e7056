#pragma once

/// Marks a function of plain loops over words. It is compiled for AVX-512, AVX2 and the baseline, and the
/// loader picks the version to use. The function must not throw, because GCC 12 cannot unwind through such a
/// call. ThreadSanitizer builds have only the baseline, because the loader picks before the sanitizer has
/// started.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define HUGRUN_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define HUGRUN_VECTORISED
#endif
