#include "runtime/vm/arguments.hpp"

#include <algorithm>
#include <cmath>

#include "extension/fail.hpp"
#include "extension/json.hpp"
#include "extension/listing.hpp"

namespace hugrun::vm {
namespace {

bool is_bool(const Type& type) { return type == types::boolean() || type.text() == "tket.bool.bool"; }
bool is_scalar(const Type& type) {
    return is_bool(type) || type == types::float64() || type == types::usize() || types::log_width(type);
}

bool is_array(const Type& type) {
    return type.text() == "collections.array.array" || type.text() == "collections.borrow_arr.borrow_array";
}

/// The floats that JSON lacks are given as strings.
double read_real(JsonView json) {
    const std::string_view word = json.is_string() ? json.string() : "";
    if (word == "NaN") return NAN;
    if (word == "Infinity") return INFINITY;
    return word == "-Infinity" ? -INFINITY : json.real();
}

/// HUGR's integers have no sign, so both readings of the width are accepted.
Word read_scalar(const Type& type, JsonView json) {
    if (is_bool(type)) return json.boolean() ? 1 : 0;
    if (type == types::float64()) return from_real(read_real(json));
    if (type == types::usize()) return json.nat();
    const unsigned spare = 64 - (1U << *types::log_width(type));
    const bool negative = json.real() < 0;
    const Word word = negative ? static_cast<Word>(json.integer()) : json.nat();
    if ((negative ? static_cast<Word>(as_signed(word << spare) >> spare) : word << spare >> spare) != word) {
        json.reject(fmt::format("{} does not fit in {}", json.dump(), to_string(type)));
    }
    return word << spare >> spare;
}

std::string listed(std::span<const Parameter> parameters) {
    const std::string text = with_commas(
        parameters, [](const Parameter& each) { return each.name + ": " + to_string(each.type); });
    return text.empty() ? "none" : printable(text);
}

}  // namespace

bool can_be_argument(const Type& type) { return is_scalar(is_array(type) ? type[1] : type); }

Arguments parse_arguments(std::span<const Parameter> parameters,
                          const std::map<std::string, std::string>& given) {
    for (const auto& [name, text] : given) {
        if (std::ranges::find(parameters, name, &Parameter::name) != parameters.end()) continue;
        fail(Code::InvalidOption, "the program has no argument named {}; it takes {}", printable(name),
             listed(parameters));
    }
    Arguments arguments;
    for (const auto& [name, type] : parameters) {
        if (!given.contains(name)) {
            fail(Code::InvalidOption, "the argument {} is missing; the program takes {}", printable(name),
                 listed(parameters));
        }
        const JsonDocument json(given.at(name), Code::InvalidOption, "the argument " + printable(name));
        const std::vector<JsonView> items = is_array(type) ? json.root().items() : std::vector{json.root()};
        if (is_array(type) && items.size() != type[0].number()) {
            json.root().reject(
                fmt::format("expected {}, found {}", counted(type[0].number(), "item"), items.size()));
        }
        std::vector<Word>& words = arguments.emplace_back();
        for (const JsonView item : items) words.push_back(read_scalar(is_array(type) ? type[1] : type, item));
    }
    return arguments;
}

}  // namespace hugrun::vm
