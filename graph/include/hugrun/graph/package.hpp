#pragma once

#include "hugrun/graph/graph.hpp"

namespace hugrun {

/// What an envelope holds.
struct Package {
    std::vector<Graph> modules;
    /// The definitions that travel with the modules.
    std::vector<std::shared_ptr<const Extension>> extensions;
};

/// The formats that hugrun writes, by their number in the envelope's header. It also reads 63, legacy JSON.
enum class Format : std::uint8_t { BareBinary = 1, Binary = 2, BareText = 40, Text = 41 };

inline constexpr Format kFormats[] = {Format::BareBinary, Format::Binary, Format::BareText, Format::Text};

constexpr bool is_text(Format format) { return format == Format::BareText || format == Format::Text; }
constexpr bool carries_definitions(Format format) {
    return format == Format::Binary || format == Format::Text;
}

/// Reading refuses a file that passes one of these, before it spends the memory.
struct Limits {
    /// Of the file, and of its payload after decompression and after unpacking.
    std::uint64_t bytes = std::uint64_t{1} << 30;
    /// These two count over all of a package's modules.
    std::uint64_t nodes = 10'000'000;
    std::uint64_t ports = 100'000'000;
    /// Of nodes within nodes.
    std::uint64_t nesting = 10'000;
};

struct ReadOptions {
    /// Definitions and signature hooks to know beside the built-in and the bundled ones.
    Registry registry;
    Limits limits;
    /// Leaves out, unparsed and unchecked, the bundled definitions that are built in under the same name and
    /// version. That is a third of the work for a small program that is only going to be run.
    bool skip_built_in_definitions = false;
};

/// Reads an envelope, or throws `Error`. There is at least one module, and none is validated.
Package read_package(std::string_view envelope, const ReadOptions& options = {});
/// The same from a file, or for `-` from standard input.
Package load_package(const std::string& path, const ReadOptions& options = {});

struct WriteOptions {
    Format format = Format::Binary;
    /// With zstd.
    bool compress = false;
    /// Of the payload before compression. Text repeats every shared term, and so can be vastly larger.
    std::uint64_t max_bytes = Limits().bytes;
};

/// An envelope that reads back as the same package. Throws `Error` for a graph that is so malformed that the
/// format cannot express it.
std::string write_package(const Package& package, const WriteOptions& options = {});
/// The same to a file, which is replaced in one step.
void save_package(const Package& package, const std::string& path, const WriteOptions& options = {});

/// What formats 2 and 41 carry: the package's definitions, then those that its modules use and that not
/// every reader knows.
std::vector<std::shared_ptr<const Extension>> definitions_to_carry(const Package& package);

}  // namespace hugrun
