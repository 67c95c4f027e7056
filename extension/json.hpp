#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hugrun/extension/error.hpp"

namespace hugrun {

/// A place in a parsed JSON document. An accessor that finds the wrong thing throws an `Error` with the
/// place's path. Readers use this and not nlohmann's header, which is slow to compile.
class JsonView {
  public:
    JsonView operator[](std::string_view key) const;
    /// Nothing if the member is absent or null.
    std::optional<JsonView> find(std::string_view key) const;
    std::vector<JsonView> items() const;
    /// In the order of the text.
    std::vector<std::pair<std::string_view, JsonView>> members() const;

    bool is_null() const;
    bool is_array() const;
    bool is_object() const;
    bool is_string() const;
    std::string_view string() const;
    std::uint64_t nat() const;
    std::int64_t integer() const;
    double real() const;
    bool boolean() const;

    /// Without spaces. Members keep their order, and numbers every digit.
    std::string dump() const;
    /// What the document is, and that with the path to this value. Errors start with the latter.
    const std::string& subject() const;
    std::string place() const;
    [[noreturn]] void reject(std::string_view problem) const;

  private:
    friend class JsonDocument;
    struct Root;
    struct Value;

    JsonView(const Root& root, const Value& value) : root_(&root), value_(&value) {}
    const Value* member(std::string_view key) const;
    [[noreturn]] void expected(std::string_view what) const;

    const Root* root_;
    const Value* value_;
};

/// Owns what its views point to. Copies share it.
class JsonDocument {
  public:
    static constexpr std::size_t kMaxDepth = 2000;

    /// Faults, in the text and later in its views, are reported with `code` as faults of `subject`.
    /// Each value and each key takes 16 bytes, and there may be `max_values` of them.
    JsonDocument(std::string_view text, Code code, std::string subject,
                 std::uint64_t max_values = std::uint64_t{1} << 27);

    JsonView root() const;

  private:
    std::shared_ptr<const JsonView::Root> root_;
};

/// The length of the string, array or object that `text` starts with, or of all of it if that never closes.
/// Throws if it nests deeper than `JsonDocument::kMaxDepth`.
std::size_t json_extent(std::string_view text);

/// `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_quoted(std::string_view text);

}  // namespace hugrun
