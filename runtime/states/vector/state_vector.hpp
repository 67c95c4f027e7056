#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <optional>

#include "runtime/gates/pauli.hpp"
#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::quantum {

class HostAmplitudes;
struct WeightTrees;

/// The result of the first gates that made a vector large. Each group of a run usually starts with the same
/// gates, and then shares these amplitudes. They are forgotten as soon as a vector needs to change them.
struct RememberedVector {
    std::vector<std::complex<double>> start;
    Fusion gates;
    std::shared_ptr<Amplitudes> amplitudes = {};
    Fusion phases = {};

    /// The weights that have been summed for the first measurements are kept too.
    struct Weighing {
        Subspace subspace;
        std::uint64_t bit;
        std::array<double, 2> weights;
    };
    std::vector<Weighing> weighings = {};
    std::shared_ptr<const WeightTrees> trees = {};
};

/// The state of some qubits, as a dense vector of amplitudes.
///
/// A qubit that is known to be 0 or 1 takes no amplitudes, so the vector doubles when a gate may put one in
/// superposition. Gates wait, and are fused, until a probability or an amplitude is needed. Growth waits with
/// them, so each gate is done on as few amplitudes as it can be. A measurement at first only narrows the part
/// of the amplitudes that is in use, and copies share them, so sampling many shots copies little.
class StateVector {
  public:
    /// The settings must outlive it. Throws `Error` if they insist on a GPU and there is none.
    explicit StateVector(const VectorSettings& settings);

    /// The state is the amplitudes times this phase, so that no pass is spent on it. It is up to date after
    /// `make_readable`.
    std::complex<double> global_phase = 1;

    /// Adds qubits in |0> until there are this many.
    void grow(std::size_t qubits) { wires_.resize(std::max(wires_.size(), qubits)); }
    std::size_t qubit_count() const { return wires_.size(); }
    /// Returns the qubits whose values are not known.
    std::span<const Qubit> superposed() const { return in_vector_; }
    std::size_t amplitude_count() const { return size_ >> std::popcount(in_use_.fixed); }
    std::optional<bool> known_value(Qubit qubit) const {
        return wires_[qubit].bit == 0 ? std::optional(wires_[qubit].value) : std::nullopt;
    }

    /// Applies a unitary where every control is 1. Throws `Error` if the state would outgrow the memory. Any
    /// method throws `lanes::TooWide` if the states of a group's sides together would.
    void apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls = {});
    /// Returns false if `apply` would only change known values or the global phase.
    bool changes_amplitudes(const Matrix& matrix, Qubit target, std::span<const Qubit> controls) const;
    /// Gives some qubits these amplitudes, followed by zeros, where the first qubit is the lowest bit of an
    /// index. No qubit may have had a gate yet. Qubits are added as needed.
    void assign(std::span<const Qubit> qubits, std::span<const std::complex<double>> amplitudes);
    /// Does the work that is waiting, which copies would otherwise each do.
    void flush();

    /// Returns weights in the ratio of the probabilities of 0 and 1, for a qubit whose value is not known.
    /// Both are summed, so that an outcome with no amplitude has a weight of exactly 0.
    std::array<double, 2> weights(Qubit qubit);
    void collapse(Qubit qubit, bool value);

    // These are for `Sampler`, which measures in two steps. Between them, qubits cannot be added to the
    // amplitudes, and gates are allowed only if `in_use` fixes no bit.

    /// Makes a qubit count as 0, and leaves its bit in the indices for now.
    void forget(Qubit qubit);
    /// Fixes the bits of the forgotten qubits. What is then left of the amplitudes has this weight.
    void narrow(Subspace subspace, double weight);
    /// Returns the part of the amplitudes that measurements have left.
    Subspace in_use() const { return in_use_; }
    /// Returns what `Amplitudes::marginals` does. No gate may be waiting.
    std::vector<double> marginals(std::uint64_t fixed, std::span<const std::uint64_t> bases,
                                  std::uint64_t bits) const {
        return amplitudes_->marginals(fixed, bases, bits);
    }
    /// Returns what the settings remember, if that is about these amplitudes.
    RememberedVector* remembered() const;

    /// Throws `Error` unless so many qubits can be in superposition.
    void require_room(std::size_t qubits) const;

    /// Does all waiting work, and brings the amplitudes to the host. The methods below need this after any
    /// change.
    void make_readable();
    /// Returns one amplitude. Bit q of `basis_state` is the value of qubit q.
    std::complex<double> amplitude(std::uint64_t basis_state) const;
    /// Returns a qubit's bit in the indices of `stored`, or 0 while its value is known.
    std::uint64_t bit_of(Qubit qubit) const { return wires_[qubit].bit; }
    std::complex<double> stored(std::uint64_t index) const;
    /// Returns the amplitudes, which must be few or have been made readable.
    HostAmplitudes& on_host() const;
    const VectorSettings& settings() const { return *settings_; }

  private:
    struct Wire {
        /// The qubit's bit in the amplitudes' indices, or 0 while its value is known.
        std::uint64_t bit = 0;
        bool value = false;
    };

    void own();
    /// Applies the steps, while the amplitudes grow to this size.
    void run(std::vector<Step> steps, std::size_t size);
    void run_waiting(bool with_phases);
    void add_to_vector(Qubit qubit);
    void submit(const Matrix& matrix, std::uint64_t target, std::uint64_t controls);

    const VectorSettings* settings_;
    std::vector<Wire> wires_;
    std::vector<Qubit> in_vector_;
    std::shared_ptr<Amplitudes> amplitudes_;
    /// The number of amplitudes that there will be once the waiting gates are done.
    std::size_t size_ = 1;
    /// The amplitudes that measurements have left, and the sum of their squared magnitudes.
    Subspace in_use_;
    double weight_ = 1;
    Fusion waiting_;
    /// The last answer of `weights`, and the qubit that it was for.
    Qubit weighed_ = kNoQubit;
    std::array<double, 2> weights_ = {};
};

}  // namespace hugrun::quantum
