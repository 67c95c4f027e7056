#include "runtime/base/cache.hpp"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>

#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDigestSize = 32;
/// This changes with the layout of entries, and with what hugrun works out about the code in them.
constexpr std::string_view kFormat = "3";
/// Some file systems keep times to this precision. A file that is younger could be edited again and keep its
/// status.
constexpr std::time_t kClockTickSeconds = 2;

std::string digest(std::string_view data) {
    const XXH128_hash_t hash = XXH3_128bits(data.data(), data.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> read_if_possible(const std::string& path) {
    try {
        return read_file(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// Returns bytes that change whenever the file does, or none if there is no such file.
std::string status_of(const std::string& path) {
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) return "";
    const std::int64_t fields[] = {static_cast<std::int64_t>(file.st_ino),
                                   file.st_size,
                                   file.st_mtim.tv_sec,
                                   file.st_mtim.tv_nsec,
                                   file.st_ctim.tv_sec,
                                   file.st_ctim.tv_nsec};
    return {reinterpret_cast<const char*>(fields), sizeof fields};
}

/// A list is stored as each item's size followed by its bytes.
void append_item(std::string& list, std::string_view item) {
    const std::uint64_t size = item.size();
    list.append(reinterpret_cast<const char*>(&size), sizeof size).append(item);
}

std::string_view take_item(std::string_view& list) {
    std::uint64_t size = 0;
    std::memcpy(&size, list.data(), std::min(sizeof size, list.size()));
    list.remove_prefix(std::min(sizeof size, list.size()));
    const std::string_view item = list.substr(0, size);
    list.remove_prefix(item.size());
    return item;
}

std::optional<fs::path> cache_folder() {
    const char* base = std::getenv("XDG_CACHE_HOME");
    if (base != nullptr && *base == '/') return fs::path(base) / "hugrun";
    const char* home = std::getenv("HOME");
    if (home != nullptr && *home == '/') return fs::path(home) / ".cache" / "hugrun";
    return std::nullopt;
}

/// An entry is a list of the dependencies and the outputs, followed by the digest of that list.
std::optional<Outputs> read_entry(const fs::path& path) {
    const std::optional<std::string> entry = read_if_possible(path);
    if (!entry || entry->size() < kDigestSize) return std::nullopt;
    std::string_view list = std::string_view(*entry).substr(0, entry->size() - kDigestSize);
    if (!entry->ends_with(digest(list)) || !Dependencies::are_unchanged(take_item(list))) return std::nullopt;
    Outputs outputs;
    while (!list.empty()) outputs.emplace_back(take_item(list));
    return outputs;
}

void write_entry(const fs::path& path, const Dependencies& dependencies, const Outputs& outputs) {
    std::string list;
    append_item(list, dependencies.encode());
    for (const std::string& output : outputs) append_item(list, output);
    try {
        fs::create_directories(path.parent_path());
        replace_file(path, list + digest(list));
    } catch (const std::runtime_error&) {
        // The next run compiles again.
    }
}

}  // namespace

Dependencies::Dependencies() { clock_gettime(CLOCK_REALTIME, &start_); }

bool Dependencies::has_changed_during_build(const std::string& path) const {
    struct stat file = {};
    if (stat(path.c_str(), &file) != 0) return false;
    const auto order = [](const timespec& time) { return std::pair(time.tv_sec, time.tv_nsec); };
    // A time that is still to come is from another machine's clock, and says nothing.
    timespec now = {};
    clock_gettime(CLOCK_REALTIME, &now);
    return order(start_) < order(file.st_ctim) && order(file.st_ctim) <= order(now);
}

void Dependencies::add_contents(const std::string& path) {
    Record record{status_of(path)};
    struct stat file = {};
    const bool is_regular = stat(path.c_str(), &file) == 0 && S_ISREG(file.st_mode);
    const std::optional<std::string> contents = is_regular ? read_if_possible(path) : std::nullopt;
    if (!contents || has_changed_during_build(path)) return add_unknown();
    record.digest = digest(*contents);
    if (file.st_ctim.tv_sec + kClockTickSeconds >= start_.tv_sec) record.status = "too young to trust";
    records_[path] = std::move(record);
}

void Dependencies::add_status(const std::string& path) {
    if (!records_.contains(path)) records_[path] = {status_of(path)};
}

void Dependencies::add(const Dependencies& other) {
    records_.insert(other.records_.begin(), other.records_.end());
    is_complete_ &= other.is_complete_;
}

std::string Dependencies::encode() const {
    std::string list;
    for (const auto& [path, record] : records_) {
        for (const std::string* item : {&path, &record.status, &record.digest}) append_item(list, *item);
    }
    return list;
}

bool Dependencies::are_unchanged(std::string_view encoded) {
    while (!encoded.empty()) {
        const std::string path(take_item(encoded));
        const std::string_view status = take_item(encoded);
        const std::string_view expected = take_item(encoded);
        if (status_of(path) == status) continue;
        const std::optional<std::string> contents = expected.empty() ? std::nullopt : read_if_possible(path);
        if (!contents || digest(*contents) != expected) return false;
    }
    return true;
}

Outputs cached_build(std::span<const std::string> settings,
                     const std::function<Outputs(Dependencies&)>& build) {
    std::optional<fs::path> path = cache_folder();
    if (path) {
        std::string key(kFormat);
        for (const std::string& setting : settings) key += digest(setting);
        *path /= digest(key);
        if (std::optional<Outputs> outputs = read_entry(*path)) return std::move(*outputs);
    }
    Dependencies dependencies;
    Outputs outputs = build(dependencies);
    if (path && dependencies.is_complete()) write_entry(*path, dependencies, outputs);
    return outputs;
}

std::string environment_setting(const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr ? fmt::format("{}={}", name, value) : name;
}

std::vector<std::string> folders_in_variable(const char* name) {
    const char* const value = std::getenv(name);
    if (value == nullptr || *value == 0) return {};
    const std::string_view list = value;
    std::vector<std::string> folders;
    for (std::size_t begin = 0, end = 0; begin <= list.size(); begin = end + 1) {
        end = std::min(list.find(':', begin), list.size());
        folders.emplace_back(end == begin ? "." : list.substr(begin, end - begin));
    }
    return folders;
}

}  // namespace hugrun
