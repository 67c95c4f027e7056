#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

/// A program that starts with an array of three pairs, so that elements have more than one slot.
struct Arrays : Main {
    static Type pair() { return types::tuple({types::integer(), types::boolean()}); }

    Arrays(std::string extension, Row returns) : Main(std::move(returns)), extension(std::move(extension)) {
        array = op("new_array", {item(10), item(11), item(12)})[0];
    }

    Wire item(int i) {
        return body.load(Constant::tuple({Constant::integer(i), Constant::boolean(i % 2 == 1)}));
    }
    Wire at(std::uint64_t i) { return index(body, i); }
    Added op(const std::string& name, const Wires& inputs) {
        return body.add(extension + "." + name, inputs, {Term::nat(3), pair()});
    }

    std::string extension;
    Wire array;
};

/// Runs one op on the inputs that `prepare` gives, and shows its outputs or its panic.
std::string outcome(const std::string& extension, const std::string& op,
                    const std::function<Wires(Arrays&)>& prepare) {
    const Signature signature = Registry().op(extension + "." + op, {Term::nat(3), Arrays::pair()}).signature;
    Arrays arrays(extension, {signature.outputs().begin(), signature.outputs().end()});
    arrays.body.finish(arrays.op(op, prepare(arrays)).outputs);
    const std::string json = arrays.run();
    return json.starts_with(R"([["return")") ? json.substr(13, json.size() - 16) : json;
}

/// The array, then these indices, then an item if asked for.
std::function<Wires(Arrays&)> with(std::vector<std::uint64_t> indices, bool item = false,
                                   bool lend_first = false) {
    return [=](Arrays& arrays) {
        Wires inputs = {lend_first ? arrays.op("borrow", {arrays.array, arrays.at(0)})[0] : arrays.array};
        for (const std::uint64_t i : indices) inputs.push_back(arrays.at(i));
        if (item) inputs.push_back(arrays.item(7));
        return inputs;
    };
}

const std::string kWhole = "[[10, false], [11, true], [12, false]]";
const std::string kBorrowArrays = "collections.borrow_arr";

}  // namespace

TEST_CASE("every kind of array gets, sets, swaps and pops alike") {
    const std::string kind =
        GENERATE("collections.array", "collections.borrow_arr", "collections.value_array");
    CAPTURE(kind);
    CHECK(outcome(kind, "get", with({1})) == "[1, [11, true]], " + kWhole);
    CHECK(outcome(kind, "get", with({3})) == "[0], " + kWhole);
    CHECK(outcome(kind, "get", with({~std::uint64_t{0}})) == "[0], " + kWhole);
    CHECK(outcome(kind, "set", with({2}, true)) == "[1, [12, false], [[10, false], [11, true], [7, true]]]");
    CHECK(outcome(kind, "set", with({3}, true)) == "[0, [7, true], " + kWhole + "]");
    CHECK(outcome(kind, "swap", with({0, 1})) == "[1, [[11, true], [10, false], [12, false]]]");
    CHECK(outcome(kind, "swap", with({0, 3})) == "[0, " + kWhole + "]");
    CHECK(outcome(kind, "pop_left", with({})) == "[1, [10, false], [[11, true], [12, false]]]");
    CHECK(outcome(kind, "pop_right", with({})) == "[1, [12, false], [[10, false], [11, true]]]");
    CHECK(outcome(kind, "unpack", with({})) == "[10, false], [11, true], [12, false]");
}

TEST_CASE("a borrowed element is missed by whatever touches it") {
    const auto lent = [](const std::string& op, std::vector<std::uint64_t> indices, bool item = false) {
        return outcome(kBorrowArrays, op, with(std::move(indices), item, true));
    };
    const std::string rest = R"(["borrowed", [11, true], [12, false]])";
    CHECK(lent("is_borrowed", {0}) == rest + ", true");
    CHECK(lent("is_borrowed", {1}) == rest + ", false");
    CHECK(lent("return", {0}, true) == "[[7, true], [11, true], [12, false]]");
    CHECK(lent("pop_right", {}) == R"([1, [12, false], ["borrowed", [11, true]]])");
    CHECK(lent("discard", {}) == "[]");
    for (const std::string& panicked : {lent("borrow", {0}), lent("get", {0}), lent("set", {0}, true),
                                        lent("swap", {1, 0}), lent("pop_left", {})}) {
        CHECK(panicked == R"([["panic: Array element is already borrowed", 1002]])");
    }
    for (const std::string op : {"clone", "to_array", "unpack"}) {
        CHECK(lent(op, {}) == R"([["panic: Some array elements have been borrowed", 1002]])");
    }
    for (const std::string& panicked :
         {lent("borrow", {3}), lent("return", {3}, true), lent("is_borrowed", {3})}) {
        CHECK(panicked == R"([["panic: Index out of bounds", 1002]])");
    }
    CHECK(mentions(lent("return", {1}, true), "panic: Array already contains an element"));
    CHECK(mentions(lent("discard_all_borrowed", {}), "panic: Array contains non-borrowed elements"));
}

