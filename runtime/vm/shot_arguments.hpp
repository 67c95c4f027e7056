#pragma once

#include "hugrun/runtime/program.hpp"
#include "runtime/vm/group.hpp"

namespace hugrun::vm {

/// Says which of a run's arguments have a row for each shot.
class ShotArguments {
  public:
    ShotArguments(std::span<const bytecode::Parameter> parameters, const RunOptions& options);

    /// Returns one word of an argument in each active lane. The run need not have any that differ by shot.
    static Cell read(const Environment& environment, const lanes::Lanes& lanes, std::size_t parameter,
                     std::size_t element);

    /// Returns how many shots in a row have the same arguments, on average.
    std::uint64_t mean_repeats(const bytecode::Arguments& arguments) const;

  private:
    std::uint64_t first_shot_;
    std::uint64_t shots_;
    /// The number of words in a row of each argument, or 0 if all shots have the same.
    std::vector<std::size_t> row_sizes_;
};

}  // namespace hugrun::vm
