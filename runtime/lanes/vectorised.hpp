#pragma once

/// Marks a function of plain loops over words, which is then compiled for AVX2 too and chosen as the program
/// loads. It must not throw: GCC 12 cannot unwind through the choice. Sanitizers start after it is made.
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_THREAD__)
#define HUGRUN_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define HUGRUN_VECTORISED
#endif
