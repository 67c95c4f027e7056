#pragma once

#include <deque>

#include "hugrun/runtime/shot.hpp"

namespace hugrun::python {

/// What a run has delivered. Python objects are made only for what is asked for.
class Shots {
  public:
    /// Keeps only the outputs with these tags, if any are given.
    explicit Shots(std::optional<std::vector<std::string>> tags) : kept_(std::move(tags)) {}

    void add(const Shot& shot);

    const std::deque<Shot>& all() const { return shots_; }

  private:
    std::optional<std::vector<std::string>> kept_;
    std::deque<Shot> shots_;
};

}  // namespace hugrun::python
