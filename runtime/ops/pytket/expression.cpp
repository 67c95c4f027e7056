#include "runtime/ops/pytket/expression.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>

#include "extension/fail.hpp"

namespace hugrun::ops::pytket {
namespace {

struct Function {
    std::string_view name;
    double (*apply)(double);
};

constexpr Function kFunctions[] = {
    {"sqrt", std::sqrt}, {"exp", std::exp},   {"log", std::log},   {"abs", std::fabs},  {"Abs", std::fabs},
    {"sin", std::sin},   {"cos", std::cos},   {"tan", std::tan},   {"asin", std::asin}, {"acos", std::acos},
    {"atan", std::atan}, {"sinh", std::sinh}, {"cosh", std::cosh}, {"tanh", std::tanh},
};

/// A recursive descent over Python's syntax for arithmetic.
class Parser {
  public:
    Parser(std::string_view text, const Symbols& symbols) : whole_(text), rest_(text), symbols_(symbols) {}

    double whole() {
        const double value = sum();
        if (!rest_.empty()) refuse("it is not an expression that hugrun can read");
        if (!std::isfinite(value)) refuse("it is not a finite number");
        return value;
    }

  private:
    static constexpr int kDeepest = 200;

    [[noreturn]] void refuse(std::string_view why) const {
        fail(Code::Unsupported, "the angle {} has no value: {}", printable(whole_), why);
    }

    bool take(std::string_view token) {
        while (rest_.starts_with(' ')) rest_.remove_prefix(1);
        if (!rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    double sum() {
        for (double value = product();;) {
            if (take("+")) {
                value += product();
            } else if (take("-")) {
                value -= product();
            } else {
                return value;
            }
        }
    }

    double product() {
        for (double value = signed_power();;) {
            if (take("*")) {
                value *= signed_power();
            } else if (take("/")) {
                value /= signed_power();
            } else {
                return value;
            }
        }
    }

    double signed_power() {
        if (++depth_ > kDeepest) refuse("it is nested too deeply");
        const bool is_negated = take("-");
        double value = is_negated ? -signed_power() : atom();
        if (!is_negated && take("**")) value = std::pow(value, signed_power());
        --depth_;
        return value;
    }

    /// Reads an argument, and the comma or the bracket that ends it.
    double sum_before(std::string_view end) {
        const double value = sum();
        if (!take(end)) refuse(fmt::format("a '{}' is missing", end));
        return value;
    }

    double atom() {
        if (take("(")) return sum_before(")");
        if (rest_.find_first_of("0123456789.") == 0) {
            double value = 0;
            const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
            if (error != std::errc{}) refuse("it has a malformed number");
            rest_.remove_prefix(end - rest_.begin());
            return value;
        }
        const std::string_view name = rest_.substr(0, rest_.find_first_of(" +-*/(),"));
        rest_.remove_prefix(name.size());
        if (name.empty()) refuse("an operand is missing");
        if (take("(")) return call(name);
        if (const auto bound = symbols_.find(name); bound != symbols_.end()) return bound->second;
        if (name == "pi") return std::numbers::pi;
        if (name == "E") return std::numbers::e;
        refuse(fmt::format("Guppy does not pass the symbol {} to it", printable(name)));
    }

    double call(std::string_view name) {
        if (name == "atan2") {
            const double y = sum_before(",");
            return std::atan2(y, sum_before(")"));
        }
        const auto* const function = std::ranges::find(kFunctions, name, &Function::name);
        if (function == std::end(kFunctions))
            refuse(fmt::format("hugrun has no function {}", printable(name)));
        return function->apply(sum_before(")"));
    }

    std::string_view whole_;
    std::string_view rest_;
    const Symbols& symbols_;
    int depth_ = 0;
};

}  // namespace

double evaluate(std::string_view expression, const Symbols& symbols) {
    return Parser(expression, symbols).whole();
}

}  // namespace hugrun::ops::pytket
