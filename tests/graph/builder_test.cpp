#include "hugrun/graph/builder.hpp"

#include <set>

#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

/// A graph with a function of a qubit and a bool, which returns the qubit.
struct Workshop {
    Graph graph;
    ModuleBuilder module{graph};
    RegionBuilder body = module.function("f", Signature({kQubit, kBool}, {kQubit}), Visibility::Public);
    Wire qubit = body.input(0);
    Wire flag = body.input(1);

    /// The code of the error that `action` throws, which must leave the graph as it was.
    Code refusal(const std::function<void()>& action) const {
        const std::pair before(graph.node_count(), graph.edge_count());
        const Error error = error_of(action);
        CHECK(std::pair(graph.node_count(), graph.edge_count()) == before);
        return error.code();
    }

    void check_valid() const { CHECK(codes_of(validate(graph, Severity::Warning)).empty()); }
};

}  // namespace

TEST_CASE_METHOD(Workshop, "the builder makes every kind of node") {
    module.alias("flag", kBool);
    module.declare_alias("handle", Bound::Linear);
    const Node yes = module.constant(Constant::boolean(true));
    const Node negate = module.declare("negate", Signature({kBool}, {kBool}));
    module.set_entry_point(body.container());

    const Added direct = body.call(negate, {flag});
    const Added indirect = body.call_indirect(body.load_function(negate), {direct[0]});
    RegionBuilder nested = body.dfg({qubit}, {kQubit});
    Added last = nested.finish(nested.add("tket.quantum.H", nested.inputs()).outputs);
    body.order(indirect.node, last.node);
    const Wire maybe = body.tag(types::option({kBool}), 1, {indirect[0]});
    for (RegionBuilder& branch : body.conditional(maybe, last.outputs, {kQubit}))
        last = branch.finish({branch.inputs().back()});
    RegionBuilder loop = body.tail_loop({}, last.outputs, {});
    last = loop.finish({loop.load(yes), loop.input(0)});
    CfgBuilder cfg = body.cfg(last.outputs, {kQubit});
    RegionBuilder block = cfg.block({kQubit}, {{}, {}}, {kQubit});
    block.finish({flag, block.input(0)});
    cfg.branch(block.container(), 0, block.container());
    cfg.branch(block.container(), 1, cfg.exit());
    body.finish(cfg.finish().outputs);

    check_valid();
    std::set<OpKind> kinds;
    for (Node node; node.index < graph.node_count(); ++node.index) kinds.insert(graph.op(node).kind());
    CHECK(kinds.size() == static_cast<std::size_t>(OpKind::Extension) + 1);
}

TEST_CASE_METHOD(Workshop, "the builder refuses wrong wiring and adds nothing") {
    CHECK(mentions(error_of([&] { body.add("tket.quantum.H", {flag}); }).what(),
                   "tket.quantum.H takes (qubit), found (bool)"));
    CHECK(refusal([&] { body.add("tket.quantum.H", {}); }) == Code::TypeMismatch);
    CHECK(refusal([&] { body.add("tket.quantum.CX", {qubit, qubit}); }) == Code::LinearValueCopied);
    CHECK(refusal([&] { body.add("tket.quantum.Nothing"); }) == Code::UnknownSymbol);
    CHECK(refusal([&] { body.add("logic.Not", {{body.input_node(), 2}}); }) == Code::NoSuchPort);
    CHECK(refusal([&] { body.add("logic.Not", {{Node{99}, 0}}); }) == Code::MalformedModel);
    CHECK(refusal([&] { body.input(2); }) == Code::NoSuchPort);
    CHECK(refusal([&] { body.finish({flag}); }) == Code::TypeMismatch);

    const Added gate = body.add("tket.quantum.H", {qubit});
    CHECK(refusal([&] { gate[1]; }) == Code::NoSuchPort);
    CHECK(refusal([&] { body.finish({qubit}); }) == Code::LinearValueCopied);
    const Added spare = body.add("tket.quantum.QAlloc");
    CHECK(refusal([&] { body.finish(gate.outputs); }) == Code::LinearValueDropped);
    body.add("tket.quantum.QFree", spare.outputs);
    body.finish(gate.outputs);
    CHECK(refusal([&] { body.finish(gate.outputs); }) == Code::SeveralSources);
    check_valid();
}

