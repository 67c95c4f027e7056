#include "tests/support/test.hpp"

#include <cstdlib>
#include <filesystem>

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

}  // namespace hugrun::test
