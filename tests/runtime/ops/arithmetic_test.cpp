#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

/// Wide enough that the specification's formulas can be written down as they stand.
__extension__ using Wide = __int128;

struct Operands {
    Wide modulus;
    Wide a, b;    // Unsigned.
    Wide sa, sb;  // Signed.
    int width;

    Operands(std::uint64_t first, std::uint64_t second, int width)
        : modulus(Wide{1} << width),
          a(first % modulus),
          b(second % modulus),
          sa(to_signed(a)),
          sb(to_signed(b)),
          width(width) {}

    Wide to_signed(Wide x) const {
        x = (x % modulus + modulus) % modulus;
        return x >= modulus / 2 ? x - modulus : x;
    }
    std::string number(Wide x) const { return std::to_string(static_cast<std::int64_t>(to_signed(x))); }
    Wide times(Wide x, Wide y) const {
        return static_cast<std::uint64_t>(x) * static_cast<std::uint64_t>(y) % modulus;
    }
    Wide power(Wide exponent) const {
        if (exponent == 0) return 1;
        const Wide half = power(exponent / 2);
        return times(times(half, half), exponent % 2 == 1 ? a : 1);
    }
    Wide rotated(int left) const { return times(a, Wide{1} << left) + a / (Wide{1} << (width - left)); }
};

/// What each op returns, as JSON; absent where it panics.
std::map<std::string, std::string> specified(const Operands& o) {
    const auto truth = [](bool value) { return value ? "true" : "false"; };
    const int turn = static_cast<int>(o.b % o.width);
    std::map<std::string, std::string> results = {
        {"iadd", o.number(o.a + o.b)},
        {"isub", o.number(o.a - o.b)},
        {"imul", o.number(o.times(o.a, o.b))},
        {"iand", o.number(o.a & o.b)},
        {"ior", o.number(o.a | o.b)},
        {"ixor", o.number(o.a ^ o.b)},
        {"ishl", o.number(o.b < o.width ? o.times(o.a, Wide{1} << o.b) : 0)},
        {"ishr", o.number(o.b < o.width ? o.a / (Wide{1} << o.b) : 0)},
        {"irotl", o.number(o.rotated(turn))},
        {"irotr", o.number(o.rotated((o.width - turn) % o.width))},
        {"ipow", o.number(o.power(o.b))},
        {"ineg", o.number(-o.a)},
        {"inot", o.number(-1 - o.a)},
        {"iabs", o.number(o.sa < 0 ? -o.sa : o.sa)},
        {"ieq", truth(o.a == o.b)},
        {"ine", truth(o.a != o.b)},
    };
    if (o.sa >= 0) results["is_to_u"] = results["iu_to_s"] = o.number(o.a);
    for (const auto& [suffix, a, b] : {std::tuple("_u", o.a, o.b), std::tuple("_s", o.sa, o.sb)}) {
        const auto set = [&, ending = suffix](const std::string& op, std::string value) {
            results[op + ending] = std::move(value);
        };
        set("ilt", truth(a < b));
        set("ile", truth(a <= b));
        set("igt", truth(a > b));
        set("ige", truth(a >= b));
        set("imin", o.number(std::min(a, b)));
        set("imax", o.number(std::max(a, b)));
        const Wide remainder = o.b == 0 ? 0 : (a % o.b + o.b) % o.b;
        const std::string r = o.number(remainder);
        const std::string q = o.b == 0 ? "" : o.number((a - remainder) / o.b);
        for (const auto& [op, plain] : {std::pair("idiv", q), std::pair("imod", r),
                                        std::pair("idivmod", fmt::format("{}, {}", q, r))}) {
            const std::string field = std::string_view(op) == "idivmod" ? "[" + plain + "]" : plain;
            if (o.b != 0) set(op, plain);
            set(std::string(op) + "_checked",
                o.b != 0 ? "[1, " + field + "]" : R"([0, [2, "Attempted division by 0"]])");
        }
    }
    return results;
}

