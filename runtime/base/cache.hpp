#pragma once

#include <ctime>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace hugrun {

/// The files that decided a build's result. A build fills this in, and its cached result is used for as long
/// as they all stay as they were.
class Dependencies {
  public:
    /// Must be made before the compiler starts, so that a file that is edited while it runs is noticed.
    Dependencies();

    /// Notes a file that the compiler read. It has changed only if its contents have.
    void add_contents(const std::string& path);
    /// Notes a program, a library, a folder, or a path where there is nothing. It has changed if it has been
    /// written to, replaced, made or removed.
    void add_status(const std::string& path);
    /// Says that the result depends on something that cannot be checked, so that it is not cached.
    void add_unknown() { is_complete_ = false; }
    void add(const Dependencies& other);

    /// Returns whether the file has been made or changed since the build began.
    bool has_changed_during_build(const std::string& path) const;

    bool is_complete() const { return is_complete_; }
    std::string encode() const;
    /// Returns whether the files in the result of `encode` are still as they were.
    static bool are_unchanged(std::string_view encoded);

  private:
    struct Record {
        std::string status;
        /// The digest of the contents is empty if only the file's status matters.
        std::string digest = {};
    };

    timespec start_ = {};
    std::map<std::string, Record> records_;
    bool is_complete_ = true;
};

/// A build's outputs, such as its code and what is known about that code.
using Outputs = std::vector<std::string>;

/// Returns what `build` gives. The settings and the dependencies that it notes must cover all that decides
/// that. Results are kept under `$XDG_CACHE_HOME/hugrun`, one for each list of settings. A damaged entry is
/// rebuilt, and a cache that cannot be written is no fault.
Outputs cached_build(std::span<const std::string> settings,
                     const std::function<Outputs(Dependencies&)>& build);

/// Returns the value of an environment variable in a form that suits `cached_build`'s settings.
std::string environment_setting(const char* name);

/// Returns the folders in an environment variable such as `PATH`, where an empty one stands for `.`.
std::vector<std::string> folders_in_variable(const char* name);

}  // namespace hugrun
