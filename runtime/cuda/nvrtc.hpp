#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

/// NVRTC, loaded on first use. Where it is missing, these throw `Error` with `Code::DeviceUnavailable`.
namespace hugrun::cuda {

std::string nvrtc_version();
std::string nvrtc_folder();
/// The library's own file, which changes with each patch release too.
std::string nvrtc_file();
/// Where the headers of NVRTC's own toolkit would be.
std::vector<std::string> toolkit_include_folders();

/// The architectures that NVRTC can compile for, such as 90, from the oldest.
std::vector<int> nvrtc_architectures();

/// A header that is in no file. It is found before any that is.
struct Header {
    std::string name;
    std::string text;
};

struct Compilation {
    /// The code is absent if the source does not compile.
    std::optional<std::string> code;
    std::string log;
    /// This is the PTX that a cubin was assembled from.
    std::string ptx = {};
    /// The files that were included, or nothing if NVRTC did not say.
    std::optional<std::vector<std::string>> headers_read = {};
};

/// The options must name a real architecture. The code is a cubin or, with `-dlto`, LTO-IR.
Compilation compile(const std::string& source, const std::string& name, std::span<const Header> headers,
                    std::span<const std::string> options);

}  // namespace hugrun::cuda
