#include "hugrun/graph/package.hpp"
#include "runtime/lower/lower.hpp"
#include "runtime/ops/built_in.hpp"
#include "tests/runtime/programs.hpp"

namespace hugrun::test {
namespace {

/// `if coin: side(a, b, array)`, and then the qubits are used, so that they are live at the join.
struct Feedback : Main {
    using Side = std::function<Wires(RegionBuilder&, Wires)>;

    explicit Feedback(const Side& side) : Main(row()) {
        const auto qubit = [&] { return gate(body, "QAlloc", {}); };
        const Wires inputs = {
            qubit(), qubit(),
            body.add("collections.borrow_arr.new_array", {qubit(), qubit()}, arguments())[0]};
        std::vector<RegionBuilder> cases = body.conditional(coin(body), inputs, row());
        cases[0].finish(cases[0].inputs());
        Added after = cases[1].finish(side(cases[1], cases[1].inputs()));
        after.outputs[0] = gate(body, "T", {after[0]});
        body.finish(after.outputs);
        executable = lower::compile(graph, {}, ops::built_in_library());
        branch = *std::ranges::find(executable.branches, after.node.index, [&](const vm::Branch& found) {
            return executable.places[executable.origins[found.address]].node;
        });
    }

    static Row row() { return {types::qubit(), types::qubit(), types::borrow_array(2, types::qubit())}; }
    static std::vector<Term> arguments() { return {Term::nat(2), types::qubit()}; }

    vm::Executable executable;
    vm::Branch branch;
};

Feedback::Side on_first(const std::string& name) {
    return [=](RegionBuilder& side, Wires v) { return Wires{gate(side, name, {v[0]}), v[1], v[2]}; };
}

/// Through a function that is too large to inline.
Feedback::Side in_call(const std::string& name) {
    return [=](RegionBuilder& side, Wires v) {
        RegionBuilder f =
            RegionBuilder::function(side.graph(), "f", Signature({types::qubit()}, {types::qubit()}));
        Wire qubit = f.input(0);
        for (int i = 0; i < 1000; ++i) qubit = gate(f, name, {qubit});
        f.finish({qubit});
        return Wires{side.call(f.container(), {v[0]})[0], v[1], v[2]};
    };
}

/// Borrows element 0, applies X, and puts that qubit back or another in its place.
Feedback::Side on_element(bool puts_back) {
    return [=](RegionBuilder& side, Wires v) {
        const Wire at = index(side, 0);
        const Added lent = side.add("collections.borrow_arr.borrow", {v[2], at}, Feedback::arguments());
        const Wire flipped = gate(side, "X", {lent[1]});
        const Wire array = side.add("collections.borrow_arr.return",
                                    {lent[0], at, puts_back ? flipped : v[1]}, Feedback::arguments())[0];
        return Wires{v[0], puts_back ? v[1] : flipped, array};
    };
}

}  // namespace

TEST_CASE("a branch knows its join and what is live there") {
    const Feedback feedback(on_first("X"));
    const vm::Instruction& at_join = feedback.executable.code.at(feedback.branch.join.value());
    REQUIRE(at_join.opcode == vm::Opcode::Gate);
    const std::vector<vm::Register> live =
        feedback.executable.functions[0].live_at(feedback.branch.join_point);
    CHECK(live.size() == 3);
    CHECK(std::ranges::count(live, feedback.executable.operands[at_join.b]) == 1);
}

TEST_CASE("only classical work, Paulis, outputs and panics are maskable") {
    CHECK(Feedback(on_first("X")).branch.maskable);
    CHECK(Feedback(in_call("Z")).branch.maskable);
    CHECK(Feedback(on_element(true)).branch.maskable);
    CHECK(Feedback([](RegionBuilder& side, Wires v) {
              output(side, "seen", integer(side, 1));
              return stop(side, "exit", v, Feedback::row()).outputs;
          }).branch.maskable);

    CHECK_FALSE(Feedback(on_first("H")).branch.maskable);
    CHECK_FALSE(Feedback(on_first("Reset")).branch.maskable);
    CHECK_FALSE(Feedback(in_call("S")).branch.maskable);
    CHECK_FALSE(Feedback(on_element(false)).branch.maskable);
    CHECK_FALSE(Feedback([](RegionBuilder&, Wires v) { return Wires{v[1], v[0], v[2]}; }).branch.maskable);
}

TEST_CASE("Guppy's loops become tight bytecode, with no positions in classical code") {
    const Package package = load_package(project_file("tests/data/workloads/classical.hugr"));
    const vm::Executable executable = lower::compile(package.modules.at(0), {}, ops::built_in_library());
    const auto count = [&](vm::Opcode opcode) {
        return std::ranges::count(executable.code, opcode, &vm::Instruction::opcode);
    };
    CHECK(package.modules[0].node_count() > 500);
    CHECK(executable.code.size() < 120);
    CHECK(count(vm::Opcode::GuardedGet) == 1);
    CHECK(count(vm::Opcode::MixImm) + count(vm::Opcode::DivSImm) + count(vm::Opcode::Switch) == 0);
}

}  // namespace hugrun::test
