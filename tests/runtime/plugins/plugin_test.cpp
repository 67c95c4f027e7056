#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/runtime/plugins/lab.hpp"

namespace hugrun::test {
namespace {

using std::int64_t;

int64_t mix(int64_t a, int64_t b) { return 3 * a - b; }

class Tank {
  public:
    static inline std::atomic<int> alive = 0;

    explicit Tank(int64_t first) : level(std::make_unique<int64_t>(first)) { ++alive; }
    Tank(Tank&& other) noexcept : level(std::move(other.level)) { ++alive; }
    ~Tank() { --alive; }

    std::unique_ptr<int64_t> level;
};

struct Point {
    double x, y;
};

void add_tank(Plugin& plugin) {
    plugin.type<Tank>("lab.Tank");
    plugin.op("lab.open", [](int64_t level) { return Tank(level); });
    plugin.op("lab.pour", [](Tank& tank, int64_t more) { *tank.level += more; });
    plugin.op("lab.drain", [](Tank tank) { return *tank.level; });
}

TEST_CASE("a scalar op gives each shot its own answer, as a function, a formula or in batches") {
    std::atomic<std::size_t> widest = 0;
    const auto batched = [&](std::span<const int64_t> a, std::span<const int64_t> b, std::span<int64_t> out) {
        widest = std::max(widest.load(), out.size());
        std::ranges::transform(a, b, out.begin(), mix);
    };
    const int form = GENERATE(0, 1, 2);
    Main main({}, lab([&](Plugin& plugin) {
                  if (form == 0) plugin.op("lab.mix", mix);
                  if (form == 1) plugin.formula<mix>("lab.mix");
                  if (form == 2) plugin.op("lab.mix", mix, batched);
              }));
    output(main.body, "n", main.body.add("lab.mix", {shot_index(main.body), integer(main.body, 100)})[0]);
    main.body.finish();
    const std::vector<std::string> shots = shots_of(main.graph, 300);
    for (int i = 0; i < 300; ++i) CHECK(shots.at(i) == fmt::format(R"([["n", {}]])", 3 * i - 100));
    CHECK((widest > 1) == (form == 2));
}

TEST_CASE("narrow integers, strings, options and borrowed arrays reach C++ as its own types") {
    const Type pair = types::option({types::integer(), types::integer()});
    Main main({types::integer(3), types::integer(), pair, pair, types::integer(),
               types::array(3, types::integer())},
              lab([](Plugin& plugin) {
                  plugin.op("lab.negate", [](std::int8_t n) { return static_cast<std::int8_t>(-n); });
                  plugin.op("lab.spell", [](double x, bool b) { return fmt::format("{} {}", x, b); });
                  plugin.op("lab.length", [](const std::string& text) { return std::ssize(text); });
                  plugin.op("lab.divide", [](int64_t a, int64_t b) {
                      return b == 0 ? std::nullopt : std::optional(std::tuple(a / b, a % b));
                  });
                  plugin.op("lab.rotate", [](std::vector<int64_t>& items) {
                      std::rotate(items.begin(), items.begin() + 1, items.end());
                      return items.back();
                  });
              }));
    RegionBuilder& body = main.body;
    const Wire text =
        body.add("lab.spell", {body.load(Constant::float64(1.25)), body.load(Constant::boolean(true))})[0];
    const Added rotated = body.add(
        "lab.rotate",
        {body.add("collections.array.new_array", {integer(body, 1), integer(body, 2), integer(body, 3)},
                  {Term::nat(3), types::integer()})[0]});
    body.finish({body.add("lab.negate", {body.load(Constant::integer(5, 3))})[0],
                 body.add("lab.length", {text})[0],
                 body.add("lab.divide", {integer(body, 7), integer(body, 2)})[0],
                 body.add("lab.divide", {integer(body, 7), integer(body, 0)})[0], rotated[0], rotated[1]});
    CHECK(shots_of(main.graph, 3)[2] == R"([["return", [-5, 9, [1, 3, 1], [0], 1, [2, 3, 1]]]])");
}

TEST_CASE("a generic op moves values of any type, linear ones too") {
    Main main({}, lab([](Plugin& plugin) {
                  plugin.op("lab.swap", [](Any a, Any b) { return std::tuple(std::move(b), std::move(a)); });
              }));
    RegionBuilder& body = main.body;
    const Wire one = gate(body, "X", {gate(body, "QAlloc", {})});
    const Added qubits = body.add("lab.swap", {one, gate(body, "QAlloc", {})}, {types::qubit()});
    const Added numbers = body.add("lab.swap", {shot_index(body), integer(body, -1)}, {types::integer()});
    const Node earlier = output(body, "q", measure(body, qubits[1]));
    body.add("tket.quantum.QFree", {qubits[0]});
    body.order(earlier, output(body, "n", numbers[1]));
    body.finish();
    CHECK(shots_of(main.graph, 10)[9] == R"([["q", true], ["n", 9]])");
}

TEST_CASE("a linear object is destroyed once, whether it is consumed, dropped or left by an exit") {
    const int ending = GENERATE(0, 1, 2);
    Main main({}, lab(add_tank));
    RegionBuilder& body = main.body;
    const Wire tank =
        body.add("lab.pour", {body.add("lab.open", {shot_index(body)})[0], integer(body, 10)})[0];
    if (ending == 0) output(body, "level", body.add("lab.drain", {tank})[0]);
    if (ending == 1) body.add("tket.guppy.drop", {tank}, {main.graph.type_of(tank)});
    if (ending == 2) stop(body, "exit", {tank});
    body.finish();
    CHECK(shots_of(main.graph, 100)[99] ==
          std::array{R"([["level", 109]])", "[]", R"([["exit: stop", 7]])"}[ending]);
    CHECK(Tank::alive == 0);
}

TEST_CASE("a custom constant becomes plain data") {
    const auto registry = lab([](Plugin& plugin) {
        plugin.type<Point>("lab.Point");
        plugin.constant("Diagonal", [](std::string_view json) {
            return Point{std::stod(std::string(json)), 4};
        });
        plugin.op("lab.norm", [](Point point) { return std::hypot(point.x, point.y); });
    });
    Main main({types::float64()}, registry);
    const Wire point = main.body.load(Constant::custom(registry->type("lab.Point"), "Diagonal", "3"));
    main.body.finish({main.body.add("lab.norm", {point})[0]});
    CHECK(main.run() == R"([["return", [5.0]]])");
}

TEST_CASE("a computed signature takes any number of inputs") {
    const auto registry = lab([](Plugin& plugin) {
        plugin.signature("lab.total", [](std::span<const Term> arguments, const std::optional<Signature>&) {
            if (arguments[0].number() > 3) throw std::runtime_error("too many");
            return Signature(Row(arguments[0].number(), types::integer()), {types::integer()});
        });
        plugin.op("lab.total", [](const Rest& terms) {
            int64_t total = 0;
            for (const Any& term : terms) total += term.as_int();
            return total;
        });
    });
    Main main({types::integer()}, registry);
    RegionBuilder& body = main.body;
    body.finish({body.add("lab.total", {integer(body, 1), integer(body, 20), integer(body, 300)},
                          {Term::nat(3)})[0]});
    CHECK(main.run() == R"([["return", [321]]])");
    CHECK(mentions(error_of([&] { registry->op("lab.total", {Term::nat(4)}); }).what(), "too many"));
}

TEST_CASE("each shot has its own state, outputs and random numbers") {
    Main main({}, lab([](Plugin& plugin) {
                  plugin.tag("shot");
                  plugin.op("lab.next", [](Context& context) { return ++context.state<int64_t>(); });
                  plugin.op("lab.say", [](Context& context, int64_t n) {
                      if (context.shot() % 2 == 1) context.output("shot", context.shot());
                      context.output(context.arguments()[0].text(), n);
                      context.output(context.arguments()[0].text(), context.uniform() < 0.25);
                      context.output(context.arguments()[0].text(), context.random());
                  });
              }));
    RegionBuilder& body = main.body;
    const Added first = body.add("lab.next");
    const Added second = body.add("lab.next");
    body.order(first.node, second.node);
    body.add("lab.say", {second[0]}, {Term::string("a")});
    body.finish();
    const std::vector<std::string> shots = shots_of(main.graph, 2000);
    CHECK(shots[0].starts_with(R"([["a", 2], ["a", )"));
    CHECK(shots[3].starts_with(R"([["shot", 3], ["a", 2], ["a", )"));
    CHECK(std::set(shots.begin(), shots.end()).size() == 2000);
    CHECK(is_plausible(std::ranges::count_if(shots, [](auto& line) { return mentions(line, "true"); }), 2000,
                       0.25));
}

TEST_CASE("an op applies gates, with the run's noise, and measures") {
    Main main({}, lab([](Plugin& plugin) {
                  plugin.op("lab.entangle", [](Context& context, Qubit& a, Qubit& b, double half_turns) {
                      context.gate("Ry", {a}, {half_turns});
                      context.gate("CX", {a, b});
                  });
                  plugin.op("lab.probe", [](Context& context, const Qubit& qubit) {
                      Qubit spare = context.allocate();
                      context.gate("CX", {qubit, spare});
                      const bool outcome = context.measure(spare);
                      context.discard(std::move(spare));
                      return outcome;
                  });
              }));
    RegionBuilder& body = main.body;
    const Added pair = body.add("lab.entangle", {gate(body, "QAlloc", {}), gate(body, "QAlloc", {}),
                                                 body.load(Constant::float64(1.0 / 3))});
    const bool probes = GENERATE(false, true);
    Wire bit;
    if (probes) {
        const Added probed = body.add("lab.probe", {pair[0]});
        body.add("tket.quantum.QFree", {probed[1]});
        bit = probed[0];
    } else {
        bit = measure(body, pair[0]);
    }
    const Node earlier = output(body, "a", bit);
    body.order(earlier, output(body, "b", measure(body, pair[1])));
    body.finish();
    const std::string ones = R"([["a", true], ["b", true]])";
    const std::string zeros = R"([["a", false], ["b", false]])";
    std::vector<std::string> shots = shots_of(main.graph, 2000);
    CHECK(is_plausible(std::ranges::count(shots, ones), 2000, 0.25));
    CHECK(std::ranges::count(shots, ones) + std::ranges::count(shots, zeros) == 2000);
    shots = shots_of(main.graph, 2000, {.p_2q = 0.3});
    CHECK(std::ranges::count(shots, ones) + std::ranges::count(shots, zeros) < 1800);
}

TEST_CASE("an exception is the panic of its shot, and those before it are delivered") {
    Main main({}, lab([](Plugin& plugin) {
                  plugin.op("lab.mix", [](int64_t a, int64_t b) {
                      if (a == b) throw std::domain_error("they are equal");
                      return a;
                  });
              }));
    output(main.body, "n", main.body.add("lab.mix", {shot_index(main.body), integer(main.body, 70)})[0]);
    main.body.finish();
    const std::vector<std::string> shots = shots_of(main.graph, 300);
    REQUIRE(shots.size() == 71);
    CHECK(shots[69] == R"([["n", 69]])");
    CHECK(mentions(shots[70], "panic: the op lab.mix failed: they are equal"));
}

TEST_CASE("a declared function and an external symbol are bound by name") {
    const auto set_up = [](Plugin& plugin) {
        plugin.function("mix", mix);
        plugin.symbol("answer", [] { return int64_t{42}; });
    };
    const auto run = [](std::shared_ptr<Registry> registry, const Type& result) {
        Main main({result}, std::move(registry));
        const Node declared =
            ModuleBuilder(main.graph)
                .declare("library.mix", Signature({types::integer(), types::integer()}, {result}));
        const Wire answer = main.body.load(
            Constant::custom(types::integer(), "ConstExternalSymbol",
                             R"({"symbol": "answer", "constant": true, "typ": {"t": "Opaque", "bound": "C",
                "extension": "arithmetic.int.types", "id": "int", "args": [{"tya": "BoundedNat", "n": 6}]}})"));
        main.body.finish({main.body.call(declared, {answer, integer(main.body, 1)})[0]});
        return main.run();
    };
    CHECK(run(lab(set_up), types::integer()) == R"([["return", [125]]])");
    CHECK(mentions(error_of([&] { run(lab(set_up), types::float64()); }).what(), "the function library.mix"));
    CHECK(mentions(error_of([&] { run(lab([](Plugin&) {}), types::integer()); }).what(), "not defined"));
}

TEST_CASE("C++ types that do not fit are refused at registration") {
    using Case = std::pair<std::function<void(Plugin&)>, const char*>;
    const Case cases[] = {
        {[](Plugin& p) { p.op("lab.mix", [](int64_t a) { return a; }); }, "C++ has 1 input where HUGR has 2"},
        {[](Plugin& p) { p.op("lab.mix", [](int64_t a, double) { return a; }); }, "double"},
        {[](Plugin& p) { p.op("lab.mix", [](int64_t, int64_t) { return 1; }); }, "int32"},
        {[](Plugin& p) { p.op("lab.mix", [](int64_t, int64_t) {}); }, "cannot implement the op lab.mix"},
        {[](Plugin& p) { p.op("lab.mixer", mix); }, "mixer"},
        {[](Plugin& p) { p.op("lab.open", [](int64_t level) { return Tank(level); }); }, "lab.Tank"},
        {[](Plugin& p) { p.type<Tank>("lab.Tank"), p.op("lab.drain", [](Tank&) { return int64_t{}; }); },
         "take by value"},
        {[](Plugin& p) { p.op("lab.swap", [](int64_t a, int64_t b) { return std::tuple(b, a); }); }, "$0"},
    };
    for (const auto& [set_up, message] : cases) {
        const std::string found = error_of([&set_up = set_up] { lab(set_up); }).what();
        CAPTURE(found);
        CHECK((mentions(found, message) && mentions(found, "the test")));
    }
}

TEST_CASE("a conflict names both sides, and adds nothing") {
    const auto registry = lab([](Plugin& plugin) { plugin.op("lab.mix", mix); });
    const Error error = error_of([&] {
        registry->add_plugin("the rival", [](Plugin& plugin) {
            add_tank(plugin);
            plugin.formula<mix>("lab.mix");
        });
    });
    CHECK(error.code() == Code::Conflict);
    CHECK(std::string(error.what()) ==
          "the rival: it registers the op lab.mix, which the test has registered already");
    CHECK_NOTHROW(registry->add_plugin("the third", add_tank));

    Main main({}, lab([](Plugin& plugin) { plugin.op("arithmetic.int.iadd", mix); }));
    main.body.finish();
    CHECK(mentions(error_of([&] { main.run(); }).what(),
                   "the test registers the op arithmetic.int.iadd, which hugrun"));
}

}  // namespace
}  // namespace hugrun::test
