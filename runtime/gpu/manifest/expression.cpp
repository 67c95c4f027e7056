#include "runtime/gpu/manifest/expression.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "extension/fail.hpp"

namespace hugrun::gpu {
namespace {

constexpr Code kCode = Code::InvalidManifest;

class Parser {
  public:
    /// The limit also bounds the depth of recursion.
    explicit Parser(std::string_view text) : text_(text), rest_(text) {
        if (text.size() > 1000) fail(kCode, "a type or a size has at most 1000 characters");
    }

    Expression sum() { return chain("+-", &Parser::product); }

    Pattern type() {
        Pattern pattern = element();
        if (!take('[')) return pattern;
        std::vector<Expression> extents;
        do {
            extents.push_back(sum());
        } while (take(','));
        expect(']');
        for (; !extents.empty(); extents.pop_back())
            pattern = Pattern{Pattern::Form::Array, "", {std::move(pattern)}, std::move(extents.back())};
        return pattern;
    }

    void finish() {
        if (next() != '\0' || !rest_.empty()) expected("the end");
    }

  private:
    char next() {
        while (rest_.starts_with(' ')) rest_.remove_prefix(1);
        return rest_.empty() ? '\0' : rest_[0];
    }

    bool take(char symbol) {
        if (next() != symbol) return false;
        rest_.remove_prefix(1);
        return true;
    }

    void expect(char symbol) {
        if (!take(symbol)) expected(fmt::format("'{}'", symbol));
    }

    [[noreturn]] void expected(std::string_view what) const {
        fail(kCode, "expected {} {} \"{}\"", what,
             rest_.empty() ? "at the end of" : fmt::format("at \"{}\" in", printable(rest_)),
             printable(text_));
    }

    std::string name(std::string_view what) {
        next();
        const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
        std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_part));
        if (!is_identifier(word)) expected(what);
        rest_.remove_prefix(word.size());
        return word;
    }

    Expression chain(std::string_view symbols, Expression (Parser::*operand)()) {
        Expression left = (this->*operand)();
        for (char symbol = next(); symbols.find(symbol) != std::string_view::npos; symbol = next()) {
            take(symbol);
            left =
                Expression{Expression::Form::Operation, 0, {symbol}, {std::move(left), (this->*operand)()}};
        }
        return left;
    }

    Expression product() { return chain("*/%", &Parser::factor); }

    Expression factor() {
        Expression result;
        if (take('(')) {
            result = sum();
            expect(')');
        } else if (next() >= '0' && next() <= '9') {
            const auto [end, error] =
                std::from_chars(rest_.data(), rest_.data() + rest_.size(), result.number);
            if (error != std::errc()) expected("a number below 2^63");
            rest_.remove_prefix(end - rest_.data());
        } else {
            result = {Expression::Form::Variable, 0, name("a number or a name")};
            if (!take('(')) return result;
            if (result.name != "min" && result.name != "max" && result.name != "ceil_div")
                fail(kCode, "there is no function {}, only min, max and ceil_div", result.name);
            result.form = Expression::Form::Operation;
            for (const char closer : {',', ')'}) {
                result.operands.push_back(sum());
                expect(closer);
            }
        }
        return result;
    }

    Pattern element() {
        if (take('(')) {
            Pattern fields{Pattern::Form::Struct};
            do {
                fields.parts.push_back(type());
            } while (take(','));
            expect(')');
            return fields;
        }
        const std::string word = name("a type");
        if (DataType::named(word)) return {Pattern::Form::Scalar, word};
        if (word[0] >= 'A' && word[0] <= 'Z') return {Pattern::Form::Variable, word};
        if (word != "sparse") {
            fail(kCode,
                 "there is no type {}; the scalars are bool, i8 to i64, u8 to u64, f32 and f64, and a "
                 "variable "
                 "starts with a capital",
                 word);
        }
        expect('(');
        Pattern matrix{Pattern::Form::Sparse, "", {type()}};
        expect(',');
        matrix.count = sum();
        expect(')');
        return matrix;
    }

    std::string_view text_;
    std::string_view rest_;
};