/// The value, but through a pure op that the optimiser cannot see through: shot 0 adds nothing.
Wire hidden(RegionBuilder& body, Wire value, unsigned log_width) {
    const Wire shot = body.add("tket.qsystem.utils.GetCurrentShot")[0];
    const Wire zero = unwrap(
        body, body.add("arithmetic.int.inarrow_u", {shot}, {Term::nat(6), Term::nat(log_width)})[0])[0];
    return body.add("arithmetic.int.ixor", {value, zero}, {Term::nat(log_width)})[0];
}

std::string run_op(const std::string& name, const std::vector<Term>& arguments,
                   const std::vector<Constant>& inputs) {
    const ExtensionOp op = Registry().op(name, arguments);
    Main main({op.signature.outputs().begin(), op.signature.outputs().end()});
    Wires wires;
    for (const Constant& input : inputs) wires.push_back(main.body.load(input));
    main.body.finish(main.body.add(op, wires).outputs);
    return main.run();
}

std::string returns(std::string_view values) { return fmt::format(R"([["return", [{}]]])", values); }

}  // namespace

TEST_CASE("integer ops follow the specification at every width") {
    const unsigned log_width = GENERATE(range(0U, 7U));
    const std::uint64_t top = std::uint64_t{1} << ((1U << log_width) - 1);
    const std::vector<std::uint64_t> edges = {
        0, 1, 2, 7, top, top - 1, ~std::uint64_t{0}, 0x9e3779b97f4a7c15};
    for (const std::uint64_t first : edges) {
        // One program has every op on every second operand. The first operand is known only at run time, and
        // the second one both ways, which reaches the constant folder's rewrites and the plain opcodes.
        Row returned;
        std::vector<std::string> expected;
        std::vector<std::pair<ExtensionOp, Operands>> cases;
        for (const std::uint64_t second : edges) {
            const Operands operands(first, second, 1 << log_width);
            for (const auto& [name, result] : specified(operands)) {
                const ExtensionOp& op =
                    cases
                        .emplace_back(Registry().op("arithmetic.int." + name, {Term::nat(log_width)}),
                                      operands)
                        .first;
                for (int variant = 0; variant < 2; ++variant) {
                    returned.insert(returned.end(), op.signature.outputs().begin(),
                                    op.signature.outputs().end());
                    expected.push_back(result);
                }
            }
        }
        Main main(returned);
        const auto load = [&](Wide value) {
            return main.body.load(Constant::unsigned_integer(static_cast<std::uint64_t>(value), log_width));
        };
        const Wire a = hidden(main.body, load(cases[0].second.a), log_width);
        const Wire zero = hidden(main.body, load(0), log_width);
        Wires results;
        for (const auto& [op, operands] : cases) {
            const Wire b = load(operands.b);
            for (const Wire second :
                 {b, main.body.add("arithmetic.int.ior", {b, zero}, {Term::nat(log_width)})[0]}) {
                const Wires outputs =
                    main.body.add(op, op.signature.inputs().size() == 1 ? Wires{a} : Wires{a, second})
                        .outputs;
                results.insert(results.end(), outputs.begin(), outputs.end());
            }
        }
        main.body.finish(results);
        CAPTURE(log_width, first);
        CHECK(main.run() == returns(fmt::format("{}", fmt::join(expected, ", "))));
    }
}

TEST_CASE("the sweep covers every integer op of one width") {
    CHECK(specified({1, 1, 64}).size() + 4 == Registry().find("arithmetic.int")->ops().size());
}

TEST_CASE("forbidden integer operands panic") {
    const std::vector<Term> wide = {Term::nat(6)};
    for (const std::string op : {"idiv_s", "idiv_u", "imod_s", "imod_u", "idivmod_s", "idivmod_u"}) {
        CHECK(run_op("arithmetic.int." + op, wide, {Constant::integer(1), Constant::integer(0)}) ==
              R"([["panic: Attempted division by 0", 1002]])");
    }
    CHECK(mentions(run_op("arithmetic.int.is_to_u", wide, {Constant::integer(-1)}), "1002"));
    CHECK(mentions(run_op("arithmetic.int.iu_to_s", {Term::nat(3)}, {Constant::unsigned_integer(128, 3)}),
                   "1002"));
}

