#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hugrun::cuda {

/// A shared library that is loaded at run time, so that one binary runs with or without it. It stays loaded
/// when this object goes.
class Library {
  public:
    /// Loads the first of `files` that can be, or throws `Error` with `Code::DeviceUnavailable`.
    Library(std::string description, std::span<const std::string> files, std::string_view hint = {});

    /// Loads this file, or returns nothing.
    static std::optional<Library> open(std::string description, const std::string& file);

    /// Lists where one of the CUDA Toolkit's libraries, such as `libnvrtc`, may be: under `$CUDA_HOME`, in
    /// NVIDIA's wheels beside hugrun's own, on the library path (a bare name), or in the toolkit's usual
    /// folder. It loads nothing.
    static std::vector<std::string> toolkit_files(std::string_view stem);
    /// Loads the first of those files. Version 12 comes first if the driver is loaded and is older than
    /// version 13, or after `prefer_toolkit_12`.
    static Library of_toolkit(std::string description, std::string_view stem);
    /// Says that the card to be used is one that version 13 no longer compiles for.
    static void prefer_toolkit_12();

    /// Unloads a library of which nothing is in use, so that another of the same name can be found.
    void close() &&;

    /// Returns the folder that the library was loaded from.
    std::string folder() const;

    template <class Function>
    void bind(Function*& function, const char* symbol) const {
        function = reinterpret_cast<Function*>(find(symbol));
    }

  private:
    Library(std::string description, void* handle) : description_(std::move(description)), handle_(handle) {}

    void* find(const char* symbol) const;

    std::string description_;
    void* handle_ = nullptr;
};

/// Returns advice, for a message, on getting this major version of the toolkit.
std::string how_to_install(int version);

}  // namespace hugrun::cuda
