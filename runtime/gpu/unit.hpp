#pragma once

#include "runtime/gpu/data_type.hpp"

namespace hugrun::gpu {

/// A `.cu` file, as it was when it was read.
struct SourceFile {
    explicit SourceFile(const std::string& path);

    std::string path;
    std::string folder;
    std::string text;
    /// The text of every file that it may include with quotes, directly or not.
    std::string includes;
    /// False if a macro names an included file, so that `includes` may lack it.
    bool includes_are_known = true;
};

/// What is compiled for a module: the prelude, its source, and a kernel for each function that is looked up.
/// Both back ends compile the same text.
class Unit {
  public:
    /// Throws `Error` for a name that the source does not mention.
    Unit(const SourceFile& file, std::vector<Lookup> functions);

    const SourceFile& file() const { return *file_; }
    std::span<const Lookup> functions() const { return functions_; }
    const std::string& text() const { return text_; }
    static std::string kernel_name(std::size_t function);

    /// Throws the `Error` that a compiler's log stands for.
    [[noreturn]] void fail_to_compile(const std::string& log) const;
    [[noreturn]] void fail_to_find(std::size_t function) const;

  private:
    const SourceFile* file_;
    std::vector<Lookup> functions_;
    std::string text_;
};

}  // namespace hugrun::gpu
