// What precedes a module's source on the host: the part of CUDA that the host back end has. A block's threads
// are fibers of one thread of the process, and blocks run one after another.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define __global__
#define __device__
#define __host__
#define __managed__
#define __grid_constant__
// The attribute puts the variable in a marked section, by which the runtime knows that nothing writes to it.
#define __constant__ __attribute__((retain))
#define __shared__ thread_local
#define __forceinline__ inline __attribute__((always_inline))
// This must be empty, since the C++ library has the same word inside attributes.
#define __noinline__
#define __inline_hint__
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __align__(bytes) __attribute__((aligned(bytes)))

namespace hugrun {

// GCC has this built in only from version 11 on, and many clusters have version 8.
#if !defined(__clang__) && __GNUC__ < 11
template <class To, class From>
To copy_bits(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(static_cast<void*>(&to), &from, sizeof to);
    return to;
}
#define __builtin_bit_cast(To, ...) ::hugrun::copy_bits<To>(__VA_ARGS__)
#endif

inline thread_local protocol::HostThread* self;
inline thread_local unsigned lane_depth;

inline unsigned lane_of_block(unsigned depth) { return self->block.z / (lane_depth = depth); }

[[noreturn]] inline void trap(const char* message) {
    self->trap(message);
    __builtin_unreachable();
}

/// Another fiber changes `self` while this one waits.
struct Waiting {
    ~Waiting() { self = thread; }
    protocol::HostThread* const thread = self;
};

inline unsigned barrier(bool vote) { return Waiting().thread->barrier(self, vote); }
inline void yield() { Waiting().thread->yield(self); }

inline int rank_in_warp() {
    return (self->index.x + self->block_size.x * (self->index.y + self->block_size.y * self->index.z)) % 32;
}

/// A source outside the caller's segment of `width` threads stands for the caller.
template <class T>
T shuffle(unsigned mask, T value, int source, int width, bool may_read_earlier = false) {
    static_assert(sizeof(T) <= 8, "hugrun: a shuffle moves at most 8 bytes");
    const int first = rank_in_warp() & -width;
    if (source >= first + width || (source < first && !may_read_earlier)) source = rank_in_warp();
    protocol::Word word = 0;
    memcpy(&word, &value, sizeof value);
    Waiting().thread->exchange(self, mask, &word, source);
    memcpy(&value, &word, sizeof value);
    return value;
}

/// Now and then it yields, so that a thread that spins on an atomic lets the one that it awaits run.
template <class T, class Change>
T atomically(T* address, Change change) {
    static thread_local unsigned char count;
    if (++count == 0) yield();
    T old;
    __atomic_load(address, &old, __ATOMIC_SEQ_CST);
    T changed = old;
    do {
        changed = change(old);
    } while (!__atomic_compare_exchange(address, &old, &changed, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return old;
}

}  // namespace hugrun

struct uint3 {
    unsigned x, y, z;
};
struct dim3 {
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 other) : dim3(other.x, other.y, other.z) {}
    constexpr operator uint3() const { return {x, y, z}; }

    unsigned x, y, z;
};
constexpr int warpSize = 32;

#define threadIdx (uint3{hugrun::self->index.x, hugrun::self->index.y, hugrun::self->index.z})
#define blockDim (dim3{hugrun::self->block_size.x, hugrun::self->block_size.y, hugrun::self->block_size.z})
#define blockIdx \
    (uint3{hugrun::self->block.x, hugrun::self->block.y, hugrun::self->block.z % hugrun::lane_depth})
#define gridDim (dim3{hugrun::self->grid_size.x, hugrun::self->grid_size.y, hugrun::lane_depth})

inline void __syncthreads() { hugrun::barrier(false); }
inline int __syncthreads_count(int vote) { return hugrun::barrier(vote != 0); }
inline int __syncthreads_or(int vote) { return hugrun::barrier(vote != 0) != 0; }
inline int __syncthreads_and(int vote) { return hugrun::barrier(vote == 0) == 0; }
inline void __threadfence_block() {}
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { hugrun::yield(); }
[[noreturn]] inline void __trap() { hugrun::trap("__trap was called"); }

/// In nanoseconds, which are about as long as a GPU's cycles.
inline long long clock64() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

inline unsigned __ballot_sync(unsigned mask, int vote) {
    hugrun::protocol::Word word = vote != 0;
    return hugrun::Waiting().thread->exchange(hugrun::self, mask, &word, 0);
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { __ballot_sync(mask, 0); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return hugrun::shuffle(mask, value, (hugrun::rank_in_warp() & -width) + (source & (width - 1)), width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return hugrun::shuffle(mask, value, hugrun::rank_in_warp() - int(delta & 31), width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return hugrun::shuffle(mask, value, hugrun::rank_in_warp() + int(delta & 31), width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    return hugrun::shuffle(mask, value, hugrun::rank_in_warp() ^ (bits & 31), width, true);
}

#define HUGRUN_ATOMIC(name, ...)                                                \
    template <class T>                                                          \
    T name(T* address, decltype(T()) value) {                                   \
        return hugrun::atomically(address, [=](T old) { return __VA_ARGS__; }); \
    }
HUGRUN_ATOMIC(atomicAdd, old + value)
HUGRUN_ATOMIC(atomicSub, old - value)
HUGRUN_ATOMIC(atomicExch, value)
HUGRUN_ATOMIC(atomicMin, value < old ? value : old)
HUGRUN_ATOMIC(atomicMax, value > old ? value : old)
HUGRUN_ATOMIC(atomicAnd, old& value)
HUGRUN_ATOMIC(atomicOr, old | value)
HUGRUN_ATOMIC(atomicXor, old ^ value)
HUGRUN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
HUGRUN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T>
T atomicCAS(T* address, decltype(T()) expected, decltype(T()) value) {
    return hugrun::atomically(address, [=](T old) { return old == expected ? value : old; });
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
// Newer C libraries declare these two, in this form.
extern "C" inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }
extern "C" inline float rsqrtf(float x) noexcept { return 1 / sqrt(double{x}); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }

template <class T>
T __ldg(const T* address) {
    return *address;
}
template <class A, class B>
auto min(A a, B b) -> decltype(a + b) {
    return b < a || a != a ? b : a;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b) {
    return b > a || a != a ? b : a;
}

// The C library's own `assert` then ends the call, and not the process.
#include <assert.h>
#define __assert_fail(condition, file, line, function) hugrun::fail_assertion(condition, file, line)

namespace hugrun {
[[noreturn]] inline void fail_assertion(const char* condition, const char* file, unsigned line) {
    char message[512];
    snprintf(message, sizeof message, "%s:%u: the assertion `%s` failed", file, line, condition);
    trap(message);
}
}  // namespace hugrun

#define HUGRUN_OFFSET __builtin_offsetof
#define HUGRUN_EXPORT extern "C" __attribute__((visibility("default"), externally_visible))
#define HUGRUN_STACK(bytes) \
    static_assert((bytes) > 0 && (bytes) <= 512 * 1024, "hugrun: a stack has at most 512 KiB");

// The linker defines these at the two ends of the module's code.
extern "C" __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[];
HUGRUN_EXPORT const void* const hugrun_code[] = {__ehdr_start, __etext};

/// Lets the runtime check that a name belongs to the module, and not to the C library.
#define HUGRUN_ADDRESS(name, ...) \
    HUGRUN_EXPORT const void* name() { return (const void*)(__VA_ARGS__); }
#define HUGRUN_ENTRY(name, Parameter, threads, blocks, ...)                                     \
    HUGRUN_EXPORT void name(const Parameter& parameter, hugrun::protocol::HostThread* thread) { \
        hugrun::self = thread;                                                                  \
        __VA_ARGS__;                                                                            \
    }
