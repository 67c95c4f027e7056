#include "tests/cuda/stand_in/stand_in.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>

struct CUctx_st {};

struct CUstream_st {
    std::deque<std::function<void()>> queue;
    int queries = 0;
};

namespace {

enum class Kind { Module, Stream, DeviceMemory, HostMemory };

std::mutex mutex;
CUctx_st primary;
bool initialised = false;
int retained = 0;
std::map<const void*, Kind> objects;
std::set<CUstream> streams;
thread_local CUcontext current = nullptr;

/// Device addresses differ from host ones, so that using one for the other shows.
constexpr CUdeviceptr kDeviceBit = CUdeviceptr{1} << 60;
CUdeviceptr on_device(void* memory) { return reinterpret_cast<CUdeviceptr>(memory) | kDeviceBit; }
void* on_host(CUdeviceptr address) { return std::bit_cast<void*>(address ^ kDeviceBit); }

void require(bool holds, const char* rule) {
    if (!holds) stand_in().broken_rules.push_back(stand_in().calls.back() + ": " + rule);
}

bool is_held(const void* object, Kind kind) {
    const auto found = objects.find(object);
    return found != objects.end() && found->second == kind;
}

template <class Object>
Object* hold(Object* object, Kind kind) {
    objects[object] = kind;
    ++stand_in().held;
    return object;
}

bool release(const void* object, Kind kind) {
    const bool held = is_held(object, kind);
    require(held, "releases what is not held");
    for (CUstream stream : streams)
        require(stream->queue.empty() || kind != Kind::Module, "a kernel is still queued");
    if (held) stand_in().held -= objects.erase(object);
    return held;
}

enum Needs { kNothing, kInit, kContext };

/// `effect` runs unless the call is to fail. A release that fails still takes effect, as it does once a
/// context is lost.
CUresult record(const char* name, Needs needs, const std::function<void()>& effect, bool releases = false) {
    const std::lock_guard lock(mutex);
    StandIn& state = stand_in();
    const bool fails = state.calls.size() == state.failing_call;
    state.calls.emplace_back(name);
    require(needs == kNothing || initialised, "comes before cuInit");
    require(needs != kContext || (current == &primary && retained > 0), "has no current context");
    if (!fails || releases) effect();
    return fails ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS;
}

void drain(CUstream stream) {
    for (; !stream->queue.empty(); stream->queue.pop_front()) {
        if (!stand_in().faults) stream->queue.front()();
    }
    stream->queries = 0;
}

}  // namespace

