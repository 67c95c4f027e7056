#pragma once

#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::quantum {

class Gpu;

/// Chooses between the host and the GPU for the states of one engine, and starts the GPU when it is first
/// wanted. The choice goes by estimates and never by the clock, so a run repeats.
class Placement {
  public:
    /// No state this small is on the GPU or is refused.
    static constexpr unsigned kSmallQubits = 11;

    static Placement& of(const Engine& engine);

    /// Throws `Error` if the engine insists on a GPU and there is none.
    explicit Placement(const Engine& engine);

    /// Throws `Error` unless a state of so many qubits fits where it may be.
    void require_room(std::size_t qubits);
    /// Whether amplitudes that are about to grow to `size` and take so many steps should do so on the GPU.
    bool prefers_gpu(const Amplitudes& amplitudes, std::size_t size, std::size_t steps);
    /// Whether a state that has shrunk to this size should leave the GPU.
    bool is_too_small(std::size_t size) const;

    /// These return amplitudes that are in place already as they are.
    std::shared_ptr<Amplitudes> on_gpu(std::shared_ptr<Amplitudes> amplitudes) const;
    std::shared_ptr<Amplitudes> on_host(std::shared_ptr<Amplitudes> amplitudes) const;

  private:
    /// Starts the GPU, unless that has been tried. It is 0 without one.
    double gpu_bytes();
    /// Returns whether the amplitudes can grow to `size` on the GPU, which others may have filled meanwhile.
    bool has_room_on_gpu(const Amplitudes& amplitudes, std::size_t size);

    const Engine& engine_;
    std::shared_ptr<Gpu> gpu_;
    bool may_start_;
    /// Says why a GPU that is there could not be started.
    std::string failure_;
    /// What the GPU would have saved since a state last moved there.
    double lost_seconds_ = 0;
};

}  // namespace hugrun::quantum
