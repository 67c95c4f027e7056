#pragma once

#include <optional>
#include <vector>

#include "runtime/quantum/buffer.hpp"
#include "runtime/quantum/kernels.hpp"

namespace hugrun::quantum {

using Qubit = std::uint64_t;

inline constexpr Qubit kMostQubits = 65'536;
inline constexpr Qubit kNoQubit = ~Qubit{0};

/// The state of one shot's qubits, up to a global phase, in double precision.
///
/// A qubit that is known to be 0 or 1 takes no amplitudes. The vector doubles when a gate may put such a
/// qubit in superposition, and halves when one is measured. Results never depend on the number of threads.
class StateVector {
  public:
    explicit StateVector(const Kernels& kernels = available_kernels()[0]);

    /// Back to no qubits.
    void clear();
    /// How many may work on a large state.
    void set_threads(unsigned threads) { threads_ = threads; }

    /// The lowest free handle, in |0>; or `kNoQubit`.
    Qubit allocate();
    /// These two need a qubit whose value is known.
    void release(Qubit qubit);
    void reset(Qubit qubit) { wires_[qubit].value = false; }

    /// Applies a unitary where every control is 1. Throws `Error` if the state would outgrow the memory.
    void apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls = {});

    std::optional<bool> known_value(Qubit qubit) const {
        return wires_[qubit].bit == 0 ? std::optional(wires_[qubit].value) : std::nullopt;
    }
    /// The outcome is 1 if `uniform`, from [0, 1), is below its probability.
    bool measure(Qubit qubit, double uniform);

    /// Bit q of `basis_state` is the value of qubit q.
    std::complex<double> amplitude(std::uint64_t basis_state) const;
    /// A qubit's bit in the indices of `stored`; 0 while its value is known.
    std::uint64_t bit_of(Qubit qubit) const { return wires_[qubit].bit; }
    std::complex<double> stored(std::uint64_t index) const {
        return {real_.data()[index], imaginary_.data()[index]};
    }
    std::size_t amplitude_count() const { return real_.size(); }
    /// Since construction.
    unsigned most_in_superposition() const { return most_in_superposition_; }

  private:
    struct Wire {
        std::uint64_t bit = 0;  // In the amplitudes' indices; 0 while the value is known.
        bool value = false;
        bool in_use = false;
    };

    void add_to_vector(Qubit qubit);
    void remove_from_vector(Qubit qubit, bool value, double weight);
    double weight(std::uint64_t bit, bool value);
    Sweep sweep(std::uint64_t fixed, std::uint64_t base) const;
    template <class Kernel>
    void share(const Sweep& whole, Kernel kernel) const;

    const Kernels* kernels_;
    unsigned threads_ = 1;
    unsigned most_in_superposition_ = 0;
    std::vector<Wire> wires_;
    Qubit lowest_free_ = 0;      // No free handle is lower.
    std::vector<Qubit> by_bit_;  // The qubits in the vector.
    Buffer real_;
    Buffer imaginary_;
};

}  // namespace hugrun::quantum
