#include "runtime/quantum/state_vector.hpp"

#include <cmath>
#include <utility>

#include "extension/fail.hpp"
#include "runtime/lanes/block.hpp"

namespace hugrun::quantum {
namespace {

constexpr std::size_t kMostWaiting = 2048;
/// After so many measurements the part in use is small enough to copy, and too scattered to read well.
constexpr int kMostFixed = 4;

}  // namespace

StateVector::StateVector(const Engine& engine)
    : engine_(&engine), amplitudes_(std::make_shared<Amplitudes>(engine, 1)) {
    store(0, 1);
}

void StateVector::require_room(std::size_t qubits) const {
    const double bytes =
        std::ldexp(engine_->bytes_per_amplitude(), static_cast<int>(std::min<std::size_t>(qubits, 1000)));
    if (qubits <= 16 || bytes <= static_cast<double>(memory_limit())) return;
    const bool could_halve =
        engine_->precision == Precision::Double && bytes / 2 <= static_cast<double>(memory_limit());
    fail(Code::OutOfMemory,
         "{} qubits in superposition need {:.3g} GiB, but there are only {:.1f} GiB; {}measure or free "
         "qubits sooner, or "
         "use only Clifford gates, which the stabilizer simulator runs",
         qubits, std::ldexp(bytes, -30), std::ldexp(memory_limit(), -30),
         could_halve ? "use single precision, " : "");
}

/// Afterwards no copy shares the amplitudes, and all of them are in use.
void StateVector::own() {
    const bool is_shared = amplitudes_.use_count() > 1;
    if (!is_shared && in_use_.fixed == 0) return;
    const std::shared_ptr<Amplitudes> source = amplitudes_;
    if (is_shared) {
        const std::size_t total = Buffer::total() + amplitude_count() * engine_->bytes_per_amplitude();
        if (total > lanes::Pool::kMostBytes && total > memory_limit() / 8 * 7) throw lanes::TooWide();
        amplitudes_ = std::make_shared<Amplitudes>(*engine_, 0);
    }
    amplitudes_->pack(*source, in_use_, 1 / std::sqrt(weight_));
    for (const Qubit qubit : in_vector_) wires_[qubit].bit = compress(wires_[qubit].bit, ~in_use_.fixed);
    waiting_.remove(in_use_.fixed);
    in_use_ = {};
    weight_ = 1;
    weighed_ = kNoQubit;
}

void StateVector::flush() {
    if (!waiting_.has_steps()) return;
    own();
    amplitudes_->run(waiting_.take(false, global_phase));
}

void StateVector::settle() {
    own();
    const std::vector<Step> steps = waiting_.take(true, global_phase);
    if (amplitudes_->size() >= Amplitudes::kLeastForSteps) return amplitudes_->run(steps);
    // Only phases outlast the measurements that made the state so small.
    for (const Step& step : steps) {
        for (const auto& [bit, factor] : step.twiddles)
            amplitudes_->apply({1, 0, 0, factor}, step.target, bit);
    }
}

void StateVector::add_to_vector(Qubit qubit) {
    require_room(in_vector_.size() + 1);
    flush();
    wires_[qubit].bit = amplitudes_->size();
    amplitudes_->add_bit(wires_[qubit].value);
    in_vector_.push_back(qubit);
}

void StateVector::open(std::span<const Qubit> qubits) {
    require_room(qubits.size());
    for (const Qubit qubit : qubits) add_to_vector(qubit);
    store(0, 0);
}

void StateVector::submit(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
    weighed_ = kNoQubit;
    if (amplitudes_->size() >= Amplitudes::kLeastForSteps) {
        waiting_.add(matrix, target, controls, global_phase);
        if (waiting_.size() >= kMostWaiting) flush();
        return;
    }
    if (waiting_.has_phases()) settle();
    amplitudes_->apply(matrix, target, controls);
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
    waiting_.fix(bit, value, global_phase);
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
