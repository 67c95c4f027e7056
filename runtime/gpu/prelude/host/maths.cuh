// The functions that CUDA's maths library has beyond C's, and its fast approximations, which are exact here.
// They work in `long double`, so that simple formulas are right to the last bit or two of a `double`.

namespace hugrun::maths {

using Wide = long double;
constexpr Wide kPi = 3.14159265358979323846264338L;
constexpr Wide kRootOfPi = 1.77245385090551602729816748L;
constexpr Wide kRootOfTwo = 1.41421356237309504880168872L;

/// Returns sin(pi x + quarters pi / 2). Whole quarter turns are taken off exactly.
inline Wide sine_of_half_turns(Wide x, int quarters) {
    if (!isfinite(x)) return x - x;
    const Wide turns = nearbyintl(2 * x);
    const Wide angle = kPi * (x - turns / 2);
    const int quadrant = (int(fmodl(turns, 4)) + quarters) & 3;
    const Wide size = quadrant % 2 == 0 ? sinl(angle) : cosl(angle);
    if (size == 0) return quarters == 0 ? copysignl(0, x) : 0;
    return quadrant < 2 ? size : -size;
}

/// Solves erf(x) = y by Newton's method, for y from -1/2 to 1/2.
inline Wide small_inverse_erf(Wide y) {
    Wide x = y * kRootOfPi / 2;
    for (int step = 0; step < 6 && y != 0; ++step) x -= (erfl(x) - y) * kRootOfPi / 2 * expl(x * x);
    return x;
}

inline Wide inverse_erfc(Wide y) {
    if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
    if (y >= 0.5L && y <= 1.5L) return small_inverse_erf(1 - y);
    // The logarithm of erfc is concave, so Newton's method comes down to the root from this bound.
    const Wide tail = y < 1 ? y : 2 - y;
    Wide x = sqrtl(-logl(tail));
    for (int step = 0; step < 7; ++step) {
        const Wide value = erfcl(x);
        x += logl(value / tail) * value * kRootOfPi / 2 * expl(x * x);
    }
    return y < 1 ? x : -x;
}

inline Wide inverse_erf(Wide y) {
    return fabsl(y) <= 0.5L ? small_inverse_erf(y) : copysignl(inverse_erfc(1 - fabsl(y)), y);
}

inline Wide scaled_erfc(Wide x) {
    if (!(x > 25)) return expl(x * x) * erfcl(x);
    // This is the asymptotic series.
    Wide sum = 1;
    for (int term = 10; term > 0; --term) sum = 1 - sum * (2 * term - 1) / (2 * x * x);
    return sum / (x * kRootOfPi);
}

/// Sums the power series of the modified Bessel function of order 0 or 1.
inline Wide bessel_i(int order, Wide x) {
    Wide term = order == 0 ? 1 : x / 2;
    if (!(fabsl(x) < 750)) return term * fabsl(x) * INFINITY;
    Wide sum = term;
    for (int k = 1; fabsl(term) > fabsl(sum) * 1e-20L; ++k) sum += term *= x * x / (4 * k * (k + order));
    return sum;
}

template <class T>
Wide length(int count, const T* items) {
    Wide sum = 0;
    for (int i = 0; i < count; ++i) {
        if (isinf(items[i])) return INFINITY;
        sum += Wide(items[i]) * items[i];
    }
    return sqrtl(sum);
}
template <class T, int kCount>
Wide length(const T (&items)[kCount]) {
    return length(kCount, items);
}

}  // namespace hugrun::maths

// Each function has a `double` form, a `float` form that ends in `f`, and an overload for `float`. The first
// two are declared as newer C libraries declare some of them.
#define HUGRUN_MATHS(name, ...)                                                   \
    extern "C" inline double name(double x) noexcept {                            \
        using namespace hugrun::maths;                                            \
        return __VA_ARGS__;                                                       \
    }                                                                             \
    extern "C" inline float name##f(float x) noexcept { return name(double{x}); } \
    inline float name(float x) { return name##f(x); }
HUGRUN_MATHS(sinpi, sine_of_half_turns(x, 0))
HUGRUN_MATHS(cospi, sine_of_half_turns(x, 1))
HUGRUN_MATHS(rcbrt, 1 / cbrtl(x))
HUGRUN_MATHS(erfinv, inverse_erf(x))
HUGRUN_MATHS(erfcinv, inverse_erfc(x))
HUGRUN_MATHS(erfcx, scaled_erfc(x))
HUGRUN_MATHS(normcdf, erfcl(-x / kRootOfTwo) / 2)
HUGRUN_MATHS(normcdfinv, 0 - kRootOfTwo * inverse_erfc(2 * x))
HUGRUN_MATHS(cyl_bessel_i0, bessel_i(0, x))
HUGRUN_MATHS(cyl_bessel_i1, bessel_i(1, x))

#define HUGRUN_NORMS(T, suffix)                                                                           \
    inline T norm##suffix(int count, const T* items) { return hugrun::maths::length(count, items); }      \
    inline T rnorm##suffix(int count, const T* items) { return 1 / hugrun::maths::length(count, items); } \
    inline T rhypot##suffix(T a, T b) { return 1 / hugrun::maths::length({a, b}); }                       \
    inline T norm3d##suffix(T a, T b, T c) { return hugrun::maths::length({a, b, c}); }                   \
    inline T rnorm3d##suffix(T a, T b, T c) { return 1 / hugrun::maths::length({a, b, c}); }              \
    inline T norm4d##suffix(T a, T b, T c, T d) { return hugrun::maths::length({a, b, c, d}); }           \
    inline T rnorm4d##suffix(T a, T b, T c, T d) { return 1 / hugrun::maths::length({a, b, c, d}); }      \
    inline T fdivide##suffix(T a, T b) { return a / b; }                                                  \
    inline void sincospi##suffix(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
HUGRUN_NORMS(double, )
HUGRUN_NORMS(float, f)

inline float rsqrt(float x) { return rsqrtf(x); }
inline float exp10(float x) { return exp10f(x); }
inline float j0(float x) { return j0f(x); }
inline float j1(float x) { return j1f(x); }
inline float jn(int order, float x) { return jnf(order, x); }
inline float y0(float x) { return y0f(x); }
inline float y1(float x) { return y1f(x); }
inline float yn(int order, float x) { return ynf(order, x); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }

// The C library declares these names for its own use, and does not export them.
#define HUGRUN_FAST(name) \
    extern "C" inline float __##name(float x) noexcept { return name(x); }
HUGRUN_FAST(expf)
HUGRUN_FAST(exp10f)
HUGRUN_FAST(logf)
HUGRUN_FAST(log2f)
HUGRUN_FAST(log10f)
HUGRUN_FAST(sinf)
HUGRUN_FAST(cosf)
HUGRUN_FAST(tanf)
HUGRUN_FAST(tanhf)
extern "C" inline void __sincosf(float x, float* sine, float* cosine) noexcept { sincosf(x, sine, cosine); }
/// As on a GPU, this is 2^(y log2 x), and so not a number for a negative x.
extern "C" inline float __powf(float x, float y) noexcept { return exp2(y * log2(double{x})); }
/// As on a GPU, the reciprocal of a divisor above 2^126 is flushed to zero.
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126F ? a * copysignf(0, b) : a / b; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }
inline float __frsqrt_rn(float x) { return 1 / sqrtl(x); }
