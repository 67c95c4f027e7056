#include "hugrun/runtime/shot.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "extension/json.hpp"

namespace hugrun {
namespace {

struct JsonWriter {
    std::string text;

    void operator()(bool value) { text += value ? "true" : "false"; }
    void operator()(std::int64_t value) { digits(value); }
    void operator()(std::uint64_t value) { digits(value); }

    void operator()(double value) {
        if (!std::isfinite(value)) {
            text += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
            return;
        }
        const std::size_t start = text.size();
        digits(value);
        if (text.find_first_of(".e", start) == std::string::npos) text += ".0";
    }

    void operator()(const std::string& value) {
        const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
        if (std::ranges::all_of(value, is_plain)) {
            text.append(1, '"').append(value).append(1, '"');
        } else {
            text += json_quoted(value);
        }
    }

    void operator()(const Datum& datum) { std::visit(*this, datum.value); }

    void operator()(const Datum::List& items) {
        text += '[';
        for (const Datum& item : items) {
            separate();
            (*this)(item);
        }
        text += ']';
    }

    template <class Value>
    void entry(const std::string& tag, const Value& value) {
        separate();
        text += '[';
        (*this)(tag);
        separate();
        (*this)(value);
        text += ']';
    }

    void separate() {
        if (text.back() != '[') text += ", ";
    }

    template <class Number>
    void digits(Number value) {
        char buffer[32];
        text.append(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
    }
};

}  // namespace

std::string to_json(const Datum& datum) {
    JsonWriter writer;
    writer(datum);
    return std::move(writer.text);
}

std::string to_json(const Shot& shot) {
    JsonWriter writer{"["};
    for (const Output& output : shot.outputs) writer.entry(output.tag, output.datum);
    if (!shot.returned.empty()) writer.entry("return", shot.returned);
    if (shot.ending != Ending::Returned) {
        writer.entry((shot.ending == Ending::Exited ? "exit: " : "panic: ") + shot.message, shot.code);
    }
    writer.text += ']';
    return std::move(writer.text);
}

}  // namespace hugrun
