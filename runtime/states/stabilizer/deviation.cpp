#include "runtime/states/stabilizer/deviation.hpp"

#include <algorithm>

namespace hugrun::quantum {
namespace {

void add_to(Word* sum, const Word* term, std::size_t words) {
    for (std::size_t i = 0; i < words; ++i) sum[i] ^= term[i];
}

/// Multiplies x and z from the right, and returns what that adds to the power of i.
unsigned multiply_bits(Word* product, const Word* factor, std::size_t words) {
    const unsigned phase = 2 * overlap_parity(product + words, factor, words);
    add_to(product, factor, 2 * words);
    return phase;
}

}  // namespace

void Deviation::widen(std::size_t words) {
    if (words == words_) return;
    std::vector<Word> wider(size_ * (3 * words + 1));
    for (std::size_t index = 0; index < size_; ++index) {
        Word* const to = &wider[index * (3 * words + 1)];
        for (std::size_t part = 0; part < 3; ++part)
            std::copy_n(row(index) + part * words_, words_, to + part * words);
        to[3 * words] = row(index)[3 * std::size_t{words_}];
    }
    rows_ = std::move(wider);
    words_ = static_cast<std::uint32_t>(words);
}

VirtualPauli Deviation::generator(std::size_t index) const {
    const Word* const bits = row(index);
    return {{bits, bits + 2 * std::size_t{words_}}, static_cast<unsigned>(bits[stride() - 1])};
}

VirtualPauli Deviation::destabilizer(std::size_t index) const {
    VirtualPauli found{std::vector<Word>(2 * std::size_t{words_})};
    std::copy_n(row(index) + 2 * std::size_t{words_}, words_, found.bits.begin() + words_);
    return found;
}

void Deviation::add(const VirtualPauli& generator, const Word* destabilizer) {
    rows_.resize((size_ + 1) * stride());
    std::ranges::copy(generator.bits, row(size_));
    std::copy_n(destabilizer, words_, destabilizer_in(size_));
    rows_.back() = generator.phase % 4;
    ++size_;
}

void Deviation::remove(std::size_t index) {
    if (index != --size_) std::copy_n(row(size_), stride(), row(index));
    rows_.resize(size_ * stride());
}

void Deviation::multiply(std::size_t index, const VirtualPauli& by) {
    Word& phase = row(index)[stride() - 1];
    phase = (phase + by.phase + multiply_bits(row(index), by.bits.data(), words_)) % 4;
}

bool Deviation::is_term_of(std::size_t index, const Word* x) const {
    return overlap_parity(row(index) + 2 * std::size_t{words_}, x, words_) != 0;
}

/// The generator must be a term of the Pauli's X part, which must be a sum of the generators'.
void Deviation::replace(std::size_t index, const VirtualPauli& pauli) {
    for (std::size_t other = 0; other < size_; ++other) {
        if (other != index && is_term_of(other, pauli.bits.data()))
            add_to(destabilizer_in(other), destabilizer_in(index), words_);
    }
    std::ranges::copy(pauli.bits, row(index));
    row(index)[stride() - 1] = pauli.phase % 4;
}

bool Deviation::disturbs(const Word* z) const {
    for (std::size_t index = 0; index < size_; ++index) {
        if (overlap_parity(row(index), z, words_) != 0) return true;
    }
    return false;
}

std::size_t Deviation::first_anticommuting(const VirtualPauli& pauli) const {
    std::size_t index = 0;
    while (index < size_ && !rows_anticommute(row(index), pauli.bits.data(), words_)) ++index;
    return index;
}

bool Deviation::find_anticommuting(const VirtualPauli& pauli, VirtualPauli& stabilizer) const {
    // What is left of the X part, once the generators have cancelled all that they can.
    stabilizer.bits.assign(pauli.bits.size(), 0);
    stabilizer.phase = 0;
    Word* const rest = stabilizer.bits.data();
    std::copy_n(pauli.bits.data(), words_, rest);
    for (std::size_t index = 0; index < size_; ++index) {
        if (is_term_of(index, pauli.bits.data())) add_to(rest, row(index), words_);
    }
    const std::size_t at = std::find_if(rest, rest + words_, [](Word word) { return word != 0; }) - rest;
    if (at < words_) {
        // Z on one qubit of the rest, times the destabilizers that make it commute with every generator.
        const Word bit = rest[at] & -rest[at];
        std::fill_n(rest, words_, 0);
        Word* const z = rest + words_;
        z[at] = bit;
        for (std::size_t index = 0; index < size_; ++index) {
            if ((row(index)[at] & bit) != 0) add_to(z, row(index) + 2 * std::size_t{words_}, words_);
        }
        return true;
    }
    const std::size_t index = first_anticommuting(pauli);
    if (index == size_) return false;
    std::copy_n(row(index), pauli.bits.size(), stabilizer.bits.data());
    stabilizer.phase = static_cast<unsigned>(row(index)[stride() - 1]);
    return true;
}

bool Deviation::is_negative(const VirtualPauli& pauli) const {
    // Times the generators that cancel its X part, it is a sign times a product of Z whose value is +1.
    thread_local std::vector<Word> product;
    product = pauli.bits;
    Word phase = pauli.phase;
    for (std::size_t index = 0; index < size_; ++index) {
        if (is_term_of(index, pauli.bits.data()))
            phase += row(index)[stride() - 1] + multiply_bits(product.data(), row(index), words_);
    }
    return phase % 4 == 2;
}

bool Deviation::project(const VirtualPauli& pauli, VirtualPauli& stabilizer) {
    find_anticommuting(pauli, stabilizer);
    const Word* const x = pauli.bits.data();
    const bool is_generator = std::any_of(stabilizer.bits.data(), stabilizer.bits.data() + words_,
                                          [](Word word) { return word != 0; });
    const std::size_t first = first_anticommuting(pauli);
    for (std::size_t index = first + (is_generator ? 1 : 0); index < size_; ++index) {
        if (!rows_anticommute(row(index), x, words_)) continue;
        multiply(index, stabilizer);
        if (is_generator) add_to(destabilizer_in(first), destabilizer_in(index), words_);
    }
    if (!is_generator) {
        // The X part is new. The stabilizer that is lost becomes its destabilizer.
        const Word* const z = stabilizer.bits.data() + words_;
        for (std::size_t index = 0; index < size_; ++index) {
            if (is_term_of(index, x)) add_to(destabilizer_in(index), z, words_);
        }
        add(pauli, z);
        return false;
    }
    if (is_term_of(first, x)) {
        replace(first, pauli);
        return false;
    }
    remove(first);
    return is_negative(pauli);
}

void Deviation::follow_collapse(const VirtualPauli& pauli, std::size_t pivot) {
    // The Pauli becomes a generator, and so can go into the tableau's state.
    std::size_t own = 0;
    while (!is_term_of(own, pauli.bits.data())) ++own;
    replace(own, pauli);
    remove(own);
    const std::size_t at = pivot / 64;
    const Word bit = Word{1} << pivot % 64;
    for (std::size_t index = 0; index < size_; ++index) {
        Word* const x = row(index);
        Word* const z = x + words_;
        if ((x[at] & bit) != 0) multiply(index, pauli);
        // With no X on the pivot, only the fan of CX and the H change the generator.
        if (overlap_parity(z, pauli.xs(), words_) != 0) x[at] |= bit;
        z[at] &= ~bit;
        destabilizer_in(index)[at] &= ~bit;
    }
}

}  // namespace hugrun::quantum
