#include "extension/fail.hpp"

namespace hugrun {

std::string_view to_string(Code code) {
#define HUGRUN_ROW(enumerator, name) name,
    constexpr std::string_view kNames[] = {HUGRUN_CODES(HUGRUN_ROW)};
#undef HUGRUN_ROW
    return kNames[static_cast<std::size_t>(code)];
}

Mismatch::Mismatch(Code code, const std::string& message, std::string expected, std::string found)
    : Error(code, message),
      sides_(std::make_shared<std::pair<std::string, std::string>>(std::move(expected), std::move(found))) {}

void fail_with(Code code, fmt::string_view format, fmt::format_args arguments) {
    throw Error(code, fmt::vformat(format, arguments));
}

std::string printable(std::string_view text) {
    constexpr std::size_t kLongest = 300;
    std::string result;
    for (const char character : text) {
        const auto byte = static_cast<unsigned char>(character);
        const bool continues_character = (byte & 0xc0) == 0x80;
        if (result.size() >= kLongest + (continues_character ? 3 : 0)) return result + "...";
        if (byte < 0x20 || byte == 0x7f) {
            result += fmt::format("\\x{:02x}", byte);
        } else {
            result += character;
        }
    }
    return result;
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace hugrun
