#include "runtime/states/stabilizer/virtual_pauli.hpp"

#include <algorithm>
#include <bit>

namespace hugrun::quantum {
namespace {

/// Adds the bits of one row to another's.
void add_bits(Word* row, const Word* added, std::size_t words) {
    for (std::size_t i = 0; i < 2 * words; ++i) row[i] ^= added[i];
}

unsigned count_y(const VirtualPauli& pauli) {
    unsigned count = 0;
    for (std::size_t i = 0; i < pauli.words(); ++i) count += std::popcount(pauli.xs()[i] & pauli.zs()[i]);
    return count;
}

/// Applies a quarter turn about a Pauli, or that Pauli under a control, to a row. Returns what to add to the
/// row's phase.
[[gnu::always_inline]] inline unsigned changed_row(Word* row, std::size_t words, const VirtualPauli& pauli,
                                                   std::size_t control) {
    const Word* const own = pauli.bits.data();
    const bool anticommutes = rows_anticommute(row, own, words);
    const bool is_turn = control == kNoQubit;
    if (!is_turn && anticommutes) toggle(row + words, control);
    if (!(is_turn ? anticommutes : contains(row, control))) return 0;
    // The row is multiplied from the left, by i too in a quarter turn.
    const unsigned phase = (is_turn ? 1 : 0) + pauli.phase + 2 * overlap_parity(own + words, row, words);
    add_bits(row, own, words);
    return phase;
}

}  // namespace

VirtualPauli VirtualPauli::single(std::size_t words, std::size_t qubit, Pauli pauli) {
    VirtualPauli made{std::vector<Word>(2 * words), pauli == Pauli::Y ? 1U : 0U};
    if (has_x(pauli)) toggle(made.xs(), qubit);
    if (has_z(pauli)) toggle(made.zs(), qubit);
    return made;
}

void VirtualPauli::widen(std::size_t new_words) {
    const std::size_t old_words = words();
    bits.insert(bits.begin() + static_cast<std::ptrdiff_t>(old_words), new_words - old_words, 0);
    bits.resize(2 * new_words);
}

void VirtualPauli::multiply(const VirtualPauli& right) {
    phase += right.phase + 2 * overlap_parity(zs(), right.xs(), words());
    add_bits(bits.data(), right.bits.data(), words());
}

bool VirtualPauli::anticommutes(const VirtualPauli& other) const {
    return rows_anticommute(bits.data(), other.bits.data(), words());
}

// Y is i X Z.
void VirtualPauli::make_positive() { phase = count_y(*this); }
bool VirtualPauli::is_negative() const { return (phase - count_y(*this)) % 4 == 2; }

std::optional<std::size_t> VirtualPauli::first_x_outside(const QubitSet& set) const {
    for (std::size_t i = 0; i < words(); ++i) {
        if (const Word outside = xs()[i] & ~set[i]; outside != 0) return 64 * i + std::countr_zero(outside);
    }
    return std::nullopt;
}

void VirtualPauli::drop_z_outside(const QubitSet& set) {
    for (std::size_t i = 0; i < words(); ++i) zs()[i] &= set[i];
}

std::vector<std::size_t> VirtualPauli::support() const {
    std::vector<std::size_t> qubits;
    for (std::size_t i = 0; i < words(); ++i) {
        for (Word left = xs()[i] | zs()[i]; left != 0; left &= left - 1)
            qubits.push_back(64 * i + std::countr_zero(left));
    }
    return qubits;
}

BasisChange BasisChange::turning(const VirtualPauli& pauli, const VirtualPauli& goal) {
    VirtualPauli axis = pauli;
    axis.multiply(goal);
    axis.phase += 1;
    return quarter_turn(std::move(axis));
}

BasisChange BasisChange::isolating(VirtualPauli pauli, std::size_t qubit) {
    toggle(pauli.xs(), qubit);
    if (contains(pauli.zs(), qubit)) toggle(pauli.zs(), qubit);
    pauli.make_positive();
    return {std::move(pauli), qubit};
}

unsigned BasisChange::apply(Word* row, std::size_t words) const {
    return changed_row(row, words, pauli_, control_);
}

void BasisChange::apply(Tableau& tableau) const {
    const auto apply_to_rows = [&](auto words) {
        for (std::size_t index = 0; index < 2 * tableau.qubit_count(); ++index)
            tableau.phase(index) += changed_row(tableau.row(index), words, pauli_, control_);
    };
    // Most programs have under 128 qubits, for which the loops over words are worth unrolling.
    switch (tableau.words()) {
        case 1: return apply_to_rows(std::integral_constant<std::size_t, 1>());
        case 2: return apply_to_rows(std::integral_constant<std::size_t, 2>());
        default: return apply_to_rows(tableau.words());
    }
}

std::vector<BasisChange> turns_to_plain(std::vector<VirtualPauli> pairs,
                                        std::span<const std::size_t> qubits) {
    std::vector<BasisChange> turns;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        const auto plain = [&](Pauli pauli) {
            return VirtualPauli::single(pairs[i].words(), qubits[i / 2], pauli);
        };
        const auto turn_to = [&](const VirtualPauli& goal) {
            turns.push_back(BasisChange::turning(pairs[i], goal));
            for (VirtualPauli& pauli : std::span(pairs).subspan(i)) turns.back().apply(pauli);
        };
        const bool is_x = i % 2 == 0;
        const VirtualPauli goal = plain(is_x ? Pauli::X : Pauli::Z);
        if (pairs[i] == goal) continue;
        if (!pairs[i].anticommutes(goal)) {
            // It goes by way of a Pauli that anticommutes with both, and leaves the earlier ones as they are.
            VirtualPauli between = plain(is_x ? Pauli::Z : Pauli::Y);
            if (!between.anticommutes(pairs[i])) {
                if (pairs[i + 1].anticommutes(goal)) between = plain(Pauli::I);
                between.multiply(pairs[i + 1]);
                between.make_positive();
            }
            turn_to(between);
        }
        turn_to(goal);
    }
    return turns;
}

VirtualPauli to_virtual(const Tableau& tableau, const PauliString& paulis) {
    VirtualPauli image{std::vector<Word>(2 * tableau.words())};
    image.phase = tableau.image(paulis, image.bits.data());
    for (const auto& [qubit, pauli] : paulis) image.phase += pauli == Pauli::Y ? 1 : 0;
    return image;
}

PauliString to_physical(const Tableau& tableau, const VirtualPauli& pauli) {
    const std::size_t words = tableau.words();
    const Word* const own = pauli.bits.data();
    PauliString found;
    const auto collect = [&](const auto& anticommutes) {
        for (Qubit qubit = 0; qubit < tableau.qubit_count(); ++qubit) {
            const Pauli here =
                pauli_of(anticommutes(tableau.row(2 * qubit + 1)), anticommutes(tableau.row(2 * qubit)));
            if (here != Pauli::I) found.emplace_back(qubit, here);
        }
    };
    if (std::ranges::count(pauli.bits, 0) + 1 == std::ssize(pauli.bits)) {
        // Only one word of each row matters.
        const std::size_t at = std::ranges::max_element(pauli.bits) - pauli.bits.begin();
        const std::size_t partner = at < words ? at + words : at - words;
        collect([&](const Word* row) { return __builtin_parityll(row[partner] & own[at]) != 0; });
    } else {
        collect([&](const Word* row) { return rows_anticommute(row, own, words); });
    }
    return found;
}

}  // namespace hugrun::quantum
