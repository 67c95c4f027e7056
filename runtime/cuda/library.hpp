#pragma once

#include <span>
#include <string>

namespace hugrun::cuda {

/// A shared library that is loaded at run time, so that one binary runs with or without it. It stays loaded.
class Library {
  public:
    /// Loads the first of `files` that can be, or throws `Error` with `Code::DeviceUnavailable`.
    Library(std::string description, std::span<const std::string> files, std::string_view hint = {});

    /// One of the CUDA Toolkit's, such as `libnvrtc`: from `$CUDA_HOME`, NVIDIA's wheels beside hugrun's own,
    /// the library path or the toolkit's usual folder.
    static Library of_toolkit(std::string description, std::string_view stem);

    /// The folder that it was loaded from.
    std::string folder() const;

    template <class Function>
    void bind(Function*& function, const char* symbol) const {
        function = reinterpret_cast<Function*>(find(symbol));
    }

  private:
    void* find(const char* symbol) const;

    std::string description_;
    void* handle_ = nullptr;
};

}  // namespace hugrun::cuda
