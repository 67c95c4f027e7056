#include "runtime/gpu/back_end.hpp"

#include <dlfcn.h>
#include <sys/utsname.h>

#include <cstdlib>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "extension/temporary_folder.hpp"
#include "graph/process.hpp"
#include "runtime/gpu/cache.hpp"
#include "runtime/gpu/host/grid.hpp"

namespace hugrun::gpu {
namespace {

std::string compile(const Source& source, std::span<const Unit> precompiled) {
    const char* chosen = std::getenv("HUGRUN_CXX");
    // With no contraction, wrapping overflow and endless loops kept, code behaves as it does on the GPU. A
    // module's structs overlay the runtime's.
    std::vector<std::string> command = {chosen != nullptr ? chosen : "c++",
                                        "-std=c++17",
                                        "-O2",
                                        "-ffp-contract=off",
                                        "-fwrapv",
                                        "-fno-finite-loops",
                                        "-fno-strict-aliasing",
                                        "-shared",
                                        "-fPIC",
                                        "-fvisibility=hidden",
                                        "-Wl,-z,defs",
                                        "-Wl,--as-needed",
                                        "-w"};
    for (const Unit& unit : source.units()) command.insert(command.end(), {"-iquote", unit.folder});
    utsname system = {};
    uname(&system);
    const std::string text = source.text(Source::Compiler::Host);
    std::vector<std::string> settings = command;
    settings.insert(settings.end(), {system.machine, text});
    return cached_build(source.units(), settings, [&] {
        const TemporaryFolder folder;
        const std::string library = folder.path() + "/module.so";
        command.insert(command.end(), {folder.write("module.cpp", text), "-o", library});
        const std::optional<ProcessResult> compiled = run_process(command);
        if (!compiled) {
            fail(Code::DeviceUnavailable,
                 "code for the host needs a C++ compiler, but {} cannot be started; HUGRUN_CXX names another",
                 printable(command[0]));
        }
        if (compiled->succeeded) return read_file(library);
        if (precompiled.empty() || compiled->errors.find("undefined") == std::string::npos)
            source.fail_to_compile(compiled->errors);
        std::string names;
        for (const Unit& unit : precompiled) names += (names.empty() ? "" : " or ") + printable(unit.path);
        fail(Code::Unsupported, "the host back end cannot run the PTX or LTO-IR of {}, without which:\n{}",
             names, compiled->errors.substr(0, compiled->errors.find_last_not_of('\n') + 1));
    });
}

struct HostMemory : Memory {
    explicit HostMemory(std::size_t size) {
        on_host = static_cast<char*>(std::aligned_alloc(256, round_up(size, 256)));
        if (on_host == nullptr) fail(Code::OutOfMemory, "cannot allocate {} bytes", size);
        address = reinterpret_cast<Word>(on_host);
    }
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;
    ~HostMemory() override { std::free(on_host); }
};

class HostQueue : public Queue {
  public:
    HostQueue(std::span<const protocol::HostKernel> kernels, Watch watch) : kernels_(kernels), watch_(watch) {
        catch_faults();
    }

    void launch(std::size_t kernel, const LaunchShape& shape, void* parameter) override {
        run_grid(kernels_[kernel], shape, parameter, watch_);
    }

  private:
    std::span<const protocol::HostKernel> kernels_;
    Watch watch_;
};

class HostKernels : public Kernels {
  public:
    HostKernels(const Plan& plan, bool of_cpu) {
        for (const Plan::Launch& launch : plan.launches) {
            if (of_cpu || launch.shape.shared_bytes <= kHostSharedBytes) continue;
            fail(Code::LimitExceeded,
                 "{} asks for {} bytes of dynamic shared memory, but the host back end allows it {}",
                 launch.label, launch.shape.shared_bytes, kHostSharedBytes);
        }
        const Source& source = of_cpu ? plan.cpu : plan.device;
        // A file of its own gives each load its own globals, as each load has on a GPU.
        const TemporaryFolder folder;
        const std::string file =
            folder.write("module.so", compile(source, of_cpu ? std::span<const Unit>() : plan.precompiled));
        library_.reset(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL));
        if (!library_)
            fail(Code::ModuleDoesNotCompile, "cannot load {}: {}", printable(source.path()), dlerror());

        code_ = *find<const CodeRange*>("hugrun_code");
        if (!of_cpu) state_size_ = *find<const Word*>("hugrun_state_size");
        for (std::size_t i = 0; i < source.sites().size(); ++i) {
            const auto address = find<std::uintptr_t (*)()>(Plan::address_name(i));
            if (address != nullptr && !code_.contains(address()))
                fail(Code::UndefinedFunction, "{}", source.sites()[i].absence);
        }
        for (std::size_t i = 0; i < plan.launches.size(); ++i)
            kernels_.push_back(find<protocol::HostKernel>(Plan::kernel_name(i)));
    }

    std::size_t state_size() const override { return state_size_; }
    std::unique_ptr<Memory> allocate(std::size_t size, bool /*is_mapped*/) const override {
        return std::make_unique<HostMemory>(size);
    }
    std::unique_ptr<Queue> make_queue(const StopFlag& stop) const override {
        return std::make_unique<HostQueue>(kernels_, Watch{code_, &stop});
    }

  private:
    struct Closer {
        void operator()(void* library) const { dlclose(library); }
    };

    template <class Pointer>
    Pointer find(const std::string& name) const {
        return reinterpret_cast<Pointer>(dlsym(library_.get(), name.c_str()));
    }

    std::unique_ptr<void, Closer> library_;
    CodeRange code_ = {};
    std::size_t state_size_ = 0;
    std::vector<protocol::HostKernel> kernels_;
};

class HostBackEnd : public BackEnd {
  public:
    bool is_asynchronous() const override { return false; }
    std::size_t most_shared_bytes() const override { return kHostSharedBytes; }
    std::unique_ptr<const Kernels> load(const Plan& plan) const override {
        return std::make_unique<HostKernels>(plan, false);
    }
};

}  // namespace

std::unique_ptr<BackEnd> host_back_end() { return std::make_unique<HostBackEnd>(); }

std::unique_ptr<const Kernels> load_cpu_kernels(const Plan& plan) {
    return std::make_unique<HostKernels>(plan, true);
}

}  // namespace hugrun::gpu
