#pragma once

#include <map>

#include "hugrun/runtime/shot.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::analysis {

/// Numbers the call stacks at which things happen.
class Places {
  public:
    using Id = std::uint32_t;

    explicit Places(const bytecode::Executable& executable) : executable_(executable) {}

    /// Returns the number of a call stack, as `vm::Side::call_stack` gives it.
    Id of(std::vector<bytecode::Address> stack);
    /// Returns the frames of a call stack, the innermost first.
    std::vector<StackFrame> frames(Id place) const;
    /// Returns a line for each frame, each after a line break.
    std::string lines(Id place) const;

  private:
    const bytecode::Executable& executable_;
    std::map<std::vector<bytecode::Address>, Id> ids_;
    std::vector<const std::vector<bytecode::Address>*> stacks_;
};

/// Returns a line for each frame, each after a line break.
std::string lines_of(std::span<const StackFrame> frames);

}  // namespace hugrun::analysis