TEST_CASE("integers change width by their sign") {
    const auto convert = [](const std::string& op, unsigned from, unsigned to, std::int64_t value) {
        return run_op("arithmetic.int." + op, {Term::nat(from), Term::nat(to)},
                      {Constant::integer(value, from)});
    };
    CHECK(convert("iwiden_s", 3, 5, -3) == returns("-3"));
    CHECK(convert("iwiden_u", 3, 5, -3) == returns("253"));
    CHECK(convert("inarrow_s", 5, 3, -128) == returns("[1, -128]"));
    CHECK(convert("inarrow_u", 5, 3, 255) == returns("[1, -1]"));
    CHECK(mentions(convert("inarrow_s", 5, 3, 128), "[0, [2, "));
    CHECK(mentions(convert("inarrow_u", 5, 3, -1), "[0, [2, "));
}

TEST_CASE("floats truncate if their whole part fits") {
    const auto truncate = [](const std::string& op, unsigned log_width, double value) {
        return run_op("arithmetic.conversions." + op, {Term::nat(log_width)}, {Constant::float64(value)});
    };
    CHECK(truncate("trunc_s", 3, 127.9) == returns("[1, 127]"));
    CHECK(truncate("trunc_s", 3, -128.9) == returns("[1, -128]"));
    CHECK(truncate("trunc_u", 3, -0.5) == returns("[1, 0]"));
    CHECK(truncate("trunc_s", 6, -0x1p63) == returns("[1, -9223372036854775808]"));
    CHECK(truncate("trunc_u", 6, 0x1.8p63) == returns("[1, -4611686018427387904]"));
    for (const auto& [op, log_width, value] :
         {std::tuple("trunc_s", 3, 128.0), std::tuple("trunc_u", 3, -1.0), std::tuple("trunc_s", 6, 0x1p63),
          std::tuple("trunc_u", 6, 0x1p64)}) {
        CHECK(mentions(truncate(op, log_width, value), "[0, [2, "));
    }
}

TEST_CASE("float ops treat NaN, signed zeros and ties as specified") {
    constexpr double kNan = NAN;
    const std::tuple<std::string, std::vector<double>, std::string> rows[] = {
        {"fne", {kNan, kNan}, "true"},  {"feq", {kNan, kNan}, "false"},
        {"fle", {kNan, 1}, "false"},    {"fge", {kNan, 1}, "false"},
        {"flt", {1, 2}, "true"},        {"fgt", {1, 2}, "false"},
        {"fmin", {kNan, 1}, "NaN"},     {"fmax", {1, kNan}, "NaN"},
        {"fmin", {0.0, -0.0}, "-0.0"},  {"fmax", {-0.0, 0.0}, "0.0"},
        {"fround", {2.5}, "3.0"},       {"froundeven", {2.5}, "2.0"},
        {"froundeven", {-0.5}, "-0.0"}, {"ffloor", {-1.5}, "-2.0"},
        {"fceil", {-1.5}, "-1.0"},      {"fabs", {-0.0}, "0.0"},
        {"fneg", {0.0}, "-0.0"},        {"fdiv", {-1, 0}, "-Infinity"},
        {"fpow", {2, -2}, "0.25"},      {"fadd", {0.1, 0.2}, "0.30000000000000004"},
        {"fsub", {1, 3}, "-2.0"},       {"fmul", {1e200, 1e100}, "1e+300"},
    };
    for (const auto& [name, operands, expected] : rows) {
        CAPTURE(name);
        const ExtensionOp op = Registry().op("arithmetic.float." + name);
        Main main({op.signature.outputs()[0]});
        Wires wires;
        for (const double operand : operands) {
            const Wire bits = integer(main.body, std::bit_cast<std::int64_t>(operand));
            wires.push_back(main.body.add("arithmetic.conversions.bytecast_int64_to_float64", {bits})[0]);
        }
        main.body.finish(main.body.add(op, wires).outputs);
        CHECK(main.run() == returns(expected));
    }
}

}  // namespace hugrun::test
