// What precedes every module's source, under NVRTC and under the host's C++ compiler alike. NVRTC has no
// standard library, so this uses none there.

#ifdef __CUDACC_RTC__

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;

#define HUGRUN_EXPORT extern "C" __device__
#define HUGRUN_KERNEL(name, count, function, ...) \
    extern "C" __global__ void name(const hugrun::Call<count> call) { __VA_ARGS__; }

#else  // The host back end: a launch is one thread of one block.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define __device__
#define __host__
#define __constant__
#define __shared__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

#define HUGRUN_EXPORT extern "C" __attribute__((visibility("default")))
// The address lets the runtime check that a name belongs to the module, and not to the C library.
#define HUGRUN_KERNEL(name, count, function, ...)                                  \
    HUGRUN_EXPORT const void* name##_address() { return (const void*)(function); } \
    HUGRUN_EXPORT void name(const hugrun::Call<count>& call) { __VA_ARGS__; }

struct uint3 {
    unsigned x, y, z;
};
constexpr uint3 threadIdx = {0, 0, 0}, blockIdx = {0, 0, 0}, blockDim = {1, 1, 1}, gridDim = {1, 1, 1};

inline void __syncthreads() {}
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

template <class A, class B>
auto min(A a, B b) -> decltype(a + b) {
    return b < a || a != a ? b : a;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b) {
    return b > a || a != a ? b : a;
}

#endif

namespace hugrun {
struct Place {
    void* address;
};
}  // namespace hugrun

__device__ inline void* operator new(decltype(sizeof(0)), hugrun::Place place) { return place.address; }

namespace hugrun {

using Word = unsigned long long;

/// A kernel's one parameter. `CallPacket` in protocol.hpp is the host's side of it.
template <int kArguments>
struct Call {
    void* state;
    volatile Word* mailbox;
    unsigned sequence;
    /// Whether the state is yet to be constructed.
    unsigned is_first;
    Word arguments[kArguments > 0 ? kArguments : 1];
};

struct NoState {};
template <class Dependent>
struct StateOf {
    using type = NoState;
};
/// Looked up only when a kernel is compiled, by which time HUGRUN_STATE has had its say.
template <class Anything>
struct Later {
    using type = void;
};
template <class Dependent>
using State = typename StateOf<typename Later<Dependent>::type>::type;

template <Word kId>
struct Id {};
struct NoSuchId {};

/// Types of one class are interchangeable. HUGR's integers have a width but no sign.
template <class T>
constexpr int kClass = 0;
#define HUGRUN_CLASS(T, number) \
    template <>                 \
    constexpr int kClass<T> = number;
#define HUGRUN_INTEGER_CLASS(T) HUGRUN_CLASS(signed T, sizeof(T)) HUGRUN_CLASS(unsigned T, sizeof(T))
HUGRUN_CLASS(void, -1)
HUGRUN_CLASS(bool, -2)
HUGRUN_CLASS(double, -3)
HUGRUN_INTEGER_CLASS(char)
HUGRUN_INTEGER_CLASS(short)
HUGRUN_INTEGER_CLASS(int)
HUGRUN_INTEGER_CLASS(long)
HUGRUN_INTEGER_CLASS(long long)

template <int... kClasses>
struct Classes {};
template <class A, class B>
constexpr bool kSame = false;
template <class A>
constexpr bool kSame<A, A> = true;

template <class T>
__device__ T from_word(Word word) {
    if constexpr (kSame<T, double>) {
        return __longlong_as_double(word);
    } else {
        return static_cast<T>(word);
    }
}

template <class T>
__device__ Word to_word(T value) {
    if constexpr (kSame<T, double>) {
        return __double_as_longlong(value);
    } else {
        return static_cast<Word>(value) & ~Word{0} >> (64 - 8 * sizeof(T));
    }
}

template <class Function>
struct Prototype;

template <class Result, class... Parameters>
struct Prototype<Result(Parameters...)> {
    using Shape = Classes<kClass<Result>, kClass<Parameters>...>;

    template <class Function, class... Words>
    static __device__ Result call(Function function, void*, Words... words) {
        return function(from_word<Parameters>(words)...);
    }
};

/// A function may take the context's state by reference, before its arguments.
template <class Result, class First, class... Parameters>
struct Prototype<Result(First&, Parameters...)> {
    using Shape = Classes<kSame<const First, const State<First>> ? kClass<Result> : 0, kClass<Parameters>...>;

    template <class Function, class... Words>
    static __device__ Result call(Function function, void* state, Words... words) {
        return function(*static_cast<First*>(state), from_word<Parameters>(words)...);
    }
};

/// The runtime finds these three parameters by name in the compiler's log.
template <int kFunction, class Declared, class Called>
__device__ void report_mismatch() {
    static_assert(kFunction < 0,
                  "hugrun: wrong prototype: the function is Declared otherwise than it is Called");
}

template <int kFunction, class Called, int kArguments, class Result, class... Parameters, class... Words>
__device__ void serve(const Call<kArguments>& call, Result (*function)(Parameters...), Words... words) {
    using Declared = Result(Parameters...);
    if constexpr (!kSame<typename Prototype<Declared>::Shape, typename Prototype<Called>::Shape>) {
        report_mismatch<kFunction, Declared, Called>();
    } else {
        if (call.is_first) new (Place{call.state}) State<Called>();
        Word result = 0;
        if constexpr (kSame<Result, void>) {
            Prototype<Declared>::call(function, call.state, words...);
        } else {
            result = to_word(Prototype<Declared>::call(function, call.state, words...));
        }
        // Each half carries the sequence number, so the host can tell that both have arrived without a fence.
        const Word stamp = Word{call.sequence} << 32;
        call.mailbox[0] = stamp | (result & 0xffffffff);
        call.mailbox[1] = stamp | result >> 32;
    }
}

}  // namespace hugrun

template <hugrun::Word kId>
__device__ auto hugrun_function(hugrun::Id<kId>) {
    return static_cast<hugrun::NoSuchId (*)()>(nullptr);
}

/// Each context has one value of this type, value-initialised at its first call into the module.
#define HUGRUN_STATE(...)                                                                          \
    static_assert(__has_trivial_destructor(__VA_ARGS__), "hugrun: a state is never destroyed");    \
    static_assert(alignof(__VA_ARGS__) <= 256, "hugrun: a state is aligned to at most 256 bytes"); \
    template <>                                                                                    \
    struct hugrun::StateOf<void> {                                                                 \
        using type = __VA_ARGS__;                                                                  \
    };

/// Lets `lookup_by_id` find a function.
#define HUGRUN_ID(id, function) \
    __device__ inline auto hugrun_function(hugrun::Id<id>) { return &function; }

#define HUGRUN_STATE_SIZE HUGRUN_EXPORT const hugrun::Word hugrun_state_size = sizeof(hugrun::State<void>);
