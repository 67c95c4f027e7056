#include "extension/json.hpp"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>

#include "extension/fail.hpp"

namespace hugrun {

/// A document is one array of these, in the order of the text: an array is followed by its items, and an
/// object by its keys and values in turn. That takes a fraction of the time and memory of a tree.
struct JsonView::Value {
    enum Kind : std::uint8_t { Null, Boolean, Nat, Negative, Real, String, Array, Object };

    /// The value after this one and all that it holds.
    const Value* end() const { return this + (kind >= Array ? number : 1); }

    Kind kind;
    /// The length of a string, or of a real number's digits.
    std::uint32_t length;
    /// The value itself; where the text starts in `Root::texts`; or how many values a container spans.
    std::uint64_t number;
};

/// Its methods up to `parse_error` are the events of nlohmann's parser.
struct JsonView::Root {
    bool null() { return add(Value::Null, 0); }
    bool boolean(bool value) { return add(Value::Boolean, value ? 1 : 0); }
    bool number_integer(std::int64_t value) { return add(Value::Negative, value); }
    bool number_unsigned(std::uint64_t value) { return add(Value::Nat, value); }
    bool number_float(double /*value*/, std::string digits) {
        std::ranges::replace(digits, ',', '.');  // The parser spells the point as the locale does.
        return add_text(Value::Real, digits);
    }
    bool string(const std::string& text) { return add_text(Value::String, text); }
    bool key(const std::string& text) { return string(text); }
    static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
    bool start_array(std::size_t /*size*/) { return start(Value::Array); }
    bool start_object(std::size_t /*size*/) { return start(Value::Object); }
    bool end_object() { return end_array(); }
    bool end_array() {
        values[open.back()].number = values.size() - open.back();
        open.pop_back();
        return true;
    }
    bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                     const std::exception& error) const {
        const std::string_view what = error.what();
        fail(code, "{} is not valid JSON: {}", subject, printable(what.substr(what.find("] ") + 2)));
    }

    bool add(Value::Kind kind, std::uint64_t number, std::uint32_t length = 0) {
        if (values.size() == max_values) {
            fail(Code::LimitExceeded, "{} holds more than {} JSON values", subject, max_values);
        }
        values.push_back({kind, length, number});
        return true;
    }

    bool add_text(Value::Kind kind, std::string_view text) {
        if (text.size() > UINT32_MAX) fail(Code::LimitExceeded, "{} holds a string of 4 GiB", subject);
        texts += text;
        return add(kind, texts.size() - text.size(), static_cast<std::uint32_t>(text.size()));
    }

    bool start(Value::Kind kind) {
        if (open.size() == JsonDocument::kMaxDepth) {
            fail(Code::LimitExceeded, "{} is nested more than {} deep", subject, JsonDocument::kMaxDepth);
        }
        open.push_back(values.size());
        return add(kind, 0);
    }

    std::string_view text(const Value& value) const { return {texts.data() + value.number, value.length}; }

    /// Paths are searched for when a fault is reported, so that reading a sound document never builds one.
    std::string path_to(const Value* target) const {
        std::string path;
        for (const Value* here = values.data(); here != target;) {
            const std::size_t keys = here->kind == Value::Object ? 1 : 0;
            std::size_t index = 0;
            for (++here; here[keys].end() <= target; here = here[keys].end()) ++index;
            path += keys != 0 ? fmt::format(".{}", text(*here)) : fmt::format("[{}]", index);
            here += keys;
        }
        return path;
    }

    void dump(const Value& value, std::string& out) const {
        switch (value.kind) {
            case Value::Null: out += "null"; return;
            case Value::Boolean: out += value.number != 0 ? "true" : "false"; return;
            case Value::Nat: out += std::to_string(value.number); return;
            case Value::Negative: out += std::to_string(static_cast<std::int64_t>(value.number)); return;
            case Value::Real: out += text(value); return;
            case Value::String: out += json_quoted(text(value)); return;
            case Value::Array:
            case Value::Object: break;
        }
        const bool is_object = value.kind == Value::Object;
        out += is_object ? '{' : '[';
        std::size_t index = 0;
        for (const Value* item = &value + 1; item != value.end(); item = item->end(), ++index) {
            if (index > 0) out += is_object && index % 2 == 1 ? ':' : ',';
            dump(*item, out);
        }
        out += is_object ? '}' : ']';
    }

    Code code;
    std::string subject;
    std::uint64_t max_values;
    std::vector<Value> values = {};
    std::string texts = {};
    std::vector<std::size_t> open = {};
};

