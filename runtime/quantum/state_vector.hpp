#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "runtime/quantum/buffer.hpp"
#include "runtime/quantum/kernels.hpp"

namespace hugrun::quantum {

using Qubit = std::uint64_t;

inline constexpr Qubit kMostQubits = 65'536;
inline constexpr Qubit kNoQubit = ~Qubit{0};

/// The state of some qubits, in double precision.
///
/// A qubit that is known to be 0 or 1 takes no amplitudes. The vector doubles when a gate may put such a
/// qubit in superposition, and halves when one is measured. Results never depend on the number of threads.
class StateVector {
  public:
    explicit StateVector(const Kernels& kernels = available_kernels()[0]);

    /// How many may work on a large state.
    void set_threads(unsigned threads) { threads_ = threads; }

    /// Adds qubits in |0> until there are this many.
    void grow(std::size_t qubits) { wires_.resize(std::max(wires_.size(), qubits)); }
    std::size_t qubit_count() const { return wires_.size(); }

    /// Applies a unitary where every control is 1. Throws `Error` if the state would outgrow the memory.
    void apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls = {});

    /// What the amplitudes lack of the state's global phase, which `apply` does not spend a pass on.
    std::complex<double> global_phase = 1;

    std::optional<bool> known_value(Qubit qubit) const {
        return wires_[qubit].bit == 0 ? std::optional(wires_[qubit].value) : std::nullopt;
    }
    /// For a qubit whose value is not known: the weights of 0 and 1, which add up to 1 but for rounding. Both
    /// are summed, so that an outcome with no amplitude has none.
    std::array<double, 2> weights(Qubit qubit) const;
    void collapse(Qubit qubit, bool value, double weight);

    /// Gives these qubits, which are in |0> and in rising order, the lowest bits of a vector that has had
    /// none, and sets every amplitude to 0 for `store`. Throws like `apply`.
    void open(std::span<const Qubit> qubits);
    void store(std::uint64_t index, std::complex<double> amplitude) {
        real_.data()[index] = amplitude.real();
        imaginary_.data()[index] = amplitude.imag();
    }

    /// Bit q of `basis_state` is the value of qubit q.
    std::complex<double> amplitude(std::uint64_t basis_state) const;
    /// A qubit's bit in the indices of `stored`; 0 while its value is known.
    std::uint64_t bit_of(Qubit qubit) const { return wires_[qubit].bit; }
    std::complex<double> stored(std::uint64_t index) const {
        return {real_.data()[index], imaginary_.data()[index]};
    }
    std::size_t amplitude_count() const { return real_.size(); }

  private:
    struct Wire {
        std::uint64_t bit = 0;  // In the amplitudes' indices; 0 while the value is known.
        bool value = false;
    };

    void add_to_vector(Qubit qubit);
    double weight(std::uint64_t bit, bool value) const;
    Sweep sweep(std::uint64_t fixed, std::uint64_t base) const;
    template <class Kernel>
    void share(const Sweep& whole, Kernel kernel) const;

    const Kernels* kernels_;
    unsigned threads_ = 1;
    std::vector<Wire> wires_;
    std::vector<Qubit> by_bit_;  // The qubits in the vector.
    Buffer real_;
    Buffer imaginary_;
};

}  // namespace hugrun::quantum
