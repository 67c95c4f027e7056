// A key is the shot's entries in turn, as its JSON lists them. Each is a number, which holds its tag and its
// form, and then:
// - nothing, for a boolean;
// - the length and the bits, the first in the highest place, for a list of booleans;
// - otherwise the length and the text of its JSON. Text does not tell an integer's type, so the value
//   goes into the details too.

#include "runtime/program/packed_shots.hpp"

#include <algorithm>
#include <bit>

namespace hugrun {
namespace {

enum Form : std::uint8_t { kFalse, kTrue, kBits, kText, kForms };

void put(std::string& bytes, std::uint64_t number) {
    for (; number >= 128; number >>= 7) bytes.push_back(static_cast<char>(number | 128));
    bytes.push_back(static_cast<char>(number));
}

std::string_view take_bytes(std::string_view& bytes, std::size_t count) {
    return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

std::uint64_t take(std::string_view& bytes) {
    std::uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        const auto byte = static_cast<std::uint8_t>(take_bytes(bytes, 1)[0]);
        number |= std::uint64_t{byte & 127U} << shift;
        if (byte < 128) return number;
    }
}

void put_datum(std::string& bytes, const Datum& datum) {
    put(bytes, datum.value.index());
    const auto put_value = [&]<class T>(const T& value) {
        if constexpr (std::same_as<T, Datum::List>) {
            put(bytes, value.size());
            for (const Datum& item : value) put_datum(bytes, item);
        } else if constexpr (std::same_as<T, std::string>) {
            put(bytes, value.size());
            bytes += value;
        } else if constexpr (std::same_as<T, bool>) {
            put(bytes, value ? 1 : 0);
        } else {
            put(bytes, std::bit_cast<std::uint64_t>(value));
        }
    };
    std::visit(put_value, datum.value);
}

Datum take_datum(std::string_view& bytes) {
    const std::uint64_t index = take(bytes);
    const std::uint64_t number = take(bytes);
    switch (index) {
        case 0: return {number != 0};
        case 1: return {std::bit_cast<std::int64_t>(number)};
        case 2: return {number};
        case 3: return {std::bit_cast<double>(number)};
        case 4: return {std::string(take_bytes(bytes, number))};
    }
    Datum::List items(number);
    for (Datum& item : items) item = take_datum(bytes);
    return {std::move(items)};
}

struct Entry {
    std::uint64_t tag;
    Form form;
    std::uint64_t length = 0;
    std::string_view payload = {};

    friend bool operator==(const Entry&, const Entry&) = default;

    /// Returns the value of an entry that is not text.
    Datum booleans() const {
        if (form != kBits) return {form == kTrue};
        Datum::List items(length);
        for (std::size_t i = 0; i < length; ++i) items[i].value = (payload[i / 8] & 128 >> i % 8) != 0;
        return {std::move(items)};
    }
    /// A text ends with its entry's closing bracket, so that 1 sorts after 12, as it does in the JSON.
    std::string text() const { return form == kText ? std::string(payload) : to_json(booleans()) + ']'; }
};

Entry take_entry(std::string_view& key) {
    const std::uint64_t number = take(key);
    Entry entry{number / kForms, static_cast<Form>(number % kForms)};
    if (entry.form < kBits) return entry;
    entry.length = take(key);
    entry.payload = take_bytes(key, entry.form == kBits ? (entry.length + 7) / 8 : entry.length);
    return entry;
}

bool is_boolean(const Datum& datum) { return std::holds_alternative<bool>(datum.value); }

}  // namespace

void ShotPacker::pack_entry(const std::string& tag, const Datum& datum, std::string& key,
                            std::string& details) {
    if (tags_.empty() || tags_[recent_] != tag) {
        const auto [found, is_new] = numbers_.try_emplace(tag, tags_.size());
        if (is_new) tags_.push_back(tag);
        recent_ = found->second;
    }
    const std::uint64_t number = recent_ * kForms;
    if (is_boolean(datum)) return put(key, number + (std::get<bool>(datum.value) ? kTrue : kFalse));
    const auto* const items = std::get_if<Datum::List>(&datum.value);
    if (items != nullptr && std::ranges::all_of(*items, is_boolean)) {
        put(key, number + kBits);
        put(key, items->size());
        for (std::size_t i = 0; i < items->size(); ++i) {
            if (i % 8 == 0) key.push_back(0);
            if (std::get<bool>((*items)[i].value)) key.back() = static_cast<char>(key.back() | 128 >> i % 8);
        }
        return;
    }
    const std::string text = to_json(datum) + ']';
    put(key, number + kText);
    put(key, text.size());
    key += text;
    put_datum(details, datum);
}

std::string ShotPacker::pack(const Shot& shot, std::string& details) {
    std::string key;
    details.clear();
    put(details, static_cast<std::uint64_t>(shot.ending));
    put(details, shot.returned.empty() ? 0 : 1);
    for (const Output& output : shot.outputs) pack_entry(output.tag, output.datum, key, details);
    if (!shot.returned.empty()) pack_entry("return", {shot.returned}, key, details);
    if (shot.ending != Ending::Returned)
        pack_entry((shot.ending == Ending::Exited ? "exit: " : "panic: ") + shot.message, {shot.code}, key,
                   details);
    key.shrink_to_fit();
    return key;
}

Shot ShotPacker::unpack(std::string_view key, std::string_view details) const {
    Shot shot{.ending = static_cast<Ending>(take(details))};
    const bool returns = take(details) != 0;
    std::vector<Output>& entries = shot.outputs;
    while (!key.empty()) {
        const Entry entry = take_entry(key);
        entries.push_back({tags_[entry.tag], entry.form == kText ? take_datum(details) : entry.booleans()});
    }
    if (shot.ending != Ending::Returned) {
        shot.message = entries.back().tag.substr(entries.back().tag.find(' ') + 1);
        shot.code = std::get<std::uint64_t>(entries.back().datum.value);
        entries.pop_back();
    }
    if (returns) {
        shot.returned = std::move(std::get<Datum::List>(entries.back().datum.value));
        entries.pop_back();
    }
    return shot;
}

bool ShotPacker::is_before(std::string_view a, std::string_view b) const {
    while (!a.empty() && !b.empty()) {
        const Entry first = take_entry(a);
        const Entry second = take_entry(b);
        if (first == second) continue;
        if (first.tag != second.tag)
            return to_json(Datum{tags_[first.tag]}) < to_json(Datum{tags_[second.tag]});
        if (first.form < kBits && second.form < kBits) return first.form == kFalse;
        const bool are_alike =
            first.form == second.form && (first.form == kText || first.length == second.length);
        return are_alike ? first.payload < second.payload : first.text() < second.text();
    }
    // The bracket that ends a shot sorts after whatever starts another entry.
    return !a.empty();
}

}  // namespace hugrun
