#pragma once

#include <map>

#include "hugrun/runtime/shot.hpp"
#include "runtime/bytecode/executable.hpp"

namespace hugrun::analysis {

/// Numbers the call stacks at which things happen.
class Places {
  public:
    using Id = std::uint32_t;

    explicit Places(const vm::Executable& executable) : executable_(executable) {}

    /// Where the group is.
    Id of(const vm::Group& group);
    /// Innermost first.
    std::vector<StackFrame> frames(Id place) const;
    /// A line for each frame, each after a line break.
    std::string lines(Id place) const;

  private:
    const vm::Executable& executable_;
    std::map<std::vector<vm::Address>, Id> ids_;
    std::vector<const std::vector<vm::Address>*> stacks_;
};

/// As `Places::lines`.
std::string lines_of(std::span<const StackFrame> frames);

}  // namespace hugrun::analysis
