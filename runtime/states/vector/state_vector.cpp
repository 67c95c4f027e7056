#include "runtime/states/vector/state_vector.hpp"

#include <cmath>
#include <utility>

#include "runtime/lanes/block.hpp"
#include "runtime/states/vector/host_amplitudes.hpp"
#include "runtime/states/vector/placement.hpp"
#include "runtime/states/vector/plan.hpp"

namespace hugrun::quantum {
namespace {

/// Gates are fused and planned this many at a time, and usually no more wait.
constexpr std::size_t kBatch = 8192;
/// This many may wait for a vector that is about to become large, so that their result can be remembered.
constexpr std::size_t kMostFirstGates = 32 * kBatch;
/// A smaller vector is made again in less time than a group of shots takes.
constexpr std::size_t kLeastRemembered = 4096;
/// After this many measurements the part in use is small enough to copy, and too scattered to read well.
constexpr int kMostFixed = 4;

}  // namespace

StateVector::StateVector(const VectorSettings& settings)
    : settings_(&settings), amplitudes_(std::make_shared<HostAmplitudes>(settings, 1)) {
    on_host().store(0, 1);
    if (settings.device == Device::Cuda) Placement::of(settings);
}

HostAmplitudes& StateVector::on_host() const { return static_cast<HostAmplitudes&>(*amplitudes_); }

std::complex<double> StateVector::stored(std::uint64_t index) const { return on_host().at(index); }

void StateVector::require_room(std::size_t qubits) const {
    if (qubits > Placement::kSmallQubits) Placement::of(*settings_).require_room(qubits);
}

/// Afterwards no copy shares the amplitudes, and all of them are in use.
void StateVector::own() {
    if (std::popcount(in_use_.fixed) < kMostFixed && remembered() != nullptr) settings_->remembered = nullptr;
    const bool is_shared = amplitudes_.use_count() > 1;
    if (!is_shared && in_use_.fixed == 0) return;
    if (is_shared) {
        const std::size_t total = Buffer::total() + amplitude_count() * settings_->bytes_per_amplitude();
        if (!amplitudes_->is_on_gpu() && total > lanes::Pool::kMostBytes && total > memory_limit() / 8 * 7)
            throw lanes::TooWide();
        amplitudes_ = amplitudes_->packed(in_use_, 1 / std::sqrt(weight_));
    } else {
        amplitudes_->pack(in_use_, 1 / std::sqrt(weight_));
    }
    size_ = amplitude_count();
    for (const Qubit qubit : in_vector_) wires_[qubit].bit = compress(wires_[qubit].bit, ~in_use_.fixed);
    waiting_.remove(in_use_.fixed);
    in_use_ = {};
    weight_ = 1;
    weighed_ = kNoQubit;
    if (amplitudes_->is_on_gpu() && Placement::of(*settings_).is_too_small(amplitudes_->size()))
        amplitudes_ = Placement::of(*settings_).on_host(amplitudes_);
}

RememberedVector* StateVector::remembered() const {
    RememberedVector* const found = settings_->remembered.get();
    return found != nullptr && found->amplitudes == amplitudes_ ? found : nullptr;
}

void StateVector::run(std::vector<Step> steps, std::size_t size) {
    if (steps.empty() && amplitudes_->size() == size) return;
    // The memory may be needed.
    if (settings_->remembered && size > settings_->remembered->amplitudes->size() >> kMostFixed)
        settings_->remembered = nullptr;
    Placement& placement = Placement::of(*settings_);
    const bool uses_gpu = placement.prefers_gpu(*amplitudes_, size, steps.size());
    if (!uses_gpu) amplitudes_ = placement.on_host(amplitudes_);
    for (;; amplitudes_->add_bit()) {
        if (uses_gpu && !placement.is_too_small(amplitudes_->size()))
            amplitudes_ = placement.on_gpu(amplitudes_);
        if (amplitudes_->size() == size) break;
        amplitudes_->run(take_before_growth(steps, amplitudes_->size()));
    }
    amplitudes_->run(std::move(steps));
}

void StateVector::run_waiting(bool with_phases) {
    while (waiting_.gate_count() > kBatch) {
        std::vector<Step> steps = waiting_.take(false, kBatch);
        std::size_t size = amplitudes_->size();
        for (const Step& step : steps) size = std::max(size, 2 * step.target);
        run(std::move(steps), size);
    }
    run(waiting_.take(with_phases), size_);
}

void StateVector::flush() {
    if (waiting_.gate_count() == 0 && amplitudes_->size() == size_) return;
    own();
    if (amplitudes_->size() > HostAmplitudes::kLeastForSteps || size_ < kLeastRemembered ||
        size_ * settings_->bytes_per_amplitude() > settings_->most_remembered_bytes)
        return run_waiting(false);

    std::vector<std::complex<double>> start(amplitudes_->size());
    for (std::size_t i = 0; i < start.size(); ++i) start[i] = stored(i);
    if (const RememberedVector* const known = settings_->remembered.get();
        known != nullptr && known->amplitudes->size() == size_ && known->gates == waiting_ &&
        known->start == start) {
        amplitudes_ = known->amplitudes;
        waiting_ = known->phases;
        return;
    }
    Fusion gates = waiting_;
    run_waiting(false);
    if (Placement::of(*settings_).has_room_to_spare(*amplitudes_)) {
        settings_->remembered = std::make_shared<RememberedVector>(
            RememberedVector{std::move(start), std::move(gates), amplitudes_, waiting_});
    }
}

void StateVector::make_readable() {
    own();
    if (size_ >= HostAmplitudes::kLeastForSteps) {
        run_waiting(true);
        amplitudes_ = Placement::of(*settings_).on_host(amplitudes_);
    } else {
        // Only phases outlast the measurements that made the state so small.
        for (const Step& step : waiting_.take(true)) {
            for (const auto& [bit, factor] : step.twiddles)
                on_host().apply({1, 0, 0, factor}, step.target, bit);
        }
    }
    global_phase *= waiting_.take_global_phase();
}

void StateVector::add_to_vector(Qubit qubit) {
    require_room(in_vector_.size() + 1);
    Wire& wire = wires_[qubit];
    wire.bit = size_;
    if (size_ < HostAmplitudes::kLeastForSteps) on_host().add_bit();
    size_ *= 2;
    in_vector_.push_back(qubit);
    if (wire.value) submit({0, 1, 1, 0}, wire.bit, 0);
}

void StateVector::submit(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
    weighed_ = kNoQubit;
    if (size_ >= HostAmplitudes::kLeastForSteps) {
        waiting_.add(matrix, target, controls);
        const bool is_first =
            size_ >= kLeastRemembered && amplitudes_->size() == HostAmplitudes::kLeastForSteps;
        if (waiting_.gate_count() >= (is_first ? kMostFirstGates : kBatch)) flush();
        return;
    }
    if (waiting_.has_phases()) make_readable();
    on_host().apply(matrix, target, controls);
}

bool StateVector::changes_amplitudes(const Matrix& matrix, Qubit target,
                                     std::span<const Qubit> controls) const {
    const auto is_known = [&](Qubit qubit) { return known_value(qubit).has_value(); };
    if (std::ranges::any_of(controls, [&](Qubit control) { return known_value(control) == false; }))
        return false;
    return !is_known(target) || !std::ranges::all_of(controls, is_known) ||
           !(matrix.is_diagonal() || matrix.is_antidiagonal());
}

void StateVector::assign(std::span<const Qubit> qubits, std::span<const std::complex<double>> amplitudes) {
    require_room(qubits.size());
    for (const Qubit qubit : qubits) {
        grow(qubit + 1);
        wires_[qubit].bit = size_;
        size_ *= 2;
        in_vector_.push_back(qubit);
    }
    amplitudes_ = std::make_shared<HostAmplitudes>(*settings_, size_);
    for (std::size_t i = 0; i < size_; ++i) on_host().store(i, i < amplitudes.size() ? amplitudes[i] : 0);
}

void StateVector::apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls) {
    if (std::ranges::any_of(controls, [&](Qubit control) { return known_value(control) == false; })) return;
    Wire& wire = wires_[target];
    const bool is_certain =
        std::ranges::all_of(controls, [&](Qubit control) { return known_value(control) == true; });
    if (is_certain && wire.bit == 0 && (matrix.is_diagonal() || matrix.is_antidiagonal())) {
        global_phase *= wire.value ? matrix.m01 + matrix.m11 : matrix.m00 + matrix.m10;
        wire.value ^= matrix.is_antidiagonal();
        return;
    }
    own();
    std::uint64_t mask = 0;
    for (const Qubit control : controls) mask |= wires_[control].bit;
    if (wire.bit == 0 && matrix.is_diagonal())
        return submit({1, 0, 0, wire.value ? matrix.m11 : matrix.m00}, mask & -mask, mask & (mask - 1));
    if (wire.bit == 0) add_to_vector(target);
    submit(matrix, wire.bit, mask);
}

