#pragma once

#include <memory>
#include <string_view>

#include "hugrun/runtime/batch.hpp"

namespace hugrun::cli {

/// Prints a run's shots to standard output.
class ShotWriter {
  public:
    virtual ~ShotWriter() = default;
    virtual void write(const Batch& batch) = 0;
    virtual void finish() {}
};

/// Makes the writer for a format, which is `counts`, `jsonl` or `b8`.
std::unique_ptr<ShotWriter> make_shot_writer(std::string_view format);

}  // namespace hugrun::cli
