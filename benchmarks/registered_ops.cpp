// Ops that a plugin registers, beside built-in ones that do the same arithmetic. Each line of the output
// has an op, a number of shots, and the seconds for one use of that op and of the built-in one.

#include <fmt/format.h>

#include <bit>

#include "benchmarks/timing.hpp"
#include "hugrun/extension/plugin.hpp"
#include "hugrun/graph/builder.hpp"
#include "hugrun/runtime/program.hpp"

namespace hugrun {
namespace {

using std::uint32_t;
using std::uint64_t;

uint64_t power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
    return result;
}

/// The generator of tket.qsystem.random.
struct Pcg32 {
    uint64_t state;
    uint64_t increment;

    uint32_t next() {
        const uint64_t old = std::exchange(state, state * 6364136223846793005 + increment);
        return std::rotr(static_cast<uint32_t>((old >> 18 ^ old) >> 27), static_cast<int>(old >> 59));
    }
};

Pcg32 seeded(uint64_t seed) {
    Pcg32 made{42 + (seed << 1 | 1), seed << 1 | 1};
    made.next();
    return made;
}

void set_up(Plugin& plugin) {
    const auto integer = [](int log_width) {
        return fmt::format(R"({{"t": "Opaque", "extension": "arithmetic.int.types", "id": "int", "bound": "C",
                               "args": [{{"tya": "BoundedNat", "n": {}}}]}})",
                           log_width);
    };
    const auto op = [](const char* name, const std::string& inputs, const std::string& outputs) {
        return fmt::format(R"("{0}": {{"extension": "own", "name": "{0}", "description": "",
                              "signature": {{"params": [], "body": {{"input": [{1}], "output": [{2}]}}}}}})",
                           name, inputs, outputs);
    };
    const std::string generator =
        R"({"t": "Opaque", "extension": "own", "id": "Pcg32", "bound": "A", "args": []})";
    const std::string pair = integer(6) + "," + integer(6);
    plugin.define(fmt::format(
        R"({{"name": "own", "version": "0.1.0", "operations": {{{}, {}, {}, {}, {}, {}, {}}}, "types": {{"Pcg32": {{
            "extension": "own", "name": "Pcg32", "description": "", "params": [],
            "bound": {{"b": "Explicit", "bound": "A"}}}}}}}})",
        op("formula", pair, integer(6)), op("power", pair, integer(6)), op("new", integer(6), generator),
        op("next", generator, integer(5) + "," + generator), op("delete", generator, ""),
        op("seed", integer(6), pair), op("step", pair, integer(5) + "," + integer(6))));
    plugin.formula<power>("own.formula");
    plugin.op("own.power", [](uint64_t base, uint64_t exponent) { return power(base, exponent); });
    plugin.type<Pcg32>("own.Pcg32");
    plugin.op("own.new", seeded);
    plugin.op("own.next", [](Pcg32& from) { return from.next(); });
    plugin.op("own.delete", [](Pcg32) {});
    // The same generator as two plain words, which is how the built-in one is kept.
    plugin.op("own.seed",
              [](uint64_t seed) { return std::tuple(seeded(seed).state, seeded(seed).increment); });
    plugin.op("own.step", [](uint64_t state, uint64_t increment) {
        Pcg32 from{state, increment};
        const uint32_t drawn = from.next();
        return std::tuple(drawn, from.state);
    });
}

constexpr int kUsesInRound = 10;

/// Each use of `op` needs the one before it, and the first the shot's index.
Program chain(const std::string& op, std::int64_t rounds) {
    const auto registry = std::make_shared<Registry>();
    registry->add_plugin("the benchmark", set_up);
    Graph graph(registry);
    RegionBuilder main = RegionBuilder::function(graph, "main", Signature({}, {types::integer()}));
    const bool is_own = op.starts_with("own.");
    const bool draws = op == "own.next" || op == "own.step" || op.ends_with("RandomInt");
    const std::vector<Term> wide = {Term::nat(6)};

    const Wire shot = main.add("tket.qsystem.utils.GetCurrentShot")[0];
    const Wire odd = main.add("arithmetic.int.ior", {shot, main.load(Constant::integer(3))}, wide)[0];
    Wires rest = {main.load(Constant::integer(0)), odd};
    if (draws && is_own) {
        const Wires made = main.add(op == "own.step" ? "own.seed" : "own.new", {shot}).outputs;
        rest.insert(rest.end(), made.begin(), made.end());
    }
    if (draws && !is_own) {
        const Wire maybe = main.add("tket.qsystem.random.NewRNGContext", {shot})[0];
        const Row context = {graph.type_of(maybe)[1][0]};
        std::vector<RegionBuilder> cases = main.conditional(maybe, {}, context);
        const Wire error = cases[0].load(Constant::error(1, "no generator"));
        cases[0].finish(
            cases[0].add("prelude.panic", {error}, {Term::list({}), Term::list(context)}).outputs);
        rest.push_back(cases[1].finish(cases[1].inputs())[0]);
    }

    RegionBuilder loop = main.tail_loop({}, rest, {});
    rest = loop.inputs();
    for (int i = 0; i < kUsesInRound; ++i) {
        if (!draws) {
            rest[1] = loop.add(op, {rest[1], loop.load(Constant::integer(3))}, is_own ? Row() : wide)[0];
            continue;
        }
        const Added drawn = loop.add(op, Wires(rest.begin() + 2, rest.end()));
        rest[1] = loop.add("arithmetic.int.iwiden_u", {drawn[0]}, {Term::nat(5), Term::nat(6)})[0];
        rest[2] = drawn[1];
    }
    rest[0] = loop.add("arithmetic.int.iadd", {rest[0], loop.load(Constant::integer(1))}, wide)[0];
    const Wire is_done =
        loop.add("arithmetic.int.ieq", {rest[0], loop.load(Constant::integer(rounds))}, wide)[0];
    rest.insert(rest.begin(), is_done);
    const Added after = loop.finish(rest);
    if (draws && op != "own.step")
        main.add(is_own ? "own.delete" : "tket.qsystem.random.DeleteRNGContext", {after[2]});
    main.finish({after[1]});
    return Program(graph);
}

bool compare(const std::string& own, const std::string& built_in, std::int64_t shots) {
    const std::int64_t rounds = static_cast<std::int64_t>(work_size(2'000'000)) / shots;
    const RunOptions options{.shots = static_cast<uint64_t>(shots), .seed = 1, .threads = 1};
    const Program ours = chain(own, rounds);
    const Program theirs = chain(built_in, rounds);
    const std::int64_t uses = rounds * shots * kUsesInRound;
    const std::vector<double> times =
        medians({timer(uses, [&] { ours.run(options); }), timer(uses, [&] { theirs.run(options); })});
    fmt::print("{} {} {} {}\n", own, shots, times[0] / 1e6, times[1] / 1e6);
    return ours.run(options) == theirs.run(options);
}

}  // namespace
}  // namespace hugrun

int main() {
    bool agree = true;
    for (const std::int64_t shots : {1, 10'000}) {
        agree &= hugrun::compare("own.step", "tket.qsystem.random.RandomInt", shots);
        agree &= hugrun::compare("own.next", "tket.qsystem.random.RandomInt", shots);
        agree &= hugrun::compare("own.formula", "arithmetic.int.ipow", shots);
        agree &= hugrun::compare("own.power", "arithmetic.int.ipow", shots);
    }
    if (!agree) fmt::print(stderr, "A registered op and its built-in one gave different results\n");
    return agree ? 0 : 1;
}
