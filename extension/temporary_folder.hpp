#pragma once

#include <string>
#include <string_view>

namespace hugrun {

/// A fresh folder that is removed with its contents. Throws `Error` if it cannot be made.
class TemporaryFolder {
  public:
    TemporaryFolder();
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::string& path() const { return path_; }
    /// Makes any folders on the way, and returns the file's path.
    std::string write(std::string_view name, std::string_view contents) const;

  private:
    std::string path_;
};

}  // namespace hugrun
