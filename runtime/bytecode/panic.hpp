#pragma once

#include <cstdint>
#include <string>

namespace hugrun::bytecode {

/// The codes of panics are those that Selene gives.
inline constexpr std::uint64_t kPanicBase = 1000;
inline constexpr std::uint64_t kDefaultPanic = kPanicBase + 1;
inline constexpr std::uint64_t kMisusePanic = kPanicBase + 2;
inline constexpr std::uint64_t kGpuPanic = 70002;
inline constexpr std::uint64_t kRuntimePanic = 100001;

inline constexpr const char* kOutOfBounds = "Index out of bounds";
inline constexpr const char* kBorrowed = "Array element is already borrowed";
inline constexpr const char* kNotBorrowed = "Array already contains an element at this index";

/// An instruction or a native throws this to end the run at the current shot.
struct Panic {
    std::uint64_t code;
    std::string message;
};

}  // namespace hugrun::bytecode
