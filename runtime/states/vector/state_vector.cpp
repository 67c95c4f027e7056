#include "runtime/states/vector/state_vector.hpp"

#include <cmath>
#include <utility>

#include "runtime/lanes/block.hpp"
#include "runtime/states/vector/host_amplitudes.hpp"
#include "runtime/states/vector/placement.hpp"
#include "runtime/states/vector/plan.hpp"

namespace hugrun::quantum {
namespace {

constexpr std::size_t kMostWaiting = 8192;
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

void StateVector::run(std::vector<Step> steps) {
    if (steps.empty() && amplitudes_->size() == size_) return;
    Placement& placement = Placement::of(*settings_);
    const bool uses_gpu = placement.prefers_gpu(*amplitudes_, size_, steps.size());
    if (!uses_gpu) amplitudes_ = placement.on_host(amplitudes_);
    for (;; amplitudes_->add_bit()) {
        if (uses_gpu && !placement.is_too_small(amplitudes_->size()))
            amplitudes_ = placement.on_gpu(amplitudes_);
        if (amplitudes_->size() == size_) break;
        amplitudes_->run(take_before_growth(steps, amplitudes_->size()));
    }
    amplitudes_->run(std::move(steps));
}

void StateVector::flush() {
    if (waiting_.gate_count() == 0 && amplitudes_->size() == size_) return;
    own();
    run(waiting_.take(false));
}

void StateVector::make_readable() {
    own();
    std::vector<Step> steps = waiting_.take(true);
    global_phase *= waiting_.take_global_phase();
    if (size_ >= HostAmplitudes::kLeastForSteps) {
        run(std::move(steps));
        amplitudes_ = Placement::of(*settings_).on_host(amplitudes_);
        return;
    }
    // Only phases outlast the measurements that made the state so small.
    for (const Step& step : steps) {
        for (const auto& [bit, factor] : step.twiddles) on_host().apply({1, 0, 0, factor}, step.target, bit);
    }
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

void StateVector::assign(std::span<const Qubit> qubits, std::span<const std::complex<double>> amplitudes) {
    for (const Qubit qubit : qubits) add_to_vector(qubit);
    make_readable();
    for (std::size_t index = 0; index < amplitudes.size(); ++index) on_host().store(index, amplitudes[index]);
}

void StateVector::submit(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
    weighed_ = kNoQubit;
    if (size_ >= HostAmplitudes::kLeastForSteps) {
        waiting_.add(matrix, target, controls);
        if (waiting_.gate_count() >= kMostWaiting) flush();
        return;
    }
    if (waiting_.has_phases()) make_readable();
    on_host().apply(matrix, target, controls);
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
    if (std::exchange(weighed_, qubit) != qubit) weights_ = amplitudes_->weights(in_use_, wires_[qubit].bit);
    return weights_;
}

void StateVector::collapse(Qubit qubit, bool value) {
    weight_ = weights(qubit)[value ? 1 : 0];
    weighed_ = kNoQubit;
    const std::uint64_t bit = std::exchange(wires_[qubit], {0, value}).bit;
    std::erase(in_vector_, qubit);
    in_use_ = {in_use_.fixed | bit, in_use_.base | (value ? bit : 0)};
    waiting_.fix(bit, value);
    if (std::popcount(in_use_.fixed) == kMostFixed) own();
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
