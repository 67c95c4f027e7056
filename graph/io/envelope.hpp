#pragma once

#include <string_view>

namespace hugrun {

/// An envelope's header is these bytes, then a `Format`, then one of the two values of the flags.
inline constexpr std::string_view kEnvelopeMagic = "HUGRiHJv";
inline constexpr std::size_t kEnvelopeHeaderSize = kEnvelopeMagic.size() + 2;
inline constexpr char kPlainPayload = 0x40;
inline constexpr char kCompressedPayload = 0x41;

}  // namespace hugrun
