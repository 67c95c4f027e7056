#pragma once

#include <vector>

#include "runtime/quantum/matrix.hpp"

/// Here a qubit is its bit in the indices of the amplitudes, and a set of qubits a mask.
namespace hugrun::quantum {

/// Multiplies the amplitudes whose indices have all the bits of `mask`.
struct Phase {
    std::uint64_t mask;
    std::complex<double> factor;
};

/// What is done to each pair of amplitudes (a, b) whose indices differ in `target`.
///
/// With no controls, it is a *butterfly*, which takes a quarter of the arithmetic of a matrix: b is
/// multiplied by the twiddles, and then the pair becomes (a - slope b, b + slope a), or that the other way
/// round. The state is then too large by the factor 1 / `scale`.
struct Step {
    std::uint64_t target;
    /// Each depends on at most one bit.
    std::vector<Phase> twiddles = {};
    double slope = 0;
    bool exchanges = false;
    double scale = 1;

    /// With controls, the pairs that have them all are multiplied by `matrix`.
    std::uint64_t controls = 0;
    Matrix matrix = {};

    /// The other bits that it depends on.
    std::uint64_t reads() const;
};

/// Turns gates into few steps. Gates on one qubit are multiplied together. Diagonal gates on one or two
/// qubits cost no step: each waits for the next butterfly on one of its qubits, and becomes a twiddle of
/// that.
class Fusion {
  public:
    /// Each method multiplies `global_phase` by what the steps will lack.
    void add(const Matrix& matrix, std::uint64_t target, std::uint64_t controls,
             std::complex<double>& global_phase);
    /// The steps so far. Phases change no probability, so they may stay behind.
    std::vector<Step> take(bool with_phases, std::complex<double>& global_phase);

    std::size_t size() const { return steps_.size(); }
    bool has_steps() const { return !steps_.empty() || !held_.empty(); }
    bool has_phases() const { return !phases_.empty(); }

    // These two are for when there are only phases.
    /// The bit has been measured.
    void fix(std::uint64_t bit, bool value, std::complex<double>& global_phase);
    /// The indices lose these bits, which have been fixed.
    void remove(std::uint64_t bits);

  private:
    struct Held {
        std::uint64_t target;
        Matrix matrix;
    };

    void release(std::uint64_t bits, std::complex<double>& global_phase);
    void add_phase(std::uint64_t mask, std::complex<double> factor);
    Step& add_butterfly(std::uint64_t target);

    // In the order in which they act.
    std::vector<Step> steps_;
    std::vector<Phase> phases_;
    std::vector<Held> held_;
};

}  // namespace hugrun::quantum
