#pragma once

#include "runtime/gates/gates.hpp"
#include "runtime/quantum/readout.hpp"

namespace hugrun::quantum {

/// A gate as the program asked for it.
struct Request {
    /// With no gate, a phase of `angles[0]` half-turns, which shows only under control.
    Operation operation;
    /// Where its faults are drawn. A gate with none is hugrun's own, and is neither noisy nor traced.
    std::optional<std::uint64_t> position;
    std::vector<Qubit> controls = {};
    /// If set, this is no gate but the reset or free of its first qubit, under daggers that cancel.
    std::optional<Readout> readout = {};
    /// Whether a dagger has inverted the operation.
    bool is_inverted = false;

    friend bool operator==(const Request&, const Request&) = default;
};

/// The controls and daggers that are in force.
///
/// A modified function runs like any other, so its classical code goes forwards. Under control, its gates get
/// more controls. Under a dagger they are recorded, and fall due inverted and in reverse when it ends.
class Modifiers {
  public:
    /// The gates to apply now, the last one first.
    std::vector<Request> due;

    bool is_modified() const { return !controls().empty() || is_recording(); }
    /// Whether an odd number of daggers is in force.
    bool is_inverted() const { return (daggers_.size() - scope_.daggers) % 2 == 1; }
    std::span<const Qubit> controls() const { return std::span(controls_).subspan(scope_.controls); }

    /// Records the gate, or makes it due after those that are.
    void submit(Request request);

    /// Each of these lasts until the matching `end`.
    void begin_control(std::span<const Qubit> qubits);
    void begin_dagger();
    /// Lifts the controls and, if asked, sets the daggers aside too, so that gates apply at once.
    void begin_exemption(bool from_daggers);
    void end();

    friend bool operator==(const Modifiers&, const Modifiers&) = default;

  private:
    /// How many of the controls and daggers are not in force.
    struct Scope {
        std::size_t controls = 0;
        std::size_t daggers = 0;

        friend bool operator==(const Scope&, const Scope&) = default;
    };
    struct Saved {
        Scope scope;
        std::size_t controls;
        std::size_t daggers;

        friend bool operator==(const Saved&, const Saved&) = default;
    };

    bool is_recording() const { return daggers_.size() > scope_.daggers; }
    void save() { saved_.push_back({scope_, controls_.size(), daggers_.size()}); }

    Scope scope_;
    std::vector<Qubit> controls_;
    std::vector<std::size_t> daggers_;  // Where each one's gates start in `recorded_`.
    std::vector<Request> recorded_;
    std::vector<Saved> saved_;
};

}  // namespace hugrun::quantum
