#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

/// NVRTC, loaded on first use. Where it is missing, these throw `Error` with `Code::DeviceUnavailable`.
namespace hugrun::cuda {

std::string nvrtc_version();
std::string nvrtc_folder();
/// Where the headers of NVRTC's own toolkit would be.
std::vector<std::string> toolkit_include_folders();

struct Compilation {
    /// Nothing if the source does not compile.
    std::optional<std::string> code;
    std::string log;
};

/// `empty_headers` can be included, to no effect. The options must name a real architecture. The
/// code is a cubin or, with `-dlto`, LTO-IR.
Compilation compile(const std::string& source, const std::string& name,
                    std::span<const std::string> empty_headers, std::span<const std::string> options);

}  // namespace hugrun::cuda
