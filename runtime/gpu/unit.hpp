#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace hugrun::gpu {

/// One file of a module's code, as it was when it was read.
struct Unit {
    enum class Kind : std::uint8_t { Cuda, Cpu, Ptx, LtoIr };

    /// The file's ending tells its kind. Throws `Error` if it has none that does, or cannot be read.
    Unit(std::string name, const std::string& path);

    /// CUDA source that is in no file, and includes none.
    static Unit of_text(const std::string& name, std::string text);

    bool is_source() const { return kind == Kind::Cuda || kind == Kind::Cpu; }
    /// Whether it is hugrun's own code, from `of_text`.
    bool is_built_in() const;
    /// Returns false only if the word is neither in the text nor in one of the user's headers. `module` has
    /// all the module's units, since the macros of one may decide what a later one includes.
    bool mentions(std::string_view word, std::span<const Unit> module) const;

    /// This is the unit's name as the manifest spells it.
    std::string name;
    std::string path;
    std::string folder;
    Kind kind = Kind::Cuda;
    std::string contents;

  private:
    Unit() = default;
};

/// Where `word` is next in the text, as a whole word.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);

}  // namespace hugrun::gpu
