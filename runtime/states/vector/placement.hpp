#pragma once

#include "runtime/states/vector/amplitudes.hpp"

namespace hugrun::quantum {

class Gpu;

/// Chooses between the host and the GPU for the states that share some settings, and starts the GPU when it
/// is first wanted. The choice goes by estimates and never by the clock, so a run repeats.
class Placement {
  public:
    /// A state of at most this many qubits is never on the GPU, and is never refused.
    static constexpr unsigned kSmallQubits = 11;

    static Placement& of(const VectorSettings& settings);

    /// Throws `Error` if the settings insist on a GPU and there is none.
    explicit Placement(const VectorSettings& settings);

    /// Throws `NoRoom` unless a state of so many qubits fits where it may be.
    void require_room(std::size_t qubits);
    /// Returns whether the GPU should hold amplitudes that are about to grow to `size` and take these steps.
    bool prefers_gpu(const Amplitudes& amplitudes, std::size_t size, std::size_t steps);
    /// Returns whether a state that has shrunk to this size should leave the GPU.
    bool is_too_small(std::size_t size) const;

    /// Returns whether there would be room for other states if these amplitudes stayed where they are.
    bool has_room_to_spare(const Amplitudes& amplitudes) const;

    /// These two move the amplitudes, unless they are there already.
    std::shared_ptr<Amplitudes> on_gpu(std::shared_ptr<Amplitudes> amplitudes) const;
    std::shared_ptr<Amplitudes> on_host(std::shared_ptr<Amplitudes> amplitudes) const;

  private:
    /// Returns the bytes that states may take on the GPU, or 0 without one. The first call starts the GPU.
    double gpu_bytes();
    /// Returns whether the amplitudes can grow to `size` on the GPU, which others may have filled meanwhile.
    bool has_room_on_gpu(const Amplitudes& amplitudes, std::size_t size);

    const VectorSettings& settings_;
    std::shared_ptr<Gpu> gpu_;
    bool may_start_;
    /// Says why a GPU that is there could not be started.
    std::string failure_;
    /// The time that the GPU would have saved since a state last moved there.
    double lost_seconds_ = 0;
};

}  // namespace hugrun::quantum
