#pragma once

#include "runtime/gpu/unit.hpp"

namespace hugrun::gpu {

/// Compiles `.cu` modules for one kind of processor, and loads them.
class BackEnd {
  public:
    virtual ~BackEnd() = default;

    /// The module may outlive the back end.
    virtual std::unique_ptr<const Module> load(const Unit& unit) const = 0;
};

std::unique_ptr<BackEnd> host_back_end();
/// Throws `Error` with `Code::DeviceUnavailable` if there is no driver, no GPU or no NVRTC.
std::unique_ptr<BackEnd> cuda_back_end();

/// The unit as a shared library, or as a cubin for `sm_ARCHITECTURE`; from the cache where it can be.
std::string compile_for_host(const Unit& unit);
std::string compile_for_cuda(const Unit& unit, int architecture);

}  // namespace hugrun::gpu
