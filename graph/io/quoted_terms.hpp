#pragma once

#include <string_view>

/// Metadata may be any term of the model. A graph keeps those that it gives no meaning to, so that they can
/// be written again. Literals, lists and tuples stand for themselves, and the rest are opaque terms with
/// these names.
namespace hugrun::quoted {

/// The symbol's name, its version or an empty string, and then its arguments.
inline constexpr std::string_view kApply = "apply";
/// The function's name, how many functions before it have that name, and then its arguments.
inline constexpr std::string_view kFunction = "function";
/// The index of a parameter of the enclosing function.
inline constexpr std::string_view kVariable = "variable";
/// The term that is spliced into the enclosing list or tuple.
inline constexpr std::string_view kSplice = "splice";
inline constexpr std::string_view kWildcard = "wildcard";
/// An anonymous function. Its body is not kept, so it cannot be written.
inline constexpr std::string_view kRegion = "region";

}  // namespace hugrun::quoted
