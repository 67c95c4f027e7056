// Random programs with feedback, loops, calls and noise. A group of one shot has no columns and no sides, and
// is the reference for all others.

#include <cstdlib>
#include <random>

#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

/// Each block of each function takes and gives: four qubits, four integers in an array, three variables, and
/// fuel.
class Generator {
  public:
    Generator(std::uint64_t seed, bool is_clifford) : random_(seed), is_clifford_(is_clifford) {}

    static Row row() {
        const Type number = types::integer();
        return {types::borrow_array(4, types::qubit()),
                types::borrow_array(4, number),
                number,
                number,
                number,
                number};
    }

    void build(Main& main) {
        for (const char* name : {"inner", "outer"}) {
            RegionBuilder function = RegionBuilder::function(main.graph, name, Signature(row(), row()));
            function.finish(flow(function, function.inputs()));
            functions_.push_back(function.container());
        }
        RegionBuilder& body = main.body;
        const Wire zero = integer(body, 0);
        Wires qubits;
        for (int i = 0; i < 4; ++i) qubits.push_back(gate(body, "QAlloc", {}));
        qubits[0] = gate(body, "H", {qubits[0]});
        Wires v = {on_array(body, "new_array", qubits, types::qubit())[0],
                   on_array(body, "new_array", {zero, zero, zero, zero}, types::integer())[0],
                   zero,
                   zero,
                   body.add("tket.qsystem.utils.GetCurrentShot")[0],
                   integer(body, 12)};
        v = flow(body, v);
        for (const Wire qubit : on_array(body, "unpack", {v[0]}, types::qubit()).outputs)
            output(body, "last", measure(body, qubit));
        body.finish({v.begin() + 1, v.end()});
    }

  private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    Wire& variable(Wires& v) { return v[2 + below(3)]; }

    static Added on_array(RegionBuilder& region, const std::string& op, const Wires& inputs,
                          const Type& element) {
        return region.add("collections.borrow_arr." + op, inputs, {Term::nat(4), element});
    }
    static Wire low_bits(RegionBuilder& region, Wire value, std::int64_t mask) {
        return arithmetic(region, "iand", {value, integer(region, mask)});
    }
    static Wire as_index(RegionBuilder& region, Wire value) {
        return region.add("arithmetic.conversions.itousize", {low_bits(region, value, 3)})[0];
    }
    Wire place(RegionBuilder& region, Wires& v) {
        return below(3) == 0 ? variable(v) : integer(region, static_cast<std::int64_t>(below(4)));
    }
    Wire test(RegionBuilder& region, Wires& v) {
        const Wire bits = low_bits(region, variable(v), 1 + static_cast<std::int64_t>(below(3)));
        return arithmetic(region, below(2) == 0 ? "ine" : "ieq", {bits, integer(region, 0)});
    }

    /// Lends one or two different qubits to `use`.
    void with_qubits(RegionBuilder& region, Wires& v, std::size_t count,
                     const std::function<Wires(Wires)>& use) {
        const Wire first = place(region, v);
        const Wire second =
            arithmetic(region, "iadd", {first, integer(region, 1 + static_cast<std::int64_t>(below(3)))});
        const Wires indices = {as_index(region, first), as_index(region, second)};
        Wires qubits;
        for (std::size_t i = 0; i < count; ++i) {
            const Added lent = on_array(region, "borrow", {v[0], indices[i]}, types::qubit());
            v[0] = lent[0];
            qubits.push_back(lent[1]);
        }
        qubits = use(qubits);
        for (std::size_t i = 0; i < count; ++i)
            v[0] = on_array(region, "return", {v[0], indices[i], qubits[i]}, types::qubit())[0];
    }

    void apply(RegionBuilder& region, Wires& v, std::vector<std::string> names, std::size_t count) {
        const std::string name = "tket.quantum." + names[below(names.size())];
        with_qubits(region, v, count, [&](const Wires& qubits) { return region.add(name, qubits).outputs; });
    }

    void read(RegionBuilder& region, Wires& v) {
        with_qubits(region, v, 1, [&](const Wires& qubits) {
            const Added measured = region.add(
                below(2) == 0 ? "tket.quantum.Measure" : "tket.qsystem.helios.LazyMeasureReset", qubits);
            const Wire bit = region.add(
                "arithmetic.int.iwiden_u",
                region.add("arithmetic.conversions.ifrombool", {as_bool(region, measured[1])}).outputs,
                {Term::nat(0), Term::nat(6)})[0];
            Wire& target = variable(v);
            target = below(2) == 0
                         ? bit
                         : arithmetic(region, "ior", {arithmetic(region, "iadd", {target, target}), bit});
            return Wires{measured[0]};
        });
    }
    static Wire as_bool(RegionBuilder& region, Wire outcome) {
        return region.graph().type_of(outcome) == types::boolean()
                   ? outcome
                   : region.add("tket.futures.Read", {outcome}, {types::boolean()})[0];
    }

