#include "tests/cuda/stand_in/stand_in.hpp"

#include <cuda.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/cuda/stand_in/state_kernels.hpp"

struct CUctx_st {};

struct CUfunc_st {
    CUmodule module;
    std::size_t index;
    /// Null for a kernel of a twin.
    const StateKernel* of_state;
    int most_dynamic_shared = 48 * 1024;
};

struct CUmod_st {
    std::string cubin;
    StandIn::Twin twin;
    std::list<CUfunc_st> functions;
};

struct CUstream_st {
    /// A launch stays here until it has ended.
    std::deque<std::pair<CUfunction, StandIn::Launch>> queue;
    int queries = 0;
    bool has_worker = false;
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

CUresult sticky = CUDA_SUCCESS;
/// Mapped memory is mapped twice, so that using the host's address for the device's shows.
std::map<void*, CUdeviceptr> device_views;
std::map<CUdeviceptr, std::size_t> device_sizes;

constexpr int kMostSharedBytes = 227 * 1024;

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

void require(bool holds, const char* rule) {
    if (!holds)
        stand_in().broken_rules.push_back((stand_in().calls.empty() ? "" : stand_in().calls.back()) + ": " +
                                          rule);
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
    for (CUstream stream : streams) {
        for (const auto& [function, launch] : stream->queue)
            require(function->module != object, "one of its kernels is still queued");
    }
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
    if ((!fails && (sticky == CUDA_SUCCESS || needs != kContext)) || releases) effect();
    return fails ? CUDA_ERROR_UNKNOWN : needs == kContext ? sticky : CUDA_SUCCESS;
}

bool is_on_device(CUdeviceptr address, std::size_t size = 1) {
    const auto after = device_sizes.upper_bound(address);
    return after != device_sizes.begin() &&
           address + size - std::prev(after)->first <= std::prev(after)->second;
}

/// A parameter starts with an address, or else holds a record that starts with two.
bool may_run(const StandIn::Launch& launch) {
    const std::vector<std::uint64_t>& words = launch.parameter;
    const bool is_reachable =
        words[0] != 0 ? is_on_device(words[0]) : is_on_device(words[2] & ~1ULL) && is_on_device(words[3]);
    require(is_reachable, "the kernel's memory is not the device's");
    return is_reachable && sticky == CUDA_SUCCESS;
}

/// The mutex is held, but not while a worker runs a kernel.
void run_queue(CUstream stream, bool is_worker) {
    for (; !stream->queue.empty(); stream->queue.pop_front()) {
        auto& [function, launch] = stream->queue.front();
        if (!may_run(launch)) continue;
        if (is_worker) mutex.unlock();
        const bool has_ended_well = function->of_state != nullptr
                                        ? function->of_state->run(launch, std::nullopt)
                                        : function->module->twin.run(launch);
        if (is_worker) mutex.lock();
        if (!has_ended_well) sticky = CUDA_ERROR_LAUNCH_FAILED;
    }
    stream->queries = 0;
    stream->has_worker = false;
}

void start_worker(CUstream stream) {
    if (std::exchange(stream->has_worker, true)) return;
    std::thread([stream] {
        const std::lock_guard lock(mutex);
        run_queue(stream, true);
    }).detach();
}

void drain(CUstream stream) {
    while (stream->has_worker) {
        mutex.unlock();
        std::this_thread::yield();
        mutex.lock();
    }
    run_queue(stream, false);
}

/// For what touches the device's memory after a stream's launches.
CUresult in_order(const char* name, CUdeviceptr address, std::size_t size, CUstream stream,
                  const std::function<void()>& effect) {
    return record(name, kContext, [&] {
        const bool is_valid = is_held(stream, Kind::Stream) && is_on_device(address, size);
        require(is_valid, "no such stream, or the range is not within one allocation");
        if (!is_valid) return;
        drain(stream);
        effect();
    });
}

std::size_t allocated() {
    std::size_t total = 0;
    for (const auto& [address, size] : device_sizes) total += size;
    return total;
}

/// It is filled with junk. `file` may be -1.
CUdeviceptr map_for_device(std::size_t size, int file) {
    void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                              file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    const auto address = std::bit_cast<CUdeviceptr>(std::memset(memory, 0xab, size));
    device_sizes[address] = size;
    return address;
}

void unmap(CUdeviceptr address) { munmap(pointer(address), device_sizes.extract(address).mapped()); }

bool has_symbol(CUmodule module, const char* name) {
    return module->cubin.find('\0' + std::string(name) + '\0') != std::string::npos;
}

}  // namespace

