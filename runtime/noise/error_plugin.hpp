#pragma once

#include <exception>
#include <memory>

#include "hugrun/runtime/simulation.hpp"
#include "runtime/base/word.hpp"

namespace hugrun::quantum {

/// An error-model plugin of Selene's, loaded for one thread. It is handed each native operation of a single
/// shot, and tells an ideal simulator what to do in its place. The methods throw `Error` if the plugin fails.
class ErrorPlugin {
  public:
    /// Does a gate, a reset or a measurement without noise, and returns a measurement's outcome. If
    /// `demanded` is set, the measurement must have that outcome.
    using Simulator = std::function<bool(const NativeOp& op, std::optional<bool> demanded)>;

    /// The options must outlive this.
    ErrorPlugin(const ErrorModelPlugin& options, std::uint64_t qubits, Word seed);
    ErrorPlugin(const ErrorPlugin&) = delete;
    ErrorPlugin& operator=(const ErrorPlugin&) = delete;
    ~ErrorPlugin();

    /// Also ends a shot that has panicked.
    void start_shot(std::uint64_t shot);
    void end_shot();
    /// Returns what a measurement reports.
    std::uint64_t handle(const NativeOp& op, const Simulator& simulator);

  private:
    struct Descriptor;
    struct Call;

    void require(std::int32_t status, std::string_view what) const;

    const ErrorModelPlugin& options_;
    std::uint64_t qubits_;
    Word seed_;
    const Descriptor* descriptor_ = nullptr;
    void* instance_ = nullptr;
    bool is_in_shot_ = false;
    std::uint64_t nanoseconds_ = 0;
    std::uint64_t results_ = 0;
};

}  // namespace hugrun::quantum