TEST_CASE_METHOD(Workshop, "the builder refuses ops that are wrong in themselves") {
    const Type unknown = Term::opaque("nowhere.thing", {}, Bound::Copyable);
    const Type copyable_qubit = Term::opaque("prelude.qubit", {}, Bound::Copyable);
    CHECK(refusal([&] {
              body.add(raw_op("logic.Not", {}, {{kBool}, {kInt}}), {flag});
          }) == Code::SignatureMismatch);
    CHECK(refusal([&] { body.dfg({}, {unknown}); }) == Code::UnknownExtension);
    CHECK(refusal([&] { module.alias("a", unknown); }) == Code::UnknownExtension);
    CHECK(refusal([&] { module.declare("g", Signature({copyable_qubit}, {})); }) == Code::BoundMismatch);
    CHECK(refusal([&] { body.load(Constant()); }) == Code::InvalidConstant);
    CHECK(refusal([&] { body.load(Constant::custom(unknown, "ConstThing", "1")); }) ==
          Code::UnknownExtension);
    CHECK(refusal([&] { body.add(Op::input({})); }) == Code::WrongParent);
    CHECK(refusal([&] { body.add(Op::function("g", {})); }) == Code::WrongParent);
    CHECK(refusal([&] { body.add(Op::load_constant(kBool)); }) == Code::UnconnectedInput);
    CHECK(refusal([&] { body.tag(kBool, 2); }) == Code::InvalidOp);
    CHECK(refusal([&] { body.tag(types::option({kInt}), 1, {flag}); }) == Code::TypeMismatch);
    CHECK(refusal([&] { body.conditional(qubit, {}, {}); }) == Code::InvalidOp);
    CHECK(refusal([&] { body.call_indirect(flag); }) == Code::NotAType);
    CHECK(refusal([&] { body.call(body.input_node()); }) == Code::PortKindMismatch);
    CHECK(refusal([&] { body.load(body.container()); }) == Code::PortKindMismatch);
    CHECK(refusal([&] { RegionBuilder(graph, body.container()); }) == Code::WrongChildren);
    CHECK(refusal([&] { CfgBuilder(graph, body.container()); }) == Code::WrongParent);

    RegionBuilder absurd = module.function("absurd", Signature({types::unit_sum(0)}, {}));
    CHECK(refusal([&] { absurd.conditional(absurd.input(0), {}, {}); }) == Code::WrongChildren);
    RegionBuilder loop = body.tail_loop({flag}, {}, {kInt});
    CHECK(refusal([&] { loop.finish({loop.input(0)}); }) == Code::TypeMismatch);
}

TEST_CASE_METHOD(Workshop, "a public name belongs to one function") {
    const Signature signature({kBool}, {});
    CHECK(refusal([&] { module.function("f", signature, Visibility::Public); }) == Code::DuplicateName);
    CHECK(refusal([&] { module.declare("f", graph.op(body.container()).scheme()); }) == Code::DuplicateName);
    module.function("f", signature).finish();
    const Node declared = module.declare("g", signature);
    module.declare("g", signature);
    CHECK(refusal([&] { module.declare("g", Signature()); }) == Code::DuplicateName);
    CHECK(refusal([&] { module.set_entry_point(declared); }) == Code::InvalidEntryPoint);
    body.finish({qubit});
    check_valid();
}

TEST_CASE_METHOD(Workshop, "the builder checks generic functions and their uses") {
    const Term any = Term::type_kind();
    const Term variable = Term::variable(0, any);
    RegionBuilder identity = module.function("identity", {Signature({variable}, {variable}), {any}});
    CHECK(identity.parameter(0) == variable);
    CHECK(refusal([&] { identity.parameter(1); }) == Code::InvalidVariable);
    CHECK(refusal([&] {
              identity.dfg({identity.input(0), identity.input(0)}, {});
          }) == Code::LinearValueCopied);
    CHECK(refusal([&] { identity.dfg({}, {Term::variable(0, Term::type_kind(Bound::Copyable))}); }) ==
          Code::InvalidVariable);
    RegionBuilder inner = identity.dfg(identity.inputs(), {variable});
    identity.finish(
        inner.finish(inner.add("prelude.Noop", inner.inputs(), {inner.parameter(0)}).outputs).outputs);

    const Node generic = identity.container();
    CHECK(refusal([&] { module.function("open", Signature({variable}, {})); }) == Code::InvalidVariable);
    CHECK(refusal([&] { body.call(generic, {qubit}); }) == Code::ArgumentCount);
    CHECK(refusal([&] { body.call(generic, {qubit}, {Term::nat(1)}); }) == Code::ArgumentKind);
    CHECK(refusal([&] { body.call(generic, {qubit}, {kBool}); }) == Code::TypeMismatch);
    CHECK(refusal([&] { body.load_function(generic, {variable}); }) == Code::InvalidVariable);
    CHECK(graph.type_of(body.load_function(generic, {kInt})) == Signature({kInt}, {kInt}).type());
    body.finish(body.call(generic, {qubit}, {kQubit}).outputs);
    check_valid();
}