StandIn& stand_in() {
    static StandIn state;
    return state;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
    *pStr = error == CUDA_ERROR_LAUNCH_FAILED ? "CUDA_ERROR_LAUNCH_FAILED" : "CUDA_ERROR_UNKNOWN";
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
    *pStr = "injected";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags) {
    return record("cuInit", kNothing, [&] { require(initialised = Flags == 0, "flags must be 0"); });
}

CUresult cuDriverGetVersion(int* driverVersion) {
    *driverVersion = stand_in().version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return record("cuDeviceGet", kInit, [&] { *device = 40 + ordinal; });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
    return record("cuDeviceGetAttribute", kInit, [&] {
        require(dev == 40, "no such device");
        const std::map<CUdevice_attribute, int> values = {
            {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
            {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
            {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
            {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
            {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, kMostSharedBytes}};
        *pi = values.at(attrib);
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
        Elf64_Ehdr header;
        std::memcpy(&header, image, sizeof header);
        *module = hold(new CUmod_st, Kind::Module);
        (*module)->cubin.assign(static_cast<const char*>(image), header.e_shoff);
        require((*module)->cubin.starts_with(ELFMAG) && header.e_machine == EM_CUDA,
                "the image is not a cubin");
        require((*module)->cubin.find("sm_90") != std::string::npos, "the cubin is for another GPU");
        if (stand_in().twins.empty() || has_symbol(*module, "hugrun_weigh_double") ||
            has_symbol(*module, "hugrun_weigh_float"))
            return;
        (*module)->twin = std::move(stand_in().twins.front());
        stand_in().twins.pop_front();
    });
}

CUresult cuModuleUnload(CUmodule hmod) {
    return record(
        "cuModuleUnload", kContext, [&] { delete (release(hmod, Kind::Module) ? hmod : nullptr); }, true);
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
    return record("cuModuleGetFunction", kContext, [&] {
        require(has_symbol(hmod, name), "the cubin has no such kernel");
        *hfunc = &hmod->functions.emplace_back(
            CUfunc_st{hmod, std::strtoul(std::strrchr(name, '_') + 1, nullptr, 10), find_state_kernel(name)});
    });
}

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction /*hfunc*/) {
    return record("cuFuncGetAttribute", kContext, [&] {
        *pi = std::map<int, int>{
            {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
            {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, stand_in().stack_bytes},
            {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
             16}}.at(attrib);
    });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    return record("cuFuncSetAttribute", kContext, [&] {
        require(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value + 16 <= kMostSharedBytes,
                "invalid value");
        hfunc->most_dynamic_shared = value;
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, std::size_t* /*bytes*/, CUmodule hmod, const char* name) {
    return record("cuModuleGetGlobal", kContext, [&] {
        require(name == std::string_view("hugrun_state_size") && has_symbol(hmod, name),
                "the cubin has no such global");
        *dptr = std::bit_cast<CUdeviceptr>(&hmod->twin.state_size);
    });
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
    return record("cuMemcpyDtoH", kContext, [&] { std::memcpy(dstHost, pointer(srcDevice), ByteCount); });
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount, CUstream hStream) {
    return in_order("cuMemcpyDtoHAsync", srcDevice, ByteCount, hStream,
                    [&] { std::memcpy(dstHost, pointer(srcDevice), ByteCount); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount,
                           CUstream hStream) {
    return in_order("cuMemcpyHtoDAsync", dstDevice, ByteCount, hStream,
                    [&] { std::memcpy(pointer(dstDevice), srcHost, ByteCount); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, std::size_t N, CUstream hStream) {
    return in_order("cuMemsetD8Async", dstDevice, N, hStream,
                    [&] { std::memset(pointer(dstDevice), uc, N); });
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
    return record("cuMemGetInfo", kContext, [&] {
        *total = stand_in().memory;
        *free = *total - allocated();
    });
}

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
    return record("cuMemAlloc", kContext, [&] {
        require(bytesize > 0, "the size is 0");
        hold(pointer(*dptr = map_for_device(bytesize, -1)), Kind::DeviceMemory);
        require(allocated() <= stand_in().memory, "the device is full");
        stand_in().most_allocated = std::max(stand_in().most_allocated, allocated());
    });
}

CUresult cuMemFree(CUdeviceptr dptr) {
    const auto effect = [&] {
        if (release(pointer(dptr), Kind::DeviceMemory)) unmap(dptr);
    };
    return record("cuMemFree", kContext, effect, true);
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned Flags) {
    return record("cuMemHostAlloc", kContext, [&] {
        require((Flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0, "the memory is not mapped");
        const int file = memfd_create("mapped", 0);
        require(ftruncate(file, static_cast<off_t>(bytesize)) == 0, "out of memory");
        *pp = hold(mmap(nullptr, bytesize, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), Kind::HostMemory);
        device_views[*pp] = map_for_device(bytesize, file);
        close(file);
    });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned Flags) {
    return record("cuMemHostGetDevicePointer", kContext, [&] {
        require(is_held(p, Kind::HostMemory) && Flags == 0, "the memory is not mapped");
        *pdptr = device_views[p];
    });
}

CUresult cuMemFreeHost(void* p) {
    const auto effect = [&] {
        if (!release(p, Kind::HostMemory)) return;
        const CUdeviceptr view = device_views.extract(p).mapped();
        munmap(p, device_sizes[view]);
        unmap(view);
    };
    return record("cuMemFreeHost", kContext, effect, true);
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
        if (hStream->has_worker || (!hStream->queue.empty() && ++hStream->queries < 2)) return;
        drain(hStream);
        state = CUDA_SUCCESS;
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
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                        CUstream hStream, void** kernelParams, void** extra) {
    return record("cuLaunchKernel", kContext, [&] {
        require(is_held(hStream, Kind::Stream) && extra == nullptr, "no such stream");
        require(gridDimY <= 65'535 && gridDimZ <= 65'535 && blockDimX * blockDimY * blockDimZ <= 1024,
                "too many threads");
        require(static_cast<int>(sharedMemBytes) <= f->most_dynamic_shared,
                "so much shared memory needs opting in");
        // The driver copies the parameter at the launch.
        const auto* const words = static_cast<const std::uint64_t*>(kernelParams[0]);
        const std::size_t count = f->of_state != nullptr ? f->of_state->parameter_words
                                                         : f->module->twin.parameter_words.at(f->index);
        hStream->queue.emplace_back(f, StandIn::Launch{f->index,
                                                       {gridDimX, gridDimY, gridDimZ},
                                                       {blockDimX, blockDimY, blockDimZ},
                                                       {words, words + count},
                                                       sharedMemBytes});
        StandIn& state = stand_in();
        if (state.on_launch) state.on_launch();
        state.most_busy_streams = std::max<std::size_t>(
            state.most_busy_streams,
            std::ranges::count_if(streams, [](CUstream each) { return !each->queue.empty(); }));
        if (state.pace == StandIn::Pace::Late && state.late_launches-- == 0)
            state.pace = StandIn::Pace::AtLaunch;
        if (state.pace == StandIn::Pace::AtLaunch) drain(hStream);
        if (state.pace == StandIn::Pace::Concurrent) start_worker(hStream);
    });
}
