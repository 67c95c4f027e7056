#include "runtime/states/near_clifford/small_vector.hpp"

#include <algorithm>
#include <bit>
#include <optional>

#include "runtime/gates/matrix.hpp"
#include "runtime/lanes/vectorised.hpp"

namespace hugrun::quantum::near_clifford {
namespace {

using Complex = std::complex<double>;
/// Two amplitudes.
using Quad [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;

double sign_of(Word bits) { return 1 - 2 * __builtin_parityll(bits); }

/// A rotation as it acts on the real and imaginary parts, taken as one array: part j becomes
/// cos * part j + sin * (-1)^|j & z| * part (j ^ x).
struct RealRotation {
    Word x;
    Word z;
    double cos;
    double sin;
};

/// Works on a range of the quads, or of the pairs of quads if the rotation mixes two. `kLow` is x mod 4.
template <int kLow>
[[gnu::always_inline]] inline void rotate_quads(Quad* quads, const RealRotation& rotation, Word begin,
                                                Word end) {
    const auto [x, z, cos, sin] = rotation;
    const Quad plus = {sin, sin * sign_of(z & 1), sin * sign_of(z & 2), sin * sign_of(z & 3)};
    const Quad signs[] = {plus, -plus};
    const Word high_x = x / 4;
    const Word high_z = z / 4;
    if (high_x == 0) {
        for (Word i = begin; i < end; ++i) {
            const Quad a = quads[i];
            quads[i] = cos * a + signs[__builtin_parityll(i & high_z)] *
                                     __builtin_shufflevector(a, a, kLow, 1 ^ kLow, 2 ^ kLow, 3 ^ kLow);
        }
        return;
    }
    const Word below = std::bit_floor(high_x) - 1;
    const int between = __builtin_parityll(high_x & high_z);
    for (Word pair = begin; pair < end; ++pair) {
        const Word i = pair + (pair & ~below);
        const int parity = __builtin_parityll(i & high_z);
        const Quad a = quads[i];
        const Quad b = quads[i ^ high_x];
        quads[i] =
            cos * a + signs[parity] * __builtin_shufflevector(b, b, kLow, 1 ^ kLow, 2 ^ kLow, 3 ^ kLow);
        quads[i ^ high_x] = cos * b + signs[parity ^ between] *
                                          __builtin_shufflevector(a, a, kLow, 1 ^ kLow, 2 ^ kLow, 3 ^ kLow);
    }
}

HUGRUN_VECTORISED void rotate_range(Complex* amplitudes, const RealRotation& rotation, Word begin, Word end) {
    auto* const quads = reinterpret_cast<Quad*>(amplitudes);
    switch (rotation.x % 4) {
        case 0: return rotate_quads<0>(quads, rotation, begin, end);
        case 1: return rotate_quads<1>(quads, rotation, begin, end);
        case 2: return rotate_quads<2>(quads, rotation, begin, end);
        default: return rotate_quads<3>(quads, rotation, begin, end);
    }
}

/// Sums the products of the real and imaginary parts: rr, ii, ri and ir. The size is even.
HUGRUN_VECTORISED std::array<double, 4> sum_products(const Complex* a, const Complex* b, std::size_t size) {
    Quad straight = {};
    Quad crossed = {};
    for (std::size_t i = 0; i < size / 2; ++i) {
        const Quad left = reinterpret_cast<const Quad*>(a)[i];
        const Quad right = reinterpret_cast<const Quad*>(b)[i];
        straight += left * right;
        crossed += left * __builtin_shufflevector(right, right, 1, 0, 3, 2);
    }
    return {straight[0] + straight[2], straight[1] + straight[3], crossed[0] + crossed[2],
            crossed[1] + crossed[3]};
}

double squared(Complex value) { return value.real() * value.real() + value.imag() * value.imag(); }

/// The indices at which a vector is not zero, which lie in `origin` plus a linear space.
struct Support {
    /// A vector of that space's basis. No other one has its pivot.
    struct Direction {
        Word bits;
        Word pivot;
        /// It is the sum of these of the `points`, each less the origin.
        Word sources;
    };

    explicit Support(const SmallVector& vector) {
        for (Word index = 0; index < vector.size(); ++index) {
            if (squared(vector[index]) > kSquaredTolerance / static_cast<double>(vector.size()))
                indices.push_back(index);
        }
        origin = *std::ranges::max_element(indices, {}, [&](Word index) { return squared(vector[index]); });
        for (std::size_t i = 0; i < indices.size() && Word{1} << basis.size() < vector.size(); ++i)
            add(indices[i]);
    }

    void add(Word index) {
        Direction added{index ^ origin, 0, Word{1} << points.size()};
        const auto reduce = [](Direction& direction, const Direction& by) {
            if ((direction.bits & by.pivot) == 0) return;
            direction.bits ^= by.bits;
            direction.sources ^= by.sources;
        };
        for (const Direction& direction : basis) reduce(added, direction);
        if (added.bits == 0) return;
        added.pivot = std::bit_floor(added.bits);
        for (Direction& direction : basis) reduce(direction, added);
        basis.push_back(added);
        points.push_back(index);
    }

    std::vector<Word> indices;
    Word origin = 0;
    std::vector<Word> points;
    std::vector<Direction> basis;
};

/// Returns the Z part that makes a stabilizer with this X part, if there is one.
std::optional<Word> z_part(const SmallVector& vector, const Support& support, Word x) {
    const Complex ratio = vector[support.origin ^ x] / vector[support.origin];
    Word negated = 0;
    for (std::size_t i = 0; i < support.points.size(); ++i) {
        const Word point = support.points[i];
        const Complex expected = times(ratio, vector[point]);
        if (squared(vector[point ^ x] - expected) <= kSquaredTolerance) continue;
        if (squared(vector[point ^ x] + expected) > kSquaredTolerance) return std::nullopt;
        negated |= Word{1} << i;
    }
    Word z = 0;
    for (const Support::Direction& direction : support.basis)
        z |= sign_of(direction.sources & negated) < 0 ? direction.pivot : 0;
    double error = 0;
    for (const Word index : support.indices) {
        error +=
            squared(vector[index ^ x] - sign_of((index ^ support.origin) & z) * times(ratio, vector[index]));
        if (error > kSquaredTolerance) return std::nullopt;
    }
    return z;
}

}  // namespace

void rotate(SmallVector& vector, SmallPauli axis, Complex turn, unsigned threads) {
    // Amplitude i gets sin * f * (-1)^|i & z| times amplitude i ^ x, where f is -i times (-i)^|x & z|.
    const unsigned power = 3 * (std::popcount(axis.x & axis.z) + 1) % 4;
    const Word is_imaginary = power % 2;
    const RealRotation rotation{2 * axis.x + is_imaginary, 2 * axis.z + is_imaginary, turn.real(),
                                power == 1 || power == 2 ? -turn.imag() : turn.imag()};
    const Word count = vector.size() / (rotation.x < 4 ? 2 : 4);
    constexpr Word kShare = 1 << 14;
    if (threads == 1 || count <= kShare) return rotate_range(vector.data(), rotation, 0, count);
#pragma omp parallel for num_threads(threads)
    for (Word begin = 0; begin < count; begin += kShare)
        rotate_range(vector.data(), rotation, begin, begin + kShare);
}

void multiply(SmallVector& vector, SmallPauli pauli) {
    if (pauli != SmallPauli()) rotate(vector, pauli, {0, 1});
}

double expectation(const SmallVector& vector, SmallPauli pauli) {
    Complex sum = 0;
    for (Word index = 0; index < vector.size(); ++index)
        sum += sign_of(index & pauli.z) * times(std::conj(vector[index ^ pauli.x]), vector[index]);
    // Each Y is i X Z.
    const double by_power[] = {sum.real(), -sum.imag(), -sum.real(), sum.imag()};
    return by_power[std::popcount(pauli.x & pauli.z) % 4];
}

std::array<double, 2> weights(const SmallVector& vector, unsigned qubit) {
    std::array<double, 2> sums = {};
    const Word bit = Word{1} << qubit;
    for (Word pair = 0; pair < vector.size() / 2; ++pair) {
        const Word index = pair + (pair & -bit);
        sums[0] += squared(vector[index]);
        sums[1] += squared(vector[index + bit]);
    }
    return sums;
}

void project(const SmallVector& vector, unsigned qubit, bool value, double factor, SmallVector& part) {
    part.resize(vector.size() / 2);
    const Word bit = Word{1} << qubit;
    const Complex* const source = vector.data() + (value ? bit : 0);
    for (Word index = 0; index < part.size(); ++index) part[index] = factor * source[index + (index & -bit)];
}

SmallVector tensor_product(const SmallVector& low, const SmallVector& high) {
    SmallVector product;
    product.reserve(low.size() * high.size());
    for (const Complex factor : high) {
        for (const Complex amplitude : low) product.push_back(times(amplitude, factor));
    }
    return product;
}

Complex dot(const SmallVector& vector, const Complex* other) {
    const auto [rr, ii, ri, ir] = sum_products(vector.data(), other, vector.size());
    return {rr - ii, ri + ir};
}

double squared_distance(const SmallVector& a, const SmallVector& b, Complex factor) {
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += squared(a[i] - times(factor, b[i]));
    return sum;
}

SmallPauli closest_pauli_image(const SmallVector& vector, const Complex* other) {
    const std::size_t size = vector.size();
    SmallPauli best;
    double largest = 0;
    std::array<Complex, 32> overlaps;
    for (Word x = 0; x < size; ++x) {
        // A Walsh transform gives the overlaps for every Z part at once.
        for (Word i = 0; i < size; ++i) overlaps[i] = times(vector[i ^ x], other[i]);
        for (Word bit = 1; bit < size; bit *= 2) {
            for (Word pair = 0; pair < size / 2; ++pair) {
                const Word i = pair + (pair & -bit);
                const Complex first = overlaps[i];
                overlaps[i] += overlaps[i + bit];
                overlaps[i + bit] = first - overlaps[i + bit];
            }
        }
        for (Word z = 0; z < size; ++z) {
            if (squared(overlaps[z]) <= largest * (1 + 1e-9)) continue;
            largest = squared(overlaps[z]);
            best = {x, z};
        }
    }
    return best;
}

std::vector<SmallPauli> stabilizers(const SmallVector& vector) {
    const Support support(vector);
    std::vector<SmallPauli> found;
    // Each bit that is no pivot gives a parity that is the same all over the support.
    Word pivots = 0;
    for (const Support::Direction& direction : support.basis) pivots |= direction.pivot;
    for (Word bit = 1; bit < vector.size(); bit *= 2) {
        if ((pivots & bit) != 0) continue;
        Word z = bit;
        for (const Support::Direction& direction : support.basis)
            z |= (direction.bits & bit) != 0 ? direction.pivot : 0;
        found.push_back({0, z});
    }
    // Any other takes the largest amplitude to one as large. Of the X parts that differ by stabilizers
    // already found, only the one without their leading bits is tried.
    Word leading = 0;
    const double largest = squared(vector[support.origin]);
    for (const Word index : support.indices) {
        const Word x = index ^ support.origin;
        if (x == 0 || (x & leading) != 0 || largest - squared(vector[index]) > 1e-12) continue;
        if (const std::optional<Word> z = z_part(vector, support, x)) {
            found.push_back({x, *z});
            leading |= std::bit_floor(x);
        }
    }
    return found;
}

std::vector<SmallPauli> intersection(std::span<const SmallPauli> first, std::span<const SmallPauli> second) {
    // Each row is a sum of Paulis of both lists, beside the part of that sum which comes from the first.
    std::vector<std::pair<Word, Word>> rows;
    std::vector<SmallPauli> common;
    const auto add = [&](SmallPauli pauli, bool is_of_first) {
        Word sum = pauli.x << 32 | pauli.z;
        Word part = is_of_first ? sum : 0;
        for (const auto& [its_sum, its_part] : rows) {
            if ((sum & std::bit_floor(its_sum)) == 0) continue;
            sum ^= its_sum;
            part ^= its_part;
        }
        if (sum != 0) rows.emplace_back(sum, part);
        if (sum == 0 && part != 0) common.push_back({part >> 32, part & UINT32_MAX});
    };
    for (const SmallPauli pauli : second) add(pauli, false);
    for (const SmallPauli pauli : first) add(pauli, true);
    return common;
}

}  // namespace hugrun::quantum::near_clifford
