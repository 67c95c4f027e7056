#include "runtime/quantum/state_vector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "extension/fail.hpp"

namespace hugrun::quantum {
namespace {

/// The visits in one thread's share. It is fixed, so sums round alike with any number of threads.
constexpr std::uint64_t kShare = std::uint64_t{1} << 13;

void require_room(std::size_t qubits) {
    const double bytes =
        std::ldexp(2 * sizeof(double), static_cast<int>(std::min<std::size_t>(qubits, 1000)));
    if (qubits > 16 && bytes > static_cast<double>(memory_limit())) {
        fail(Code::OutOfMemory, "{} qubits in superposition need {:.3g} GiB, but there are only {:.1f} GiB",
             qubits, std::ldexp(bytes, -30), std::ldexp(memory_limit(), -30));
    }
}

}  // namespace

StateVector::StateVector(const Kernels& kernels) : kernels_(&kernels) {
    real_.resize(1);
    imaginary_.resize(1);
    store(0, 1);
}

void StateVector::open(std::span<const Qubit> qubits) {
    require_room(qubits.size());
    for (const Qubit qubit : qubits) add_to_vector(qubit);
    store(0, 0);
}

Sweep StateVector::sweep(std::uint64_t fixed, std::uint64_t base) const {
    std::uint64_t visits = real_.size();
    for (std::uint64_t bits = fixed; bits != 0; bits &= bits - 1) visits /= 2;
    return {real_.data(), imaginary_.data(), fixed, base, 0, visits};
}

template <class Kernel>
void StateVector::share(const Sweep& whole, Kernel kernel) const {
    if (whole.end - whole.begin <= kShare) return kernel(whole);
#pragma omp parallel for num_threads(threads_) schedule(static) if (threads_ > 1)
    for (std::uint64_t begin = whole.begin; begin < whole.end; begin += kShare) {
        Sweep part = whole;
        part.begin = begin;
        part.end = begin + kShare;
        kernel(part);
    }
}

void StateVector::add_to_vector(Qubit qubit) {
    const std::size_t half = real_.size();
    require_room(by_bit_.size() + 1);
    Wire& wire = wires_[qubit];
    for (Buffer* part : {&real_, &imaginary_}) {
        part->resize(2 * half);
        double* const data = part->data();
        share({.begin = 0, .end = half}, [&](const Sweep& range) {
            if (wire.value) std::copy(data + range.begin, data + range.end, data + half + range.begin);
            std::fill_n(data + (wire.value ? 0 : half) + range.begin, range.end - range.begin, 0.0);
        });
    }
    wire.bit = half;
    by_bit_.push_back(qubit);
}

void StateVector::collapse(Qubit qubit, bool value, double weight) {
    const std::uint64_t bit = wires_[qubit].bit;
    Sweep wave = sweep(bit, value ? bit : 0);
    const std::uint64_t size = wave.end;
    const double factor = 1 / std::sqrt(weight);
    // In place: the amplitudes for [n, 2n) come from [2n, 4n), so each wave overwrites only what is done
    // with.
    for (wave.end = std::min(size, std::max(bit, kShare)); wave.begin < size; wave.end *= 2) {
        share(wave, [&](const Sweep& part) { kernels_->pack(part, factor); });
        wave.begin = wave.end;
    }
    real_.resize(size);
    imaginary_.resize(size);
    const auto above = by_bit_.erase(by_bit_.begin() + std::countr_zero(bit));
    std::for_each(above, by_bit_.end(), [&](Qubit other) { wires_[other].bit /= 2; });
    wires_[qubit].bit = 0;
    wires_[qubit].value = value;
}

void StateVector::apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls) {
    std::uint64_t mask = 0;
    for (const Qubit control : controls) {
        if (known_value(control) == false) return;
        mask |= wires_[control].bit;
    }
    const auto scale = [&](std::uint64_t fixed, std::uint64_t base, std::complex<double> factor) {
        if (factor == 1.0) return;
        share(sweep(fixed, base), [&](const Sweep& part) { kernels_->scale(part, factor); });
    };

    Wire& wire = wires_[target];
    if (wire.bit == 0) {
        if (matrix.is_diagonal()) {
            const std::complex<double> factor = wire.value ? matrix.m11 : matrix.m00;
            if (mask != 0) return scale(mask, mask, factor);
            global_phase *= factor;
            return;
        }
        if (mask == 0 && matrix.is_antidiagonal()) {
            global_phase *= wire.value ? matrix.m01 : matrix.m10;
            wire.value = !wire.value;
            return;
        }
        add_to_vector(target);
    }
    const std::uint64_t bit = wire.bit;
    if (matrix.is_diagonal()) {
        scale(mask | bit, mask, matrix.m00);
        scale(mask | bit, mask | bit, matrix.m11);
    } else if (matrix.is_antidiagonal() && matrix.m01 == 1.0 && matrix.m10 == 1.0) {
        share(sweep(mask | bit, mask), [&](const Sweep& part) { kernels_->exchange(part, bit); });
    } else {
        share(sweep(mask | bit, mask), [&](const Sweep& part) { kernels_->transform(part, bit, matrix); });
    }
}

double StateVector::weight(std::uint64_t bit, bool value) const {
    const Sweep whole = sweep(bit, value ? bit : 0);
    if (whole.end <= kShare) return kernels_->weight(whole);
    std::vector<double> sums(whole.end / kShare);
    share(whole, [&](const Sweep& part) { sums[part.begin / kShare] = kernels_->weight(part); });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
}

std::array<double, 2> StateVector::weights(Qubit qubit) const {
    return {weight(wires_[qubit].bit, false), weight(wires_[qubit].bit, true)};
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
