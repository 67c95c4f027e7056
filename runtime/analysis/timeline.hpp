#pragma once

#include "runtime/analysis/symbols.hpp"
#include "runtime/noise/script.hpp"
#include "runtime/quantum/gate_recorder.hpp"

namespace hugrun::analysis {

using quantum::Qubit;

/// Something that every shot does.
struct Step {
    enum class Kind : std::uint8_t { Gate, Controlled, NonClifford, Reset, Measure, Output, Call };

    Kind kind;
    /// A control comes first.
    std::array<Qubit, 2> qubits = {};
    quantum::Clifford gate = {};
    quantum::Pauli pauli = {};
    /// An output's site, or a call's kind, decoder, context and size. For `NonClifford`, see
    /// non_clifford.cpp.
    std::array<std::uint64_t, 4> key = {};
    /// A measurement's outcome, or what is output or enqueued.
    std::vector<Bit> bits = {};
    /// The probability that a measurement reports the wrong bit.
    double misreading = 0;
    /// Whether a measurement is only the report that the qubit just measured had leaked, and so 0 without
    /// noise.
    bool is_herald = false;
    /// Gates and resets that all shots reach together have no place.
    Places::Id place = 0;
    /// The latest branch, if only some shots had come here when the first did.
    std::optional<Places::Id> branch = {};

    bool is_call(TracedCall::Kind call) const {
        return kind == Kind::Call && key[0] == static_cast<std::uint64_t>(call);
    }
};

/// What happens between two steps. All of it commutes, and each part may be for some shots only.
struct Gap {
    struct Flip {
        Bit x = kFalse;
        Bit z = kFalse;
        Places::Id place = 0;
    };
    struct Noise {
        quantum::Site site;
        Bit guard;
        Places::Id place;
    };

    std::map<Qubit, Flip> flips;
    std::vector<Noise> noise;
};

/// The one sequence of steps that all the sides of a trace must share. The first side to reach a step adds
/// it, and the others repeat it. Methods throw `Refusal` where they do not.
class Timeline final : public quantum::GateRecorder, public quantum::FaultScript {
  public:
    explicit Timeline(Symbols& symbols) : symbols(symbols), bits_(symbols.bits), cursor_(symbols.cursor) {}

    Symbols& symbols;
    /// `add` throws `Error` past this many steps.
    std::size_t most_steps = 10'000'000;
    /// Unless this is set, a gate that is not Clifford is refused.
    bool takes_non_clifford = false;
    std::vector<Step> steps;
    /// There is one before each step, and one after the last.
    std::vector<Gap> gaps = {{}};

    void apply(const quantum::Clifford& gate, Qubit qubit) override;
    void apply(quantum::Pauli pauli, Qubit control, Qubit target) override;
    bool apply_non_clifford(const quantum::MatrixGate& gate) override;
    void flip(quantum::Pauli pauli, Qubit qubit) override;
    void reset(Qubit qubit) override;
    std::span<const quantum::Strike> strikes(const quantum::Site& site) override;
    Bit measure(Qubit qubit, bool is_herald = false);
    /// Returns the step, which is an earlier side's if there is one.
    const Step& add(Step step);

    /// Throws unless two sides that are about to merge have done the same steps.
    void require_mergeable(const Cursor& a, const Cursor& b) const;
    /// Notes that the running shots end.
    void end();
    /// Ends the timeline with its last step, if it has read corrections and enqueued no bits since. Returns
    /// whether it has.
    bool end_after_decoding();
    std::string describe(const Step& step) const;

  private:
    [[noreturn]] void refuse_conditional(const Step& step) const;

    Bits& bits_;
    Cursor& cursor_;
    std::optional<Places::Id> ended_;
};

/// Returns the Pauli that, applied first, makes one gate the other, if they differ by no more.
std::optional<quantum::Pauli> pauli_between(const quantum::Clifford& a, const quantum::Clifford& b);

}  // namespace hugrun::analysis
