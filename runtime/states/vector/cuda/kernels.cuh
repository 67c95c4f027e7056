// The state vector's kernels. They come after layout.cuh, and blocks have `kThreads` threads.

namespace hugrun::quantum::device {

extern __shared__ Complex<double> shared_memory[];

template <class Real>
__device__ __forceinline__ Complex<Real> times(Complex<Real> a, Complex<Real> b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

/// Returns a b + c.
template <class Real>
__device__ __forceinline__ Complex<Real> times(Complex<Real> a, Complex<Real> b, Complex<Real> c) {
    return {c.real + a.real * b.real - a.imaginary * b.imaginary,
            c.imaginary + a.real * b.imaginary + a.imaginary * b.real};
}

template <class Real>
__device__ __forceinline__ Complex<Real>& amplitude(const Segments& state, Word index) {
    const int segment = 64 - __clzll(static_cast<long long>(index >> kTileBits));
    const Word first = segment == 0 ? 0 : Word{1} << (kTileBits - 1 + segment);
    return reinterpret_cast<Complex<Real>*>(state.addresses[segment])[index - first];
}

/// Spreads a number's bits so that those of `holes` are 0.
__device__ __forceinline__ Word around(Word number, Word holes) {
    for (; holes != 0; holes &= holes - 1) number += number & -(holes & -holes);
    return number;
}

/// Returns the exclusive or of `start` and those of the first `kCount` items that a number's bits pick.
template <unsigned kCount, class Item>
__device__ __forceinline__ Item picked(Item start, const Item* items, unsigned number) {
#pragma unroll
    for (unsigned i = 0; i < kCount; ++i) start ^= (number >> i & 1) != 0 ? items[i] : 0;
    return start;
}

/// Applies an op to a thread's amplitudes. `index` is that of the first register. Every subscript of `z` is a
/// constant, or it would not be in registers.
template <unsigned kPosition, class Real>
__device__ __forceinline__ void apply(const Op<Real>& op, const Twiddle<Real>* twiddles, Word index,
                                      Complex<Real> (&z)[kRegisters]) {
    constexpr unsigned kTarget = 1U << kPosition;
    // This visits the pairs of amplitudes whose controls are all 1.
    const auto each_controlled_pair = [&](auto visit) {
        if ((op.controls & ~index) != 0) return;
#pragma unroll
        for (unsigned pair = 0; pair < kRegisters / 2; ++pair) {
            const unsigned zero = pair + (pair & -kTarget);
            if ((op.register_controls & ~zero) == 0) visit(z[zero], z[zero | kTarget]);
        }
    };
    if (op.kind == Op<Real>::kFlip) {
        each_controlled_pair([](Complex<Real>& zero, Complex<Real>& one) {
            const Complex<Real> a = zero;
            zero = one;
            one = a;
        });
        return;
    }
    if (op.kind == Op<Real>::kControlled) {
        each_controlled_pair([&](Complex<Real>& zero, Complex<Real>& one) {
            const Complex<Real> a = zero;
            const Complex<Real> b = one;
            zero = times(op.numbers[1], b, times(op.numbers[0], a));
            one = times(op.numbers[3], b, times(op.numbers[2], a));
        });
        return;
    }
    Complex<Real> twiddle = op.numbers[0];
#pragma unroll 1
    for (unsigned i = op.first_twiddle; i < op.twiddles_end; ++i) {
        if ((index & twiddles[i].bit) != 0) twiddle = times(twiddle, twiddles[i].factor);
    }
    if (op.kind == Op<Real>::kVariedButterfly) {
#pragma unroll
        for (unsigned pair = 1; pair < kRegisters / 2; ++pair) {
            Complex<Real>& b = z[pair + (pair & -kTarget) + kTarget];
            b = times(b, op.numbers[pair]);
        }
    }
    const Real slope = op.slope;
    const bool exchanges = op.exchanges;
#pragma unroll
    for (unsigned pair = 0; pair < kRegisters / 2; ++pair) {
        const unsigned zero = pair + (pair & -kTarget);
        const Complex<Real> a = z[zero];
        const Complex<Real> b = times(twiddle, z[zero | kTarget]);
        const Complex<Real> first = {a.real - slope * b.real, a.imaginary - slope * b.imaginary};
        const Complex<Real> second = {b.real + slope * a.real, b.imaginary + slope * a.imaginary};
        z[zero] = exchanges ? second : first;
        z[zero | kTarget] = exchanges ? first : second;
    }
}

/// The first stage reads the tile from the state and the last writes it. In between, a thread stores to the
/// places that it loaded from, so one barrier a stage is enough.
template <class Real>
__device__ __forceinline__ void run_pass(const RunPass& pass) {
    static_assert(kRegisterBits == 4, "the switch below has a case for each");
    auto* const tile = reinterpret_cast<Complex<Real>*>(shared_memory);
    const auto* const ops = reinterpret_cast<const Op<Real>*>(pass.ops);
    const auto* const twiddles = reinterpret_cast<const Twiddle<Real>*>(pass.twiddles);
    const Word first = around(blockIdx.x, pass.local);
    Complex<Real> z[kRegisters];
    for (unsigned number = 0, op = 0; number < pass.stage_count; ++number) {
        const Stage& stage = reinterpret_cast<const Stage*>(pass.stages)[number];
        const Word index = picked<kThreadBits>(first, stage.bits, threadIdx.x);
        const unsigned place = picked<kThreadBits>(0U, stage.places, threadIdx.x);
        // This visits the registers with their indices, or with their places. Stores might alias the stage.
        const auto each = [&](auto start, const auto* all, auto visit) {
            const decltype(start) items[] = {all[kThreadBits], all[kThreadBits + 1], all[kThreadBits + 2],
                                             all[kThreadBits + 3]};
#pragma unroll
            for (unsigned i = 0; i < kRegisters; ++i) visit(z[i], picked<kRegisterBits>(start, items, i));
        };
        if (number == 0) {
            each(index, stage.bits,
                 [&](Complex<Real>& held, Word at) { held = amplitude<Real>(pass.state, at); });
        } else {
            __syncthreads();
            each(place, stage.places, [&](Complex<Real>& held, unsigned at) { held = tile[at]; });
        }
        for (; op < stage.ops_end; ++op) {
            switch (ops[op].position) {
                case 0: apply<0>(ops[op], twiddles, index, z); break;
                case 1: apply<1>(ops[op], twiddles, index, z); break;
                case 2: apply<2>(ops[op], twiddles, index, z); break;
                default: apply<3>(ops[op], twiddles, index, z);
            }
        }
        if (number + 1 == pass.stage_count) {
            const auto scale = static_cast<Real>(pass.scale);
            each(index, stage.bits, [&](Complex<Real> held, Word at) {
                amplitude<Real>(pass.state, at) = {scale * held.real, scale * held.imaginary};
            });
        } else {
            each(place, stage.places, [&](Complex<Real> held, unsigned at) { tile[at] = held; });
        }
    }
}

template <class Real>
__device__ __forceinline__ double weight_at(const Segments& state, Word index) {
    const Complex<Real> z = amplitude<Real>(state, index);
    return double{z.real} * z.real + double{z.imaginary} * z.imaginary;
}

/// The order of the sum is fixed by the size of the grid, so it always rounds alike.
template <class Real>
__device__ __forceinline__ void weigh(const Weigh& work) {
    double zeros = 0;
    double ones = 0;
    for (Word pair = Word{blockIdx.x} * kThreads + threadIdx.x; pair < work.pairs;
         pair += Word{gridDim.x} * kThreads) {
        const Word index = around(pair, work.fixed | work.bit) | work.base;
        zeros += weight_at<Real>(work.state, index);
        ones += weight_at<Real>(work.state, index | work.bit);
    }
    auto* const sums = reinterpret_cast<double(*)[2]>(shared_memory);
    for (unsigned half = kThreads / 2; half > 0; half /= 2) {
        if (threadIdx.x >= half && threadIdx.x < 2 * half) {
            sums[threadIdx.x][0] = zeros;
            sums[threadIdx.x][1] = ones;
        }
        __syncthreads();
        if (threadIdx.x < half) {
            zeros += sums[threadIdx.x + half][0];
            ones += sums[threadIdx.x + half][1];
        }
    }
    if (threadIdx.x != 0) return;
    reinterpret_cast<double*>(work.sums)[2 * blockIdx.x] = zeros;
    reinterpret_cast<double*>(work.sums)[2 * blockIdx.x + 1] = ones;
}

template <class Real>
__device__ __forceinline__ void marginalise(const Marginalise& work) {
    const Word thread = Word{blockIdx.x} * kThreads + threadIdx.x;
    if (thread >= work.count * work.slices) return;
    const Word number = work.first + thread % work.count;
    Word start = reinterpret_cast<const Word*>(work.bases)[number >> work.bit_count];
    for (Word bits = work.bits, value = number; bits != 0; bits &= bits - 1, value /= 2)
        start |= value % 2 != 0 ? bits & -bits : 0;
    double sum = 0;
    for (Word term = thread / work.count; term < work.terms; term += work.slices)
        sum += weight_at<Real>(work.state, start | around(term, work.fixed | work.bits));
    reinterpret_cast<double*>(work.sums)[thread] = sum;
}

template <class Real>
__device__ __forceinline__ void gather(const Gather& work) {
    for (Word i = Word{blockIdx.x} * kThreads + threadIdx.x; i < work.count;
         i += Word{gridDim.x} * kThreads) {
        const Complex<Real> z = amplitude<Real>(work.state, around(work.first + i, work.fixed) | work.base);
        reinterpret_cast<Complex<Real>*>(work.to)[i] = {static_cast<Real>(work.factor * z.real),
                                                        static_cast<Real>(work.factor * z.imaginary)};
    }
}

}  // namespace hugrun::quantum::device
