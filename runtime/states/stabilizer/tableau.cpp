#include "runtime/states/stabilizer/tableau.hpp"

#include <bit>
#include <cmath>

#include "runtime/lanes/vectorised.hpp"
#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {
namespace {

bool is_zero(const Word* words, std::size_t count) {
    return std::all_of(words, words + count, [](Word word) { return word == 0; });
}

HUGRUN_VECTORISED unsigned multiply_long_rows(Word* product, const Word* factor, std::size_t words) {
    Word crossings = 0;
#pragma omp simd reduction(^ : crossings)
    for (std::size_t i = 0; i < words; ++i) {
        crossings ^= product[words + i] & factor[i];
        product[i] ^= factor[i];
        product[words + i] ^= factor[words + i];
    }
    return __builtin_parityll(crossings);
}

/// Multiplies the product by the factor, and returns a word of odd parity if that changes the sign.
[[gnu::always_inline]] inline Word multiply_short_rows(Word* product, const Word* factor, std::size_t words) {
    Word crossings = 0;
    for (std::size_t i = 0; i < words; ++i) {
        crossings ^= product[words + i] & factor[i];
        product[i] ^= factor[i];
        product[words + i] ^= factor[words + i];
    }
    return crossings;
}

/// Up to this many words, a plain loop is quicker than calling a vectorised one.
constexpr std::size_t kShortRow = 4;

/// Returns 1 if moving the factor's X past the product's Z changes the sign.
inline unsigned multiply_bits(Word* product, const Word* factor, std::size_t words) {
    if (words > kShortRow) return multiply_long_rows(product, factor, words);
    return __builtin_parityll(multiply_short_rows(product, factor, words));
}

/// A stabilizer, i^phase X^x Z^z, that flips `pivot`.
struct Term {
    Qubit pivot;
    PauliString paulis;
    unsigned phase;
};

/// Multiplies a state in which the pivot is 0 by (1 + term) / sqrt 2.
void expand(StateVector& vector, const Term& term) {
    constexpr std::complex<double> kPowers[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    const double half = std::sqrt(0.5);
    const std::complex<double> turned = half * kPowers[term.phase % 4];
    vector.apply({half, half, turned, -turned}, term.pivot);
    for (const auto& [qubit, pauli] : term.paulis) {
        const double sign = has_z(pauli) ? -1 : 1;
        if (qubit != term.pivot)
            vector.apply(has_x(pauli) ? Matrix{0, sign, 1, 0} : Matrix{1, 0, 0, sign}, qubit,
                         {&term.pivot, 1});
    }
}

}  // namespace

void Tableau::grow(std::size_t qubits) {
    if (qubits <= qubits_) return;
    if (qubits > 64 * words_) {
        const std::size_t words = std::max((qubits + 63) / 64, words_ + words_ / 4);
        std::vector<Word> wider(4 * qubits_ * words);
        for (std::size_t half = 0; half < 4 * qubits_; ++half)
            std::copy_n(&bits_[half * words_], words_, &wider[half * words]);
        bits_ = std::move(wider);
        words_ = words;
    }
    bits_.resize(4 * qubits * words_);
    phases_.resize(2 * qubits);
    for (; qubits_ < qubits; ++qubits_) {
        row(2 * qubits_)[qubits_ / 64] = Word{1} << qubits_ % 64;
        row(2 * qubits_ + 1)[words_ + qubits_ / 64] = Word{1} << qubits_ % 64;
    }
}

unsigned Tableau::multiply(Word* product, std::size_t by) const {
    return phases_[by] + 2 * multiply_bits(product, row(by), words_);
}

void Tableau::apply(const Clifford& gate, Qubit qubit) {
    grow(qubit + 1);
    const std::size_t x = 2 * qubit;
    const std::size_t z = x + 1;
    // Y is i X Z, and -i Z X. It takes the place of the one of the two that is not needed.
    Pauli first = Pauli::X;
    Pauli second = Pauli::Z;
    if (gate.x != Pauli::X && gate.z != Pauli::X) {
        phases_[x] += 1 + multiply(row(x), z);
        first = Pauli::Y;
    } else if (gate.x != Pauli::Z && gate.z != Pauli::Z) {
        phases_[z] += 3 + multiply(row(z), x);
        second = Pauli::Y;
    }
    if (gate.x == second && gate.z == first) {
        std::swap_ranges(row(x), row(z), row(z));
        std::swap(phases_[x], phases_[z]);
    }
    phases_[x] += gate.x_is_negative ? 2 : 0;
    phases_[z] += gate.z_is_negative ? 2 : 0;
}

void Tableau::apply(Pauli pauli, Qubit control, Qubit target) {
    grow(std::max(control, target) + 1);
    const auto times = [&](std::size_t changed, std::size_t by) {
        phases_[changed] += multiply(row(changed), by);
    };
    if (has_x(pauli)) times(2 * control, 2 * target);
    if (has_z(pauli)) times(2 * control, 2 * target + 1);
    if (pauli == Pauli::Y) phases_[2 * control] += 1;
    if (has_z(pauli)) times(2 * target, 2 * control + 1);
    if (has_x(pauli)) times(2 * target + 1, 2 * control + 1);
}

void Tableau::apply(const ControlledPauli& gate, Qubit control, Qubit target) {
    apply(gate.pauli, control, target);
    apply(gate.on_control, control);
}

std::optional<bool> Tableau::known_value(Qubit qubit) const {
    if (qubit >= qubits_) return false;
    if (!is_zero(row(2 * qubit + 1), words_)) return std::nullopt;
    return (phases_[2 * qubit + 1] & 2) != 0;
}

PauliString Tableau::stabilizer(std::size_t index) const {
    return physical_pauli([index](const Word* row) { return contains(row, index); });
}

std::size_t Tableau::pivot(Qubit qubit) const {
    const Word* const measured = row(2 * qubit + 1);
    const Word* const word = std::find_if(measured, measured + words_, [](Word bits) { return bits != 0; });
    return 64 * (word - measured) + std::countr_zero(*word);
}

PauliString Tableau::collapse(Qubit qubit) {
    const std::size_t index = pivot(qubit);
    PauliString anticommuting = stabilizer(index);
    const std::size_t at = index / 64;
    const Word flag = Word{1} << index % 64;
    // The other words in which the measured row has X, by their index.
    std::vector<std::pair<std::size_t, Word>> later;
    const Word* const measured = row(2 * qubit + 1);
    const Word others = measured[at] ^ flag;
    for (std::size_t i = at + 1; i < words_; ++i) {
        if (measured[i] != 0) later.emplace_back(i, measured[i]);
    }

    // Gates that leave |0...0> alone go before T until the measured row is X on the pivot, times some Z: a
    // fan of CX, and perhaps S. H then makes the outcome certain, and X makes it 0.
    const std::size_t words = words_;
    const auto zs_after_fan = [&](const Word* zs) {
        Word sum = zs[at] & (others | flag);
        for (const auto& [i, bits] : later) sum ^= zs[i] & bits;
        return sum;
    };
    const unsigned with_s = __builtin_parityll(zs_after_fan(measured + words));
    const unsigned added = with_s + ((phases_[2 * qubit + 1] + with_s) & 2);
    Word* xs = row(0);
    for (std::uint8_t& phase : phases_) {
        Word* const zs = xs + words;
        const Word sum = zs_after_fan(zs);
        if ((xs[at] & flag) != 0) {
            const unsigned z = __builtin_parityll(sum) ^ with_s;
            for (const auto& [i, bits] : later) xs[i] ^= bits;
            xs[at] ^= others | (z != 0 ? 0 : flag);
            zs[at] |= flag;
            phase += added + 2 * z;
        } else if ((sum | (zs[at] & flag)) != 0) {
            xs[at] |= __builtin_parityll(sum) != 0 ? flag : 0;
            zs[at] &= ~flag;
        }
        xs = zs + words;
    }
    return anticommuting;
}

unsigned Tableau::image(const PauliString& pauli, Word* product) const {
    std::fill_n(product, 2 * words_, 0);
    unsigned phase = 0;
    for (const auto& [qubit, factor] : pauli) {
        if (has_x(factor)) phase += multiply(product, 2 * qubit);
        if (has_z(factor)) phase += multiply(product, 2 * qubit + 1);
    }
    return phase % 4;
}

double Tableau::expectation(const PauliString& pauli) const {
    std::vector<Word> product(2 * words_);
    unsigned phase = image(pauli, product.data());
    if (!is_zero(product.data(), words_)) return 0;
    // Y is i X Z.
    for (const auto& [qubit, factor] : pauli) phase += factor == Pauli::Y ? 1 : 0;
    return phase % 4 == 2 ? -1 : 1;
}

std::pair<PauliString, bool> Tableau::generator(Qubit index) const {
    if (index >= qubits_) return {{{index, Pauli::Z}}, false};
    PauliString paulis = stabilizer(index);
    const bool is_negative = expectation(paulis) < 0;
    return {std::move(paulis), is_negative};
}

std::optional<PauliString> Tableau::pauli_to(Tableau& other) {
    grow(other.qubits_);
    other.grow(qubits_);
    std::vector<Word> differing(other.words_);
    // The images of 64 of the other's generators are built up together, in both tableaus. A row is a factor
    // of the generators that anticommute with its partner, and those are one word of the partner's row.
    const std::size_t stride = 2 * (words_ + other.words_);
    std::vector<Word> products;
    for (std::size_t word = 0; 64 * word < qubits_; ++word) {
        const std::size_t count = std::min<std::size_t>(64, qubits_ - 64 * word);
        products.assign(count * stride, 0);
        // These two give the phase of each image here, over that in the other tableau.
        unsigned phases[64] = {};
        Word crossings[64] = {};
        const auto multiply_all = [&](auto own_words, auto other_words) {
            for (std::size_t which = 0; which < 2 * qubits_; ++which) {
                const unsigned phase = phases_[which] - other.phases_[which];
                const Word* const own_row = row(which);
                const Word* const other_row = other.row(which);
                for (Word users = other.row(which ^ 1)[word]; users != 0; users &= users - 1) {
                    const unsigned index = std::countr_zero(users);
                    Word* const product = products.data() + index * stride;
                    phases[index] += phase;
                    if (own_words > kShortRow) {
                        crossings[index] ^=
                            multiply_long_rows(product, own_row, own_words) ^
                            multiply_long_rows(product + 2 * own_words, other_row, other_words);
                    } else {
                        crossings[index] ^=
                            multiply_short_rows(product, own_row, own_words) ^
                            multiply_short_rows(product + 2 * own_words, other_row, other_words);
                    }
                }
            }
        };
        constexpr std::integral_constant<std::size_t, 1> kOne;
        constexpr std::integral_constant<std::size_t, 2> kTwo;
        if (words_ == other.words_ && words_ <= kTwo) {
            words_ == kOne ? multiply_all(kOne, kOne) : multiply_all(kTwo, kTwo);
        } else {
            multiply_all(words_, other.words_);
        }
        for (std::size_t index = 0; index < count; ++index) {
            if (!is_zero(products.data() + index * stride, words_)) return std::nullopt;
            if ((phases[index] + 2 * __builtin_parityll(crossings[index])) % 4 != 0)
                differing[word] |= Word{1} << index;
        }
    }
    // The product of the destabilizers of the generators whose signs differ.
    return other.physical_pauli([&](const Word* row) {
        return overlap_parity(row + other.words_, differing.data(), other.words_) != 0;
    });
}

void Tableau::write(StateVector& vector) const {
    std::vector<Qubit> superposed;
    for (Qubit qubit = 0; qubit < qubits_; ++qubit) {
        const std::optional<bool> value = known_value(qubit);
        if (!value) superposed.push_back(qubit);
        if (value == true) vector.apply(matrix_of(Pauli::X), qubit);
    }
    vector.require_room(superposed.size());

    // Before a collapse, the state is (1 + S) / sqrt 2 times the state after it, for the stabilizer S.
    Tableau rest = *this;
    std::vector<Word> product(2 * words_);
    std::vector<Term> terms;
    for (const Qubit qubit : superposed) {
        if (const std::optional<bool> value = rest.known_value(qubit)) {
            if (*value) vector.apply(matrix_of(Pauli::X), qubit);
            continue;
        }
        const PauliString generator = rest.stabilizer(rest.pivot(qubit));
        terms.push_back({qubit, generator, 4 - rest.image(generator, product.data())});
        rest.collapse(qubit);
    }
    for (; !terms.empty(); terms.pop_back()) expand(vector, terms.back());
}

}  // namespace hugrun::quantum
