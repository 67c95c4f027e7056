#pragma once

#include <atomic>

#include "runtime/states/frames.hpp"
#include "runtime/states/state.hpp"

namespace hugrun::quantum {

/// What the simulators need of the scheduler of sides.
class Host {
  public:
    /// Splits these lanes from the active ones for good. They run the current instruction again later.
    virtual void set_aside(lanes::Mask leaving) = 0;
    /// Is told that the active lanes are about to get a state of their own, which copies so many bytes.
    virtual void before_copy(std::size_t bytes) = 0;

  protected:
    ~Host() = default;
};

/// What a state may use of its group. Each thread has one, which lasts for a whole run.
class Context {
  public:
    /// `state` is always that of the active lanes.
    Context(const SimulationOptions& options, lanes::Lanes& lanes, std::shared_ptr<State>& state, Host& host)
        : options(options), lanes(lanes), state(state), host(host), frames(lanes) {}

    const SimulationOptions& options;
    lanes::Lanes& lanes;
    std::shared_ptr<State>& state;
    Host& host;
    Frames frames;

    /// One more than the highest qubit that the group has had.
    Qubit qubit_count = 0;
    /// Once this is set, long work throws `Stopped`.
    const std::atomic<bool>* stop = nullptr;
    /// How many groups run at once, and so share the memory.
    unsigned groups = 1;
    /// How many threads may work on one large state.
    unsigned threads = 1;
    /// The size of the largest vector so far. Each kind of state keeps this up to date.
    std::size_t most_amplitudes = 0;

    /// Returns the active lanes' state, which is first copied if another side shares it.
    template <class Kind = State>
    Kind& own() {
        if (state.use_count() > 1) copy_state();
        return static_cast<Kind&>(*state);
    }

    /// Sets lanes aside until all that stay have the same bit in this row, and returns that bit. The fewer
    /// stay, so that few states wait.
    bool split_by(const Word* row);

    /// Returns the matrix that the common state must get so that each lane gets the gate. Lanes whose frames
    /// would need another are set aside. This suits a `MatrixState` that has nothing else for each lane.
    Matrix seen_through_frames(const MatrixGate& gate);

    /// Moves the active lanes' frames past a Clifford gate that their state gets.
    void conjugate_frames(const MatrixGate& gate, const AsClifford& clifford) {
        if (clifford.single) return frames.conjugate(*clifford.single, gate.target);
        frames.conjugate(clifford.controlled->pauli, gate.controls[0], gate.target);
        frames.conjugate(clifford.controlled->on_control, gate.controls[0]);
    }

    /// Returns the thread's one `T`, which is made from this context on first use and outlives groups.
    template <class T>
    T& kept() {
        static const char key = 0;
        for (const auto& [its_key, object] : kept_) {
            if (its_key == &key) return *static_cast<T*>(object.get());
        }
        const auto made = std::make_shared<T>(*this);
        kept_.emplace_back(&key, made);
        return *made;
    }

  private:
    void copy_state();

    std::vector<std::pair<const char*, std::shared_ptr<void>>> kept_;
};

}  // namespace hugrun::quantum
