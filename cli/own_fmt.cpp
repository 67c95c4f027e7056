// Debian has fmt only as a shared library, and loading that would load the C++ library too: a quarter of a
// small run. This gives the command its own copy of the one function that it needs.

#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace hugrun::cli {

[[gnu::used]] std::string (*const kFormat)(fmt::string_view, fmt::format_args) = fmt::vformat;

}  // namespace hugrun::cli