    void exchange_element(RegionBuilder& region, Wires& v) {
        const Wire at = as_index(region, place(region, v));
        const Added lent = on_array(region, "borrow", {v[1], at}, types::integer());
        v[1] = on_array(region, "return", {lent[0], at, std::exchange(variable(v), lent[1])},
                        types::integer())[0];
    }

    void step(RegionBuilder& region, Wires& v, int depth) {
        switch (below(depth < 2 ? 20 : 16)) {
            case 0:
            case 1:
                return apply(region, v,
                             {"H", "H", is_clifford_ ? "S" : "Tdg", "V", is_clifford_ ? "Sdg" : "T"}, 1);
            case 2: return apply(region, v, {"H", "Reset"}, 1);
            case 3:
            case 4: return apply(region, v, {"X", "Y", "Z"}, 1);
            case 5:
            case 6: return apply(region, v, {"CX", "CY", "CZ"}, 2);
            case 7:
            case 8:
            case 9: return read(region, v);
            case 10: output(region, below(2) == 0 ? "a" : "b", variable(v)); return;
            case 11: return exchange_element(region, v);
            case 12: {
                const Wire sum =
                    arithmetic(region, below(2) == 0 ? "iadd" : "ixor", {place(region, v), place(region, v)});
                variable(v) = sum;
                return;
            }
            case 13:
                return with_qubits(region, v, 2, [](const Wires& qubits) {
                    return Wires{qubits[1], qubits[0]};
                });
            case 14: {
                const Added twins = on_array(region, "clone", {v[1]}, types::integer());
                on_array(region, "discard", {twins[0]}, types::integer());
                v[1] = twins[1];
                return;
            }
            case 15:
                if (depth > 0 && below(3) == 0)
                    v = stop(region, below(8) == 0 ? "panic" : "exit", v, row()).outputs;
                return;
            case 16:
                if (!functions_.empty()) v = region.call(functions_[below(functions_.size())], v).outputs;
                return;
            default:
                for (RegionBuilder& side : region.conditional(test(region, v), v, row())) {
                    v = side.inputs();
                    for (std::size_t count = below(3); count > 0; --count) step(side, v, depth + 1);
                    v = side.finish(v).outputs;
                }
        }
    }

    /// Blocks that branch anywhere, and leave when a backward branch finds no fuel.
    Wires flow(RegionBuilder& region, const Wires& inputs) {
        CfgBuilder cfg = region.cfg(inputs, row());
        const std::size_t count = 1 + below(6);
        std::vector<Node> nodes;
        std::vector<std::array<std::size_t, 3>> successors;
        for (std::size_t i = 0; i < count; ++i) {
            const auto next = [&] {
                return below(4) == 0 ? below(i + 1) : std::min(count, i + 1 + below(2));
            };
            successors.push_back({next(), next(), count});
            RegionBuilder block = cfg.block(row(), {{}, {}, {}}, row());
            Wires v = block.inputs();
            for (std::size_t steps = 1 + below(8); steps > 0; --steps) step(block, v, 0);
            Wire is_empty = block.load(Constant::boolean(false));
            if (std::min(successors[i][0], successors[i][1]) <= i) {
                v.back() = arithmetic(block, "isub", {v.back(), integer(block, 1)});
                is_empty = arithmetic(block, "ilt_s", {v.back(), integer(block, 0)});
            }
            const Type way = types::unit_sum(3);
            std::vector<RegionBuilder> fuel = block.conditional(is_empty, {}, {way});
            std::vector<RegionBuilder> tested = fuel[0].conditional(test(fuel[0], v), {}, {way});
            tested[0].finish({tested[0].tag(way, 0)});
            fuel[0].finish(tested[1].finish({tested[1].tag(way, 1)}).outputs);
            v.insert(v.begin(), fuel[1].finish({fuel[1].tag(way, 2)})[0]);
            block.finish(v);
            nodes.push_back(block.container());
        }
        nodes.push_back(cfg.exit());
        for (std::size_t i = 0; i < count; ++i) {
            for (std::uint32_t way = 0; way < 3; ++way) cfg.branch(nodes[i], way, nodes[successors[i][way]]);
        }
        return cfg.finish().outputs;
    }

