#include "runtime/modules/module.hpp"

#include <algorithm>

#include "extension/fail.hpp"

namespace hugrun::modules {

bool is_identifier(std::string_view name) {
    const auto is_letter = [](char c) {
        return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    };
    return !name.empty() && is_letter(name[0]) &&
           std::ranges::all_of(name, [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); });
}

Lookup make_lookup(const Term& key, std::span<const Type> inputs, std::span<const Type> outputs) {
    const Signature signature({inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()});
    if (key.is(Form::Nat)) return {key.number(), signature};
    if (!is_identifier(key.text())) {
        fail(Code::Unsupported, "the name of a GPU function must be a C identifier, found {}",
             to_string(key));
    }
    return {std::string(key.text()), signature};
}

std::string to_string(const Lookup& lookup) {
    const auto* name = std::get_if<std::string>(&lookup.key);
    return name != nullptr ? printable(*name)
                           : fmt::format("function {}", std::get<std::uint64_t>(lookup.key));
}

}  // namespace hugrun::modules
