#pragma once

#include "extension/json.hpp"
#include "hugrun/extension/constant.hpp"

namespace hugrun {

/// Reads a value in the JSON form that is tagged by `v`.
Constant read_constant(JsonView json);

/// Reads `{"c": name, "v": payload}`. The payload of a known name is checked; any other is kept as it is.
Constant read_extension_constant(const Type& type, JsonView json);

/// Parses the payload of a `Constant::Kind::Custom`.
JsonDocument payload_of(const Constant& constant);

}  // namespace hugrun
