#pragma once

#include <memory>
#include <variant>

#include "runtime/base/handles.hpp"
#include "runtime/noise/faults.hpp"
#include "runtime/quantum/modifiers.hpp"
#include "runtime/quantum/readout.hpp"

namespace hugrun::quantum {

/// The state that some lanes share. Each lane's own is its frame times this.
using Reference = std::variant<Tableau, StateVector>;

/// The quantum state of one side of a group. A copy shares the reference until either changes it.
struct Track {
    std::shared_ptr<Reference> reference;
    Handles qubits;
    Modifiers modifiers;
    /// Lanes that are set aside in the middle of a gate run its instruction again, and skip this many steps.
    std::uint32_t steps_done = 0;

    bool has_vector() const { return std::holds_alternative<StateVector>(*reference); }
};

/// What the processor needs of the interpreter.
class Host {
  public:
    /// Takes these lanes out of the active ones for good. They run the current instruction again later.
    virtual void set_aside(lanes::Mask leaving) = 0;
    /// The active lanes are about to get a reference of their own, which copies so many bytes.
    virtual void before_copy(std::size_t bytes) = 0;

  protected:
    ~Host() = default;
};

/// Runs quantum operations on the active lanes. Paulis and faults go into the frames, and Clifford gates pass
/// through them, so neither parts any lanes. Any other gate needs the state vector, and the lanes whose
/// frames differ on its qubits are set aside. So are those that a measurement leaves in another state vector.
///
/// An outcome is 1 if the shot's uniform number at that position is below the probability, on either
/// simulator. Methods throw `Error` for what the options rule out.
class Processor {
  public:
    /// `track` is always that of the active lanes.
    Processor(const SimulationOptions& options, Word seed, lanes::Lanes& lanes, Track& track, Host& host);

    Engine engine;
    /// For the coinflip simulator, which then throws for a gate that is not Clifford.
    GateRecorder* recorder = nullptr;
    /// These two count since construction.
    std::size_t most_amplitudes = 0;
    bool has_used_qubits = false;

    /// For a new group.
    void start();
    void finish_shot() const;

    /// Whether operations draw at their position, and whether gates do.
    bool allocation_draws() const { return options_.noise.p_init > 0 || keeps_freed_qubits_; }
    bool gates_draw() const { return faults_.strikes_gates(); }
    Faults& faults() { return faults_; }
    /// A Pauli that the program calls a fault.
    void inject(Qubit qubit, Pauli pauli, const lanes::Mask& mask);

    /// A qubit in |0>, or `kNoQubit`.
    Qubit allocate(Word position);
    void apply(const Operation& operation, Word position);
    /// Applies what the modifiers have let through.
    void apply_due();
    lanes::Cell measure(Qubit qubit, Readout readout, Word position);

    /// Calls `look` with a vector in which these qubits are as in all the lanes that stay active.
    void inspect(std::span<const Qubit> qubits, const std::function<void(const StateVector&)>& look);
    /// Returns the stabilizers of a single shot's first qubits, as `output_stabilizers` takes them.
    std::vector<std::string> stabilizers(Qubit count);
    /// One more than the highest qubit that the group has had.
    Qubit qubit_count() const { return qubit_count_; }

    /// Whether the lanes of `other` can take the active lanes' reference. If so, it rewrites their frames.
    bool absorb(Track& other, const lanes::Mask& its_lanes);

  private:
    /// What a matrix under its controls is: one of the first two, or neither.
    struct Action {
        std::optional<Clifford> clifford;
        std::optional<ControlledPauli> controlled;
    };
    struct FixedGate {
        Matrix matrix;
        Action action;
    };

    void flip(Qubit qubit, Pauli pauli, const lanes::Mask& mask) { frames_.flip(qubit, pauli, mask); }
    template <class Work>
    void step(const Work& work);
    void trace(const NativeOp& op) const;
    void run(Request request);
    void require_showable() const;
    void run_noisy(const Operation& operation, Word position);
    void run_gate(const Operation& operation, std::span<const Qubit> controls);
    Action classify(const Matrix& matrix, std::size_t controls) const;
    void act(const Matrix& matrix, const Action& action, Qubit target, std::span<const Qubit> controls,
             const Operation& cause);
    void record(const Action& action, Qubit target, std::span<const Qubit> controls,
                const Operation& cause) const;
    void act_on_vector(Matrix matrix, Qubit target, std::span<const Qubit> controls, const Operation& cause);

    Reference& own();
    StateVector new_vector(const Tableau& tableau) const;
    std::optional<bool> known_value(Qubit qubit) const;
    bool settle(const Word* row);
    void reset(Qubit qubit, Word position, bool is_noisy = true);
    std::optional<bool> scripted_outcome();
    void collapse(Qubit qubit, Word position, std::optional<bool> script);
    void collapse_vector(Qubit qubit, Word position, std::optional<bool> script);
    lanes::Cell measure_now(Qubit qubit, Readout readout, Word position);
    lanes::Cell report(Qubit qubit, Readout readout, Word position, std::optional<bool> script);

    const SimulationOptions& options_;
    lanes::Lanes& lanes_;
    Track& track_;
    Host& host_;
    lanes::Draws draws_;
    Frames frames_;
    Faults faults_;
    double tolerance_;
    /// The whole register will be shown, to one lane, and must be as Selene has it: every gate goes into the
    /// vector, with the phase of its native gates.
    bool matches_selene_vector_;
    /// In a register that is shown as Selene has it, a freed qubit stays entangled until it is next
    /// allocated.
    bool keeps_freed_qubits_;
    std::vector<std::optional<FixedGate>> fixed_;  // By gate, for those with no angles.
    Factors factors_;
    std::uint32_t steps_ = 0;
    Qubit qubit_count_ = 0;
    std::size_t replayed_ = 0;
};

}  // namespace hugrun::quantum
