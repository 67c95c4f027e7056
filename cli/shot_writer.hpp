#pragma once

#include <memory>
#include <string_view>

#include "hugrun/runtime/shot.hpp"

namespace hugrun::cli {

/// Prints a run's shots to standard output.
class ShotWriter {
  public:
    virtual ~ShotWriter() = default;
    virtual void write(const Shot& shot) = 0;
    virtual void finish() {}
};

/// `format` is `counts` or `jsonl`.
std::unique_ptr<ShotWriter> make_shot_writer(std::string_view format);

}  // namespace hugrun::cli
