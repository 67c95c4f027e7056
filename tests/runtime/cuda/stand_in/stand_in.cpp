#include "tests/runtime/cuda/stand_in/stand_in.hpp"

#include <cuda.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string_view>
#include <thread>
#include <utility>

#include "tests/runtime/cuda/stand_in/state_kernels.hpp"

struct CUctx_st {
    int retained = 0;
    std::size_t stack_limit = 1024;
};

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
    CUcontext context;
};

struct CUstream_st {
    /// A launch, or else a copy.
    struct Work {
        CUfunction function;
        StandIn::Launch launch;
        std::function<void()> copy = {};
    };

    CUcontext context;
    /// Work stays here until it has ended.
    std::deque<Work> queue = {};
    int queries = 0;
    bool has_worker = false;
};

namespace {

enum class Kind { Module, Stream, DeviceMemory, HostMemory };

std::mutex mutex;
std::array<CUctx_st, 4> primaries;
/// The process that called cuInit, or 0.
pid_t initialiser = 0;
std::map<const void*, std::pair<Kind, CUcontext>> objects;
std::set<CUstream> streams;
thread_local std::vector<CUcontext> context_stack;

CUresult sticky = CUDA_SUCCESS;
/// Mapped memory is mapped twice, so that using the host's address for the device's shows.
std::map<void*, CUdeviceptr> device_views;
std::map<CUdeviceptr, std::size_t> device_sizes;

/// A card's handle differs from its number, so that using one for the other shows.
constexpr CUdevice kFirstHandle = 40;
constexpr int kMultiprocessors = 132;
constexpr int kThreadsOnEach = 2048;

CUcontext current() { return context_stack.empty() ? nullptr : context_stack.back(); }
int card_of(CUcontext context) { return static_cast<int>(context - primaries.data()); }
bool is_forked() { return initialiser != 0 && initialiser != getpid(); }

void* pointer(CUdeviceptr address) { return std::bit_cast<void*>(address); }

void require(bool holds, const char* rule) {
    if (!holds)
        stand_in().broken_rules.push_back((stand_in().calls.empty() ? "" : stand_in().calls.back()) + ": " +
                                          rule);
}

bool is_held(const void* object, Kind kind) {
    const auto found = objects.find(object);
    return found != objects.end() && found->second == std::pair(kind, current());
}

template <class Object>
Object* hold(Object* object, Kind kind) {
    objects[object] = {kind, current()};
    ++stand_in().held;
    return object;
}

bool release(const void* object, Kind kind) {
    const bool held = is_held(object, kind);
    require(held, "releases what this context does not hold");
    for (CUstream stream : streams) {
        for (const CUstream_st::Work& work : stream->queue)
            require(work.copy || work.function->module != object, "one of its kernels is still queued");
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
    const auto injected = state.results.find(name);
    const int failure = state.calls.size() == state.failing_call ? CUDA_ERROR_UNKNOWN
                        : injected != state.results.end()        ? injected->second
                                                                 : CUDA_SUCCESS;
    state.calls.emplace_back(name);
    if (is_forked()) {
        require(needs == kNothing, "is made in a forked child");
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    require(needs == kNothing || initialiser != 0, "comes before cuInit");
    require(needs != kContext || (current() != nullptr && current()->retained > 0), "has no current context");
    if ((failure == CUDA_SUCCESS && (sticky == CUDA_SUCCESS || needs != kContext)) || releases) effect();
    return failure != CUDA_SUCCESS ? static_cast<CUresult>(failure)
           : needs == kContext     ? sticky
                                   : CUDA_SUCCESS;
}

/// For the calls that are not recorded.
void check_quietly(bool holds, const char* rule) {
    const std::lock_guard lock(mutex);
    require(holds, rule);
    require(!is_forked(), "a call follows in a forked child");
}

CUctx_st& primary_of(CUdevice device) {
    const auto card = static_cast<std::size_t>(device - kFirstHandle);
    require(card < stand_in().cards.size(), "no such device");
    return primaries.at(card);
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
        auto& [function, launch, copy] = stream->queue.front();
        if (copy) copy();
        if (copy || !may_run(launch)) continue;
        if (function->module->twin.recursion_bytes > stream->context->stack_limit) {
            sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
            continue;
        }
        const auto start = std::chrono::steady_clock::now();
        if (is_worker) mutex.unlock();
        const bool has_ended_well = function->of_state != nullptr
                                        ? function->of_state->run(launch, std::nullopt)
                                        : function->module->twin.run(launch);
        const auto time = std::chrono::steady_clock::now() - start;
        if (is_worker) mutex.lock();
        if (!has_ended_well) sticky = CUDA_ERROR_LAUNCH_FAILED;
        const std::chrono::milliseconds limit(stand_in().watchdog_milliseconds);
        if (limit.count() != 0 && time > limit) sticky = CUDA_ERROR_LAUNCH_TIMEOUT;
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

/// For what touches the device's memory after a stream's launches. `effect` runs as late as it may.
CUresult in_order(const char* name, CUdeviceptr address, std::size_t size, CUstream stream,
                  const std::function<void()>& effect) {
    return record(name, kContext, [&] {
        const bool is_valid = is_held(stream, Kind::Stream) && is_on_device(address, size);
        require(is_valid, "no such stream, or the range is not within one allocation");
        if (is_valid) stream->queue.push_back({nullptr, {}, effect});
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
    madvise(memory, size, MADV_DONTFORK);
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

std::vector<int> current_contexts() {
    std::vector<int> cards;
    for (CUcontext context : context_stack) cards.push_back(card_of(context));
    return cards;
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
    switch (error) {
        case CUDA_ERROR_LAUNCH_FAILED: *pStr = "CUDA_ERROR_LAUNCH_FAILED"; break;
        case CUDA_ERROR_LAUNCH_TIMEOUT: *pStr = "CUDA_ERROR_LAUNCH_TIMEOUT"; break;
        case CUDA_ERROR_ILLEGAL_ADDRESS: *pStr = "CUDA_ERROR_ILLEGAL_ADDRESS"; break;
        case CUDA_ERROR_OUT_OF_MEMORY: *pStr = "CUDA_ERROR_OUT_OF_MEMORY"; break;
        default: *pStr = "CUDA_ERROR_UNKNOWN";
    }
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
    *pStr = "injected";
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags) {
    return record("cuInit", kNothing, [&] {
        require(Flags == 0, "flags must be 0");
        initialiser = getpid();
    });
}

CUresult cuDriverGetVersion(int* driverVersion) {
    *driverVersion = stand_in().version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
    return record("cuDeviceGetCount", kInit, [&] { *count = static_cast<int>(stand_in().cards.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
    return record("cuDeviceGet", kInit, [&] { primary_of(*device = kFirstHandle + ordinal); });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
    check_quietly(initialiser != 0, "a name is asked for before cuInit");
    std::snprintf(name, len, "Stand-in %c", 'A' + dev - kFirstHandle);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
    return record("cuDeviceGetAttribute", kInit, [&] {
        const StandIn& state = stand_in();
        const int architecture = state.cards.at(card_of(&primary_of(dev)));
        const std::map<CUdevice_attribute, int> values = {
            {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture / 10},
            {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture % 10},
            {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, state.compute_mode},
            {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, state.watchdog_milliseconds != 0 ? 1 : 0},
            {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kMultiprocessors},
            {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, kThreadsOnEach},
            {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, state.most_shared_bytes}};
        *pi = values.at(attrib);
    });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
    return record("cuDevicePrimaryCtxRetain", kInit, [&] {
        require(stand_in().compute_mode != CU_COMPUTEMODE_PROHIBITED, "the card's use is prohibited");
        *pctx = &primary_of(dev);
        ++(*pctx)->retained;
        ++stand_in().held;
    });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    const auto effect = [&] {
        CUctx_st& context = primary_of(dev);
        require(context.retained-- > 0, "releases what is not held");
        --stand_in().held;
        if (context.retained > 0) return;
        for (const auto& [object, owner] : objects)
            require(owner.second != &context, "the context still has resources");
        require(std::ranges::count(context_stack, &context) == 0,
                "the context is destroyed while it is current");
        context = {};
    };
    return record("cuDevicePrimaryCtxRelease", kInit, effect, true);
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    check_quietly(ctx != nullptr, "a null context is pushed");
    context_stack.push_back(ctx);
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* pctx) {
    check_quietly(!context_stack.empty(), "no context is there to pop");
    if (context_stack.empty()) return CUDA_ERROR_INVALID_CONTEXT;
    *pctx = current();
    context_stack.pop_back();
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(std::size_t* pvalue, CUlimit limit) {
    return record("cuCtxGetLimit", kContext, [&] {
        require(limit == CU_LIMIT_STACK_SIZE, "the limit is not the stack's");
        *pvalue = current()->stack_limit;
    });
}

CUresult cuCtxSetLimit(CUlimit limit, std::size_t value) {
    return record("cuCtxSetLimit", kContext, [&] {
        require(limit == CU_LIMIT_STACK_SIZE && value <= std::size_t{512} << 10, "invalid value");
        require(value * kMultiprocessors * kThreadsOnEach <= stand_in().memory, "the stacks do not fit");
        current()->stack_limit = (value + 15) / 16 * 16;
    });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
    return record("cuModuleLoadData", kContext, [&] {
        Elf64_Ehdr header;
        std::memcpy(&header, image, sizeof header);
        *module = hold(new CUmod_st, Kind::Module);
        (*module)->context = current();
        const std::string& cubin = (*module)->cubin.assign(static_cast<const char*>(image), header.e_shoff);
        require(cubin.starts_with(ELFMAG) && header.e_machine == EM_CUDA, "the image is not a cubin");
        const int built_for = std::stoi(cubin.substr(cubin.find("-arch sm_") + 9, 3));
        const int card = stand_in().cards.at(card_of(current()));
        require(built_for / 10 == card / 10 && built_for <= card, "the cubin is for another GPU");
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
        require(attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                    value + 16 <= stand_in().most_shared_bytes,
                "invalid value");
        hfunc->most_dynamic_shared = value;
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, std::size_t* /*bytes*/, CUmodule hmod, const char* name) {
    return record("cuModuleGetGlobal", kContext, [&] {
        require(has_symbol(hmod, name), "the cubin has no such global");
        const bool is_stack = name == std::string_view("hugrun_stack_bytes");
        *dptr = std::bit_cast<CUdeviceptr>(is_stack ? &hmod->twin.stack_wish : &hmod->twin.state_size);
    });
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
    return record("cuMemcpyDtoH", kContext, [&] { std::memcpy(dstHost, pointer(srcDevice), ByteCount); });
}

CUresult cuMemcpyDtoHAsync(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount, CUstream hStream) {
    return in_order("cuMemcpyDtoHAsync", srcDevice, ByteCount, hStream,
                    [=] { std::memcpy(dstHost, pointer(srcDevice), ByteCount); });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount,
                           CUstream hStream) {
    return in_order("cuMemcpyHtoDAsync", dstDevice, ByteCount, hStream,
                    [=] { std::memcpy(pointer(dstDevice), srcHost, ByteCount); });
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, std::size_t N, CUstream hStream) {
    return in_order("cuMemsetD8Async", dstDevice, N, hStream,
                    [=] { std::memset(pointer(dstDevice), uc, N); });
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
        madvise(*pp, bytesize, MADV_DONTFORK);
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
        streams.insert(*phStream = hold(new CUstream_st{current()}, Kind::Stream));
    });
}

CUresult cuStreamQuery(CUstream hStream) {
    CUresult state = CUDA_ERROR_NOT_READY;
    const CUresult result = record("cuStreamQuery", kContext, [&] {
        require(is_held(hStream, Kind::Stream), "no such stream");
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
        require(f->module->context == current(), "the kernel is another context's");
        ++stand_in().launches_by_card[card_of(current())];
        require(gridDimY <= 65'535 && gridDimZ <= 65'535 && blockDimX * blockDimY * blockDimZ <= 1024,
                "too many threads");
        require(static_cast<int>(sharedMemBytes) <= f->most_dynamic_shared,
                "so much shared memory needs opting in");
        // The driver copies the parameter at the launch.
        const auto* const words = static_cast<const std::uint64_t*>(kernelParams[0]);
        const std::size_t count = f->of_state != nullptr ? f->of_state->parameter_words
                                                         : f->module->twin.parameter_words.at(f->index);
        hStream->queue.push_back({f, StandIn::Launch{f->index,
                                                     {gridDimX, gridDimY, gridDimZ},
                                                     {blockDimX, blockDimY, blockDimZ},
                                                     {words, words + count},
                                                     sharedMemBytes}});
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
