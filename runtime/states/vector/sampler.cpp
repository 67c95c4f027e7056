#include "runtime/states/vector/sampler.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/states/context.hpp"

namespace hugrun::quantum {
namespace {

/// With fewer lanes or qubits than these, there are so few sides that splitting costs less.
constexpr std::uint32_t kLeastLanes = 16;
constexpr std::size_t kLeastQubits = 5;
/// The trees have at most 2^20 leaves, and at most 2^10 for each lane.
constexpr int kMostLeafBits = 20;
constexpr int kMostLeafBitsPerLane = 10;
/// A side of its own costs a shot about as much as a gate on this many amplitudes.
constexpr std::size_t kAmplitudesPerSide = 1024;

/// Returns the qubits in superposition, in the order in which a loop would go on to measure them.
std::vector<Qubit> expected_order(const StateVector& vector, Qubit last, Qubit next) {
    std::vector<Qubit> qubits(vector.superposed().begin(), vector.superposed().end());
    // Unsigned differences wrap round, so the qubits that were passed over come last.
    std::ranges::sort(qubits, {}, [&](Qubit qubit) { return next < last ? next - qubit : qubit - next; });
    return qubits;
}

void fill_levels(WeightTrees& trees, const StateVector& vector) {
    const std::uint64_t all = std::reduce(trees.bits.begin(), trees.bits.end());
    const std::vector<double> sums = vector.marginals(trees.fixed, trees.bases, all);
    // The sums are in the order of the amplitudes, and a leaf's number has the first bit highest.
    std::vector<std::uint32_t> places = {0};
    for (std::size_t k = trees.bits.size(); k-- > 0;) {
        const auto place = static_cast<std::uint32_t>(compress(trees.bits[k], all));
        places.resize(2 * places.size());
        for (std::size_t i = 0, half = places.size() / 2; i < half; ++i) places[half + i] = places[i] | place;
    }
    trees.levels.resize(trees.bits.size());
    std::vector<double>& leaves = trees.levels.back();
    leaves.resize(sums.size());
    for (std::size_t i = 0, within = places.size() - 1; i < sums.size(); ++i)
        leaves[i] = sums[(i & ~within) | places[i & within]];
    for (std::size_t k = trees.levels.size() - 1; k-- > 0;) {
        const std::vector<double>& children = trees.levels[k + 1];
        trees.levels[k].resize(children.size() / 2);
        for (std::size_t i = 0; i < children.size() / 2; ++i)
            trees.levels[k][i] = children[2 * i] + children[2 * i + 1];
    }
}

}  // namespace

bool Sampler::pays(const StateVector& vector, const Context& context) {
    return vector.superposed().size() >= kLeastQubits && context.lanes.active.count() >= kLeastLanes;
}

void Sampler::start(Qubit qubit, StateVector& vector, const Context& context) {
    // One measurement is often followed by gates, so the first tree is only for that.
    const auto [zero, one] = vector.weights(qubit);
    trees_ = std::make_shared<WeightTrees>(
        WeightTrees{vector.in_use().fixed, {vector.in_use().base}, {vector.bit_of(qubit)}, {{zero, one}}});
    depth_ = 0;
    valid_depth_ = 1;
    classes_.start(context);
}

bool Sampler::can_measure(Qubit qubit, const StateVector& vector, const Context& context) const {
    return expects(vector.bit_of(qubit)) || context.lanes.active.count() >= kLeastLanes;
}

Subspace Sampler::subspace_of(std::uint32_t number) const {
    Subspace subspace{trees_->fixed, trees_->bases[number >> depth_]};
    for (std::size_t k = 0; k < depth_; ++k) {
        subspace.fixed |= trees_->bits[k];
        subspace.base |= (number >> (depth_ - 1 - k) & 1) != 0 ? trees_->bits[k] : 0;
    }
    return subspace;
}

void Sampler::sum_weights(Qubit next, StateVector& vector, const Context& context) {
    vector.flush();
    const bool is_first = trees_->bases.size() == 1 && trees_->bits.size() == 1;
    // After a wrong guess or a gate, it is not worth looking much further ahead than the last trees served.
    const std::size_t most_bits = depth_ == trees_->bits.size() && valid_depth_ == depth_ ? 64 : 2 * depth_;
    WeightTrees trees{.fixed = subspace_of(0).fixed};
    if (is_first) {
        // One tree then serves both classes, and any other group of the run.
        trees = {trees_->fixed, trees_->bases, trees_->bits};
    } else {
        for (const std::uint32_t number : classes_.renumber(context))
            trees.bases.push_back(subspace_of(number).base);
        depth_ = 0;
    }
    const int leaf_bits =
        std::min<int>(kMostLeafBits, std::bit_width(context.lanes.active.count()) + kMostLeafBitsPerLane);
    const std::size_t room =
        std::min<std::size_t>(most_bits, leaf_bits - std::bit_width(trees.bases.size() - 1));
    for (const Qubit qubit : expected_order(vector, last_, next)) {
        if (trees.bits.size() < room) trees.bits.push_back(vector.bit_of(qubit));
    }

    RememberedVector* const remembered = is_first ? vector.remembered() : nullptr;
    const WeightTrees* const known = remembered != nullptr ? remembered->trees.get() : nullptr;
    if (known != nullptr && known->fixed == trees.fixed && known->bases == trees.bases &&
        std::ranges::mismatch(trees.bits, known->bits).in1 == trees.bits.end()) {
        trees_ = remembered->trees;
    } else {
        fill_levels(trees, vector);
        trees_ = std::make_shared<WeightTrees>(std::move(trees));
        if (remembered != nullptr) remembered->trees = trees_;
    }
    valid_depth_ = trees_->bits.size();
}

void Sampler::measure(Qubit qubit, OutcomeDraw& draw, StateVector& vector, Context& context) {
    if (!expects(vector.bit_of(qubit))) sum_weights(qubit, vector, context);
    classes_.measure(qubit, trees_->levels[depth_++], draw, context);
    vector.forget(qubit);
    last_ = qubit;
    // With no qubit left, the lanes' subspaces differ only by a phase.
    if (vector.superposed().empty()) stop(vector, context);
}

bool Sampler::allows(const MatrixGate& gate, const StateVector& vector, const Context& context) const {
    if (!vector.changes_amplitudes(gate.matrix, gate.target, gate.controls)) return true;
    // A change of basis before each measurement costs a pass over all the amplitudes, and saves many sides.
    // It must not make the vector grow, nor drop the bits that were fixed before, which would renumber the
    // others.
    return gate.controls.empty() && !vector.known_value(gate.target) && vector.in_use().fixed == 0 &&
           vector.amplitude_count() <= kAmplitudesPerSide * context.lanes.active.count();
}

void Sampler::note(const MatrixGate& gate, const StateVector& vector) {
    if (vector.changes_amplitudes(gate.matrix, gate.target, gate.controls)) valid_depth_ = 0;
}

void Sampler::stop(StateVector& vector, const Context& context) {
    const std::uint32_t number = classes_.class_of(context.lanes.active.first());
    const Subspace subspace = subspace_of(number);
    vector.narrow({subspace.fixed & ~vector.in_use().fixed, subspace.base},
                  trees_->levels[depth_ - 1][number]);
    *this = {};
}

}  // namespace hugrun::quantum
