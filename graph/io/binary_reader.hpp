#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {

/// Reads the packed Cap'n Proto message at the start of `bytes`, and removes it from them.
std::vector<model::Module> read_binary_model(std::string_view& bytes, const Limits& limits);

}  // namespace hugrun
