#include "runtime/cuda/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "extension/fail.hpp"

namespace hugrun::cuda {

Library::Library(std::string description, std::span<const std::string> files)
    : description_(std::move(description)) {
    for (const std::string& file : files) {
        handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
        if (handle_ != nullptr) return;
    }
    fail(Code::DeviceUnavailable, "{} ({}) cannot be loaded", description_, files.front());
}

Library Library::of_toolkit(std::string description, std::string_view stem) {
    const char* home = std::getenv("CUDA_HOME");
    std::vector<std::string> files;
    for (const std::string& folder :
         {std::string(), fmt::format("{}/lib64/", home != nullptr ? home : "/usr/local/cuda")}) {
        for (const char* version : {"13", "12"})
            files.push_back(fmt::format("{}{}.so.{}", folder, stem, version));
    }
    return {std::move(description), files};
}

std::string Library::folder() const {
    link_map* loaded = nullptr;
    dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
    return std::filesystem::path(loaded->l_name).parent_path();
}

void* Library::find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) fail(Code::DeviceUnavailable, "{} is too old to have {}", description_, symbol);
    return address;
}

}  // namespace hugrun::cuda
