// How the targets whose inputs are JSON change them.

#include <algorithm>
#include <random>

#include "extension/json.hpp"
#include "fuzz/exercise.hpp"
#include "hugrun/extension/error.hpp"

namespace hugrun::fuzz {
namespace {

/// Some member's value, or an array's first item. Empty if the choice falls on none.
std::string_view any_value(std::string_view json, std::minstd_rand& random) {
    const std::size_t mark = json.find_first_of(":[", random() % json.size());
    const std::string_view rest = json.substr(std::min(mark, json.size() - 1) + 1);
    const bool is_nested = rest.starts_with('[') || rest.starts_with('{');
    return rest.substr(0, is_nested ? json_extent(rest) : rest.find_first_of(",]}"));
}

/// The text with one value in place of another, which prefers one that starts alike.
std::string transplant(std::string_view json, std::minstd_rand& random) {
    const std::string_view old = any_value(json, random);
    std::string_view fresh = any_value(json, random);
    const auto alike = [&] {
        return fresh.substr(0, old.starts_with('{') ? 4 : 1) == old.substr(0, old.starts_with('{') ? 4 : 1);
    };
    for (int tries = 0; tries < 8 && !alike(); ++tries) fresh = any_value(json, random);
    const bool is_number = !old.empty() && old[0] >= '0' && old[0] <= '9';
    return std::string(json).replace(old.data() - json.data(), old.size(),
                                     is_number ? std::to_string(random() % 40) : std::string(fresh));
}

}  // namespace
}  // namespace hugrun::fuzz

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t capacity);

/// Most changes to bytes never pass the parser, so three times in four this moves whole values instead.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t capacity,
                                               unsigned seed) {
    std::minstd_rand random(seed);
    try {
        if (size > 0 && random() % 4 != 0) {
            const std::string json = hugrun::fuzz::transplant(hugrun::fuzz::as_text(data, size), random);
            if (json.size() <= capacity) return std::ranges::copy(json, data).out - data;
        }
    } catch (const hugrun::Error&) {
        // It nests too deep to find a value's end.
    }
    return LLVMFuzzerMutate(data, size, capacity);
}
