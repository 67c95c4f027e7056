#include "extension/temporary_folder.hpp"

#include <cstdlib>
#include <filesystem>

#include "extension/fail.hpp"
#include "extension/files.hpp"

namespace hugrun {

TemporaryFolder::TemporaryFolder() {
    std::error_code error;
    path_ = std::filesystem::temp_directory_path(error) / "hugrun-XXXXXX";
    if (!error && mkdtemp(path_.data()) == nullptr) error = {errno, std::generic_category()};
    if (error) fail(Code::UnwritableFile, "cannot make a temporary folder: {}", error.message());
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view contents) const {
    const std::filesystem::path file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    replace_file(file, contents);
    return file;
}

}  // namespace hugrun
