#include "extension/files.hpp"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "extension/fail.hpp"

namespace hugrun {
namespace {

struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
};

std::string last_error() { return std::generic_category().message(errno); }

/// Returns false and sets `errno` if the file cannot be written.
bool write_file(const std::string& path, std::string_view contents) {
    std::FILE* file = std::fopen(path.c_str(), "wbe");
    if (file == nullptr) return false;
    const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
    return std::fclose(file) == 0 && written;
}

}  // namespace

std::string read_file(const std::string& path, std::uint64_t limit) {
    const std::unique_ptr<std::FILE, Closer> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"));
    std::FILE* file = path == "-" ? stdin : opened.get();
    if (file == nullptr) fail(Code::UnreadableFile, "cannot open {}: {}", printable(path), last_error());

    struct stat status = {};
    std::uint64_t expected =
        fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    std::string contents;
    while (expected <= limit) {
        const std::size_t done = contents.size();
        contents.resize(expected + 1);
        contents.resize(done + std::fread(&contents[done], 1, contents.size() - done, file));
        if (std::ferror(file) != 0) {
            fail(Code::UnreadableFile, "cannot read {}: {}", printable(path), last_error());
        }
        if (contents.size() <= expected) return contents;
        expected = contents.size() > limit ? contents.size() : std::min(limit, 2 * expected + 65536);
    }
    fail(Code::LimitExceeded, "{} is larger than the limit of {} bytes", printable(path), limit);
}

bool has_ending(std::string_view path, std::string_view ending) {
    return path.size() >= ending.size() &&
           strncasecmp(path.data() + path.size() - ending.size(), ending.data(), ending.size()) == 0;
}

void replace_file(const std::string& path, std::string_view contents) {
    struct stat old = {};
    const bool exists = stat(path.c_str(), &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        if (write_file(path, contents)) return;
        fail(Code::UnwritableFile, "cannot write {}: {}", printable(path), last_error());
    }
    std::error_code unresolved;
    const std::string resolved = std::filesystem::canonical(path, unresolved);
    const std::string& target = unresolved ? path : resolved;
    static std::atomic<unsigned> serial;
    const std::string partial = fmt::format("{}.{}-{}.partial", target, getpid(), serial++);
    if (write_file(partial, contents) && (!exists || chmod(partial.c_str(), old.st_mode & 0777) == 0) &&
        std::rename(partial.c_str(), target.c_str()) == 0) {
        return;
    }
    const std::string reason = last_error();
    std::remove(partial.c_str());
    fail(Code::UnwritableFile, "cannot write {}: {}", printable(path), reason);
}

}  // namespace hugrun
