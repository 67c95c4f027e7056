#include "runtime/bytecode/arguments.hpp"

#include <algorithm>

#include "extension/fail.hpp"
#include "extension/listing.hpp"
#include "extension/spelling.hpp"
#include "runtime/bytecode/argument_rows.hpp"

namespace hugrun::bytecode {
namespace {

bool is_bool(const Type& type) { return type == types::boolean() || type.text() == "tket.bool.bool"; }
bool is_scalar(const Type& type) {
    return is_bool(type) || type == types::float64() || type == types::usize() || types::log_width(type);
}

bool is_array(const Type& type) {
    return type.text() == "collections.array.array" || type.text() == "collections.borrow_arr.borrow_array";
}

[[noreturn]] void reject(const std::string& place, std::string_view wanted, std::string_view found) {
    fail(Code::InvalidOption, "{}: expected {}, found '{}'", place, wanted, printable(found));
}

/// HUGR's integers have no sign, so both readings of the width are accepted.
Word read_integer(const Type& type, std::string_view text, const std::string& place) {
    const bool is_negative = text.starts_with('-') && type != types::usize();
    const std::optional<Word> size = read_whole_number(text.substr(is_negative ? 1 : 0));
    const Word largest = UINT64_MAX >> (64 - (1U << types::log_width(type).value_or(6)));
    if (!size || *size > (is_negative ? largest / 2 + 1 : largest))
        reject(place, "a whole number that fits in " + to_string(type), text);
    return (is_negative ? -*size : *size) & largest;
}

Word read_scalar(const Type& type, std::string_view text, const std::string& place) {
    if (is_bool(type)) {
        const std::string word = lower_case(text);
        if (word != "true" && word != "false") reject(place, "true or false", text);
        return word == "true" ? 1 : 0;
    }
    if (type != types::float64()) return read_integer(type, text, place);
    // JSON has NaN and the infinities only as strings.
    const bool is_quoted = text.size() > 2 && text.starts_with('"') && text.ends_with('"');
    const std::optional<double> real = read_real_number(is_quoted ? text.substr(1, text.size() - 2) : text);
    if (!real) reject(place, "a number", text);
    return from_real(*real);
}

/// Splits an array as JSON, Python or NumPy prints it. The brackets may be left out.
std::vector<std::string_view> items_of(std::string_view text) {
    if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
        text = trimmed(text.substr(1, text.size() - 2));
    const std::string_view separators = text.find(',') != std::string_view::npos ? "," : " \t\r\n";
    std::vector<std::string_view> items;
    while (!text.empty()) {
        items.push_back(trimmed(text.substr(0, text.find_first_of(separators))));
        text = trimmed(text.substr(std::min(text.find_first_of(separators), text.size() - 1) + 1));
    }
    return items;
}

std::vector<Word> read_argument(const Type& type, std::string_view text, const std::string& place) {
    if (!is_array(type)) return {read_scalar(type, text, place)};
    std::vector<Word> words;
    for (const std::string_view item : items_of(text))
        words.push_back(read_scalar(type[1], item, fmt::format("{}, at $[{}]", place, words.size())));
    if (words.size() != type[0].number()) {
        fail(Code::InvalidOption, "{}: expected {}, found {}", place, counted(type[0].number(), "item"),
             words.size());
    }
    return words;
}

template <class Value>
std::vector<Word> read_rows(const Parameter& parameter, const std::vector<Value>& values, std::uint64_t shots,
                            const std::string& place) {
    const std::uint64_t length = length_of(parameter).value_or(1);
    if (length == 0 ? !values.empty() : values.size() % length != 0 || values.size() / length != shots) {
        fail(Code::InvalidOption, "{}: expected {} for each of {}, found {}", place, counted(length, "value"),
             counted(shots, "shot"), values.size());
    }
    const Type& type = is_array(parameter.type) ? parameter.type[1] : parameter.type;
    const bool is_real = type == types::float64();
    const bool is_bit = is_bool(type);
    const bool takes_any_integer = types::log_width(type) == 6;
    std::vector<Word> words;
    words.reserve(values.size());
    for (const Value value : values) {
        if (is_real && !std::is_same_v<Value, bool>) {
            words.push_back(from_real(static_cast<double>(value)));
        } else if (std::is_same_v<Value, bool> ? is_bit : takes_any_integer && std::is_integral_v<Value>) {
            words.push_back(static_cast<Word>(value));
        } else {
            // The other pairs of types are rare, and follow the rules for text.
            words.push_back(read_scalar(type, fmt::format("{}", value),
                                        fmt::format("{}, in row {}", place, words.size() / length)));
        }
    }
    return words;
}

std::string listed(std::span<const Parameter> parameters) {
    const std::string text = with_commas(
        parameters, [](const Parameter& each) { return each.name + ": " + to_string(each.type); });
    return text.empty() ? "none" : printable(text);
}

}  // namespace

bool can_be_argument(const Type& type) { return is_scalar(is_array(type) ? type[1] : type); }

std::optional<std::uint64_t> length_of(const Parameter& parameter) {
    return is_array(parameter.type) ? std::optional(parameter.type[0].number()) : std::nullopt;
}

Arguments parse_arguments(std::span<const Parameter> parameters,
                          const std::map<std::string, std::string>& given) {
    return parse_argument_rows(parameters, {.arguments = given});
}

Arguments parse_argument_rows(std::span<const Parameter> parameters, const RunOptions& options) {
    const auto require_known = [&](const auto& given) {
        for (const auto& [name, value] : given) {
            if (std::ranges::find(parameters, name, &Parameter::name) != parameters.end()) continue;
            fail(Code::InvalidOption, "the program has no argument named {}; it takes {}", printable(name),
                 listed(parameters));
        }
    };
    require_known(options.arguments);
    require_known(options.shot_arguments);
    Arguments arguments;
    for (const Parameter& parameter : parameters) {
        const std::string place = "the argument " + printable(parameter.name);
        const auto text = options.arguments.find(parameter.name);
        const auto rows = options.shot_arguments.find(parameter.name);
        if (rows != options.shot_arguments.end()) {
            if (text != options.arguments.end()) fail(Code::InvalidOption, "{} is given twice", place);
            const auto read = [&](const auto& values) {
                return read_rows(parameter, values, options.shots, place);
            };
            arguments.push_back(std::visit(read, rows->second));
        } else if (text != options.arguments.end()) {
            arguments.push_back(read_argument(parameter.type, trimmed(text->second), place));
        } else {
            fail(Code::InvalidOption, "{} is missing; the program takes {}", place, listed(parameters));
        }
    }
    return arguments;
}

}  // namespace hugrun::bytecode
