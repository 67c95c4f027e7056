#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

const Term kAny = Term::type_kind();
const Term kCopyable = Term::type_kind(Bound::Copyable);
const Term kRowKind = Term::list_kind(kAny);

Type integer(Term width) {
    return Term::opaque("arithmetic.int.types.int", {std::move(width)}, Bound::Copyable);
}
Type list(Type item, Bound bound) { return Term::opaque("collections.list.List", {std::move(item)}, bound); }

/// Calls, or loads, a function that takes nothing but these type arguments.
void use_generic(const Sketch& body, std::vector<Term> parameters, std::vector<Term> arguments,
                 bool loads = false) {
    const Node callee = declare(*body.graph, {}, std::move(parameters));
    const Scheme& scheme = body.graph->op(callee).scheme();
    body.add(loads ? Op::load_function(scheme, std::move(arguments), {})
                   : Op::call(scheme, std::move(arguments), {}),
             {{callee, 0}});
}

}  // namespace

TEST_CASE("V34: type variables index the enclosing function's parameters") {
    check_rule(Codes(3, Code::InvalidVariable), [](Graph& graph, int fault) {
        const Sketch generic(graph, {}, {}, {kCopyable});
        const Sketch plain(graph, {}, {});
        const OpId none =
            graph.add_op(Op::tag(types::option({Term::variable(fault == 1 ? 1 : 0, kCopyable)}), 0));
        graph.add_node(generic.nest(Op::dfg({})).node, none);
        if (fault == 2) graph.add_node(plain.node, none);
        if (fault == 3) use_generic(plain, {kAny}, {Term::variable(0, kAny)});
    });
}

TEST_CASE("V35: a variable has the kind that it is declared with") {
    check_rule(Codes(3, Code::InvalidVariable), [](Graph& graph, int fault) {
        const Sketch body(graph, {}, {},
                          {fault == 1   ? kAny
                           : fault == 2 ? Term::nat_kind()
                                        : kCopyable,
                           Term::nat_kind(7)});
        body.add(Op::tag(types::option({Term::variable(0, kCopyable),
                                        integer(Term::variable(1, Term::nat_kind(fault == 3 ? 6 : 7)))}),
                         0));
    });
}

TEST_CASE("V36: constants mention no variables") {
    const Type generic = types::option({Term::variable(0, kCopyable)});
    check_rule({Code::TypeMismatch}, [&](Graph& graph, int fault) {
        const Sketch body(graph, {}, {}, {kCopyable});
        const Constant none = Constant::sum(types::option({kInt}), 0);
        body.add(Op::load_constant(fault ? generic : none.type()), {body.add(Op::constant(none))});
    });
    CHECK(error_of([&] { Constant::sum(generic, 0); }).code() == Code::InvalidConstant);
}

TEST_CASE("V37: a function's scheme mentions only its own parameters") {
    check_rule(Codes(2, Code::InvalidVariable), [](Graph& graph, int fault) {
        const Type variable = Term::variable(0, kCopyable);
        const Sketch body(graph, {variable}, {}, {kCopyable});
        const Node callee = declare(graph, {variable}, fault ? std::vector<Term>{} : std::vector{kCopyable});
        const Scheme& scheme = graph.op(callee).scheme();
        if (fault != 1)
            body.add(Op::call(scheme, fault ? Row{} : Row{variable}, scheme.body), {body.in(), {callee, 0}});
    });
}

TEST_CASE("V37: so do its parameters' kinds") {
    check_rule({Code::InvalidVariable}, [](Graph& graph, int fault) {
        declare(graph, {}, {kAny, Term::const_kind(Term::variable(fault ? 2 : 0, kAny))});
    });
}

TEST_CASE("V38: there is one argument per parameter") {
    check_rule(Codes(4, Code::ArgumentCount), [](Graph& graph, int fault) {
        const Sketch body(graph, {kInt}, {});
        body.add(raw_op("arithmetic.int.ineg", fault == 1 ? Row{} : Row{Term::nat(6)}, {{kInt}, {kInt}}),
                 {body.in()});
        declare(graph, {Term::opaque("prelude.usize", fault == 2 ? Row{kInt} : Row{}, Bound::Copyable)});
        use_generic(body, {kAny}, fault == 3 ? Row{kInt, kInt} : Row{kInt});
        use_generic(body, {kAny}, fault == 4 ? Row{} : Row{kInt}, true);
    });
}

