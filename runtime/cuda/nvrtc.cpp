#include "runtime/cuda/nvrtc.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "extension/fail.hpp"
#include "extension/files.hpp"
#include "runtime/cuda/device.hpp"
#include "runtime/cuda/library.hpp"
#include "runtime/cuda/signal_guard.hpp"

namespace hugrun::cuda {
namespace {

/// These declarations match those of nvrtc.h.
constexpr int kInvalidOption = 5;
constexpr int kCompilationFailed = 6;
constexpr int kBuiltInsFailed = 7;

struct Nvrtc {
    Nvrtc() {
        library.bind(error_string, "nvrtcGetErrorString");
        library.bind(get_version, "nvrtcVersion");
        int major = 0;
        int minor = 0;
        check(get_version(&major, &minor));
        version = fmt::format("{}.{}", major, minor);
        has_cache = std::pair(major, minor) >= std::pair(12, 9);
        // Before it, CUB does not compile and nvJitLink lacks options.
        if (std::pair(major, minor) < std::pair(12, 6))
            fail(Code::DeviceUnavailable, "NVRTC in {} is version {}, but 12.6 is needed",
                 printable(library.folder()), version);
        // NVRTC opens this by its name alone, and the wheel of 13.0 has no search path that finds it.
        dlopen(fmt::format("{}/libnvrtc-builtins.so.{}", library.folder(), version).c_str(),
               RTLD_NOW | RTLD_LOCAL);
        library.bind(create, "nvrtcCreateProgram");
        library.bind(destroy, "nvrtcDestroyProgram");
        library.bind(compile, "nvrtcCompileProgram");
        library.bind(log_size, "nvrtcGetProgramLogSize");
        library.bind(log, "nvrtcGetProgramLog");
        library.bind(cubin_size, "nvrtcGetCUBINSize");
        library.bind(cubin, "nvrtcGetCUBIN");
        library.bind(ptx_size, "nvrtcGetPTXSize");
        library.bind(ptx, "nvrtcGetPTX");
        library.bind(count_architectures, "nvrtcGetNumSupportedArchs");
        library.bind(list_architectures, "nvrtcGetSupportedArchs");
        library.bind(ltoir_size, "nvrtcGetLTOIRSize");
        library.bind(ltoir, "nvrtcGetLTOIR");
    }

    /// The host back end uses NVRTC with no driver. The version that it found may not suit a driver that is
    /// loaded later, so the choice is then made again.
    static const Nvrtc& instance() {
        if (void* const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
            dlclose(driver);
            static const Nvrtc for_driver;
            return for_driver;
        }
        static const Nvrtc nvrtc;
        return nvrtc;
    }

    void check(int result, std::string_view detail = {}) const {
        if (result != 0)
            fail(Code::DeviceFailure, "NVRTC gave {} {}", error_string(result), printable(detail));
    }

    std::string read(void* program, int (*get_size)(void*, std::size_t*), int (*get)(void*, char*)) const {
        std::size_t size = 0;
        check(get_size(program, &size));
        std::string data(size, '\0');
        check(get(program, data.data()));
        return data;
    }

    std::string read_text(void* program, int (*get_size)(void*, std::size_t*),
                          int (*get)(void*, char*)) const {
        std::string text = read(program, get_size, get);
        std::erase(text, '\0');
        return text;
    }

