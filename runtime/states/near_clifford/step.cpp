#include "runtime/states/near_clifford/step.hpp"

#include <algorithm>
#include <bit>

#include "runtime/gates/gates.hpp"

namespace hugrun::quantum::near_clifford {

void TransitionTable::insert(const Entry& entry) {
    // A collision costs a mispredicted branch, which matters while the table is in the cache.
    constexpr std::size_t kLargeTable = 1 << 14;
    if ((entries_.size() < kLargeTable ? 4 : 2) * ++size_ > entries_.size()) {
        for (const Entry& old : std::exchange(entries_, std::vector<Entry>(2 * entries_.size()))) {
            if (old.is_filled) find(old.from, old.signs) = old;
        }
    }
    find(entry.from, entry.signs) = entry;
}

std::vector<TransitionTable::Entry> TransitionTable::take() {
    std::vector<Entry> taken = std::exchange(*this, {}).entries_;
    std::erase_if(taken, [](const Entry& entry) { return !entry.is_filled; });
    return taken;
}

RotationPasses::RotationPasses(const Step& step) {
    for (const auto& [axis, half_turns] : step.rotations) {
        const Word own = Word{1} << turns_.size();
        turns_.push_back(phase(half_turns / 2));
        const auto earlier = std::find_if(passes_.rbegin(), passes_.rend(), [axis = axis](const Pass& pass) {
            return pass.axis == axis || pass.axis.anticommutes(axis);
        });
        if (earlier != passes_.rend() && earlier->axis == axis) {
            earlier->rotations |= own;
        } else {
            passes_.push_back({axis, own});
        }
    }
}

void RotationPasses::apply(std::size_t pass, Word signs, SmallVector& vector, unsigned threads) const {
    const auto [axis, rotations] = passes_[pass];
    std::complex<double> turn = 1;
    for (Word left = rotations; left != 0; left &= left - 1) {
        const int index = std::countr_zero(left);
        const double sign = 1 - 2 * static_cast<double>(signs >> index & 1);
        turn = times(turn, {turns_[index].real(), sign * turns_[index].imag()});
    }
    vector.resize(std::max<std::size_t>(vector.size(), 2 * std::bit_floor(axis.x | axis.z)));
    if (turn.imag() != 0) rotate(vector, axis, turn, threads);
}

}  // namespace hugrun::quantum::near_clifford
