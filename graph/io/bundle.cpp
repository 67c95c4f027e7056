#include "graph/io/bundle.hpp"

#include <algorithm>

#include "extension/built_in.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"

namespace hugrun {
namespace {

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpaces = " \t\r\n";
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpaces)));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// The items or members of an array or object; none if `text` is not one.
std::vector<std::string_view> parts(std::string_view text, char open, char close) {
    if (!text.starts_with(open) || !text.ends_with(close)) return {};
    std::vector<std::string_view> found;
    std::size_t start = 1;
    for (std::size_t i = 1; i < text.size(); ++i) {
        if (text[i] == '"' || text[i] == '[' || text[i] == '{') {
            i += json_extent(text.substr(i)) - 1;
        } else if (text[i] == ',' || i + 1 == text.size()) {
            found.push_back(trimmed(text.substr(start, i - start)));
            start = i + 1;
        }
    }
    return start == text.size() ? found : std::vector<std::string_view>();
}

/// The text between the quotes of a member's value.
std::string_view string_member(std::span<const std::string_view> members, std::string_view quoted_key) {
    for (const std::string_view member : members) {
        if (!member.starts_with(quoted_key) || !member.ends_with('"')) continue;
        const std::string_view value = member.substr(member.find('"', quoted_key.size()) + 1);
        return value.substr(0, value.size() - 1);
    }
    return {};
}

bool is_built_in(std::string_view definition) {
    const std::vector<std::string_view> members = parts(definition, '{', '}');
    const std::optional<Version> version = Version::parse(string_member(members, "\"version\""));
    return std::ranges::count(built_in_versions(string_member(members, "\"name\"")), version) != 0;
}

}  // namespace

std::optional<std::string> without_built_in(std::string_view definitions) {
    std::vector<std::string_view> all = parts(trimmed(definitions), '[', ']');
    if (all.empty()) return std::nullopt;
    std::erase_if(all, is_built_in);
    return "[" + separated_by(",", all) + "]";
}

}  // namespace hugrun
