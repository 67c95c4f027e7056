// The rules of import, V60 to V64.

#include "extension/fail.hpp"
#include "graph/io/binary_writer.hpp"
#include "graph/io/export.hpp"
#include "tests/graph/io/support.hpp"

namespace hugrun::test {
namespace {

constexpr std::string_view kEmpty = "(signature (core.fn [] []))";

void accepts(const std::string& file) { CHECK(is_valid(read_package(file))); }

void rejects(const std::string& file, Code code, std::string_view message) {
    const Error error = read_error(file);
    CHECK(error.code() == code);
    CHECK(mentions(error.what(), message));
}

/// A sample in the binary form, after a change to its tables.
std::string edited(const std::function<void(model::Module&)>& edit) {
    std::uint64_t spare = UINT64_MAX;
    model::Module module = export_module(read_package(sample("nodes.txt")).modules[0], spare);
    edit(module);
    std::string file = "HUGRiHJv\x01@";
    write_binary_model({&module, 1}, spare, file);
    return file;
}

template <class Entry, class Allocator>
Entry& first(std::vector<Entry, Allocator>& table, typename Entry::Kind kind) {
    return *std::ranges::find(table, kind, &Entry::kind);
}

std::string keyed(int key) {
    return fmt::format("(dfg {0} (meta (core.order_hint.key {1})) (dfg {0}))", kEmpty, key);
}

}  // namespace

TEST_CASE("V60: references exist") {
    using model::Module;
    using NodeKind = model::Node::Kind;
    using TermKind = model::Term::Kind;
    accepts(edited([](Module&) {}));
    rejects(edited([](Module& m) { m.root = 900; }), Code::MalformedModel, "there is no region 900");
    rejects(edited([](Module& m) { m.ids[m.regions[m.root].children.begin] = 900; }), Code::MalformedModel,
            "there is no node 900");
    rejects(edited([](Module& m) { m.ids[first(m.nodes, NodeKind::Dfg).regions.begin] = 900; }),
            Code::MalformedModel, "there is no region 900");
    rejects(edited([](Module& m) { first(m.nodes, NodeKind::Cfg).signature = 900; }), Code::MalformedModel,
            "in function main, at cfg (node ");
    rejects(edited([](Module& m) { first(m.nodes, NodeKind::Custom).operation = 900; }), Code::MalformedModel,
            "there is no term 900");
    rejects(edited([](Module& m) { first(m.terms, TermKind::Apply).id = 900; }), Code::MalformedModel,
            "there is no node 900");
    rejects(edited([](Module& m) { first(m.terms, TermKind::Variable).number = 9; }), Code::MalformedModel,
            "one of its parameters");
    rejects(edited([](Module& m) {
                for (model::Symbol& symbol : m.symbols) symbol.constraints = {};
                first(m.terms, TermKind::Variable).number = 9;
            }),
            Code::InvalidVariable, "has no parameter 9");
    rejects(module_text("(declare-func public f (core.fn [?t] []))"), Code::InvalidVariable,
            "?t is not a parameter here");

    rejects(edited([](Module& m) {
                m.ids[first(m.nodes, NodeKind::Conditional).regions.begin] =
                    m.ids[first(m.nodes, NodeKind::Dfg).regions.begin];
            }),
            Code::MalformedModel, "is used twice");
    rejects(edited([](Module& m) {
                const model::Id signature = first(m.nodes, NodeKind::Cfg).signature;
                m.ids[m.terms[signature].items.begin] = signature;
            }),
            Code::LimitExceeded, "a term contains itself");
}

TEST_CASE("V61: no link joins several outputs to several inputs") {
    const std::string source = "((core.load_const 1) [] [%x] (signature (core.fn [] [prelude.usize])))";
    const std::string user =
        "((prelude.Noop prelude.usize) [%x] [] (signature (core.fn [prelude.usize] [prelude.usize])))";
    accepts(function_text(source + user + user));
    // Several outputs at one input make a graph, though not a valid one.
    CHECK_FALSE(is_valid(read_package(function_text(source + source + user))));
    rejects(function_text(source + source + user + user), Code::MalformedModel,
            "joins several outputs to several inputs");
}

TEST_CASE("V62: order keys are unique, known, and on nodes with order ports") {
    const std::string order = "(meta (core.order_hint.order 1 2))";
    accepts(function_text(order + keyed(1) + keyed(2)));
    accepts(
        function_text(order + "(meta (core.order_hint.input_key 1)) (meta (core.order_hint.output_key 2))"));
    rejects(function_text(keyed(1) + keyed(1)), Code::MalformedModel, "the order key 1 is used twice");
    rejects(function_text("(meta (core.order_hint.input_key 1))" + keyed(1)), Code::MalformedModel,
            "the order key 1 is used twice");
    rejects(function_text(order + keyed(1)), Code::MalformedModel,
            "line 2, column 42, in function main, at the body of FuncDefn main: no node has the order key 2");
    rejects(function_text("(declare-alias a core.type (meta (core.order_hint.key 1)))"), Code::NoSuchPort,
            "has no order port");
    rejects(function_text(order + "(meta (core.order_hint.input_key 2))" + keyed(1)), Code::NoSuchPort,
            "no order edge can go");
}

TEST_CASE("V63: nodes have the expected regions, and loops two variants") {
    const auto loop = [](std::string_view variants) {
        return function_text(fmt::format(
            "(tail-loop {0} (dfg [] [%s] (signature {1}) ((core.make_adt 0) [] [%s] (signature {1}))))",
            kEmpty, fmt::format("(core.fn [] [(core.adt [{}])])", variants)));
    };
    accepts(loop("[] []"));
    rejects(loop("[] [] []"), Code::InvalidOp, "a sum of two variants");
    accepts(function_text(keyed(1)));
    rejects(function_text(fmt::format("(dfg {})", kEmpty)), Code::MalformedModel,
            "line 3, column 1, in function main, at dfg: the node needs one region, found 0");
    rejects(function_text(fmt::format("(dfg {0} (dfg {0}) (dfg {0}))", kEmpty)), Code::MalformedModel,
            "needs one region, found 2");
    rejects(function_text(fmt::format("(dfg {0} (cfg {0}))", kEmpty)), Code::MalformedModel,
            "expected a dataflow region");
    rejects(function_text(fmt::format("(cfg {0} (dfg {0}))", kEmpty)), Code::MalformedModel,
            "expected a control-flow region");
    rejects(function_text(fmt::format("(cfg {} (cfg [%a] [%a]))", kEmpty)), Code::MalformedModel,
            "no block takes the CFG's source link");
    rejects(function_text(fmt::format("(a.op {0} (dfg {0}))", kEmpty)), Code::WrongChildren,
            "cannot have regions");
    rejects(function_text("(dfg (dfg))"), Code::MalformedModel, "the signature is left out");
}

TEST_CASE("V64: no variable tags or callees, function constants or aliases with parameters") {
    const auto generic = [](std::string_view op, std::string_view outputs) {
        return module_text(
            fmt::format("(define-func public f (param ?v core.nat) (core.fn [] []) (dfg {} ({} (signature "
                        "(core.fn [] [{}])))))",
                        kEmpty, op, outputs));
    };
    accepts(generic("(core.make_adt 0)", "(core.adt [[]])"));
    rejects(generic("(core.make_adt ?v)", "(core.adt [[]])"), Code::MalformedModel,
            "at core.make_adt: expected a literal number, found a variable");
    accepts(generic("(core.call (f ?v))", ""));
    rejects(generic("(core.call ?v)", ""), Code::MalformedModel,
            "expected a function that is defined or declared, found a variable");
    accepts(generic("(core.load_const (f 1))", "(core.fn [] [])"));
    rejects(generic("(core.load_const (fn (dfg)))", "(core.fn [] [])"), Code::MalformedModel,
            "anonymous function");
    rejects(generic("(core.load_const ?v)", "prelude.usize"), Code::InvalidConstant,
            "expected a constant, found a variable");
    accepts(module_text("(declare-alias a core.type)"));
    rejects(module_text("(declare-alias a (param ?t core.type) core.type)"), Code::MalformedModel,
            "an alias cannot have parameters");
    rejects(module_text("(define-alias a (param ?t core.type) core.type ?t)"), Code::MalformedModel,
            "an alias cannot have parameters");
}

TEST_CASE("a parameter's kind may mention earlier parameters") {
    const Package package = read_package(module_text(
        "(declare-func public f (param ?t core.type) (param ?c (core.const ?t)) (core.fn [] []))"));
    CHECK(package.modules[0].op(Node{1}).scheme().parameters[1] ==
          Term::const_kind(Term::variable(0, Term::type_kind())));
}

TEST_CASE("JSON metadata must be JSON") {
    rejects(module_text(R"((meta (compat.meta_json "name" "unquoted")))"), Code::MalformedModel,
            "the metadata name is not valid JSON");
}

}  // namespace hugrun::test
