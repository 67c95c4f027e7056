#pragma once

#include "graph/io/model.hpp"
#include "hugrun/graph/package.hpp"

namespace hugrun {

/// Reads the S-expressions that run from the offset `start` to the end of `text`. Positions count from the
/// beginning of `text`.
std::vector<model::Module> read_text_model(std::string_view text, std::size_t start, const Limits& limits);

}  // namespace hugrun
