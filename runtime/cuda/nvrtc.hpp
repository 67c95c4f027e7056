#pragma once

#include <optional>
#include <span>
#include <string>

/// NVRTC, loaded on first use. Where it is missing, these throw `Error` with `Code::DeviceUnavailable`.
namespace hugrun::cuda {

std::string nvrtc_version();

struct Compilation {
    /// Nothing if the source does not compile.
    std::optional<std::string> cubin;
    std::string log;
};

/// `empty_headers` can be included, to no effect. The options must name a real architecture.
Compilation compile(const std::string& source, const std::string& name,
                    std::span<const std::string> empty_headers, std::span<const std::string> options);

}  // namespace hugrun::cuda
