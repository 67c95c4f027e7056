#pragma once

#include "runtime/cuda/nvrtc.hpp"

/// nvJitLink, loaded on first use. Where none suits NVRTC's version or the input, these throw `Error` with
/// `Code::DeviceUnavailable`.
namespace hugrun::cuda {

struct LinkInput {
    /// These values are those of nvJitLink.h.
    enum Kind : int { kPtx = 2, kLtoIr = 3 };

    Kind kind;
    std::string name;
    std::string contents;
};

/// Links a cubin for `sm_ARCHITECTURE`, optimising the LTO-IR as a whole. Prototypes are not compared.
Compilation link(std::span<const LinkInput> inputs, int architecture);

}  // namespace hugrun::cuda
