#include "graph/process.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun {
namespace {

/// A file in memory. Unlike a pipe it never fills, so the child needs no one to serve it.
class MemoryFile {
  public:
    explicit MemoryFile(std::string_view contents = {}) : descriptor_(memfd_create("hugrun", MFD_CLOEXEC)) {
        for (std::size_t done = 0; descriptor_ < 0 || done < contents.size();) {
            const ssize_t written = pwrite(descriptor_, contents.data() + done, contents.size() - done, done);
            if (written < 0) {
                const std::string reason = std::generic_category().message(errno);
                close(descriptor_);
                fail(Code::UnwritableFile, "cannot make a temporary file: {}", reason);
            }
            done += written;
        }
    }
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;
    ~MemoryFile() { close(descriptor_); }

    int descriptor() const { return descriptor_; }
    std::string contents() const { return read_file(fmt::format("/proc/self/fd/{}", descriptor_)); }

  private:
    int descriptor_;
};

}  // namespace

std::optional<ProcessResult> run_process(const std::vector<std::string>& command, std::string_view input,
                                         unsigned cpu_seconds) {
    const MemoryFile streams[] = {MemoryFile(input), MemoryFile(), MemoryFile()};
    std::vector<char*> arguments;
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) {
        posix_spawn_file_actions_adddup2(&actions, streams[stream].descriptor(), stream);
    }
    pid_t child = 0;
    const int failure = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) return std::nullopt;

    if (cpu_seconds > 0) {
        // The soft limit sends SIGXCPU, which tells this end from any other, but would also dump core.
        const rlimit no_core{0, 0};
        const rlimit time{cpu_seconds, cpu_seconds + 1};
        prlimit(child, RLIMIT_CORE, &no_core, nullptr);
        prlimit(child, RLIMIT_CPU, &time, nullptr);
    }
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return ProcessResult{status == 0, streams[1].contents(), streams[2].contents(),
                         WIFSIGNALED(status) && WTERMSIG(status) == SIGXCPU};
}

}  // namespace hugrun
