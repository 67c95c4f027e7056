#pragma once

#include "hugrun/graph/builder.hpp"
#include "hugrun/runtime/program.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {

/// A graph whose `main` is being built.
struct Main {
    explicit Main(Row returns = {}, std::shared_ptr<const Registry> registry = std::make_shared<Registry>())
        : graph(std::move(registry)),
          body(RegionBuilder::function(graph, "main", Signature({}, std::move(returns)))) {}
    Main(const Main&) = delete;
    Main& operator=(const Main&) = delete;

    /// One shot as JSON. It must be the same with and without optimisation.
    std::string run(const CompileOptions& options = {}) const {
        CompileOptions plain = options;
        plain.optimise = false;
        std::string json = to_json(Program(graph, options).run({.seed = 1}).at(0));
        CHECK(to_json(Program(graph, plain).run({.seed = 1}).at(0)) == json);
        return json;
    }

    Graph graph;
    RegionBuilder body;
};

inline Wire integer(RegionBuilder& region, std::int64_t value) {
    return region.load(Constant::integer(value));
}
inline Wire index(RegionBuilder& region, std::uint64_t value) { return region.load(Constant::usize(value)); }

/// An op of arithmetic.int on 64 bits.
inline Wire arithmetic(RegionBuilder& region, const std::string& op, const Wires& inputs) {
    return region.add("arithmetic.int." + op, inputs, {Term::nat(6)})[0];
}

/// Of a bool, a float or a 64-bit integer.
inline Node output(RegionBuilder& region, std::string_view tag, Wire value) {
    const Type& type = region.graph().type_of(value);
    if (type == types::integer()) {
        return region.add("tket.result.result_int", {value}, {Term::string(tag), Term::nat(6)}).node;
    }
    const char* op = type == types::boolean() ? "tket.result.result_bool" : "tket.result.result_f64";
    return region.add(op, {value}, {Term::string(tag)}).node;
}

inline Wire gate(RegionBuilder& region, const std::string& name, const Wires& inputs) {
    return region.add("tket.quantum." + name, inputs)[0];
}

inline Wire measure(RegionBuilder& region, Wire qubit) {
    return region.add("tket.measurement.Read", {gate(region, "MeasureFree", {qubit})})[0];
}

inline Wire coin(RegionBuilder& region) {
    return measure(region, gate(region, "H", {gate(region, "QAlloc", {})}));
}

/// `op` is `panic` or `exit`. It takes `inputs` and pretends to give `outputs`.
inline Added stop(RegionBuilder& region, const std::string& op, Wires inputs = {}, const Row& outputs = {}) {
    Row consumed;
    for (const Wire input : inputs) consumed.push_back(region.graph().type_of(input));
    inputs.insert(inputs.begin(), region.load(Constant::error(7, "stop")));
    return region.add("prelude." + op, inputs, {Term::list(consumed), Term::list(outputs)});
}

/// The fields of variant 1, or a panic.
inline Added unwrap(RegionBuilder& region, Wire sum) {
    const std::span fields = region.graph().type_of(sum)[1].items();
    const Row row(fields.begin(), fields.end());
    std::vector<RegionBuilder> cases = region.conditional(sum, {}, row);
    cases[0].finish(stop(cases[0], "panic", cases[0].inputs(), row).outputs);
    return cases[1].finish(cases[1].inputs());
}

/// Whether `count` of `shots` is within five standard deviations of `probability`.
inline bool is_plausible(std::size_t count, std::size_t shots, double probability) {
    const double excess = static_cast<double>(count) - probability * static_cast<double>(shots);
    UNSCOPED_INFO(count << " of " << shots << ", for probability " << probability);
    return excess * excess <= 25 * probability * (1 - probability) * static_cast<double>(shots);
}

}  // namespace hugrun::test
