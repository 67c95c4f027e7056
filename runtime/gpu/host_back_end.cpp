#include <dlfcn.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "graph/process.hpp"
#include "runtime/gpu/back_end.hpp"
#include "runtime/gpu/cache.hpp"
#include "runtime/gpu/lane_by_lane.hpp"
#include "runtime/gpu/protocol.hpp"

namespace hugrun::gpu {
namespace {

namespace fs = std::filesystem;

using Kernel = void (*)(const void* call);

class TemporaryFolder {
  public:
    TemporaryFolder() : path_(fs::temp_directory_path() / "hugrun-XXXXXX") {
        if (mkdtemp(path_.data()) == nullptr) {
            fail(Code::UnwritableFile, "cannot make {}: {}", path_, std::generic_category().message(errno));
        }
    }
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    std::string operator/(std::string_view name) const { return fs::path(path_) / name; }

  private:
    std::string path_;
};

class HostSession : public OneLane {
  public:
    HostSession(std::span<const Kernel> kernels, std::size_t state_size)
        : kernels_(kernels),
          state_((state_size + sizeof(Line) - 1) / sizeof(Line)),
          packet_(reinterpret_cast<Word>(state_.data()), mailbox_, reinterpret_cast<Word>(mailbox_)) {}

    void call(std::size_t function, std::span<const Word> arguments) override {
        kernels_[function](packet_.next(arguments));
    }
    void wait(std::span<Word> results) override { packet_.receive(results); }
    void reset() noexcept override { packet_.forget_state(); }

  private:
    /// As aligned as CUDA's allocations.
    struct alignas(256) Line {
        char bytes[256];
    };

    std::span<const Kernel> kernels_;
    std::vector<Line> state_;
    Word mailbox_[CallPacket::kMailboxWords] = {};
    CallPacket packet_;
};

class HostModule : public Module {
  public:
    explicit HostModule(const Unit& unit) {
        // A file of its own gives each load its own globals, as each load has on a GPU.
        const TemporaryFolder folder;
        replace_file(folder / "module.so", compile_for_host(unit));
        library_.reset(dlopen((folder / "module.so").c_str(), RTLD_NOW | RTLD_LOCAL));
        if (!library_)
            fail(Code::ModuleDoesNotCompile, "cannot load {}: {}", printable(unit.file().path), dlerror());
        const auto find = [&](const std::string& name) { return dlsym(library_.get(), name.c_str()); };
        const auto* state_size = static_cast<const Word*>(find("hugrun_state_size"));
        state_size_ = *state_size;
        for (std::size_t i = 0; i < unit.functions().size(); ++i) {
            const auto address = reinterpret_cast<const void* (*)()>(find(Unit::kernel_name(i) + "_address"));
            if (library_of(address()) != library_of(state_size)) unit.fail_to_find(i);
            kernels_.push_back(reinterpret_cast<Kernel>(find(Unit::kernel_name(i))));
        }
    }

    std::unique_ptr<Session> open(const StopFlag&) const override {
        return lane_by_lane([this] { return std::make_unique<HostSession>(kernels_, state_size_); });
    }
    std::size_t most_lanes() const override { return 256; }

  private:
    struct Closer {
        void operator()(void* library) const { dlclose(library); }
    };

    static const void* library_of(const void* address) {
        Dl_info info = {};
        return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
    }

    std::unique_ptr<void, Closer> library_;
    std::size_t state_size_ = 0;
    std::vector<Kernel> kernels_;
};

class HostBackEnd : public BackEnd {
  public:
    std::unique_ptr<const Module> load(const Unit& unit) const override {
        return std::make_unique<HostModule>(unit);
    }
};

}  // namespace

std::string compile_for_host(const Unit& unit) {
    const char* chosen = std::getenv("HUGRUN_CXX");
    // With no contraction, and wrapping overflow, arithmetic comes out as it does on the GPU.
    std::vector<std::string> command = {chosen != nullptr ? chosen : "c++",
                                        "-std=c++17",
                                        "-O2",
                                        "-ffp-contract=off",
                                        "-fwrapv",
                                        "-shared",
                                        "-fPIC",
                                        "-fvisibility=hidden",
                                        "-Wl,-z,defs",
                                        "-Wl,--as-needed",
                                        "-w",
                                        "-iquote",
                                        unit.file().folder};
    utsname system = {};
    uname(&system);
    std::vector<std::string> settings = command;
    settings.emplace_back(system.machine);
    return cached_build(unit, settings, [&] {
        const TemporaryFolder folder;
        replace_file(folder / "module.cpp", unit.text());
        command.insert(command.end(), {folder / "module.cpp", "-o", folder / "module.so"});
        const std::optional<ProcessResult> compiled = run_process(command);
        if (!compiled) {
            fail(Code::DeviceUnavailable,
                 "the host back end needs a C++ compiler, but cannot start {}; HUGRUN_CXX names another",
                 printable(command[0]));
        }
        if (!compiled->succeeded) unit.fail_to_compile(compiled->errors);
        return read_file(folder / "module.so");
    });
}

std::unique_ptr<BackEnd> host_back_end() { return std::make_unique<HostBackEnd>(); }

}  // namespace hugrun::gpu
