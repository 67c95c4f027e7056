#include "runtime/gpu/cache.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigestSize = 32;

std::string digest(std::string_view data) {
    const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<fs::path> cache_folder() {
    const char* base = std::getenv("XDG_CACHE_HOME");
    if (base != nullptr && *base == '/') return fs::path(base) / "hugrun";
    const char* home = std::getenv("HOME");
    if (home != nullptr && *home == '/') return fs::path(home) / ".cache" / "hugrun";
    return std::nullopt;
}

/// An entry is its contents followed by their digest.
std::optional<std::string> read_entry(const fs::path& path) {
    try {
        std::string entry = read_file(path);
        if (entry.size() < kDigestSize) return std::nullopt;
        const std::string stored = entry.substr(entry.size() - kDigestSize);
        entry.resize(entry.size() - kDigestSize);
        return digest(entry) == stored ? std::optional(std::move(entry)) : std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace

std::string cached_build(std::span<const Unit> units, std::span<const std::string> settings,
                         const std::function<std::string()>& build) {
    const std::optional<fs::path> folder = cache_folder();
    if (!folder || !std::ranges::all_of(units, &Unit::includes_are_known)) return build();
    std::string key;
    for (const Unit& unit : units) key += digest(unit.contents) + digest(unit.includes);
    for (const std::string& setting : settings) key += digest(setting);
    const fs::path path = *folder / digest(key);
    if (std::optional<std::string> entry = read_entry(path)) return std::move(*entry);

    std::string built = build();
    try {
        fs::create_directories(*folder);
        replace_file(path, built + digest(built));
    } catch (const std::runtime_error&) {
        // The next run compiles again.
    }
    return built;
}

}  // namespace hugrun::gpu
