#pragma once

#include "hugrun/runtime/analysis.hpp"
#include "runtime/analysis/bits.hpp"
#include "runtime/analysis/places.hpp"
#include "runtime/quantum/observers.hpp"

namespace hugrun::analysis {

using quantum::Qubit;

/// Something that every shot does.
struct Step {
    enum class Kind : std::uint8_t { Gate, Controlled, Reset, Measure, Output, Call };

    Kind kind;
    /// A control comes first.
    std::array<Qubit, 2> qubits = {};
    quantum::Clifford gate = {};
    quantum::Pauli pauli = {};
    /// An output's site, or a call's kind, decoder, context and size.
    std::array<std::uint64_t, 4> key = {};
    /// A measurement's outcome, or what is output or enqueued.
    std::vector<Bit> bits = {};
    Places::Id place = 0;
    /// The latest branch, if only some shots had come here when the first did.
    std::optional<Places::Id> branch = {};
};

/// What happens between two steps. All of it commutes, and each part may be for some shots only.
struct Gap {
    struct Flip {
        Bit x = kFalse;
        Bit z = kFalse;
        Places::Id place = 0;
    };
    struct Noise {
        quantum::Channel channel;
        Bit guard;
        Places::Id place;
    };

    std::map<Qubit, Flip> flips;
    std::vector<Noise> noise;
};

/// The shots that take one way through the program so far.
struct Cursor {
    struct Fork {
        Places::Id place;
        /// Before it.
        Bit guard;
    };

    /// Which shots they are. It is never lost.
    Bit guard = kTrue;
    /// How many steps they have done.
    std::size_t next = 0;
    /// The branches that they have not rejoined from, the latest last.
    std::vector<Fork> forks;
};

/// The one sequence of steps that all ways through a program must share. The first way to reach a step adds
/// it, and the others repeat it. Methods throw `Refusal` where they do not.
class Timeline final : public quantum::GateRecorder, public quantum::FaultScript {
  public:
    /// An `Error` that names its place.
    struct Refusal : Error {
        explicit Refusal(const std::string& message) : Error(Code::NotExpressible, message) {}
    };

    explicit Timeline(const vm::Group& group);

    Bits bits;
    Places places;
    /// Of the way that is running.
    Cursor cursor;
    std::vector<Step> steps;
    /// One before each step, and one after the last.
    std::vector<Gap> gaps = {{}};

    void apply(const quantum::Clifford& gate, Qubit qubit) override;
    void apply(quantum::Pauli pauli, Qubit control, Qubit target) override;
    void flip(quantum::Pauli pauli, Qubit qubit) override;
    void reset(Qubit qubit) override;
    std::span<const Strike> strikes(const quantum::Channel& channel) override;
    Bit measure(Qubit qubit);
    /// Returns the step, which is an earlier way's if there is one.
    const Step& add(Step step);

    /// Of shots that are to rejoin.
    void require_level(const Cursor& a, const Cursor& b) const;
    /// The running shots end.
    void end();
    /// Keeps only the first `count` steps, if no bits are enqueued after the last of them that reads
    /// corrections. Says whether it did.
    bool end_after_decoding(std::size_t count);
    bool has_ended() const { return ended_.has_value(); }

    /// A bit that depends on something other than measurements, which `what` names.
    Bit unknown(std::string_view what);
    /// A variable that stands for a bit that is not followed.
    Bit stand_in_for(Bit bit);
    /// Why the bit is no parity of measurements, as a clause.
    std::string obstacle(Bit bit) const;
    /// Nothing if there is an obstacle.
    std::optional<Parity> parity(Bit bit) const;
    /// The measurement that a variable is the outcome of, if it is.
    std::optional<std::uint32_t> measurement(Bits::Variable variable) const;
    std::string describe(const Step& step) const;

  private:
    struct Origin {
        bool is_measured;
        /// The number of a measurement, or of a reason.
        std::uint32_t number;
    };

    [[noreturn]] void refuse_conditional(const Step& step) const;

    const vm::Group& group_;
    std::vector<Origin> origins_;  // By variable.
    std::uint32_t measurements_ = 0;
    std::vector<std::string> reasons_;
    std::map<Places::Id, std::uint32_t> reason_numbers_;
    std::optional<Places::Id> ended_;
};

/// The Pauli that, applied first, makes one gate the other, if they differ by no more.
std::optional<quantum::Pauli> pauli_between(const quantum::Clifford& a, const quantum::Clifford& b);

}  // namespace hugrun::analysis
