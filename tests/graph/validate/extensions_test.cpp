#include "hugrun/extension/gpu.hpp"
#include "tests/graph/validate/sketch.hpp"

namespace hugrun::test {
namespace {

/// The extension `lab`, whose op `probe` has one type parameter and takes `input`.
Registry lab(const std::string& input) {
    Registry registry;
    registry.add(Extension::from_json(R"({"name": "lab", "version": "1.2.0",
        "types": {"box": {"name": "box", "params": [{"tp": "Type", "b": "A"}], "bound": {"b": "FromParams", "indices": [0]}}},
        "operations": {"magic": {"name": "magic", "binary": true},
                       "probe": {"name": "probe", "signature": {"params": [{"tp": "Type", "b": "A"}],
                                 "body": {"output": [], "input": [)" +
                                      input + "]}}}}}"));
    return registry;
}

std::string opaque(const std::string& extension, const std::string& name, const std::string& argument,
                   char bound) {
    return R"({"t": "Opaque", "extension": ")" + extension + R"(", "id": ")" + name + R"(", "args": [)" +
           argument + R"(], "bound": ")" + bound + "\"}";
}

const std::string kVariable = R"({"tya": "Type", "ty": {"t": "V", "i": 0, "b": "A"}})";

/// A function that takes a context and a kernel, and starts a call.
struct GpuSketch : Sketch {
    explicit GpuSketch(Graph& graph)
        : Sketch(graph, {gpu::context(), gpu::func({}, {kInt})}, {}), pending(call(in())) {}

    OutPort call(OutPort context) const { return add(gpu::call({}, {kInt}), {context, in(1)}); }
    OutPort read(OutPort result) const { return add(gpu::read_result({kInt}), {result}); }
    void dispose(OutPort context) const { add(gpu::dispose_context(), {context}); }

    OutPort pending;
};

}  // namespace

TEST_CASE("V56: an extension resolves to a compatible version, or to the newest") {
    check_rule(
        Codes(5, Code::UnknownExtension),
        [](Graph& graph, int fault) {
            const Sketch body(graph, {}, {});
            const Version versions[] = {{1, 1, 7}, {1, 2, 1}, {2, 0, 0}, {0, 2, 0}, {1, 2, 0}, {1, 0, 0}};
            body.add(raw_op("lab.magic", {}, {}, versions[fault]));
            body.add(raw_op("lab.magic", {}, {}));
            if (fault == 4) declare(graph, {Term::opaque("absent.thing", {}, Bound::Copyable)});
            if (fault >= 4) body.add(raw_op("absent.first", {}, {}));
            if (fault >= 4) body.add(raw_op("absent.second", {}, {}));
        },
        lab(""));
}

TEST_CASE("V56: the versions that types were written against resolve") {
    Graph graph;
    graph.require({"prelude", {0, 2, 0}});
    CHECK(validate(graph).empty());
    graph.require({"prelude", {0, 9, 0}});
    CHECK(only_fault(graph).code == Code::UnknownExtension);
}

TEST_CASE("V57: the op or type exists in its extension") {
    check_rule(Codes(3, Code::UnknownSymbol), [](Graph& graph, int fault) {
        const char* const names[] = {"tket.quantum.H", "tket.quantum.Hadamard", "prelude.qubit",
                                     "tket.quantum.H"};
        const Sketch body(graph, {kQubit}, {kQubit});
        body.finish({body.add(raw_op(names[fault], {}, {{kQubit}, {kQubit}}), {body.in()})});
        declare(graph, {Term::opaque(fault == 3 ? "prelude.qbit" : "prelude.qubit", {}, Bound::Linear)});
    });
}

TEST_CASE("V58: a stored signature equals the computed one, and is trusted if none can be") {
    check_rule(
        Codes(2, Code::SignatureMismatch),
        [](Graph& graph, int fault) {
            const Row outputs[] = {{kQubit}, {kBool}, {kQubit, kQubit}};
            const Sketch body(graph, {kQubit}, {kQubit});
            const OutPort qubit =
                body.add(raw_op("lab.magic", {Term::nat(3)}, {{kQubit}, {kQubit}}), {body.in()});
            body.finish({body.add(raw_op("tket.quantum.H", {}, {{kQubit}, outputs[fault]}), {qubit})});
        },
        lab(""));
}

TEST_CASE("V58: PauliExp has the signature that its Paulis give") {
    check_rule(
        {Code::SignatureMismatch, Code::ArgumentKind, Code::ArgumentKind}, [](Graph& graph, int fault) {
            const Type rotation = graph.registry().type("tket.rotation.rotation");
            const Row paulis[] = {{Term::nat(3)}, {Term::nat(3), Term::nat(1)}, {}, {Term::nat(4)}};
            const Sketch body(graph, {kQubit, rotation}, {kQubit});
            const Op op =
                raw_op("tket.pauli_exp.PauliExp", {Term::nat(fault == 1 ? 2 : 1), Term::list(paulis[fault])},
                       {{kQubit, rotation}, {kQubit}});
            body.finish({body.add(op, {body.in(), body.in(1)})});
        });
}

TEST_CASE("V59: a definition's own schemes are valid") {
    SECTION("accepts") {
        CHECK(codes_of(validate(lab(opaque("lab", "box", kVariable, 'A')))).empty());
        Registry copies;
        for (const Extension* extension : Registry::built_in())
            copies.add(Extension::from_json(extension->to_json()));
        CHECK(codes_of(validate(copies, Severity::Warning)).empty());
    }
    SECTION("rejects") {
        const auto [input, words] = GENERATE(table<std::string, std::string>({
            {opaque("lab", "box", kVariable, 'C'), "is linear, but is stored as copyable"},
            {opaque("lab", "box", "", 'A'), "takes 1 type argument"},
            {opaque("ptr", "ptr", kVariable, 'C'), "must be a copyable type"},
            {opaque("lab", "crate", "", 'C'), "no type named crate"},
        }));
        const Diagnostic diagnostic = only_fault(Graph(std::make_shared<Registry>(lab(input))));
        CHECK(diagnostic.code == Code::InvalidDefinition);
        CHECK(diagnostic.severity == Severity::Error);
        CHECK(mentions(diagnostic.message, "lab.probe"));
        CHECK(mentions(diagnostic.message, words));
    }
    SECTION("warns of what another extension may since have changed, until a node uses it") {
        const std::string input =
            GENERATE(opaque("absent", "thing", "", 'C'), opaque("prelude", "qubit", "", 'C'));
        Graph graph(std::make_shared<Registry>(lab(input)));
        CHECK(only_fault(graph).code == Code::InvalidDefinition);
        CHECK(validate(graph).empty());
        const ExtensionOp op = graph.registry().op("lab.probe", {kInt});
        const Sketch body(graph, {op.signature.inputs()[0]}, {});
        body.add(op, {body.in()});
        CHECK(validate(graph).size() == 1);
    }
    SECTION("rejects on reading") {
        const std::string input =
            GENERATE(R"({"t": "V", "i": 1, "b": "A"})", R"({"t": "R", "i": 0, "b": "A"})");
        const Error error = error_of([&] { lab(input); });
        CHECK(error.code() == Code::InvalidDefinition);
        CHECK(mentions(error.what(), "$.operations.probe.signature.body.input[0]"));
    }
}

TEST_CASE("drop is an error for a certain resource, and a warning for a possible one") {
    const std::optional<Severity> fine;
    const auto [type, severity] = GENERATE_COPY(table<Type, std::optional<Severity>>({
        {types::array(2, kInt), fine},
        {types::array(0, kQubit), fine},
        {types::option({types::borrow_array(2, kQubit)}), fine},
        {Term::variable(0, Term::type_kind()), fine},
        {types::option({kQubit}), Severity::Warning},
        {Registry().type("tket.futures.Future", {kBool}), Severity::Warning},
        {kQubit, Severity::Error},
        {types::array(2, kQubit), Severity::Error},
        {types::sum({{kInt, kQubit}, {gpu::context()}}), Severity::Error},
        {gpu::result({}), Severity::Error},
        {Registry().type("tket.qsystem.random.context"), Severity::Error},
    }));
    CAPTURE(type);
    Graph graph;
    const Sketch body(graph, {type}, {}, {Term::type_kind()});
    body.add("tket.guppy.drop", {body.in()}, {type});
    CHECK(codes_of(validate(graph, Severity::Warning)) == Codes(severity ? 1 : 0, Code::ResourceDropped));
    CHECK(validate(graph).empty() == (severity != Severity::Error));
}

TEST_CASE("an empty result tag is a warning") {
    Graph graph;
    const Sketch body(graph, {kBool}, {});
    body.add("tket.result.result_bool", {body.in()}, {Term::string("named")});
    const OutPort unnamed = body.add("tket.result.result_bool", {body.in()}, {Term::string("")});
    CHECK(only_fault(graph).code == Code::EmptyTag);
    CHECK(node_of(only_fault(graph).where) == unnamed.node);
    CHECK(validate(graph).empty());
}

TEST_CASE("a GPU context is used in turn, and disposed of") {
    Graph graph;
    const GpuSketch body(graph);
    const auto expect = [&](Code code, std::string_view words) {
        const Diagnostic diagnostic = only_fault(graph);
        CHECK(diagnostic.code == code);
        CHECK(mentions(diagnostic.hint, words));
    };
    SECTION("properly") {
        body.dispose(body.read(body.call(body.read(body.pending))));
        CHECK(codes_of(validate(graph, Severity::Warning)).empty());
    }
    SECTION("not dropped") {
        body.read(body.pending);
        expect(Code::LinearValueDropped, "pass it to tket.gpu.dispose_context");
    }
    SECTION("nor dropped inside its option") {
        body.dispose(body.read(body.pending));
        body.add(gpu::get_context(), {body.load(Constant::usize(0))});
        expect(Code::LinearValueDropped, "unpack it; then the context is leaked");
    }
    SECTION("nor dropped inside an unread result") {
        expect(Code::LinearValueDropped, "pass it to tket.gpu.read_result");
    }
    SECTION("nor given to drop") {
        body.add("tket.guppy.drop", {body.read(body.pending)}, {gpu::context()});
        expect(Code::ResourceDropped, "tket.gpu.dispose_context");
    }
    SECTION("nor copied") {
        const OutPort context = body.read(body.pending);
        body.dispose(context);
        body.dispose(context);
        expect(Code::LinearValueCopied, "get another with tket.gpu.get_context");
    }
    SECTION("nor used while a result is pending") {
        body.dispose(body.read(body.call(body.in())));
        body.dispose(body.read(body.pending));
        expect(Code::LinearValueCopied, "holds the context while its result is pending");
    }
    SECTION("nor replaced by the pending result") {
        body.dispose(body.pending);
        expect(Code::TypeMismatch, "tket.gpu.read_result waits for it");
    }
}

}  // namespace hugrun::test
