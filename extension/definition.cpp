#include "hugrun/extension/definition.hpp"

#include <charconv>

#include "extension/fail.hpp"

namespace hugrun {

std::optional<Version> Version::parse(std::string_view text) {
    text = text.substr(0, text.find_first_of("-+"));
    Version version;
    const char* next = text.data();
    const char* const end = next + text.size();
    for (std::uint32_t* part : {&version.major, &version.minor, &version.patch}) {
        if (part != &version.major && (next == end || *next++ != '.')) return std::nullopt;
        const auto [rest, error] = std::from_chars(next, end, *part);
        if (error != std::errc{}) return std::nullopt;
        next = rest;
    }
    return next == end ? std::optional(version) : std::nullopt;
}

bool Version::satisfies(Version requested) const {
    return major == requested.major && (major != 0 || minor == requested.minor) && *this >= requested;
}

std::string to_string(Version version) {
    return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
}

Bound TypeDef::bound_for(std::span<const Term> arguments) const {
    for (const std::size_t index : bound_from) {
        if (index < arguments.size() && !arguments[index].is_copyable()) return Bound::Linear;
    }
    return bound;
}

std::string_view extension_of(std::string_view qualified_name) {
    const std::size_t dot = qualified_name.rfind('.');
    return qualified_name.substr(0, dot == std::string_view::npos ? 0 : dot);
}

std::string_view unqualified(std::string_view qualified_name) {
    return qualified_name.substr(qualified_name.rfind('.') + 1);
}

}  // namespace hugrun
