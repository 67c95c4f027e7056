#pragma once

#include <array>
#include <map>

#include "hugrun/graph/diagnostic.hpp"

namespace hugrun {

/// Returns "expected X, found Y" with those two fields, and a hint where the difference is easy to miss or to
/// fix.
Diagnostic mismatch(Code code, const Type& expected, const Type& found);
Diagnostic mismatch(Code code, std::span<const Type> expected, std::span<const Type> found);
Diagnostic mismatch(Code code, const Scheme& expected, const Scheme& found);

/// The row that a case or a successor is given: one variant of the sum that leads `row`, then the rest of it.
Row branch_row(const Term& row, std::size_t variant);

/// Compares branch rows with others. Long comparisons are remembered, since every variant of a wide sum may
/// ask for the same one.
class BranchMatcher {
  public:
    bool matches(const Term& row, std::size_t variant, const Term& inputs);

  private:
    std::map<std::array<const Term*, 3>, bool> known_;
};

}  // namespace hugrun
