#include <cmath>

#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

void check_accepted(const Constant& value) {
    Graph graph;
    const Sketch body(graph, {}, {value.type()});
    body.finish({body.load(value)});
    CHECK(codes_of(validate(graph)).empty());
}

/// Most faulty constants cannot be made; validation refuses the rest.
void check_refused(const std::function<Constant()>& make) {
    const Error error = error_of([&] {
        Graph graph;
        graph.add_node(Graph::root(), Op::constant(make()));
        throw Rejected(validate(graph));
    });
    INFO(error.what());
    CHECK(error.code() == Code::InvalidConstant);
}

Constant external_symbol(const std::string& name) {
    return Constant::custom(types::usize(), "ConstExternalSymbol",
                            R"({"constant": true, "typ": {"t": "I"}, "symbol": ")" + name + "\"}");
}

const Constant kOne = Constant::integer(1);

}  // namespace

TEST_CASE("V48: a sum's tag is in range") {
    SECTION("accepts") { check_accepted(Constant::sum(types::unit_sum(3), 2)); }
    SECTION("rejects") {
        check_refused([] { return Constant::sum(types::unit_sum(3), 3); });
        check_refused([] { return Constant::sum(kInt, 0); });
        CHECK(error_of([] { Op::tag(kBool, 2); }).code() == Code::InvalidOp);
        CHECK(error_of([] { Op::tag(kBool, std::uint64_t{1} << 32); }).code() == Code::InvalidOp);
    }
}

TEST_CASE("V49: a sum's fields match its variant") {
    const Type sum = types::sum({{kInt, kBool}, {kQubit}});
    SECTION("accepts") { check_accepted(Constant::sum(sum, 0, {kOne, Constant::boolean(true)})); }
    SECTION("rejects") {
        check_refused([&] { return Constant::sum(sum, 0, {kOne}); });
        check_refused([&] { return Constant::sum(sum, 0, {kOne, kOne}); });
        check_refused([] { return Constant::sum(kBool, 0, {kOne}); });
    }
}

TEST_CASE("V50: arrays and lists hold their element type; arrays, a stated number of copyable ones") {
    const Constant array = Constant::sequence(types::array(2, kInt), {kOne, kOne});
    const Type list = Registry().type("collections.list.List", {array.type()});
    SECTION("accepts") {
        check_accepted(array);
        check_accepted(Constant::sequence(list, {array}));
    }
    SECTION("rejects") {
        check_refused([&] { return Constant::sequence(array.type(), {kOne}); });
        check_refused([&] { return Constant::sequence(array.type(), {kOne, Constant::integer(1, 5)}); });
        check_refused([&] { return Constant::sequence(list, {kOne}); });
        check_refused([&] { return Constant::sequence(types::array(1, array.type()), {array}); });
        check_refused(
            [] { return Constant::tuple({Constant::sequence(types::borrow_array(0, kQubit), {})}); });
        check_refused([] { return Constant::sequence(Registry().type("ptr.ptr", {kInt}), {kOne}); });
    }
}

TEST_CASE("V51: an integer fits its width") {
    SECTION("accepts") {
        check_accepted(Constant::unsigned_integer(255, 3));
        check_accepted(Constant::integer(-128, 3));
    }
    SECTION("rejects") {
        check_refused([] { return Constant::unsigned_integer(256, 3); });
        check_refused([] { return Constant::integer(-129, 3); });
        check_refused([] { return Constant::integer(0, 7); });
        check_refused([] {
            return Constant::custom(types::integer(3), "ConstInt", R"({"log_width": 3, "value": 256})");
        });
        check_refused([] { return Constant::custom(kInt, "ConstInt", R"({"log_width": 3, "value": 1})"); });
    }
}

TEST_CASE("V52: a float is finite") {
    SECTION("accepts") { check_accepted(Constant::float64(-1.7e308)); }
    SECTION("rejects") {
        check_refused([] { return Constant::float64(NAN); });
        check_refused([] { return Constant::float64(-INFINITY); });
        check_refused([] { return Constant::rotation(INFINITY); });
    }
}

TEST_CASE("V53: an external symbol has a name") {
    SECTION("accepts") { check_accepted(external_symbol("table")); }
    SECTION("rejects") {
        check_refused([] { return external_symbol(""); });
        check_refused([] { return Constant::tuple({kOne, external_symbol("")}); });
    }
}

TEST_CASE("a known custom constant has its payload and its type, and an unknown one any") {
    check_accepted(Constant::error(2, "a \"message\""));
    check_accepted(Constant::custom(kInt, "SomebodyElses", "[1, 2]"));
    check_refused([] { return Constant::custom(types::error(), "ConstError", R"({"signal": 1})"); });
    check_refused([] { return Constant::custom(kQubit, "ConstRotation", R"({"half_turns": 1.0})"); });
    check_refused([] { return Constant::custom(kInt, "SomebodyElses", "not JSON"); });
}

}  // namespace hugrun::test
