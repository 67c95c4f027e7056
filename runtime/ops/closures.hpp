#pragma once

#include "runtime/ops/built_in.hpp"

namespace hugrun::ops {

/// Emits a value of the function type `type`, which keeps `captured`. When it is called, `body` is given
/// those slots and then its arguments'.
Values make_closure(Emitter& emit, const std::string& name, const Type& type, const Values& captured,
                    std::function<Values(Emitter&, const Values& captured, const Values& arguments)> body);

}  // namespace hugrun::ops
