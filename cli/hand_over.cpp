#include "cli/hand_over.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <system_error>

#include "cli/console.hpp"
#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun::cli {
namespace {

namespace fs = std::filesystem;

/// This argument is followed by the path of an input that was read, and the path of its copy.
constexpr std::string_view kCopyFlag = "--copy-of-input";

std::map<std::string, std::string>& copies() {
    static std::map<std::string, std::string> by_path;
    return by_path;
}

fs::path script() {
    std::error_code unknown;
    const fs::path program = fs::read_symlink("/proc/self/exe", unknown);
    return unknown ? fs::path() : program.parent_path() / "hugrun-python";
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

bool can_hand_over() { return access(script().c_str(), X_OK) == 0; }

void hand_over(std::vector<std::string> arguments) {
    arguments.at(0) = script();
    for (const auto& [path, copy] : copies())
        arguments.insert(arguments.begin() + 1, {std::string(kCopyFlag), path, copy});
    std::vector<char*> argv;
    argv.reserve(arguments.size() + 1);
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);

    restore_standard_output();
    // While Python starts, it would answer Ctrl-C with a traceback. The script unblocks the signal.
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
    execv(argv[0], argv.data());
    fail(Code::Unsupported, "this needs Python, but {} cannot be started: {}; install hugrun with pip again",
         printable(arguments[0]), last_error());
}

void accept_hand_over(std::vector<std::string>& arguments) {
    while (arguments.size() > 3 && arguments[1] == kCopyFlag) {
        copies()[arguments[2]] = arguments[3];
        arguments.erase(arguments.begin() + 1, arguments.begin() + 4);
    }
}

std::string rereadable(const std::string& path, std::uint64_t limit) {
    if (const auto known = copies().find(path); known != copies().end()) return known->second;
    std::error_code absent;
    if ((path != "-" && !fs::is_other(path, absent)) || !can_hand_over()) return path;
    const std::string contents = read_file(path, limit);
    // The descriptor stays open, also across the hand-over.
    const int descriptor = memfd_create("hugrun-input", 0);
    if (descriptor < 0)
        fail(Code::UnreadableFile, "cannot keep {} in memory: {}", printable(path), last_error());
    for (std::string_view rest = contents; !rest.empty();) {
        const ssize_t written = write(descriptor, rest.data(), rest.size());
        if (written < 0)
            fail(Code::UnreadableFile, "cannot keep {} in memory: {}", printable(path), last_error());
        rest.remove_prefix(written);
    }
    return copies()[path] = fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace hugrun::cli