TEST_CASE("V39: arguments have the declared kind") {
    const Term nat = Term::nat(1);
    const Term text = Term::string("a");
    const std::vector<Term> kinds = {kAny,
                                     Term::nat_kind(),
                                     Term::string_kind(),
                                     Term::float_kind(),
                                     Term::bytes_kind(),
                                     Term::list_kind(Term::nat_kind()),
                                     Term::tuple_kind(Term::list({Term::nat_kind(), Term::string_kind()}))};
    const std::vector<Term> right = {
        kQubit, nat, text, Term::real(1), Term::bytes("a"), Term::list({nat, nat}), Term::tuple({nat, text})};
    const std::pair<int, Term> wrong[] = {{0, nat},
                                          {1, kInt},
                                          {2, Term::bytes("a")},
                                          {3, nat},
                                          {4, text},
                                          {5, nat},
                                          {5, Term::list({nat, text})},
                                          {6, Term::tuple({text, nat})},
                                          {6, Term::tuple({nat})},
                                          {6, Term::tuple({nat, text, text})},
                                          {6, Term::list({nat, text})}};
    check_rule(Codes(std::size(wrong), Code::ArgumentKind), [&](Graph& graph, int fault) {
        std::vector<Term> arguments = right;
        if (fault) arguments[wrong[fault - 1].first] = wrong[fault - 1].second;
        use_generic(Sketch(graph, {}, {}), kinds, arguments);
    });
}

TEST_CASE("V39: a parameter's kind is a kind") {
    check_rule({Code::ArgumentKind, Code::ArgumentKind, Code::ArgumentKind, Code::NotAType},
               [](Graph& graph, int fault) {
                   const Term kinds[] = {Term::const_kind(kInt), kInt, Term::list_kind(Term::nat(1)),
                                         Term::tuple_kind(kAny), Term::const_kind(Term::nat(1))};
                   declare(graph, {}, {kinds[fault]});
               });
}

TEST_CASE("V40: a linear type cannot fill a copyable parameter") {
    check_rule(Codes(3, Code::ArgumentKind), [](Graph& graph, int fault) {
        const Sketch body(graph, {}, {});
        use_generic(body, {kCopyable},
                    {fault == 1 ? types::option({kQubit}) : Signature({kQubit}, {}).type()});
        use_generic(body, {Term::list_kind(kCopyable)}, {Term::list({kInt, fault == 2 ? kQubit : kInt})});
        declare(graph, {Term::opaque("ptr.ptr", {fault == 3 ? kQubit : kInt}, Bound::Copyable)});
    });
}

TEST_CASE("V41: a nat is strictly below its bound") {
    check_rule(Codes(2, Code::ArgumentKind), [](Graph& graph, int fault) {
        const Type type = types::integer(fault == 1 ? 7 : 6);
        const Sketch body(graph, {type, types::integer(0)}, {});
        body.add(raw_op("arithmetic.int.ineg", {type[0]}, {{type}, {type}}), {body.in()});
        use_generic(body, {Term::nat_kind(3), Term::nat_kind()},
                    {Term::nat(fault == 2 ? 3 : 2), Term::nat(UINT64_MAX)});
    });
}

TEST_CASE("V42: a variable's kind is contained in the parameter's") {
    check_rule(Codes(4, Code::ArgumentKind), [](Graph& graph, int fault) {
        const std::vector<Term> own = {fault == 1 ? kAny : kCopyable,
                                       Term::nat_kind(fault == 2   ? 0
                                                      : fault == 3 ? 8
                                                                   : 5),
                                       Term::list_kind(fault == 4 ? kAny : kCopyable), kCopyable};
        std::vector<Term> arguments;
        for (std::size_t i = 0; i < own.size(); ++i) arguments.push_back(Term::variable(i, own[i]));
        use_generic(Sketch(graph, {}, {}, own),
                    {kCopyable, Term::nat_kind(7), Term::list_kind(kCopyable), kAny}, arguments);
    });
}

