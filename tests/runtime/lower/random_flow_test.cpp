// Random control-flow graphs, irreducible ones among them, against a direct evaluation of the same blocks.

#include <rapidcheck.h>

#include <array>
#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

constexpr std::size_t kVariables = 4;
using Variables = std::array<std::int64_t, kVariables>;

/// `target = a OP b`, or with a `condition`, only if that variable is odd.
struct Step {
    enum Op : std::uint8_t { Add, Xor, Multiply, Constant, Copy, Halve, Show, Coin } op;
    std::size_t target, a, b;
    std::int64_t constant;
    std::optional<std::size_t> condition;
};

struct BasicBlock {
    std::vector<Step> steps;
    /// The first successor is taken if this variable is below `limit`.
    std::size_t tested;
    std::int64_t limit;
    std::array<std::size_t, 2> successors;
    /// Every cycle has a block that burns fuel, and leaves when there is none.
    bool burns_fuel;
};

std::vector<BasicBlock> random_blocks(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<BasicBlock> blocks(1 + random() % 10);
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        BasicBlock& block = blocks[i];
        block.steps.resize(random() % 4);
        for (Step& step : block.steps) {
            step = {static_cast<Step::Op>(random() % 8),
                    random() % kVariables,
                    random() % kVariables,
                    random() % kVariables,
                    static_cast<std::int64_t>(random() % 5) - 1,
                    random() % 3 == 0 ? std::optional(random() % kVariables) : std::nullopt};
        }
        block.tested = random() % kVariables;
        block.limit = static_cast<std::int64_t>(random() % 4);
        for (std::size_t& next : block.successors)
            next = random() % 4 == 0 ? random() % (i + 1) : std::min(blocks.size(), i + 1 + random() % 3);
        block.burns_fuel = std::min(block.successors[0], block.successors[1]) <= i;
    }
    return blocks;
}

/// Coins are taken from `actual`, in which the program shows each of them.
std::vector<Output> evaluate(const std::vector<BasicBlock>& blocks, const Shot& actual, Variables& v) {
    std::vector<Output> outputs;
    std::int64_t fuel = 20;
    for (std::size_t at = 0; at < blocks.size();) {
        const BasicBlock& block = blocks[at];
        for (const auto& [op, target, a, b, constant, condition] : block.steps) {
            if (condition && v[*condition] % 2 == 0) continue;
            const auto x = static_cast<std::uint64_t>(v[a]);
            const auto y = static_cast<std::uint64_t>(v[b]);
            const bool heads =
                outputs.size() < actual.outputs.size() && actual.outputs[outputs.size()].datum == Datum{true};
            const std::uint64_t results[] = {x + y, x ^ y,
                                             x * y, static_cast<std::uint64_t>(constant),
                                             x,     static_cast<std::uint64_t>(v[a] >> 1),
                                             x,     heads ? 1U : 0U};
            if (op == Step::Show) outputs.push_back({"show", {v[a]}});
            if (op == Step::Coin) outputs.push_back({"coin", {heads}});
            v[target] = static_cast<std::int64_t>(results[op]);
        }
        at = block.burns_fuel && --fuel < 0 ? blocks.size()
                                            : block.successors[v[block.tested] < block.limit ? 0 : 1];
    }
    return outputs;
}

Wire compute(RegionBuilder& region, const Step& step, const Wires& v) {
    switch (step.op) {
        case Step::Add: return arithmetic(region, "iadd", {v[step.a], v[step.b]});
        case Step::Xor: return arithmetic(region, "ixor", {v[step.a], v[step.b]});
        case Step::Multiply: return arithmetic(region, "imul", {v[step.a], v[step.b]});
        case Step::Constant: return integer(region, step.constant);
        case Step::Copy: return v[step.a];
        case Step::Halve: return arithmetic(region, "idiv_s", {v[step.a], integer(region, 2)});
        case Step::Show: output(region, "show", v[step.a]); return v[step.a];
        case Step::Coin: break;
    }
    const Wire heads = coin(region);
    output(region, "coin", heads);
    return region.add("arithmetic.int.iwiden_u",
                      region.add("arithmetic.conversions.ifrombool", {heads}).outputs,
                      {Term::nat(0), Term::nat(6)})[0];
}

