#pragma once

#include <unordered_map>

#include "hugrun/runtime/shot.hpp"

namespace hugrun {

/// Packs shots into a few bytes. A `Shot` takes 40 bytes for each bit that it holds, and its JSON takes 7.
class ShotPacker {
  public:
    /// Returns a key, which is equal for shots whose JSON is. What else `unpack` needs goes into `details`.
    std::string pack(const Shot& shot, std::string& details);
    /// Returns the shot, without its index and its call stack.
    Shot unpack(std::string_view key, std::string_view details) const;
    /// Returns whether the first key's JSON sorts before the second's.
    bool is_before(std::string_view a, std::string_view b) const;

  private:
    void pack_entry(const std::string& tag, const Datum& datum, std::string& key, std::string& details);

    std::unordered_map<std::string, std::uint64_t> numbers_;
    std::vector<std::string> tags_;
    /// The tag that was packed last, which usually comes again.
    std::uint64_t recent_ = 0;
};

}  // namespace hugrun