    Library library = Library::of_toolkit("NVRTC", "libnvrtc");
    std::string version;
    bool has_cache = false;
    const char* (*error_string)(int) = nullptr;
    int (*get_version)(int*, int*) = nullptr;
    int (*create)(void**, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
    int (*destroy)(void**) = nullptr;
    int (*compile)(void*, int, const char* const*) = nullptr;
    int (*log_size)(void*, std::size_t*) = nullptr;
    int (*log)(void*, char*) = nullptr;
    int (*cubin_size)(void*, std::size_t*) = nullptr;
    int (*cubin)(void*, char*) = nullptr;
    int (*ptx_size)(void*, std::size_t*) = nullptr;
    int (*ptx)(void*, char*) = nullptr;
    int (*count_architectures)(int*) = nullptr;
    int (*list_architectures)(int*) = nullptr;
    int (*ltoir_size)(void*, std::size_t*) = nullptr;
    int (*ltoir)(void*, char*) = nullptr;
};

/// The report has an indented line for each header that was read, and starts with NVRTC's own.
std::optional<std::vector<std::string>> files_in(const std::string& report,
                                                 std::span<const Header> supplied) {
    if (!report.starts_with("__nv_")) return std::nullopt;
    std::vector<std::string> files;
    std::istringstream lines(report);
    for (std::string line; std::getline(lines >> std::ws, line);) {
        if (!line.starts_with("__nv_") && std::ranges::count(supplied, line, &Header::name) == 0)
            files.push_back(line);
    }
    std::ranges::sort(files);
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return files;
}

}  // namespace

std::string nvrtc_version() { return Nvrtc::instance().version; }

std::string nvrtc_folder() { return Nvrtc::instance().library.folder(); }

std::string nvrtc_file() {
    Dl_info found = {};
    dladdr(reinterpret_cast<void*>(Nvrtc::instance().compile), &found);
    return found.dli_fname;
}

std::vector<int> nvrtc_architectures() {
    const Nvrtc& nvrtc = Nvrtc::instance();
    int count = 0;
    nvrtc.check(nvrtc.count_architectures(&count));
    std::vector<int> architectures(count);
    nvrtc.check(nvrtc.list_architectures(architectures.data()));
    return architectures;
}

std::vector<std::string> toolkit_include_folders() {
    const std::string root = nvrtc_folder() + "/..";
    // Version 13 moved CUB and libcu++ down a folder, and the wheels of version 12 have a folder each.
    return {root + "/include", root + "/include/cccl", root + "/../cuda_cccl/include",
            root + "/../cuda_runtime/include"};
}

Compilation compile(const std::string& source, const std::string& name, std::span<const Header> headers,
                    std::span<const std::string> options) {
    const Nvrtc& nvrtc = Nvrtc::instance();
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const Header& header : headers) {
        names.push_back(header.name.c_str());
        texts.push_back(header.text.c_str());
    }
    void* program = nullptr;
    nvrtc.check(nvrtc.create(&program, source.c_str(), name.c_str(), static_cast<int>(headers.size()),
                             texts.data(), names.data()));
    const int report = memfd_create("hugrun", MFD_CLOEXEC);
    Release release;
    release.action = [&] {
        nvrtc.destroy(&program);
        close(report);
    };

    std::vector<const char*> flags;
    for (const std::string& option : options) flags.push_back(option.c_str());
    // Without this, NVRTC starts the driver for a cache of its own, which callers here have no need of.
    if (nvrtc.has_cache) flags.push_back("--no-cache");
    // NVRTC documents no way to list the headers that it reads. Its front end has these two options in
    // versions 12.6 to 13.0. A version that refuses them is asked again without.
    const std::string report_path = fmt::format("/proc/self/fd/{}", report);
    const std::string report_flag = "-Xcudafe=--error_output=" + report_path;
    const auto plain_count = static_cast<int>(flags.size());
    if (access(report_path.c_str(), W_OK) == 0)
        flags.insert(flags.end(), {"-Xcudafe=-H", report_flag.c_str()});
    const SignalGuard guard(reinterpret_cast<const void*>(nvrtc.compile));
    int result = nvrtc.compile(program, static_cast<int>(flags.size()), flags.data());
    if (result == kInvalidOption) result = nvrtc.compile(program, plain_count, flags.data());

    Compilation compilation{.log = nvrtc.read_text(program, nvrtc.log_size, nvrtc.log)};
    if (static_cast<int>(flags.size()) > plain_count)
        compilation.headers_read = files_in(read_file(report_path), headers);
    if (result == kCompilationFailed) return compilation;
    if (result == kBuiltInsFailed)
        fail(Code::DeviceUnavailable, "NVRTC in {} lacks its library of built-ins",
             printable(nvrtc_folder()));
    nvrtc.check(result, compilation.log);
    if (std::ranges::count(options, "-dlto") > 0) {
        compilation.code = nvrtc.read(program, nvrtc.ltoir_size, nvrtc.ltoir);
    } else {
        compilation.code = nvrtc.read(program, nvrtc.cubin_size, nvrtc.cubin);
        compilation.ptx = nvrtc.read_text(program, nvrtc.ptx_size, nvrtc.ptx);
    }
    return compilation;
}

}  // namespace hugrun::cuda
