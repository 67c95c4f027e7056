// Debian has fmt only as a shared library, and loading that would load the C++ library too: a quarter of a
// small run. So the command has its own copy of everything that <fmt/format.h> leaves to that library, and
// the linker drops what is not used.

#undef FMT_SHARED
#include <fmt/format-inl.h>

#include <locale>

// The header has defined the plain functions. These are the templates that it only declares to other sources.
FMT_BEGIN_NAMESPACE
namespace detail {

template auto dragonbox::to_decimal(float) noexcept -> dragonbox::decimal_fp<float>;
template auto dragonbox::to_decimal(double) noexcept -> dragonbox::decimal_fp<double>;
template auto thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto decimal_point_impl(locale_ref) -> char;
template void buffer<char>::append(const char*, const char*);
template locale_ref::locale_ref(const std::locale&);
template auto locale_ref::get<std::locale>() const -> std::locale;
#if FMT_VERSION < 100000
template void vformat_to(buffer<char>&, string_view, basic_format_args<buffer_context<char>>, locale_ref);
#elif FMT_VERSION < 110100
template void vformat_to(buffer<char>&, string_view, typename vformat_args<>::type, locale_ref);
#endif

}  // namespace detail
FMT_END_NAMESPACE