TEST_CASE("V43: a row variable is spliced into rows, and never stands for one type") {
    const Term row = Term::variable(0, kRowKind);
    const Type tuple = Term::sum({row});
    check_rule({Code::ArgumentKind, Code::NotAType, Code::NotAType, Code::NotAType},
               [&](Graph& graph, int fault) {
                   const Sketch body(graph, {tuple}, {tuple}, {kRowKind});
                   body.finish({body.in()});
                   use_generic(body, {kRowKind}, {Term::concatenate(std::vector{row, Term::list({kInt})})});
                   use_generic(body, {kAny}, {fault == 1 ? row : Term::function(row, row)});
                   if (fault == 2) declare(graph, {row[0]}, {kRowKind});
                   if (fault == 3) body.add("prelude.MakeTuple", {}, {row});
                   if (fault == 4) body.add(Op::tag(tuple, 0));
               });
}

TEST_CASE("V44: a call or a function load has the instantiated signature") {
    check_rule(Codes(2, Code::SignatureMismatch), [](Graph& graph, int fault) {
        const Sketch body(graph, {kInt}, {});
        const Node callee = declare(graph, {Term::variable(0, kAny)}, {kAny});
        const Scheme& scheme = graph.op(callee).scheme();
        body.add(Op::call(scheme, {kInt}, {{fault == 1 ? kBool : kInt}, {}}), {body.in(), {callee, 0}});
        body.add(Op::load_function(scheme, {fault == 2 ? kBool : kInt}, {{kInt}, {}}), {{callee, 0}});
    });
}

TEST_CASE("V45: arguments that compute a signature are concrete") {
    const std::string name = GENERATE("new_array", "unpack", "pop_left", "pop_right");
    const std::string extension = GENERATE("collections.array.", "collections.borrow_arr.");
    check_rule({Code::ArgumentKind}, [&](Graph& graph, int fault) {
        ExtensionOp op = graph.registry().op(extension + name, {Term::nat(1), Term::variable(1, kAny)});
        if (fault) op.arguments[0] = Term::variable(0, Term::nat_kind());
        const Sketch body(graph, {op.signature.inputs()[0]}, {op.signature.outputs()[0]},
                          {Term::nat_kind(), kAny});
        body.finish({body.add(op, {body.in()})});
    });
}

TEST_CASE("V46: iwiden never narrows and inarrow never widens, between concrete widths") {
    const std::string name = GENERATE("iwiden_s", "iwiden_u", "inarrow_s", "inarrow_u");
    check_rule(Codes(2, Code::ArgumentKind), [&](Graph& graph, int fault) {
        const bool widens = name.starts_with("iwiden");
        const Term targets[] = {Term::nat(4), Term::nat(widens ? 3 : 5),
                                Term::variable(0, Term::nat_kind(7))};
        const Type to = integer(targets[fault]);
        const Sketch body(graph, {types::integer(4)}, {}, {Term::nat_kind(7)});
        const Signature signature({types::integer(4)}, {widens ? to : types::sum({{types::error()}, {to}})});
        body.add(raw_op("arithmetic.int." + name, {Term::nat(4), targets[fault]}, signature), {body.in()});
    });
}

TEST_CASE("V47: a type's recorded bound is the computed one") {
    check_rule(Codes(4, Code::BoundMismatch), [](Graph& graph, int fault) {
        const Type types[] = {list(kQubit, Bound::Linear), list(kQubit, Bound::Copyable),
                              list(kInt, Bound::Linear), Term::opaque("prelude.qubit", {}, Bound::Copyable),
                              list(Term::opaque("prelude.usize", {}, Bound::Linear), Bound::Copyable)};
        const Sketch body(graph, {types[fault]}, {types[fault]});
        body.finish({body.in()});
    });
}

}  // namespace hugrun::test