TEST_CASE_METHOD(Workshop, "wires and constants reach inwards, and only if copyable") {
    const Node outer_constant = body.constant(Constant::integer(1));
    RegionBuilder middle = body.dfg({}, {kBool});
    RegionBuilder inner = middle.dfg({}, {});
    RegionBuilder other = module.function("g", Signature());
    const Node inner_constant = inner.constant(Constant::integer(2));
    const Wire inside = inner.add("logic.Not", {flag})[0];
    inner.load(outer_constant);

    CHECK(refusal([&] { inner.add("tket.quantum.H", {qubit}); }) == Code::NonLocalLinearValue);
    CHECK(refusal([&] { middle.finish({inside}); }) == Code::OutOfScope);
    CHECK(refusal([&] { other.add("logic.Not", {flag}); }) == Code::OutOfScope);
    CHECK(refusal([&] { other.load(outer_constant); }) == Code::OutOfScope);
    CHECK(refusal([&] { body.load(inner_constant); }) == Code::OutOfScope);

    const Wire result{middle.container(), 0};
    const Wire later = body.add("logic.Not", {result})[0];
    CHECK(refusal([&] { inner.add("logic.Not", {result}); }) == Code::Cycle);
    CHECK(refusal([&] { middle.finish({later}); }) == Code::Cycle);
    middle.finish(body.add("logic.Not", {flag}).outputs);

    std::vector<RegionBuilder> cases = body.conditional(flag, {}, {});
    const Wire in_first_case = cases[0].load(Constant::boolean(true));
    CHECK(refusal([&] { cases[1].add("logic.Not", {in_first_case}); }) == Code::OutOfScope);
    body.finish({qubit});
    check_valid();
}

TEST_CASE_METHOD(Workshop, "order edges join siblings and close no cycle") {
    const Added first = body.add("logic.Not", {flag});
    const Node second = body.add("logic.Not", {flag}).node;
    RegionBuilder nested = body.dfg({}, {});
    const Node inside = nested.add("logic.Not", first.outputs).node;
    const Node constant = body.constant(Constant::usize(1));
    body.order(nested.container(), second);
    body.order(nested.container(), second);
    body.order(body.input_node(), second);

    CHECK(refusal([&] { body.order(second, first.node); }) == Code::Cycle);
    CHECK(refusal([&] { body.order(second, second); }) == Code::Cycle);
    CHECK(refusal([&] { body.order(second, inside); }) == Code::OutOfScope);
    CHECK(refusal([&] { body.order(constant, second); }) == Code::NoSuchPort);
    CHECK(refusal([&] { body.order(body.output_node(), second); }) == Code::NoSuchPort);
    body.order(second, body.output_node());
    body.finish({qubit});
    check_valid();
}

TEST_CASE_METHOD(Workshop, "the builder checks the blocks and branches of a CFG") {
    CfgBuilder cfg = body.cfg({flag}, {});
    CHECK(refusal([&] { cfg.exit(); }) == Code::WrongChildren);
    CHECK(refusal([&] { cfg.finish(); }) == Code::WrongChildren);
    CHECK(refusal([&] { cfg.block({kInt}, {{}}); }) == Code::RowMismatch);

    // The entry goes to `join` either directly or through `side`.
    RegionBuilder entry = cfg.block({kBool}, {{}, {}});
    RegionBuilder side = cfg.block({}, {{}});
    RegionBuilder join = cfg.block({}, {{}});
    entry.finish(entry.inputs());
    for (RegionBuilder* block : {&side, &join}) block->finish({block->tag(types::unit_sum(1), 0)});
    CHECK(refusal([&] { cfg.branch(entry.container(), 0, entry.container()); }) == Code::TypeMismatch);
    CHECK(refusal([&] { cfg.branch(entry.container(), 2, side.container()); }) == Code::SuccessorCount);
    CHECK(refusal([&] { cfg.branch(cfg.exit(), 0, side.container()); }) == Code::OutOfScope);
    CHECK(refusal([&] { cfg.branch(entry.container(), 0, body.container()); }) == Code::OutOfScope);
    cfg.branch(entry.container(), 0, side.container());
    CHECK(refusal([&] { cfg.branch(entry.container(), 0, join.container()); }) == Code::SuccessorCount);
    cfg.branch(entry.container(), 1, join.container());
    cfg.branch(side.container(), 0, join.container());
    CHECK(refusal([&] { cfg.finish(); }) == Code::SuccessorCount);
    cfg.branch(join.container(), 0, cfg.exit());

    const Wire in_side = side.add("logic.Not", entry.inputs())[0];
    join.add("logic.Not", entry.inputs());
    CHECK(refusal([&] { body.add("logic.Not", {in_side}); }) == Code::OutOfScope);
    cfg.finish();
    body.finish({qubit});
    check_valid();

    join.dfg({}, {}).add("logic.Not", {in_side});
    CHECK(refusal([&] { cfg.finish(); }) == Code::NotDominated);
    CHECK(only_fault(graph).code == Code::NotDominated);
}

}  // namespace hugrun::test
