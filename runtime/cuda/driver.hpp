#pragma once

#include <cstddef>
#include <string>

// The part of the driver API that hugrun calls, declared here so that building needs no CUDA Toolkit. Each
// row is the exported symbol, version suffix included, and its parameters. A test compares them with cuda.h.
#define HUGRUN_DRIVER_CALLS(ROW)                                                                       \
    ROW(cuGetErrorName, (int result, const char** name))                                               \
    ROW(cuGetErrorString, (int result, const char** text))                                             \
    ROW(cuInit, (unsigned flags))                                                                      \
    ROW(cuDriverGetVersion, (int* version))                                                            \
    ROW(cuDeviceGetCount, (int* count))                                                                \
    ROW(cuDeviceGetName, (char* name, int size, int device))                                           \
    ROW(cuDeviceGet, (int* device, int ordinal))                                                       \
    ROW(cuDeviceGetAttribute, (int* value, int attribute, int device))                                 \
    ROW(cuDevicePrimaryCtxRetain, (void** context, int device))                                        \
    ROW(cuDevicePrimaryCtxRelease_v2, (int device))                                                    \
    ROW(cuCtxPushCurrent_v2, (void* context))                                                          \
    ROW(cuCtxPopCurrent_v2, (void** context))                                                          \
    ROW(cuModuleLoadData, (void** module, const void* image))                                          \
    ROW(cuModuleUnload, (void* module))                                                                \
    ROW(cuModuleGetFunction, (void** function, void* module, const char* name))                        \
    ROW(cuFuncGetAttribute, (int* value, int attribute, void* function))                               \
    ROW(cuFuncSetAttribute, (void* function, int attribute, int value))                                \
    ROW(cuModuleGetGlobal_v2, (Address * address, std::size_t * size, void* module, const char* name)) \
    ROW(cuMemcpyDtoH_v2, (void* to, Address from, std::size_t size))                                   \
    ROW(cuMemcpyDtoHAsync_v2, (void* to, Address from, std::size_t size, void* stream))                \
    ROW(cuMemcpyHtoDAsync_v2, (Address to, const void* from, std::size_t size, void* stream))          \
    ROW(cuMemsetD8Async, (Address to, unsigned char value, std::size_t size, void* stream))            \
    ROW(cuMemGetInfo_v2, (std::size_t * free, std::size_t * total))                                    \
    ROW(cuMemAlloc_v2, (Address * address, std::size_t size))                                          \
    ROW(cuMemFree_v2, (Address address))                                                               \
    ROW(cuMemHostAlloc, (void** memory, std::size_t size, unsigned flags))                             \
    ROW(cuMemHostGetDevicePointer_v2, (Address * address, void* memory, unsigned flags))               \
    ROW(cuMemFreeHost, (void* memory))                                                                 \
    ROW(cuStreamCreate, (void** stream, unsigned flags))                                               \
    ROW(cuStreamQuery, (void* stream))                                                                 \
    ROW(cuStreamSynchronize, (void* stream))                                                           \
    ROW(cuStreamDestroy_v2, (void* stream))                                                            \
    ROW(cuLaunchKernel, (void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,            \
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,  \
                         void* stream, void** parameters, void** extra))

// Only recursive device code needs these, so they are looked up when such code is loaded.
#define HUGRUN_STACK_CALLS(ROW)                          \
    ROW(cuCtxGetLimit, (std::size_t * value, int limit)) \
    ROW(cuCtxSetLimit, (int limit, std::size_t value))

namespace hugrun::cuda {

/// This is an address in the device's memory.
using Address = unsigned long long;

inline constexpr int kSuccess = 0;
inline constexpr int kOutOfMemory = 2;
inline constexpr int kNotInitialised = 3;
inline constexpr int kStubLibrary = 34;
inline constexpr int kNoDevice = 100;
inline constexpr int kNotReady = 600;
inline constexpr int kLaunchTimeout = 702;
inline constexpr int kHasWatchdog = 17;
inline constexpr int kComputeMode = 20;
inline constexpr int kModeProhibited = 2;
inline constexpr int kModeExclusive = 3;
inline constexpr int kStackLimit = 0;
inline constexpr int kComputeCapabilityMajor = 75;
inline constexpr int kComputeCapabilityMinor = 76;
inline constexpr int kMultiprocessors = 16;
inline constexpr int kMostThreadsPerMultiprocessor = 39;
inline constexpr int kMostSharedBytesByOptingIn = 97;
inline constexpr int kKernelMostThreads = 0;
inline constexpr int kKernelStaticSharedBytes = 1;
inline constexpr int kKernelLocalBytes = 3;
inline constexpr int kKernelMostDynamicSharedBytes = 8;
/// After one of these errors, CUDA cannot be used again until the process restarts.
inline constexpr int kStickyErrors[] = {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911};
inline constexpr unsigned kHostAllocDeviceMap = 2;
inline constexpr unsigned kStreamNonBlocking = 1;

struct Driver {
    /// Loads `libcuda.so.1`, or throws `Error`. It calls nothing.
    Driver();

    /// Looks up the rows of `HUGRUN_STACK_CALLS`, which are null until then.
    void bind_stack_calls();
    /// Returns "cuInit gave CUDA_ERROR_NO_DEVICE (no CUDA-capable device is detected)", or the like.
    std::string describe(int result, const char* call) const;

#define HUGRUN_ROW(symbol, parameters) int(*symbol) parameters = nullptr;
    HUGRUN_DRIVER_CALLS(HUGRUN_ROW)
    HUGRUN_STACK_CALLS(HUGRUN_ROW)
#undef HUGRUN_ROW
};

}  // namespace hugrun::cuda
