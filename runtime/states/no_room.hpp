#pragma once

#include <functional>
#include <memory>

#include "hugrun/extension/error.hpp"
#include "hugrun/runtime/simulation.hpp"

namespace hugrun::quantum {

/// Is thrown when a simulator cannot hold a state. Under `auto`, the group then starts again on another.
class NoRoom : public Error {
  public:
    /// Says why a program that has so many qubits in superposition does not fit, and what would help.
    using Reason = std::function<std::string(std::size_t qubits)>;

    NoRoom(Simulator simulator, std::size_t qubits, const Reason& reason)
        : Error(Code::OutOfMemory, reason(qubits)),
          simulator(simulator),
          qubits(qubits),
          reason_(std::make_shared<Reason>(reason)) {}

    Simulator simulator;
    /// The qubits that were in superposition. The rest of the program may have more.
    std::size_t qubits;

    std::string reason(std::size_t of_whole_program) const { return (*reason_)(of_whole_program); }

  private:
    std::shared_ptr<const Reason> reason_;
};

}  // namespace hugrun::quantum
