#pragma once

#include <functional>

#include "hugrun/extension/constant.hpp"
#include "hugrun/extension/definition.hpp"

namespace hugrun {

/// The version to write beside an extension's type, given its qualified name.
using TypeVersions = std::function<std::optional<Version>(std::string_view)>;

/// `{"c": name, "v": payload}` for any constant but a sum: what `read_extension_constant` reads. JSON cannot
/// share parts, so this throws `Error` if the text would pass `max_bytes`, before it is built.
std::string extension_constant_json(const Constant& constant, const TypeVersions& versions,
                                    std::uint64_t max_bytes);

}  // namespace hugrun
