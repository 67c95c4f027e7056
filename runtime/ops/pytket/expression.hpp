#pragma once

#include <map>
#include <string>
#include <string_view>

namespace hugrun::ops::pytket {

using Symbols = std::map<std::string, double, std::less<>>;

/// Returns the value of an expression as pytket prints one, such as `0.5 + 2*a**2/sqrt(pi)`. Throws `Error`
/// if it is malformed, has a symbol that is not among `symbols`, or is not finite.
double evaluate(std::string_view expression, const Symbols& symbols = {});

}  // namespace hugrun::ops::pytket
