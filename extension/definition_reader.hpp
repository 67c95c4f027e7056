#pragma once

#include "extension/json.hpp"
#include "hugrun/extension/definition.hpp"

namespace hugrun {

class DefinitionReader {
  public:
    /// Reads the definition at `json`, a place in `document`.
    static std::shared_ptr<const Extension> read(const JsonDocument& document, JsonView json);
};

}  // namespace hugrun