std::size_t json_extent(std::string_view text) {
    std::size_t depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char character = text[i];
        if (character == '"') {
            while (++i < text.size() && text[i] != '"') i += text[i] == '\\' ? 1 : 0;
            if (depth == 0) return std::min(i + 1, text.size());
        } else if (character == '[' || character == '{') {
            if (++depth > JsonDocument::kMaxDepth) {
                fail(Code::LimitExceeded, "JSON is nested more than {} deep", JsonDocument::kMaxDepth);
            }
        } else if ((character == ']' || character == '}') && depth-- <= 1) {
            return i + 1;
        }
    }
    return text.size();
}

std::string json_quoted(std::string_view text) {
    const auto is_plain = [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) return '"' + std::string(text) + '"';
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JsonDocument::JsonDocument(std::string_view text, Code code, std::string subject, std::uint64_t max_values) {
    auto root = std::make_shared<JsonView::Root>(JsonView::Root{code, std::move(subject), max_values});
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
        fail(code, "{} seems to be UTF-16 or UTF-32 text: save it as UTF-8", root->subject);
    }
    // The parser would take it for the end of the text.
    if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
        fail(code, "{} is not valid JSON: byte {} is zero, as in UTF-16 or binary data", root->subject, zero);
    }
    nlohmann::json::sax_parse(text, root.get());
    root_ = std::move(root);
}

JsonView JsonDocument::root() const { return {*root_, root_->values.front()}; }

const std::string& JsonView::subject() const { return root_->subject; }

std::string JsonView::place() const {
    return fmt::format("{}, at ${}", subject(), printable(root_->path_to(value_)));
}

void JsonView::reject(std::string_view problem) const { fail(root_->code, "{}: {}", place(), problem); }

void JsonView::expected(std::string_view what) const {
    const std::string found = is_array() ? "an array" : is_object() ? "an object" : printable(dump());
    reject(fmt::format("expected {}, found {}", what, found));
}

const JsonView::Value* JsonView::member(std::string_view key) const {
    if (!is_object()) expected("an object");
    const Value* found = nullptr;
    for (const Value* entry = value_ + 1; entry != value_->end(); entry = entry[1].end()) {
        if (root_->text(*entry) != key) continue;
        if (found != nullptr) reject(fmt::format("\"{}\" is given twice", key));
        found = entry + 1;
    }
    return found;
}

JsonView JsonView::operator[](std::string_view key) const {
    const Value* found = member(key);
    if (found == nullptr) reject(fmt::format("\"{}\" is missing", key));
    return {*root_, *found};
}

std::optional<JsonView> JsonView::find(std::string_view key) const {
    const Value* found = member(key);
    if (found == nullptr || found->kind == Value::Null) return std::nullopt;
    return JsonView(*root_, *found);
}

std::vector<JsonView> JsonView::items() const {
    if (!is_array()) expected("an array");
    std::vector<JsonView> items;
    for (const Value* item = value_ + 1; item != value_->end(); item = item->end()) {
        items.push_back({*root_, *item});
    }
    return items;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::members() const {
    if (!is_object()) expected("an object");
    std::vector<std::pair<std::string_view, JsonView>> members;
    for (const Value* entry = value_ + 1; entry != value_->end(); entry = entry[1].end()) {
        members.emplace_back(root_->text(*entry), JsonView(*root_, entry[1]));
    }
    return members;
}

bool JsonView::is_null() const { return value_->kind == Value::Null; }
bool JsonView::is_array() const { return value_->kind == Value::Array; }
bool JsonView::is_object() const { return value_->kind == Value::Object; }
bool JsonView::is_string() const { return value_->kind == Value::String; }

std::string_view JsonView::string() const {
    if (!is_string()) expected("a string");
    return root_->text(*value_);
}

std::uint64_t JsonView::nat() const {
    if (value_->kind != Value::Nat) expected("a whole number from 0 to 2^64 - 1");
    return value_->number;
}

std::int64_t JsonView::integer() const {
    if (value_->kind != Value::Negative && (value_->kind != Value::Nat || value_->number > INT64_MAX)) {
        expected("a whole number from -2^63 to 2^63 - 1");
    }
    return static_cast<std::int64_t>(value_->number);
}

double JsonView::real() const {
    if (value_->kind == Value::Nat) return static_cast<double>(nat());
    if (value_->kind == Value::Negative) return static_cast<double>(integer());
    if (value_->kind != Value::Real) expected("a number");
    const std::string_view digits = root_->text(*value_);
    double value = 0;  // The parser refuses what is too large, and what is too small leaves this.
    std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return value;
}

bool JsonView::boolean() const {
    if (value_->kind != Value::Boolean) expected("true or false");
    return value_->number != 0;
}

std::string JsonView::dump() const {
    std::string text;
    root_->dump(*value_, text);
    return text;
}

}  // namespace hugrun
