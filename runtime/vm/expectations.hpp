#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/bytecode/executable.hpp"
#include "runtime/gates/pauli.hpp"

namespace hugrun::vm {

/// The sums of Paulis whose values a run outputs in place of states.
class Expectations {
  public:
    /// Throws `Error` for a tag that no state output has, or a sum that does not fit its outputs.
    Expectations(bytecode::Executable executable, std::span<const Expectation> wanted);

    /// Returns the program to run. Its sites for those states have become sites for floats, with plain tags.
    const bytecode::Executable& executable() const { return executable_; }
    /// Returns the sums for an output site, whose qubits are indices of those that the output lists.
    std::span<const quantum::PauliSum> at(std::uint32_t site) const { return sums_[site]; }

  private:
    bytecode::Executable executable_;
    std::vector<std::vector<quantum::PauliSum>> sums_;
};

/// A state output's tag is the program's own after this.
inline constexpr std::string_view kStatePrefix = "STATE:";

}  // namespace hugrun::vm