/// Like Guppy, this wraps a result in an option only to take it out again.
Wire compute_if_odd(RegionBuilder& region, const Step& step, const Wires& v) {
    const Type option = types::option({types::integer()});
    const Wire odd = arithmetic(
        region, "ine",
        {arithmetic(region, "imod_s", {v[*step.condition], integer(region, 2)}), integer(region, 0)});
    std::vector<RegionBuilder> wrap = region.conditional(odd, {}, {option});
    wrap[0].finish({wrap[0].tag(option, 0)});
    const Wire maybe = wrap[1].finish({wrap[1].tag(option, 1, {compute(wrap[1], step, v)})})[0];
    std::vector<RegionBuilder> open = region.conditional(maybe, {}, {types::integer()});
    open[0].finish({v[step.target]});
    return open[1].finish(open[1].inputs())[0];
}

void fill(RegionBuilder& region, const BasicBlock& block) {
    Wires v = region.inputs();
    for (const Step& step : block.steps)
        v[step.target] = step.condition ? compute_if_odd(region, step, v) : compute(region, step, v);
    if (block.burns_fuel) v.back() = arithmetic(region, "isub", {v.back(), integer(region, 1)});
    const Type way = types::unit_sum(3);
    const Wire is_empty = block.burns_fuel ? arithmetic(region, "ilt_s", {v.back(), integer(region, 0)})
                                           : region.load(Constant::boolean(false));
    std::vector<RegionBuilder> fuel = region.conditional(is_empty, {}, {way});
    std::vector<RegionBuilder> test = fuel[0].conditional(
        arithmetic(fuel[0], "ige_s", {v[block.tested], integer(fuel[0], block.limit)}), {}, {way});
    test[0].finish({test[0].tag(way, 0)});
    fuel[0].finish(test[1].finish({test[1].tag(way, 1)}).outputs);
    v.insert(v.begin(), fuel[1].finish({fuel[1].tag(way, 2)})[0]);
    region.finish(v);
}

void build(Main& main, const Row& row, const std::vector<BasicBlock>& blocks) {
    const Wire shot = main.body.add("tket.qsystem.utils.GetCurrentShot")[0];
    CfgBuilder cfg = main.body.cfg(
        {shot, integer(main.body, 1), integer(main.body, 2), integer(main.body, -3), integer(main.body, 20)},
        row);
    std::vector<Node> nodes;
    for (const BasicBlock& block : blocks) {
        RegionBuilder region = cfg.block(row, {{}, {}, {}}, row);
        fill(region, block);
        nodes.push_back(region.container());
    }
    nodes.push_back(cfg.exit());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        for (std::uint32_t way = 0; way < 3; ++way)
            cfg.branch(nodes[i], way, way < 2 ? nodes[blocks[i].successors[way]] : cfg.exit());
    }
    main.body.finish(cfg.finish().outputs);
}

}  // namespace

TEST_CASE("optimised code does what its graph says, and draws what plain code draws") {
    CHECK(rc::check([] {
        const std::vector<BasicBlock> blocks =
            random_blocks(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
        const Row row(kVariables + 1, types::integer());
        Main main(row);
        build(main, row, blocks);
        const RunOptions options{.shots = 6, .seed = 3, .threads = 1};
        const std::vector<Shot> shots = Program(main.graph).run(options);
        RC_ASSERT(shots == Program(main.graph, {.optimise = false}).run(options));
        for (const Shot& shot : shots) {
            Variables v = {static_cast<std::int64_t>(shot.index), 1, 2, -3};
            RC_ASSERT(shot.outputs == evaluate(blocks, shot, v));
            for (std::size_t i = 0; i < kVariables; ++i) RC_ASSERT(shot.returned.at(i) == Datum{v[i]});
        }
    }));
}

TEST_CASE("each visit to a measurement draws afresh, in loops and in irreducible cycles") {
    // Blocks 1 and 2 toss a coin and go to each other; the entry goes to one of them or, if irreducible, to
    // either.
    const bool irreducible = GENERATE(false, true);
    const Step toss{.op = Step::Coin, .target = 1};
    const std::vector<BasicBlock> blocks = {{{toss}, 1, 1, {1, irreducible ? 2U : 1U}, false},
                                            {{toss}, 1, 1, {2, 2}, false},
                                            {{toss}, 1, 1, {1, 1}, true}};
    const Row row(kVariables + 1, types::integer());
    Main main(row);
    build(main, row, blocks);
    std::array<std::size_t, 8> agreements = {};
    Program(main.graph).run({.shots = 4000, .seed = 2}, [&](const Shot& shot) {
        for (std::size_t lag = 1; lag <= agreements.size(); ++lag)
            agreements[lag - 1] += shot.outputs.at(1) == shot.outputs.at(1 + lag);
    });
    for (const std::size_t count : agreements) CHECK(is_plausible(count, 4000, 0.5));
}

}  // namespace hugrun::test