StandIn& stand_in() {
    static StandIn state;
    return state;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
    *pStr = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
    *pStr = "injected";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags) {
    return record("cuInit", kNothing, [&] { require(initialised = Flags == 0, "flags must be 0"); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return record("cuDeviceGet", kInit, [&] { *device = 40 + ordinal; });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
    return record("cuDeviceGetAttribute", kInit, [&] {
        require(dev == 40, "no such device");
        *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 9
              : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
                                                                       : -1;
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
    return record("cuDevicePrimaryCtxRetain", kInit, [&] {
        require(dev == 40, "no such device");
        *pctx = &primary;
        ++retained;
        ++stand_in().held;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    const auto effect = [&] {
        require(dev == 40 && retained-- > 0, "releases what is not held");
        require(retained > 0 || objects.empty(), "the context still has resources");
        --stand_in().held;
        if (retained == 0) current = nullptr;
    };
    return record("cuDevicePrimaryCtxRelease", kInit, effect, true);
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    return record("cuCtxSetCurrent", kInit, [&] { current = ctx; });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return record("cuModuleLoadData", kContext, [&] {
        require(std::memcmp(image, "\177ELF", 4) == 0, "the image is not a cubin");
        *module = hold(static_cast<CUmodule>(dlopen(stand_in().twin.c_str(), RTLD_NOW)), Kind::Module);
    });
}

CUresult cuModuleUnload(CUmodule hmod) {
    return record(
        "cuModuleUnload", kContext, [&] { release(hmod, Kind::Module) && dlclose(hmod) == 0; }, true);
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
    return record("cuModuleGetFunction", kContext, [&] {
        require((*hfunc = static_cast<CUfunction>(dlsym(hmod, name))) != nullptr, "no such kernel");
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, std::size_t* /*bytes*/, CUmodule hmod, const char* name) {
    return record("cuModuleGetGlobal", kContext, [&] { *dptr = on_device(dlsym(hmod, name)); });
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
    return record("cuMemcpyDtoH", kContext, [&] { std::memcpy(dstHost, on_host(srcDevice), ByteCount); });
}

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
    return record("cuMemAlloc", kContext, [&] {
        require(bytesize > 0, "the size is 0");
        *dptr = on_device(std::memset(hold(std::malloc(bytesize), Kind::DeviceMemory), 0xab, bytesize));
    });
}

CUresult cuMemFree(CUdeviceptr dptr) {
    return record(
        "cuMemFree", kContext,
        [&] { std::free(release(on_host(dptr), Kind::DeviceMemory) ? on_host(dptr) : nullptr); }, true);
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned Flags) {
    return record("cuMemHostAlloc", kContext, [&] {
        require((Flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0, "the memory is not mapped");
        *pp = std::memset(hold(std::malloc(bytesize), Kind::HostMemory), 0xab, bytesize);
    });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned Flags) {
    return record("cuMemHostGetDevicePointer", kContext, [&] {
        require(is_held(p, Kind::HostMemory) && Flags == 0, "the memory is not mapped");
        *pdptr = on_device(p);
    });
}

CUresult cuMemFreeHost(void* p) {
    return record(
        "cuMemFreeHost", kContext, [&] { std::free(release(p, Kind::HostMemory) ? p : nullptr); }, true);
}

CUresult cuStreamCreate(CUstream* phStream, unsigned Flags) {
    return record("cuStreamCreate", kContext, [&] {
        require(Flags == CU_STREAM_NON_BLOCKING, "the stream would wait on the default one");
        streams.insert(*phStream = hold(new CUstream_st, Kind::Stream));
    });
}

CUresult cuStreamQuery(CUstream hStream) {
    CUresult state = CUDA_ERROR_NOT_READY;
    const CUresult result = record("cuStreamQuery", kContext, [&] {
        if (!hStream->queue.empty() && ++hStream->queries < 2) return;
        drain(hStream);
        state = stand_in().faults ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
    });
    return result != CUDA_SUCCESS ? result : state;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    return record(
        "cuStreamSynchronize", kContext, [&] { drain(hStream); }, true);
}

CUresult cuStreamDestroy(CUstream hStream) {
    const auto effect = [&] {
        if (!release(hStream, Kind::Stream)) return;
        require(hStream->queue.empty(), "a kernel may outlive its memory");
        streams.erase(hStream);
        delete hStream;
    };
    return record("cuStreamDestroy", kContext, effect, true);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned /*sharedMemBytes*/, CUstream hStream, void** kernelParams, void** extra) {
    return record("cuLaunchKernel", kContext, [&] {
        require(gridDimX * gridDimY * gridDimZ * blockDimX * blockDimY * blockDimZ == 1,
                "more than one thread would run");
        require(is_held(hStream, Kind::Stream) && extra == nullptr, "no such stream");
        // The driver copies the parameter at the launch. The kernels of these tests have one argument.
        std::vector<CUdeviceptr> call(4);
        std::memcpy(call.data(), kernelParams[0], call.size() * sizeof(CUdeviceptr));
        hStream->queue.emplace_back([f, call]() mutable {
            const bool reachable =
                is_held(on_host(call[0]), Kind::DeviceMemory) && is_held(on_host(call[1]), Kind::HostMemory);
            require(reachable, "the kernel's memory is not the device's");
            call[0] ^= kDeviceBit;
            call[1] ^= kDeviceBit;
            if (reachable) reinterpret_cast<void (*)(const void*)>(f)(call.data());
        });
        if (!stand_in().runs_late) drain(hStream);
    });
}
