#pragma once

#include <array>
#include <span>
#include <vector>

#include "runtime/gates/pauli.hpp"
#include "runtime/lanes/mask.hpp"

namespace hugrun::quantum {

class Context;
class OutcomeDraw;

/// Draws a measurement's outcomes, and returns the active lanes in which the common state must collapse to 1.
/// The weights are in the ratio of that state's probabilities of 0 and 1.
lanes::Mask draw_values(Qubit qubit, std::array<double, 2> weights, OutcomeDraw& draw, Context& context);

/// Sorts the lanes of a side by the values that their latest measurements found, so that a state can measure
/// qubit after qubit without splitting the side. The state keeps what it needs for each *class* of lanes,
/// such as a subspace or a short vector, and the side splits only if a later gate needs that.
///
/// Copies share one table, since each is used for lanes of its own.
class OutcomeClasses {
  public:
    /// Returns whether classes are in use. An object starts without them.
    explicit operator bool() const { return static_cast<bool>(table_); }

    /// Puts the active lanes in class 0.
    void start(const Context& context);

    /// Measures a qubit, whose weights in class c are the entries 2c and 2c + 1. A lane that finds the value
    /// v goes on to class 2c + v. Its frame is changed to suit a common state in which the qubit is 0.
    void measure(Qubit qubit, std::span<const double> weights, OutcomeDraw& draw, Context& context);

    /// Numbers the classes that have active lanes from 0 on, and returns the number that each had before.
    std::vector<std::uint32_t> renumber(const Context& context);

    /// Sets lanes aside until those that stay are in one class.
    void separate(Context& context) const;
    std::uint32_t class_of(lanes::Lane lane) const { return table_.data()[lane]; }

  private:
    lanes::Block table_;
    /// Every class has a lower number than this.
    std::uint32_t end_ = 0;
};

}  // namespace hugrun::quantum