std::int64_t operate(const std::string& name, std::int64_t a, std::int64_t b) {
    if (name == "min" || name == "max") return name == "min" ? std::min(a, b) : std::max(a, b);
    if (name == "/" || name == "%" || name == "ceil_div") {
        if (a < 0 || b <= 0) fail(kCode, "cannot divide the size {} by {}", a, b);
        return name == "%" ? a % b : a / b + (name == "ceil_div" && a % b != 0 ? 1 : 0);
    }
    std::int64_t result = 0;
    if (name == "+"   ? __builtin_add_overflow(a, b, &result)
        : name == "-" ? __builtin_sub_overflow(a, b, &result)
                      : __builtin_mul_overflow(a, b, &result)) {
        fail(kCode, "{} {} {} overflows", a, name, b);
    }
    return result;
}

template <class Value>
const Value& value_of(const std::map<std::string, Value>& values, const std::string& name, const char* what) {
    const auto found = values.find(name);
    if (found == values.end()) fail(kCode, "nothing gives the {} {} a value", what, name);
    return found->second;
}

std::uint64_t count_of(const Pattern& pattern, const Variables& variables) {
    const std::int64_t count = evaluate(pattern.count, variables);
    if (count < 1) fail(kCode, "a length must be at least 1, found {}", count);
    return count;
}

DataType instantiate_sparse(const Pattern& pattern, const Variables& variables) {
    const Pattern& rows = pattern.parts[0];
    if (rows.form == Pattern::Form::Array && rows.parts[0].form == Pattern::Form::Array) {
        const DataType element = instantiate(rows.parts[0].parts[0], variables);
        if (element.is_integer() || element.kind == DataType::Kind::Float) {
            return DataType::sparse(element, count_of(rows, variables), count_of(rows.parts[0], variables),
                                    count_of(pattern, variables));
        }
    }
    fail(kCode, "a sparse matrix has two dimensions of numbers, as in sparse(f64[n, m], 100)");
}

}  // namespace

Expression parse_expression(std::string_view text) {
    Parser parser(text);
    Expression expression = parser.sum();
    parser.finish();
    return expression;
}

std::int64_t evaluate(const Expression& expression, const Variables& variables) {
    if (expression.form == Expression::Form::Number) return expression.number;
    if (expression.form == Expression::Form::Variable)
        return value_of(variables.sizes, expression.name, "size");
    return operate(expression.name, evaluate(expression.operands[0], variables),
                   evaluate(expression.operands[1], variables));
}

Pattern parse_pattern(std::string_view text) {
    Parser parser(text);
    Pattern pattern = parser.type();
    parser.finish();
    return pattern;
}

void infer(const Pattern& pattern, const DataType& type, Variables& variables) {
    using Form = Pattern::Form;
    using Kind = DataType::Kind;
    if (pattern.form == Form::Variable) variables.types.try_emplace(pattern.name, type);
    if (!(pattern.form == Form::Array && type.kind == Kind::Array) &&
        !(pattern.form == Form::Struct && type.kind == Kind::Struct) &&
        !(pattern.form == Form::Sparse && type.kind == Kind::Sparse)) {
        return;
    }
    if (pattern.count.form == Expression::Form::Variable)
        variables.sizes.try_emplace(pattern.count.name, type.count);
    for (std::size_t i = 0; i < std::min(pattern.parts.size(), type.parts.size()); ++i)
        infer(pattern.parts[i], type.parts[i], variables);
}

DataType instantiate(const Pattern& pattern, const Variables& variables) {
    using Form = Pattern::Form;
    if (pattern.form == Form::Scalar) return *DataType::named(pattern.name);
    if (pattern.form == Form::Variable) return value_of(variables.types, pattern.name, "type");
    if (pattern.form == Form::Sparse) return instantiate_sparse(pattern, variables);
    std::vector<DataType> parts;
    for (const Pattern& part : pattern.parts) {
        if (parts.emplace_back(instantiate(part, variables)).kind == DataType::Kind::Sparse)
            fail(kCode, "a sparse matrix cannot be part of another type");
    }
    if (pattern.form == Form::Struct) return DataType::structure(std::move(parts));
    return DataType::array(std::move(parts[0]), count_of(pattern, variables));
}

}  // namespace hugrun::gpu
