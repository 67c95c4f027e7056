#include "extension/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace hugrun {

namespace base64 = boost::beast::detail::base64;

std::optional<std::string> decode_base64(std::string_view text) {
    std::string data(base64::decoded_size(text.size()) + 3, '\0');
    const auto [written, read] = base64::decode(data.data(), text.data(), text.size());
    if (text.find_first_not_of('=', read) != std::string_view::npos) return std::nullopt;
    data.resize(written);
    return data;
}

std::string encode_base64(std::string_view data) {
    std::string text(base64::encoded_size(data.size()), '\0');
    base64::encode(text.data(), data.data(), data.size());
    return text;
}

}  // namespace hugrun
