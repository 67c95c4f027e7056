#pragma once

#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/finding.hpp"

namespace hugrun::detail {

/// Stands for a card of one architecture while a program is loaded, with no driver. Device code is compiled,
/// linked and held to the card's limits, just as for a real card, but it is never run.
class DryRun {
  public:
    /// Each piece of device code adds one finding.
    DryRun(int architecture, std::vector<Finding>& findings)
        : architecture_(architecture), findings_(findings) {}

    /// Returns the device to load the program on. Both must be gone before this is.
    Device device() { return {.kind = Device::kCuda, .dry_run = this}; }
    std::unique_ptr<gpu::BackEnd> back_end() const;

  private:
    int architecture_;
    std::vector<Finding>& findings_;
};

}  // namespace hugrun::detail
