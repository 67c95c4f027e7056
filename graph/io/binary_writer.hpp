#pragma once

#include "graph/io/model.hpp"

namespace hugrun {

/// Appends the packed Cap'n Proto message. Throws `Error` if it unpacks to more than `max_bytes`.
void write_binary_model(std::span<const model::Module> modules, std::uint64_t max_bytes, std::string& out);

}  // namespace hugrun
