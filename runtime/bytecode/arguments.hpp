#pragma once

#include <map>
#include <span>

#include "hugrun/extension/types.hpp"
#include "runtime/bytecode/scalar.hpp"

namespace hugrun::bytecode {

/// A value that each run must be given.
struct Parameter {
    std::string name;
    Type type;
};

/// Holds for each parameter the word of a scalar, or the words of an array's elements.
using Arguments = std::vector<std::vector<Word>>;

bool can_be_argument(const Type& type);

/// Reads JSON texts by their names. Throws `Error` for one that is missing, unexpected or of the wrong type.
Arguments parse_arguments(std::span<const Parameter> parameters,
                          const std::map<std::string, std::string>& given);

}  // namespace hugrun::bytecode
