#pragma once

#include "runtime/states/outcome_classes.hpp"
#include "runtime/states/vector/state_vector.hpp"

namespace hugrun::quantum {

struct MatrixGate;

/// The weights of the values of some bits, in each of some subspaces, as a binary tree for each subspace.
struct WeightTrees {
    /// The subspaces have these bits fixed, each as in one of the bases.
    std::uint64_t fixed;
    std::vector<std::uint64_t> bases;
    /// The bits are in the order in which they are expected to be measured.
    std::vector<std::uint64_t> bits;
    /// Level k has the weights for the first k + 1 bits. The children of its entry i are the entries 2i and
    /// 2i + 1 of the next level.
    std::vector<std::vector<double>> levels;
};

/// Measures qubit after qubit of one vector for many lanes, and keeps them on one side.
///
/// The amplitudes stay as they are, and each class of lanes stands for a subspace of them. One pass over the
/// amplitudes sums the weights for up to 20 measurements, on the guess that the qubits are measured in order.
/// A measurement then costs a lane one step down a tree. A wrong guess costs another pass.
class Sampler {
  public:
    /// Returns whether it has started, and not stopped again.
    explicit operator bool() const { return static_cast<bool>(classes_); }

    /// Returns whether sampling should cost less than splitting these lanes at each measurement.
    static bool pays(const StateVector& vector, const Context& context);
    /// Starts with a qubit, which `measure` must be given next.
    void start(Qubit qubit, StateVector& vector, const Context& context);
    /// Returns whether `measure` has the qubit's weights, or should go and sum them.
    bool can_measure(Qubit qubit, const StateVector& vector, const Context& context) const;
    void measure(Qubit qubit, OutcomeDraw& draw, StateVector& vector, Context& context);

    /// Returns whether the vector may get this gate while sampling goes on.
    bool allows(const MatrixGate& gate, const StateVector& vector, const Context& context) const;
    /// Is told of such a gate.
    void note(const MatrixGate& gate, const StateVector& vector);

    const OutcomeClasses& classes() const { return classes_; }
    /// Collapses the vector to the subspace of the first active lane.
    void stop(StateVector& vector, const Context& context);

  private:
    bool expects(std::uint64_t bit) const { return depth_ < valid_depth_ && trees_->bits[depth_] == bit; }
    /// Returns the subspace that a class stands for.
    Subspace subspace_of(std::uint32_t number) const;
    void sum_weights(Qubit next, StateVector& vector, const Context& context);

    OutcomeClasses classes_;
    std::shared_ptr<const WeightTrees> trees_;
    /// This many of the trees' bits have been measured. A class is an entry of the last such level.
    std::size_t depth_ = 0;
    /// Gates have changed the weights from this level on.
    std::size_t valid_depth_ = 0;
    Qubit last_ = kNoQubit;
};

}  // namespace hugrun::quantum
