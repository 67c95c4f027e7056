#include "tests/support/test.hpp"

#include <cstdlib>
#include <filesystem>

#include "extension/files.hpp"

namespace hugrun::test {

Error error_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Error& error) {
        return error;
    }
    throw std::logic_error("expected an Error, but none was thrown");
}

bool mentions(std::string_view text, std::string_view part) {
    UNSCOPED_INFO("in: " << text);
    return text.find(part) != std::string_view::npos;
}

std::string project_file(std::string_view path) {
    const char* root = std::getenv("HUGRUN_TEST_ROOT");
    return std::filesystem::path(root != nullptr ? root : HUGRUN_SOURCE_DIR) / path;
}

std::optional<std::string> shared_file(std::string_view path) {
    const char* root = std::getenv("HUGRUN_SHARED");
    if (root == nullptr) return std::nullopt;
    return std::filesystem::path(root) / path;
}

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "hugrun-test-XXXXXX") {
    REQUIRE(mkdtemp(path_.data()) != nullptr);
}

ScratchFolder::~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
    const std::filesystem::path file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    replace_file(file, contents);
    return file;
}

}  // namespace hugrun::test
