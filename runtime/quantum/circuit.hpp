#pragma once

#include "runtime/quantum/state_vector.hpp"

namespace hugrun::quantum {

/// What gates are applied to: the state, by way of the modifiers that are in force.
///
/// A modified function runs like any other, so its classical code goes forwards. Under control, its gates get
/// more controls. Under a dagger they are recorded, and applied inverted and in reverse when it ends.
class Circuit {
  public:
    explicit Circuit(const Kernels& kernels = available_kernels()[0]) : state(kernels) {}

    StateVector state;

    void clear();
    void apply(const Matrix& matrix, Qubit target, std::span<const Qubit> controls = {}) {
        if (is_modified()) return apply_modified(matrix, target, controls);
        state.apply(matrix, target, controls);
    }
    /// Multiplies the state by `factor`, which shows only under control.
    void apply_phase(std::complex<double> factor);

    bool is_modified() const { return is_controlled() || is_recording(); }
    /// Whether an odd number of daggers is in force.
    bool is_inverted() const { return (daggers_.size() - scope_.daggers) % 2 == 1; }
    std::span<const Qubit> controls() const { return std::span(controls_).subspan(scope_.controls); }

    /// Each of these lasts until the matching `end`.
    void begin_control(std::span<const Qubit> qubits);
    void begin_dagger();
    /// Lifts the controls and, if asked, sets the daggers aside too, so that gates apply at once.
    void begin_exemption(bool from_daggers);
    void end();

  private:
    struct Recorded {
        Matrix matrix;
        Qubit target;
        std::vector<Qubit> controls;
    };
    /// How many of the controls and daggers are not in force.
    struct Scope {
        std::size_t controls = 0;
        std::size_t daggers = 0;
    };
    struct Saved {
        Scope scope;
        std::size_t controls;
        std::size_t daggers;
    };

    bool is_controlled() const { return controls_.size() > scope_.controls; }
    bool is_recording() const { return daggers_.size() > scope_.daggers; }
    void save() { saved_.push_back({scope_, controls_.size(), daggers_.size()}); }
    void apply_modified(const Matrix& matrix, Qubit target, std::span<const Qubit> controls);
    void submit(Recorded gate);

    Scope scope_;
    std::vector<Qubit> controls_;
    std::vector<std::size_t> daggers_;  // Where each one's gates start in `recorded_`.
    std::vector<Recorded> recorded_;
    std::vector<Saved> saved_;
};

}  // namespace hugrun::quantum
