#pragma once

#include "extension/json.hpp"
#include "hugrun/extension/definition.hpp"

namespace hugrun {

class DefinitionReader {
  public:
    /// Reads the definition at `json`, a place in `document`.
    /// With `faults`, each faulty part is noted there and left out. Without, the first one throws.
    static std::shared_ptr<const Extension> read(const JsonDocument& document, JsonView json,
                                                 std::vector<Error>* faults = nullptr);
};

}  // namespace hugrun
