#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>

#include "hugrun/extension/types.hpp"

namespace hugrun {

struct Version {
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    std::uint32_t patch = 0;

    /// Reads `1.2.3`, ignoring a pre-release or build suffix.
    static std::optional<Version> parse(std::string_view text);

    /// Whether this version can stand in for `requested`: no older, with the same major number and, under
    /// 0.x, the same minor number.
    bool satisfies(Version requested) const;

    friend auto operator<=>(const Version&, const Version&) = default;
};

std::string to_string(Version version);

struct TypeDef {
    /// With its extension, as in `tket.gpu.context`.
    std::string qualified_name;
    std::string description;
    std::vector<Term> parameters;
    /// The type is copyable if `bound` says so and so are the arguments that `bound_from` indexes.
    Bound bound = Bound::Copyable;
    std::vector<std::size_t> bound_from;

    Bound bound_for(std::span<const Term> arguments) const;
};

struct OpDef {
    std::string qualified_name;
    Version version;
    std::string description;
    /// Absent where only code can compute the signature.
    std::optional<Scheme> scheme;
    /// Whether upstream computes or checks the signature with code (`"binary": true`).
    bool needs_hook = false;
    /// The graphs that may take its place (`lower_funcs`), each an envelope as the JSON has it.
    std::vector<std::string> lowerings;
};

/// One version of an extension's definitions. Immutable.
class Extension {
  public:
    /// Reads a definition in upstream's JSON format. An `Error` names the JSON path of the fault.
    static std::shared_ptr<const Extension> from_json(std::string_view text);

    const std::string& name() const { return name_; }
    Version version() const { return version_; }
    /// By unqualified name.
    const std::map<std::string, TypeDef, std::less<>>& types() const { return types_; }
    const std::map<std::string, OpDef, std::less<>>& ops() const { return ops_; }

    /// The JSON that this was read from, with the fields that hugrun does not interpret.
    std::string to_json() const;

  private:
    friend class DefinitionReader;
    struct Source;

    std::string name_;
    Version version_;
    std::map<std::string, TypeDef, std::less<>> types_;
    std::map<std::string, OpDef, std::less<>> ops_;
    std::shared_ptr<const Source> source_;
};

/// The two parts of a qualified name, which splits at its last dot.
std::string_view extension_of(std::string_view qualified_name);
std::string_view unqualified(std::string_view qualified_name);

}  // namespace hugrun
