#pragma once

#include "hugrun/graph/package.hpp"

namespace hugrun {

/// How a file stores its package.
struct EnvelopeSummary {
    /// The number in the header; nothing for JSON without a header.
    std::optional<unsigned> format;
    bool is_compressed = false;
};

/// Of a file that `read_package` accepts.
EnvelopeSummary summarise_envelope(std::string_view envelope);
/// Such as "2 (binary with extensions), compressed with zstd".
std::string to_string(const EnvelopeSummary& envelope);

struct FunctionSummary {
    std::string name;
    Scheme scheme;
    Visibility visibility = Visibility::Private;
    bool is_defined = false;
    /// Itself and all that it contains.
    std::size_t nodes = 0;
};

struct ModuleSummary {
    /// The name and version of what wrote it; empty if it does not say.
    std::string generator;
    std::string generator_version;
    /// A function's name, or words for a node within one; nothing if none is marked.
    std::optional<std::string> entry_point;
    std::size_t nodes = 0;
    std::size_t edges = 0;
    std::vector<FunctionSummary> functions;
};

struct ExtensionSummary {
    std::string name;
    /// The one that the graph names or, if it names none, resolves to. Nothing if neither.
    std::optional<Version> version;
    /// By an op or a type. A package may carry definitions that it does not use.
    bool is_used = false;
    /// Where there is a definition: in the package, in hugrun, or only in the registry that it was read with.
    bool is_bundled = false;
    bool is_built_in = false;
    bool is_supplied = false;
};

struct PackageSummary {
    std::vector<ModuleSummary> modules;
    /// By name, then version.
    std::vector<ExtensionSummary> extensions;
    /// How many nodes have each op, by qualified name or by kind, the commonest first.
    std::vector<std::pair<std::string, std::size_t>> op_counts;
};

/// The package need not be valid.
PackageSummary summarise(const Package& package);

}  // namespace hugrun
