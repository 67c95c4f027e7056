#pragma once

#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "runtime/gates/matrix_algebra.hpp"

/// Here a qubit is its bit in the indices of the amplitudes, and a set of qubits a mask.
namespace hugrun::quantum {

/// Multiplies the amplitudes whose indices have all the bits of `mask`.
struct Phase {
    std::uint64_t mask;
    std::complex<double> factor;

    friend bool operator==(const Phase&, const Phase&) = default;
};

/// Returns the factor by which the phases together multiply the amplitude at an index.
std::complex<double> product_at(std::span<const Phase> phases, std::uint64_t index);

/// An operation on each pair of amplitudes (a, b) whose indices differ in `target`.
///
/// With no controls, it is a *butterfly*, which takes a quarter of the arithmetic of a matrix: b is
/// multiplied by the twiddles, and then the pair becomes (a - slope b, b + slope a), or that the other way
/// round. The state is then too large by the factor 1 / `scale`.
struct Step {
    std::uint64_t target;
    /// The twiddles are phases, each of which depends on at most one bit.
    std::vector<Phase> twiddles = {};
    double slope = 0;
    bool exchanges = false;
    double scale = 1;

    /// With controls, the pairs that have them all are multiplied by `matrix`.
    std::uint64_t controls = 0;
    Matrix matrix = {};

    /// Returns the bits that the step depends on, other than its target.
    std::uint64_t reads() const;
    /// Returns the product of the twiddles that depend on one of these bits.
    std::complex<double> twiddle_of(std::uint64_t bits) const;
    /// Returns `twiddle_of` for each subset of `bits`, in rising order.
    std::vector<std::complex<double>> twiddle_table(std::uint64_t bits) const;

    friend bool operator==(const Step&, const Step&) = default;
};

/// Turns gates into few steps. Gates on one qubit are multiplied together. Diagonal gates on one or two
/// qubits cost no step: each waits for the next butterfly on one of its qubits, and becomes a twiddle of
/// that. Two controlled flips with only such gates between them, as in CX, Rz, CX, are diagonal too. So is a
/// controlled flip beside a rotation of its target, since that rotation absorbs the change of basis.
class Fusion {
  public:
    void add(const Matrix& matrix, std::uint64_t target, std::uint64_t controls) {
        gates_.push_back({matrix, target, controls});
    }
    /// Turns up to `most` of the waiting gates into steps. Phases change no probability, so they may be left
    /// waiting.
    std::vector<Step> take(bool with_phases, std::size_t most = SIZE_MAX);
    /// Returns the global phase that steps have left out since the last call.
    std::complex<double> take_global_phase() { return std::exchange(global_phase_, 1); }

    std::size_t gate_count() const { return gates_.size(); }
    bool has_phases() const { return !phases_.empty(); }

    // These two may be called only while nothing but phases is waiting.

    /// Gives a bit that has been measured its value in the waiting phases.
    void fix(std::uint64_t bit, bool value);
    /// Renumbers the other bits after these, which have been fixed, have left the indices.
    void remove(std::uint64_t bits);

    friend bool operator==(const Fusion&, const Fusion&) = default;

  private:
    struct Gate {
        Matrix matrix;
        std::uint64_t target;
        std::uint64_t controls = 0;

        bool is_flip() const { return matrix.is_antidiagonal() && std::has_single_bit(controls); }

        friend bool operator==(const Gate&, const Gate&) = default;
    };

    void fuse(const Gate& gate, std::span<const Gate> later);
    /// Multiplies a gate into the one that is held for its qubit.
    void hold(const Matrix& matrix, std::uint64_t target);
    /// Turns the gates that are held for these qubits into steps and phases.
    void release(std::uint64_t bits);
    void add_phase(std::uint64_t mask, std::complex<double> factor);
    bool is_better_as_phase(const Gate& flip, std::span<const Gate> later) const;
    bool carry_phases(std::uint64_t target, std::uint64_t control);
    std::vector<Step>::const_iterator find_flip(std::uint64_t target, std::uint64_t control) const;
    Matrix take_back(std::vector<Step>::const_iterator flip);
    Step& add_butterfly(std::uint64_t target);

    // These four are in the order in which they act. There are steps and held gates only during `take`.
    std::vector<Step> steps_;
    std::vector<Phase> phases_;
    std::vector<Gate> held_;
    std::vector<Gate> gates_;
    std::complex<double> global_phase_ = 1;
};

}  // namespace hugrun::quantum
