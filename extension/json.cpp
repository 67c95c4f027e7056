#include "extension/json.hpp"

#include <nlohmann/json.hpp>

#include "extension/fail.hpp"

namespace hugrun {

struct JsonView::Root {
    nlohmann::json value;
    Code code;
    std::string subject;
};

namespace {

/// Paths are searched for when a fault is reported, so that reading a sound document never builds one.
bool find_path(const nlohmann::json& here, const nlohmann::json* target, std::string& path) {
    if (&here == target) return true;
    if (!here.is_structured()) return false;
    for (const auto& entry : here.items()) {
        if (find_path(entry.value(), target, path)) {
            path.insert(0, here.is_array() ? "[" + entry.key() + "]" : "." + entry.key());
            return true;
        }
    }
    return false;
}

}  // namespace

std::size_t json_extent(std::string_view text) {
    std::size_t depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char character = text[i];
        if (character == '"') {
            while (++i < text.size() && text[i] != '"') i += text[i] == '\\' ? 1 : 0;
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
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

JsonDocument::JsonDocument(std::string_view text, Code code, std::string subject) {
    json_extent(text);
    auto root = std::make_shared<JsonView::Root>(JsonView::Root{{}, code, std::move(subject)});
    try {
        root->value = nlohmann::json::parse(text);
    } catch (const nlohmann::json::exception& error) {
        const std::string_view what = error.what();
        fail(code, "{} is not valid JSON: {}", root->subject, printable(what.substr(what.find("] ") + 2)));
    }
    root_ = std::move(root);
}

JsonView JsonDocument::root() const { return {*root_, root_->value}; }

void JsonView::reject(std::string_view problem) const {
    std::string path;
    find_path(root_->value, value_, path);
    fail(root_->code, "{}, at ${}: {}", root_->subject, printable(path), problem);
}

void JsonView::expected(std::string_view what) const {
    const std::string found = value_->is_structured() ? fmt::format("an {}", value_->type_name()) : dump();
    reject(fmt::format("expected {}, found {}", what, printable(found)));
}

JsonView JsonView::operator[](std::string_view key) const {
    if (!value_->is_object()) expected("an object");
    const auto member = value_->find(key);
    if (member == value_->end()) reject(fmt::format("\"{}\" is missing", key));
    return {*root_, *member};
}

std::optional<JsonView> JsonView::find(std::string_view key) const {
    if (!value_->is_object()) expected("an object");
    const auto member = value_->find(key);
    if (member == value_->end() || member->is_null()) return std::nullopt;
    return JsonView(*root_, *member);
}

std::vector<JsonView> JsonView::items() const {
    if (!value_->is_array()) expected("an array");
    std::vector<JsonView> items;
    items.reserve(value_->size());
    for (const nlohmann::json& item : *value_) items.push_back({*root_, item});
    return items;
}

std::vector<std::pair<std::string_view, JsonView>> JsonView::members() const {
    if (!value_->is_object()) expected("an object");
    std::vector<std::pair<std::string_view, JsonView>> members;
    for (const auto& [key, value] : value_->get_ref<const nlohmann::json::object_t&>()) {
        members.emplace_back(key, JsonView(*root_, value));
    }
    return members;
}

bool JsonView::is_null() const { return value_->is_null(); }
bool JsonView::is_array() const { return value_->is_array(); }
bool JsonView::is_object() const { return value_->is_object(); }
bool JsonView::is_string() const { return value_->is_string(); }

std::string_view JsonView::string() const {
    if (!value_->is_string()) expected("a string");
    return value_->get_ref<const std::string&>();
}

std::uint64_t JsonView::nat() const {
    if (!value_->is_number_unsigned()) expected("a whole number from 0 to 2^64 - 1");
    return value_->get<std::uint64_t>();
}

std::int64_t JsonView::integer() const {
    if (!value_->is_number_integer() || (value_->is_number_unsigned() && nat() > INT64_MAX)) {
        expected("a whole number from -2^63 to 2^63 - 1");
    }
    return value_->get<std::int64_t>();
}

double JsonView::real() const {
    if (!value_->is_number()) expected("a number");
    return value_->get<double>();
}

bool JsonView::boolean() const {
    if (!value_->is_boolean()) expected("true or false");
    return value_->get<bool>();
}

std::string JsonView::dump() const { return value_->dump(); }

}  // namespace hugrun