std::array<double, 2> StateVector::weights(Qubit qubit) {
    flush();
    if (std::exchange(weighed_, qubit) == qubit) return weights_;
    const std::uint64_t bit = wires_[qubit].bit;
    RememberedVector* const known = remembered();
    if (known == nullptr) return weights_ = amplitudes_->weights(in_use_, bit);
    for (const RememberedVector::Weighing& each : known->weighings) {
        if (each.subspace == in_use_ && each.bit == bit) return weights_ = each.weights;
    }
    weights_ = amplitudes_->weights(in_use_, bit);
    if (known->weighings.size() < 1 << kMostFixed) known->weighings.push_back({in_use_, bit, weights_});
    return weights_;
}

void StateVector::collapse(Qubit qubit, bool value) {
    const double weight = weights(qubit)[value ? 1 : 0];
    const std::uint64_t bit = wires_[qubit].bit;
    forget(qubit);
    wires_[qubit].value = value;
    narrow({bit, value ? bit : 0}, weight);
}

void StateVector::forget(Qubit qubit) {
    weighed_ = kNoQubit;
    wires_[qubit] = {};
    std::erase(in_vector_, qubit);
}

void StateVector::narrow(Subspace subspace, double weight) {
    flush();
    weight_ = weight;
    weighed_ = kNoQubit;
    in_use_ = {in_use_.fixed | subspace.fixed, in_use_.base | subspace.base};
    for (std::uint64_t bits = subspace.fixed; bits != 0; bits &= bits - 1)
        waiting_.fix(bits & -bits, (subspace.base & bits & -bits) != 0);
    if (std::popcount(in_use_.fixed) >= kMostFixed) own();
}

std::complex<double> StateVector::amplitude(std::uint64_t basis_state) const {
    std::uint64_t index = 0;
    for (Qubit qubit = 0; qubit < std::min<std::size_t>(wires_.size(), 64); ++qubit) {
        const bool value = (basis_state >> qubit & 1) != 0;
        if (known_value(qubit) == !value) return 0;
        if (value) index |= wires_[qubit].bit;
    }
    return stored(index);
}

}  // namespace hugrun::quantum
