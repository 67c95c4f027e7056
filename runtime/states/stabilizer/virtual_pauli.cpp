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

/// The words of each half of a row, and the range of them outside which some Pauli is the identity.
template <class Count>
struct WordRange {
    Count words;
    std::size_t begin;
    Count end;
};

WordRange<std::size_t> range_of(const VirtualPauli& pauli) {
    const auto is_unused = [&](std::size_t i) { return (pauli.xs()[i] | pauli.zs()[i]) == 0; };
    WordRange<std::size_t> range{pauli.words(), 0, pauli.words()};
    while (range.begin < range.end && is_unused(range.begin)) ++range.begin;
    while (range.begin < range.end && is_unused(range.end - 1)) --range.end;
    return range;
}

/// Calls `work` with the range of a Pauli. Most programs have under 128 qubits, and their loops are unrolled.
void with_range_of(const VirtualPauli& pauli, const auto& work) {
    switch (pauli.words()) {
        case 1: return work(WordRange<std::integral_constant<std::size_t, 1>>{});
        case 2: return work(WordRange<std::integral_constant<std::size_t, 2>>{});
        default: return work(range_of(pauli));
    }
}

/// Applies a quarter turn about a Pauli, or that Pauli under a control, to a row. Returns what to add to the
/// row's phase.
[[gnu::always_inline]] inline unsigned changed_row(Word* row, auto range, const VirtualPauli& pauli,
                                                   std::size_t control) {
    const Word* const own = pauli.bits.data();
    const bool anticommutes = rows_anticommute(row, own, range.words, range.begin, range.end);
    const bool is_turn = control == kNoQubit;
    if (!is_turn && anticommutes) toggle(row + range.words, control);
    if (!(is_turn ? anticommutes : contains(row, control))) return 0;
    // The row is multiplied from the left, by i too in a quarter turn.
    Word crossings = 0;
    for (std::size_t i = range.begin; i < range.end; ++i) {
        crossings ^= own[range.words + i] & row[i];
        row[i] ^= own[i];
        row[range.words + i] ^= own[range.words + i];
    }
    return (is_turn ? 1 : 0) + pauli.phase + 2 * __builtin_parityll(crossings);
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
    return changed_row(row, WordRange<std::size_t>{words, 0, words}, pauli_, control_);
}

void BasisChange::apply(Tableau& tableau) const {
    if (control_ != kNoQubit && std::ranges::all_of(pauli_.bits, std::logical_not())) return;
    with_range_of(pauli_, [&](auto range) {
        for (std::size_t index = 0; index < 2 * tableau.qubit_count(); ++index)
            tableau.phase(index) += changed_row(tableau.row(index), range, pauli_, control_);
    });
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
    PauliString found;
    with_range_of(pauli, [&, own = pauli.bits.data()](auto range) {
        found = tableau.physical_pauli(
            [&](const Word* row) { return rows_anticommute(row, own, range.words, range.begin, range.end); });
    });
    return found;
}

}  // namespace hugrun::quantum
