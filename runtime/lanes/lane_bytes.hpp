#pragma once

#include "runtime/lanes/mask.hpp"

namespace hugrun::lanes {

/// Up to 4,096 lanes of data, which are either eight rows of a bit per lane or a byte per lane. Code that
/// visits scattered lanes can then read or write eight of a lane's bits at once, with no branch.
class LaneBytes {
  public:
    static constexpr std::size_t kWords = 64;

    /// Sets the first `words` words of each row to 0, and so the bytes of their lanes.
    void clear(std::size_t words);
    /// Turns rows into bytes, or bytes into rows, in the first `words` words. Row i is bit i of each byte.
    /// Those words must have been written up to the next multiple of 8, as `clear` does.
    void transpose(std::size_t words);

    Word* row(std::size_t index) { return rows_[index]; }
    std::uint8_t& operator[](Lane lane) {
        return reinterpret_cast<std::uint8_t*>(rows_)[lane % 8 * sizeof rows_[0] + lane / 8];
    }

  private:
    alignas(64) Word rows_[8][kWords];
};

}  // namespace hugrun::lanes
