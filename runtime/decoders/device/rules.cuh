// The arithmetic of belief propagation, for a vector of Highway's or one CUDA thread's float. It uses only
// operations that IEEE 754 defines exactly, so all processors agree to the bit. It has no include guard,
// since each instruction set compiles it again.
//
// Messages and beliefs are log-likelihood ratios, positive for "no fault". `At` says where they are kept:
//   V splat(float)
//   V from_bits(V), V to_bits(V)   between a float whose value is an integer and the float with those bits
//   V incoming(edge)               the fault's belief, less what this check told it last time
//   V load(edge), store(edge, V)   the edge's message

template <class At, class V>
HUGRUN_RULE V sign_of(const At& at, V x) {
    return And(x, at.splat(-0.0F));
}

template <class At, class V>
HUGRUN_RULE void min_sum(const At& at, unsigned first, unsigned end, V parity, V scale, V clip) {
    V least = clip;
    V second = clip;
    for (unsigned edge = first; edge < end; ++edge) {
        const V heard = at.incoming(edge);
        at.store(edge, heard);
        second = Min(second, Max(least, Abs(heard)));
        least = Min(least, Abs(heard));
        parity = Xor(parity, heard);
    }
    const V to_most = Xor(least * scale, sign_of(at, parity));
    const V to_least = Xor(second * scale, sign_of(at, parity));
    for (unsigned edge = first; edge < end; ++edge) {
        const V heard = at.load(edge);
        at.store(edge, Xor(IfThenElse(Abs(heard) == least, to_least, to_most), sign_of(at, heard)));
    }
}

/// exp(-x), and 0 from 40 on, where a message is as good as certain.
template <class At, class V>
HUGRUN_RULE V odds_of(const At& at, V x) {
    const V halvings = Min(x, at.splat(40)) * at.splat(1.44269504F);
    const V whole = Floor(halvings + at.splat(0.5F));
    const V y = (whole - halvings) * at.splat(0.69314718F);
    V series = at.splat(1.0F / 120) + y * at.splat(1.0F / 720);
    series = at.splat(1.0F / 6) + y * (at.splat(1.0F / 24) + y * series);
    series = at.splat(1) + y * (at.splat(1) + y * (at.splat(0.5F) + y * series));
    const V odds = series * at.from_bits((at.splat(127) - whole) * at.splat(0x1p23F));
    return IfThenElse(x < at.splat(40), odds, at.splat(0));
}

/// -log(odds), from 0 to 40.
template <class At, class V>
HUGRUN_RULE V ratio_of(const At& at, V odds) {
    odds = Min(Max(odds, at.splat(4.25e-18F)), at.splat(1));
    const V exponent = And(odds * at.splat(1.41421356F), at.from_bits(at.splat(255 * 0x1p23F)));
    const V s = (odds - exponent) / (odds + exponent);
    const V z = s * s;
    const V series = at.splat(2) + z * (at.splat(2.0F / 3) + z * (at.splat(0.4F) + z * at.splat(2.0F / 7)));
    return Abs((at.splat(127) - at.to_bits(exponent) * at.splat(0x1p-23F)) * at.splat(0.69314718F) -
               s * series);
}

/// The odds that one of two independent things happens, but not both.
template <class At, class V>
HUGRUN_RULE V either(const At& at, V a, V b) {
    return (a + b) / (at.splat(1) + a * b);
}

/// Works with odds, which keep their precision where tanh rounds to 1. The greatest are kept apart, since
/// taking them back out of a total would leave only rounding errors.
template <class At, class V>
HUGRUN_RULE void sum_product(const At& at, unsigned first, unsigned end, V parity, V clip) {
    V greatest = at.splat(0);
    V rest = at.splat(0);
    for (unsigned edge = first; edge < end; ++edge) {
        const V heard = at.incoming(edge);
        const V odds = odds_of(at, Abs(heard));
        at.store(edge, Xor(odds, sign_of(at, heard)));
        rest = either(at, rest, Min(greatest, odds));
        greatest = Max(greatest, odds);
        parity = Xor(parity, heard);
    }
    for (unsigned edge = first; edge < end; ++edge) {
        const V heard = at.load(edge);
        const V own = Abs(heard);
        const V others = Max(rest - own, at.splat(0)) / Max(at.splat(1) - rest * own, at.splat(1e-7F));
        const V odds = IfThenElse(own == greatest, rest, either(at, greatest, Min(others, at.splat(1))));
        at.store(edge, Xor(Min(ratio_of(at, odds), clip), sign_of(at, Xor(parity, heard))));
    }
}

/// What a fault's belief starts from in an iteration: its prior, and a share of its last belief.
template <class V>
HUGRUN_RULE V remembered(V prior, V belief, V strength) {
    return prior + strength * (belief - prior);
}
