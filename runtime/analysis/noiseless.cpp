#include "runtime/analysis/noiseless.hpp"

#include "runtime/lanes/draws.hpp"
#include "runtime/states/frames.hpp"
#include "runtime/states/stabilizer/tableau.hpp"

namespace hugrun::analysis {

using quantum::Pauli;

NoiselessShots::NoiselessShots(const Timeline& timeline) : timeline_(timeline) {
    lanes::Pool pool;
    lanes::Lanes lanes(pool);
    lanes.start(0, kShots);
    const lanes::Draws draws(lanes, 0);
    quantum::Frames frames(lanes);
    frames.start(false);
    quantum::Tableau tableau;
    const auto flip = [&](Qubit qubit, Pauli pauli, Bit bit) {
        frames.flip(qubit, pauli, lanes.where(lanes.active, {row_of(*timeline.symbols.parity(bit)).data()}));
    };
    // Says whether the tableau, as against the frames, then has the qubit in |1>.
    const auto collapse = [&](Qubit qubit, std::size_t step) {
        if (const std::optional<bool> known = tableau.known_value(qubit)) return *known;
        frames.flip(tableau.collapse(qubit), draws.below(step * lanes::kPositionsPerDraw, 0.5, lanes.active));
        return false;
    };
    for (std::size_t i = 0; i < timeline.steps.size(); ++i) {
        for (const auto& [qubit, each] : timeline.gaps[i].flips) {
            flip(qubit, Pauli::X, each.x);
            flip(qubit, Pauli::Z, each.z);
        }
        const Step& step = timeline.steps[i];
        const auto [a, b] = step.qubits;
        if (step.kind == Step::Kind::Gate) {
            tableau.apply(step.gate, a);
            frames.conjugate(step.gate, a);
        } else if (step.kind == Step::Kind::Controlled) {
            tableau.apply(step.pauli, a, b);
            frames.conjugate(step.pauli, a, b);
        } else if (step.kind == Step::Kind::Reset) {
            const bool is_one = collapse(a, i);
            frames.clear(a);
            if (is_one) frames.flip(a, Pauli::X, lanes.active);
        } else if (step.is_herald) {
            outcomes_.emplace_back();
        } else if (step.kind == Step::Kind::Measure) {
            const Word reference = lanes::spread(collapse(a, i));
            for (const Word* flipped = frames.x(a); Word & word : outcomes_.emplace_back())
                word = *flipped++ ^ reference;
        }
    }
}

NoiselessShots::Row NoiselessShots::row_of(const Parity& parity) const {
    Row row;
    row.fill(lanes::spread(parity.is_inverted));
    for (const std::uint32_t measurement : parity.measurements) {
        for (std::size_t i = 0; i < row.size(); ++i) row[i] ^= outcomes_[measurement][i];
    }
    return row;
}

double NoiselessShots::share(Bit bit) const {
    std::uint32_t count = 0;
    if (const std::optional<Parity> parity = timeline_.symbols.parity(bit)) {
        for (const Word word : row_of(*parity)) count += std::popcount(word);
        return count == 0 ? 0 : count == kShots ? 1 : 0.5;
    }
    for (std::uint32_t shot = 0; shot < kShots; ++shot) {
        count += timeline_.symbols.bits.evaluate(bit, [&](Bits::Variable variable) {
            return (outcomes_[*timeline_.symbols.measurement(variable)][shot / 64] >> shot % 64 & 1) != 0;
        });
    }
    return static_cast<double>(count) / kShots;
}

}  // namespace hugrun::analysis
