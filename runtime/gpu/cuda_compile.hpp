#pragma once

#include "runtime/base/cache.hpp"
#include "runtime/gpu/effects.hpp"
#include "runtime/gpu/source.hpp"

/// Compiles a module's device code with NVRTC: for a GPU, or only to see what CUDA would make of it.
namespace hugrun::gpu {

struct CudaBuild {
    std::string cubin;
    /// What the source alone compiles to, before any precompiled units are linked with it.
    std::string ptx;
    Effects effects;
};

/// Compiles and links for `sm_ARCHITECTURE`, unless the cache has the result. Throws `Error`, with
/// `Code::DeviceUnavailable` if the fault is the toolkit's and not the module's.
CudaBuild build_for_cuda(const Source& source, std::span<const Unit> precompiled, int architecture);

/// What NVRTC says of source that is to run on the host.
struct NvrtcVerdict {
    /// NVRTC's log, if it refuses the source.
    std::optional<std::string> refusal;
    /// Whether its code shows that no global variable is written.
    bool writes_no_global = false;
    std::vector<std::string> user_headers = {};
};

/// Returns nothing if there is no NVRTC that can tell. The dependencies then include where one may appear.
std::optional<NvrtcVerdict> ask_nvrtc(const Source& source, bool is_linked, Dependencies& dependencies);
/// Adds the settings that a cached verdict depends on. It does not load NVRTC.
void add_verdict_settings(const Source& source, std::vector<std::string>& settings);

}  // namespace hugrun::gpu
