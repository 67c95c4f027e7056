#include "hugrun/runtime/shot.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "extension/fail.hpp"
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

std::string to_string(const StackFrame& frame) {
    return fmt::format("in {}, at {}", printable(frame.function),
                       frame.source ? to_string(*frame.source) : fmt::format("node {}", frame.node.index));
}

std::string describe_panic(const Shot& shot) {
    std::string text =
        fmt::format("shot {} panicked with code {}: {}", shot.index, shot.code, printable(shot.message));
    for (auto frame = shot.stack.begin(); frame != shot.stack.end();) {
        text += "\n  " + to_string(*frame);
        const auto next =
            std::find_if(frame, shot.stack.end(), [&](const StackFrame& other) { return other != *frame; });
        if (next - frame > 1) text += fmt::format(" ({} times)", next - frame);
        frame = next;
    }
    if (shot.calls_left_out > 0)
        text += fmt::format("\n  and {} between these", counted(shot.calls_left_out, "more call"));
    return text;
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
