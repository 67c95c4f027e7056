#pragma once

#include <variant>

#include "runtime/states/kinds.hpp"
#include "runtime/states/near_clifford/advance.hpp"
#include "runtime/states/near_clifford/waiting.hpp"
#include "runtime/states/stabilizer/tableau_state.hpp"

namespace hugrun::quantum::near_clifford {

/// A state whose cost follows the few qubits that carry magic. Each lane's own state is
///
///     frame * C * waiting rotations * (|0...0> (x) a vector for each factor)
///
/// where C is the tableau's Clifford. The qubits that C is applied to are *virtual*. Those in a factor are
/// *active*, and the others are *dormant*, in |0>. Clifford gates change only C, and any other gate becomes
/// rotations about Paulis. Lanes differ in their frames, in the rotations' signs and in their vectors, so
/// neither a fault nor an outcome splits a side.
///
/// The methods are in rotations.cpp, which makes rotations of gates; measuring.cpp, which applies them;
/// merging.cpp; and to_dense.cpp. limits.cpp says when `auto` goes over to another simulator.
class NearCliffordState final : public TableauState {
  public:
    explicit NearCliffordState(Context& context);
    NearCliffordState(const NearCliffordState& other);
    NearCliffordState& operator=(const NearCliffordState&) = delete;
    ~NearCliffordState() override { pool_->release(factors_); }

    static std::shared_ptr<State> make(Context& context);
    static std::shared_ptr<State> take_over(Context& context);
    /// Any two sides merge if their stabilizers differ on only a few qubits.
    static bool merge(MergingSide active, MergingSide other, Context& context);

    std::shared_ptr<State> copy() override { return std::make_shared<NearCliffordState>(*this); }
    std::size_t copy_bytes() const override;
    bool apply(const MatrixGate& gate, Context& context) override;
    std::optional<bool> known_value(Qubit qubit) const override;
    bool measure(Qubit qubit, OutcomeDraw& draw, Context& context) override;
    std::optional<std::vector<lanes::Cell>> expectations(std::span<const PauliString> paulis,
                                                         Context& context) override;
    void separate_lanes(Context& context) override;
    void write(StateVector& vector, Context& context) const override;
    void inspect(std::span<const Qubit> qubits, const PauliString& frame, const Inspector& look,
                 Context& context) override;

  private:
    /// Rotations that have stopped waiting, and act on active qubits alone.
    struct Batch {
        std::vector<Rotation> rotations;
        /// The qubits that they have activated, in order, which are in no factor yet.
        std::vector<std::size_t> new_qubits;
    };
    /// The measurement of Z on an active qubit, after a batch.
    struct Projection {
        std::size_t qubit;
        OutcomeDraw* draw = nullptr;
        lanes::BitRow is_flipped = {};
    };

    /// The gates since the state stopped being a stabilizer state, as they came. Most dense circuits go over
    /// to the state vector before their first measurement, and it runs these faster than the waiting
    /// rotations.
    struct History {
        struct CliffordGate {
            Matrix matrix;
            Qubit target;
            std::optional<Qubit> control;
        };
        struct PhysicalRotation {
            PauliString axis;
            double half_turns;
            lanes::Block signs;
        };

        Tableau start;
        std::vector<std::variant<CliffordGate, PhysicalRotation>> gates = {};
    };

    // near_clifford_state.cpp
    /// Returns a state of this kind that equals one of this kind or a stabilizer state, for one side alone.
    static NearCliffordState& own(std::shared_ptr<State>& state, Context& context);
    static NearCliffordState& own(Context& context);
    /// Adds a gate to the history, which must still be kept.
    void note(decltype(History::gates)::value_type gate);
    void note_clifford(const MatrixGate& gate) override;
    void forget_history();
    /// Makes room for all of the group's qubits.
    void fit(std::size_t qubits);
    VirtualPauli single(std::size_t qubit, Pauli pauli) const {
        return VirtualPauli::single(tableau.words(), qubit, pauli);
    }
    void change_basis(const BasisChange& change);
    /// Moves a Pauli from next to the vectors out into the frames of these lanes.
    void move_to_frames(const VirtualPauli& pauli, const lanes::Mask& mask, Context& context);
    std::size_t active_count() const;
    /// Returns how many physical qubits may be in superposition.
    std::size_t superposed_count() const;

    // rotations.cpp
    void run(const MatrixGate& gate, Context& context);
    void run_single(const Matrix& matrix, Qubit target, Context& context);
    void run_controlled(const Matrix& matrix, Qubit target, std::span<const Qubit> controls,
                        Context& context);
    bool run_if_clifford(const MatrixGate& gate, Context& context);
    void rotate(const PauliString& axis, double half_turns, Context& context);
    void absorb_clifford(const Rotation& rotation, Context& context);
    /// Looks at what waits, now and then. Returns false to decline.
    static bool review(Context& context);

    // measuring.cpp
    /// Applies as many of the first `due` rotations as must go ahead of the others, and returns how many are
    /// left, or nothing to decline.
    static std::optional<std::size_t> make_room(std::size_t due, const PauliString& measured,
                                                Context& context);
    /// Applies the first `due` rotations a few at a time, and retires qubits in between. Returns how many are
    /// left when a factor would pass `limit` qubits.
    static std::size_t apply_in_small_batches(std::size_t due, std::size_t limit, Context& context);
    /// Applies the first rotations.
    void flush(std::size_t count, Context& context);
    Batch take_batch(std::size_t count, Context& context);
    void measure_active(VirtualPauli pauli, Batch batch, OutcomeDraw* draw, const Word* frame_row,
                        Context& context);
    void run(const Batch& batch, const Projection* projection, Context& context);
    void run_on(Factor& factor, std::span<const Rotation* const> rotations, const Projection* projection,
                Context& context);
    void move_to_frames(const StepOutputs& outputs, std::span<const std::size_t> qubits, Context& context);
    /// Makes one factor of all whose qubits are in a group, and returns it. The others are left empty.
    Factor& join_factors(const std::function<bool(std::size_t qubit)>& is_in_group, Context& context);
    void drop_empty_factors();
    void retire(Context& context);
    static void set_aside_lanes_that_cannot_retire(Context& context);

    // to_dense.cpp
    bool history_keeps_known_values() const;

    // merging.cpp
    class Merger;

    std::shared_ptr<VectorPool> pool_;
    QubitSet active_;
    std::vector<Factor> factors_;
    Waiting waiting_;
    /// It is dropped once anything but a gate changes the state. A copy has none.
    std::unique_ptr<History> history_;
    /// `review` is next due when the waiting rotations and the active qubits come to this.
    std::size_t next_review_ = 0;
};

/// Returns exp(-i pi/2 half_turns axis).
Matrix rotation_matrix(Pauli axis, double half_turns);
/// Returns a Hermitian Pauli's part on the qubits of a factor, without its sign.
SmallPauli part_on(const VirtualPauli& pauli, std::span<const std::size_t> qubits);
/// Returns a rotation that acts only on the qubits of a factor, as its vectors get it.
Step::Rotation rotation_on(const VirtualPauli& axis, double half_turns, std::span<const std::size_t> qubits);

}  // namespace hugrun::quantum::near_clifford
