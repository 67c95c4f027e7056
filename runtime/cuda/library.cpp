#include "runtime/cuda/library.hpp"

#include <dlfcn.h>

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

void* Library::find(const char* symbol) const {
    void* const address = dlsym(handle_, symbol);
    if (address == nullptr) fail(Code::DeviceUnavailable, "{} is too old to have {}", description_, symbol);
    return address;
}

}  // namespace hugrun::cuda