    std::mt19937_64 random_;
    bool is_clifford_;
    std::vector<Node> functions_;
};

std::vector<std::string> lines(const Program& program, const RunOptions& options,
                               Divergence* total = nullptr) {
    std::vector<std::string> found;
    const RunSummary summary =
        program.run(options, [&](const Shot& shot) { found.push_back(to_json(shot)); });
    for (const Divergence& at : summary.divergences) {
        if (total != nullptr)
            *total = {{},
                      total->parted + at.parted,
                      total->split + at.split,
                      total->merged + at.merged,
                      total->kept_apart + at.kept_apart};
    }
    return found;
}

}  // namespace

TEST_CASE("a shot is the same in a group of any size, at any offset, on any thread and on any simulator") {
    const char* const asked = std::getenv("HUGRUN_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
    Divergence total;
    for (std::uint64_t seed = 0; seed < (asked != nullptr ? std::stoul(asked) : 120); ++seed) {
        CAPTURE(seed);
        const bool is_clifford = seed % 7 % 2 != 0;
        const Row row = Generator::row();
        Main main({row.begin() + 1, row.end()});
        Generator(seed, is_clifford).build(main);
        const Program program(main.graph, {.optimise = seed % 5 != 0});
        RunOptions options{
            .shots = 300, .seed = seed, .shot_offset = seed % 2 * 1000, .threads = 1, .group_size = 1};
        if (seed % 4 != 0)
            options.simulation.noise = {.p_1q = 0.01,
                                        .p_2q = 0.05,
                                        .p_meas = 0.1,
                                        .p_init = 0.02,
                                        .p_leak = seed % 4 == 1 ? 0.01 : 0};
        const std::vector<std::string> expected = lines(program, options);

        for (const std::uint32_t size : {3, 64, 300, 0}) {
            CAPTURE(size);
            options.group_size = size;
            options.threads = size == 64 ? 2 : 1;
            REQUIRE((lines(program, options, &total) == expected));
        }
        options.group_size = 300;
        for (const Simulator simulator : {Simulator::StateVector, Simulator::NearClifford}) {
            CAPTURE(simulator);
            options.simulation.simulator = simulator;
            REQUIRE((lines(program, options) == expected));
        }

        const auto skipped = static_cast<std::ptrdiff_t>(seed * 37 % expected.size());
        options.simulation.simulator = is_clifford ? Simulator::Stabilizer : Simulator::Auto;
        options.shot_offset += skipped;
        options.shots -= skipped;
        REQUIRE((lines(program, options) == std::vector(expected.begin() + skipped, expected.end())));
    }
    // The programs do take every path through the scheduler.
    CHECK(std::min({total.parted - total.split, total.split, total.merged, total.kept_apart}) > 100);
}

TEST_CASE("counts and columns say what the shots say") {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        CAPTURE(seed);
        const Row row = Generator::row();
        Main main({row.begin() + 1, row.end()});
        Generator(seed, true).build(main);
        Counts counts;
        std::map<std::string, std::uint64_t> expected;
        Program(main.graph)
            .run_batches({.shots = 700, .seed = 1, .threads = 1, .group_size = 500}, [&](const Batch& batch) {
                counts.add(batch);
                std::vector<std::vector<Output>> outputs(batch.size());
                for (std::size_t i = 0; i < batch.column_count(); ++i) {
                    const Column column = batch.column(i);
                    std::vector<std::uint8_t> present(batch.size());
                    std::vector<std::uint8_t> bits(batch.size());
                    std::vector<std::uint64_t> words(batch.size());
                    batch.read_presence(i, present);
                    CHECK(column.is_complete == (std::ranges::count(present, 0) == 0));
                    const bool is_bool = column.kind == Column::Kind::Bool;
                    is_bool ? batch.read(i, bits) : batch.read(i, words);
                    for (std::size_t at = 0; at < batch.size(); ++at) {
                        if (present[at] == 0) continue;
                        outputs[at].push_back(
                            {std::string(column.tag),
                             is_bool ? Datum{bits[at] != 0} : Datum{static_cast<std::int64_t>(words[at])}});
                    }
                }
                for (std::size_t at = 0; at < batch.size(); ++at) {
                    REQUIRE(batch.shot(at).outputs == outputs[at]);
                    ++expected[to_json(batch.shot(at))];
                }
            });
        std::map<std::string, std::uint64_t> found;
        for (const auto& [shot, count] : counts.entries()) found[to_json(shot)] = count;
        CHECK(found == expected);
    }
}

}  // namespace hugrun::test
