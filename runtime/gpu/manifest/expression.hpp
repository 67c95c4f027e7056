#pragma once

#include <map>

#include "runtime/gpu/module_types.hpp"

/// The two small languages of a manifest: sizes such as `ceil_div(n, 32)`, and types such as `(T[n, 3],
/// bool)`. Each function throws `Error` with a message that its caller gives a place.
namespace hugrun::gpu {

/// What has been inferred for one use of a function.
struct Variables {
    std::map<std::string, DataType> types;
    std::map<std::string, std::int64_t> sizes;
};

struct Expression {
    enum class Form : std::uint8_t { Number, Variable, Operation };

    Form form = Form::Number;
    std::int64_t number = 0;
    /// This names a variable, an operator or a function.
    std::string name = {};
    std::vector<Expression> operands = {};
};

Expression parse_expression(std::string_view text);
std::int64_t evaluate(const Expression& expression, const Variables& variables);

/// A type that may have variables.
struct Pattern {
    enum class Form : std::uint8_t { Scalar, Variable, Array, Struct, Sparse };

    Form form;
    std::string name = {};
    /// The parts have the same meaning as in `DataType`.
    std::vector<Pattern> parts = {};
    Expression count = {};
};

Pattern parse_pattern(std::string_view text);
/// Gives the variables that have no value yet the ones that would make the pattern `type`. It never throws:
/// whether the two agree shows once the pattern is instantiated.
void infer(const Pattern& pattern, const DataType& type, Variables& variables);
DataType instantiate(const Pattern& pattern, const Variables& variables);

}  // namespace hugrun::gpu
