#include "runtime/cuda/jit_link.hpp"

#include "extension/fail.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/library.hpp"

namespace hugrun::cuda {
namespace {

struct JitLink {
    JitLink() {
        library.bind(create, "nvJitLinkCreate");
        library.bind(destroy, "nvJitLinkDestroy");
        library.bind(add, "nvJitLinkAddData");
        library.bind(complete, "nvJitLinkComplete");
        library.bind(log_size, "nvJitLinkGetErrorLogSize");
        library.bind(log, "nvJitLinkGetErrorLog");
        library.bind(cubin_size, "nvJitLinkGetLinkedCubinSize");
        library.bind(cubin, "nvJitLinkGetLinkedCubin");
    }

    static std::optional<std::string> read(void* handle, int (*get_size)(void*, std::size_t*),
                                           int (*get)(void*, char*)) {
        std::size_t size = 0;
        if (get_size(handle, &size) != 0 || size == 0) return std::nullopt;
        std::string data(size, '\0');
        return get(handle, data.data()) == 0 ? std::optional(std::move(data)) : std::nullopt;
    }

    Library library = Library::of_toolkit("nvJitLink", "libnvJitLink");
    int (*create)(void**, std::uint32_t, const char* const*) = nullptr;
    int (*destroy)(void**) = nullptr;
    int (*add)(void*, int, const void*, std::size_t, const char*) = nullptr;
    int (*complete)(void*) = nullptr;
    int (*log_size)(void*, std::size_t*) = nullptr;
    int (*log)(void*, char*) = nullptr;
    int (*cubin_size)(void*, std::size_t*) = nullptr;
    int (*cubin)(void*, char*) = nullptr;
};

}  // namespace

Compilation link(std::span<const LinkInput> inputs, int architecture) {
    static const JitLink linker;
    const std::string target = fmt::format("-arch=sm_{}", architecture);
    // Without the last, nvJitLink would start the driver for a cache of its own.
    const char* const options[] = {target.c_str(), "-lto", "-fma=0", "-no-cache"};
    void* handle = nullptr;
    int result = linker.create(&handle, std::size(options), options);
    Release release;
    release.action = [&] {
        if (handle != nullptr) linker.destroy(&handle);
    };
    std::string stage = "starting";
    for (std::size_t i = 0; i < inputs.size() && result == 0; ++i) {
        const auto& [kind, name, contents] = inputs[i];
        stage = "reading " + printable(name);
        result = linker.add(handle, kind, contents.c_str(),
                            contents.size() + (kind == LinkInput::kPtx ? 1 : 0), name.c_str());
    }
    if (result == 0) {
        stage = "linking";
        result = linker.complete(handle);
    }
    std::string log =
        handle != nullptr ? JitLink::read(handle, linker.log_size, linker.log).value_or("") : "";
    std::erase(log, '\0');
    // PTX of another prototype than its caller's shows only in the log.
    if (result == 0 && log.find("error") == std::string::npos)
        return {JitLink::read(handle, linker.cubin_size, linker.cubin), "nvJitLink gave no cubin"};
    return {std::nullopt, fmt::format("nvJitLink failed in {}, with the status {}\n{}", stage, result, log)};
}

}  // namespace hugrun::cuda
