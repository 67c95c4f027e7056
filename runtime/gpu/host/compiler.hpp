#pragma once

#include "extension/temporary_folder.hpp"
#include "graph/process.hpp"
#include "runtime/gpu/includes.hpp"
#include "runtime/gpu/source.hpp"

namespace hugrun::gpu {

/// The host's C++ compiler, set up for one source in a temporary folder. It notes all that it depends on.
class HostCompiler {
  public:
    /// Throws `Error` with `Code::DeviceUnavailable` if there is no compiler.
    HostCompiler(const Source& source, Dependencies& dependencies);

    /// Returns all that decides the results, other than the dependencies. It starts no process.
    static std::vector<std::string> settings(const Source& source);

    /// Each of these returns the file that it makes as the result's `output`, if it succeeds.
    ProcessResult compile();
    /// Links what `compile` made with this assembly code.
    ProcessResult link(const std::string& assembly);

    /// Runs only the preprocessor, with these further flags, to find the headers. A missing header is not an
    /// error.
    void preprocess(std::vector<std::string> flags);

    /// Returns the user's own headers that have been read so far.
    const std::vector<std::string>& user_headers() const { return user_headers_; }

  private:
    ProcessResult run(std::vector<std::string> arguments) const;
    ProcessResult make(const std::string& file, std::vector<std::string> arguments) const;
    void find_system_folders(const std::string& verbose_output);
    void add_include_flags();
    void note_headers();

    const Source& source_;
    Dependencies& dependencies_;
    TemporaryFolder folder_;
    IncludeSearch search_;
    /// The flags and the file for a run of the preprocessor or the compiler.
    std::vector<std::string> input_;
    std::vector<std::string> user_headers_;
};

}  // namespace hugrun::gpu
