#pragma once

#include "hugrun/runtime/analysis.hpp"
#include "runtime/analysis/bits.hpp"
#include "runtime/analysis/places.hpp"

namespace hugrun::vm {
struct Side;
}

namespace hugrun::analysis {

class SymbolicState;

/// An `Error` whose message already names its place.
struct Refusal : Error {
    explicit Refusal(const std::string& message) : Error(Code::NotExpressible, message) {}
};

/// Says which shots a side of the tracer has, and how far they have come.
struct Cursor {
    struct Split {
        Places::Id place;
        /// The guard of the side before it split.
        Bit guard;
    };

    /// Which shots they are. It is never lost.
    Bit guard = kTrue;
    /// The splits after which they have not yet merged, the latest last.
    std::vector<Split> splits;
    /// Whether their latest jump went backwards.
    bool repeats_loop = false;
    /// When a circuit is traced, this says how many of its steps they have done.
    std::size_t next = 0;
    /// When faults are traced, this holds their qubits. Sides share it until one of them changes it.
    std::shared_ptr<SymbolicState> state;
};

/// The bits of one trace, with what their variables stand for, and the place that the trace has reached.
class Symbols {
  public:
    Symbols(const bytecode::Executable& executable, const vm::Side& running);

    Bits bits;
    Places places;
    /// The running side's.
    Cursor cursor;
    /// The shots that have met a stand-in for a lost bit. The trace may give them outcomes that cannot
    /// happen.
    Bit approximated = kFalse;
    /// The reasons of the lost bits whose values were needed, in order.
    std::vector<std::uint32_t> reasons_used;

    const bytecode::Executable& executable() const { return executable_; }
    Places::Id here();

    /// Returns a variable for the outcome of the next measurement.
    Bit new_measurement(bool is_herald);
    /// Returns a lost bit, for something other than measurements, which `what` names.
    Bit unknown(std::string_view what);
    /// Returns a new variable that stands for a bit which is lost, or too large to work with.
    Bit stand_in_for(Bit bit);

    /// Returns why the bit is no parity of measurements, as a clause.
    std::string obstacle(Bit bit) const;
    /// Returns nothing if there is an obstacle. A bit that is a parity wherever no herald fires counts as
    /// that one, since a leaked qubit's reading is random anyway.
    std::optional<Parity> parity(Bit bit) const;
    Bit bit_of(const Parity& parity);
    /// Returns the measurement that a variable is the outcome of, if it is.
    std::optional<std::uint32_t> measurement(Bits::Variable variable) const;

  private:
    struct Origin {
        bool is_measured = false;
        /// The number of a measurement, or of a reason.
        std::uint32_t number = Bits::kTooIntricate;
        bool is_herald = false;
    };

    Bit new_variable(Origin origin);
    Origin origin_of(Bits::Variable variable) const;

    const bytecode::Executable& executable_;
    const vm::Side& running_;
    std::vector<Origin> origins_;  // By variable.
    std::vector<Bit> outcomes_;    // By measurement.
    std::vector<std::string> reasons_;
    std::map<Places::Id, std::uint32_t> reason_numbers_;
};

/// Returns the sum of two parities.
Parity operator^(const Parity& a, const Parity& b);

}  // namespace hugrun::analysis
