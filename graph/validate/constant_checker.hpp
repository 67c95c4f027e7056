#pragma once

#include <unordered_set>

#include "hugrun/extension/constant.hpp"

namespace hugrun {

/// Checks what the factories of `Constant` leave open: which types a sequence may have, and the payloads of
/// the custom constants that hugrun knows. A constant that others share is checked once.
class ConstantChecker {
  public:
    /// Throws `Error`.
    void check(const Constant& constant);

  private:
    std::unordered_set<const void*> checked_;
};

}  // namespace hugrun
