#pragma once

#include "extension/term_reader.hpp"
#include "hugrun/extension/constant.hpp"

namespace hugrun {

/// Reads a value in the JSON form that is tagged by `v`.
Constant read_constant(JsonView json, const TermReader& terms = {});

/// Reads `{"c": name, "v": payload}`. The payload of a known name is checked; any other is kept as it is.
/// JSON of another shape becomes the payload of a custom constant with no name.
Constant read_extension_constant(const Type& type, JsonView json, const TermReader& terms = {});

/// Parses the payload of a `Constant::Kind::Custom`.
JsonDocument payload_of(const Constant& constant);

}  // namespace hugrun
