#pragma once

#include "runtime/vm/side.hpp"

namespace hugrun::vm {

/// Takes a side past a conditional jump on which its lanes disagree, without splitting it, if it can. Returns
/// whether it has.
///
/// That works when both arms soon meet again, having done nothing but compute with uniform values, as in
/// `a != b and round > 0`. Each register that they write then gets its value by the condition. The jump is
/// taken where the condition is not zero or, with `is_negated`, where it is zero.
bool select_past_branch(const Executable& executable, const lanes::Lanes& lanes, const Cell& condition,
                        bool is_negated, Side& side);

}  // namespace hugrun::vm
