#pragma once

#include "runtime/gpu/module_types.hpp"

/// The C interface through which programs that tket compiles call a GPU library. All but `gpu_get_error`
/// return false for a failure. A call's arguments lie in its blob without padding.
extern "C" {
bool gpu_validate_api(std::uint64_t major, std::uint64_t minor, std::uint64_t patch);
bool gpu_init(std::uint64_t reserved, std::uint64_t* handle);
bool gpu_discard(std::uint64_t handle);
const char* gpu_get_error();
bool gpu_get_function_id(const char* name, std::uint64_t* id);
bool gpu_call(std::uint64_t handle, std::uint64_t id, std::uint64_t size, const char* blob,
              const char* signature);
bool gpu_get_result(std::uint64_t handle, std::uint64_t size, char* out);
}

namespace hugrun::gpu {

inline constexpr std::uint64_t kAbiMajor = 0;
inline constexpr std::uint64_t kAbiMinor = 1;

/// The bytes of an argument whose letter in a signature, such as `ifb:v`, is this.
inline std::size_t abi_size(char letter) { return letter == 'b' ? 1 : 8; }

/// Loads a shared library with that interface. Throws `Error` if it lacks a name, or a signature has no
/// letters.
std::unique_ptr<const Module> load_library(const std::string& path, std::span<const Lookup> lookups);

}  // namespace hugrun::gpu
