#include "hugrun/runtime/device.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <climits>

namespace hugrun {

std::optional<Device> parse_device(std::string_view text) {
    const std::size_t colon = text.find(':');
    const std::string_view kind = text.substr(0, colon);
    if (boost::iequals(text, "cpu")) return Device::Cpu;
    if (!boost::iequals(kind, "auto") && !boost::iequals(kind, "cuda")) return std::nullopt;
    Device device = boost::iequals(kind, "auto") ? Device::Auto : Device::Cuda;
    if (colon == std::string_view::npos) return device;
    const char* const end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data() + colon + 1, end, device.card);
    // The driver takes the number as an int.
    if (error != std::errc() || rest != end || device.card > INT_MAX) return std::nullopt;
    return device;
}

}  // namespace hugrun