TEST_CASE("changing an array leaves its copies alone") {
    const std::string kind = GENERATE("collections.array", "collections.value_array");
    const Type type = Registry().op(kind + ".unpack", {Term::nat(3), Arrays::pair()}).signature.inputs()[0];
    Arrays arrays(kind, {type, type});
    const Wires copies =
        type.is_copyable() ? Wires(2, arrays.array) : arrays.op("clone", {arrays.array}).outputs;
    const Wire changed =
        unwrap(arrays.body, arrays.op("set", {copies[0], arrays.at(0), arrays.item(7)})[0])[1];
    arrays.body.finish({changed, copies[1]});
    CHECK(arrays.run() == R"([["return", [[[7, true], [11, true], [12, false]], )" + kWhole + "]]]");
}

TEST_CASE("scan threads its accumulators through the elements in order") {
    const Type number = types::integer();
    Main main({types::array(3, number), number});
    RegionBuilder step =
        RegionBuilder::function(main.graph, "step", Signature({number, number}, {number, number}));
    step.finish({step.input(1),
                 arithmetic(step, "iadd",
                            {arithmetic(step, "imul", {step.input(1), integer(step, 10)}), step.input(0)})});
    const Wire digits = main.body.load(Constant::sequence(
        types::array(3, number), {Constant::integer(1), Constant::integer(2), Constant::integer(3)}));
    main.body.finish(main.body
                         .add("collections.array.scan",
                              {digits, main.body.load_function(step.container()), integer(main.body, 4)},
                              {Term::nat(3), number, number, Term::list({number})})
                         .outputs);
    CHECK(main.run() == R"([["return", [[4, 41, 412], 4123]]])");
}

TEST_CASE("repeat calls its function once per element") {
    const std::uint64_t length = GENERATE(0, 2);
    Main main({types::array(length, types::tuple({}))});
    RegionBuilder make = RegionBuilder::function(main.graph, "make", Signature({}, {types::tuple({})}));
    output(make, "made", integer(make, 1));
    make.finish({make.load(Constant::tuple({}))});
    main.body.finish(main.body
                         .add("collections.array.repeat", {main.body.load_function(make.container())},
                              {Term::nat(length), types::tuple({})})
                         .outputs);
    CHECK(main.run() ==
          (length == 0 ? R"([["return", [[]]]])" : R"([["made", 1], ["made", 1], ["return", [[[], []]]]])"));
}

TEST_CASE("static arrays nest, and know their lengths") {
    const Registry registry;
    const Type inner = registry.type("collections.static_array.static_array", {types::integer()});
    const Type outer = registry.type("collections.static_array.static_array", {inner});
    Main main({types::usize(), types::option({types::integer()}), types::option({types::integer()})});
    const Wire table = main.body.load(Constant::sequence(
        outer, {Constant::sequence(inner, {}),
                Constant::sequence(inner, {Constant::integer(5), Constant::integer(-6)})}));
    const auto get = [&](Wire array, std::uint64_t i, const Type& item) {
        return main.body.add("collections.static_array.get", {array, index(main.body, i)}, {item})[0];
    };
    const Wire row = unwrap(main.body, get(table, 1, inner))[0];
    main.body.finish({main.body.add("collections.static_array.len", {row}, {types::integer()})[0],
                      get(row, 1, types::integer()), get(row, 2, types::integer())});
    CHECK(main.run() == R"([["return", [2, [1, -6], [0]]]])");
}

}  // namespace hugrun::test
