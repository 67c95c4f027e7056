#include "hugrun/extension/registry.hpp"

#include "extension/files.hpp"
#include "hugrun/extension/gpu.hpp"
#include "tests/support/test.hpp"

namespace hugrun::test {
namespace {

const Type kQubit = types::qubit();
const Type kInt = types::integer();

/// An extension with one op, whose signature only a hook can give.
std::shared_ptr<const Extension> with_op(const std::string& name, const std::string& version,
                                         const std::string& op = "go") {
    return Extension::from_json(R"({"types": {}, "name": ")" + name + R"(", "version": ")" + version +
                                R"(", "operations": {")" + op + R"(": {"binary": true, "name": ")" + op +
                                "\"}}}");
}

Term row(Row types) { return Term::list(std::move(types)); }

}  // namespace

TEST_CASE("a version resolves to the newest compatible one") {
    Registry registry;
    for (const char* version : {"0.1.2", "0.1.5", "0.2.0", "1.1.0", "1.4.0-rc.1"})
        registry.add(with_op("lab", version));
    const auto [requested, expected] = GENERATE(table<std::string, std::string>({
        {"0.1.0", "0.1.5"},
        {"0.1.5", "0.1.5"},
        {"0.1.6", ""},
        {"0.2.0", "0.2.0"},
        {"0.3.0", ""},
        {"1.0.0", "1.4.0"},
        {"1.5.0", ""},
        {"2.0.0", ""},
        {"unversioned", "1.4.0"},
    }));
    const Extension* found = registry.find("lab", Version::parse(requested));
    CHECK((found != nullptr ? to_string(found->version()) : "") == expected);
}

TEST_CASE("a built-in definition wins a tie, and an added one wins unversioned names that it defines") {
    Registry registry;
    const Extension* built_in = registry.find("logic");
    registry.add(with_op("logic", "0.1.0", "Not"));
    CHECK(registry.find("logic", Version{0, 1, 0}) == built_in);
    CHECK(registry.find_op("logic.Not")->needs_hook);
    CHECK(registry.find_op("logic.And") == Registry().find_op("logic.And"));
    CHECK(registry.find_op("logic.And")->scheme == built_in->ops().at("And").scheme);

    registry.add(with_op("logic", "0.1.0", "Or"));
    CHECK(registry.added().size() == 1);
    registry.add(with_op("logic", "0.1.1"));
    CHECK(registry.find("logic", Version{0, 1, 0})->version() == Version{0, 1, 1});
    CHECK(error_of([&] { registry.op("logic.And", {}, Version{0, 1, 0}); }).code() == Code::UnknownSymbol);
    CHECK(error_of([&] { registry.op("logic.And", {}, Version{0, 2, 0}); }).code() == Code::UnknownExtension);
}

TEST_CASE("an unversioned op resolves to the built-in version that has its signature") {
    const Registry registry;
    ExtensionOp op = registry.op("tket.quantum.MeasureFree", {}, Version{0, 2, 1});
    op.version = Version{0, 3, 0};
    CHECK(error_of([&] { registry.resolve(op); }).code() == Code::SignatureMismatch);
    CHECK(Registry::find_built_in(op)->version == Version{0, 2, 1});
    op.version.reset();
    CHECK(registry.resolve(op).version == Version{0, 2, 1});
    op.signature = {};
    CHECK(mentions(error_of([&] { registry.resolve(op); }).what(), "in version 0.3.0"));
}

TEST_CASE("an op that a file redefines is not the built-in one") {
    Registry registry;
    registry.add(with_op("tket.quantum", "9.0.0", "H"));
    const ExtensionOp op{"tket.quantum.H", Version{9, 0, 0}, {}, {{kInt}, {kInt}}};
    CHECK(registry.resolve(op).version == Version{9, 0, 0});
    CHECK(Registry::find_built_in(op) == nullptr);
}

TEST_CASE("row variables expand to any number of types") {
    const Registry registry;
    CHECK(registry.op("prelude.panic", {row({}), row({})}).signature == Signature({types::error()}, {}));
    CHECK(registry.op("prelude.panic", {row({kQubit, kInt}), row({kInt})}).signature ==
          Signature({types::error(), kQubit, kInt}, {kInt}));
    CHECK(registry.op("prelude.UnpackTuple", {row({kQubit, kInt})}).signature ==
          Signature({types::tuple({kQubit, kInt})}, {kQubit, kInt}));
    const Term open =
        Term::concatenate(std::vector{row({kInt}), Term::variable(3, Term::list_kind(Term::type_kind()))});
    CHECK(to_string(registry.op("prelude.MakeTuple", {open}).signature) ==
          "(int64, $3...) -> (tuple[int64, $3...])");
    CHECK(error_of([&] { registry.op("prelude.MakeTuple", {kInt}); }).code() == Code::ArgumentKind);
}

TEST_CASE("instantiation recomputes bounds") {
    const Registry registry;
    CHECK(registry.op("collections.list.push", {kInt}).signature.inputs()[0].is_copyable());
    CHECK_FALSE(registry.op("collections.list.push", {kQubit}).signature.inputs()[0].is_copyable());
}

TEST_CASE("hooks compute the signatures that JSON cannot express") {
    const auto [name, arguments, expected] = GENERATE(table<std::string, std::vector<Term>, std::string>({
        {"collections.array.new_array", {Term::nat(2), kQubit}, "(qubit, qubit) -> (array[2, qubit])"},
        {"collections.borrow_arr.unpack", {Term::nat(0), kInt}, "(borrow_array[0, int64]) -> ()"},
        {"collections.array.pop_left",
         {Term::nat(3), kInt},
         "(array[3, int64]) -> (option[int64, array[2, int64]])"},
        {"arithmetic.int.iwiden_s", {Term::nat(3), Term::nat(6)}, "(int8) -> (int64)"},
        {"tket.pauli_exp.PauliExp",
         {Term::nat(1), Term::list({Term::nat(2)})},
         "(qubit, tket.rotation.rotation) -> (qubit)"},
        {"TKET1.tk1op",
         {Term::string(R"({"num_qubits": 1, "num_bits": 1, "num_params": 1})")},
         "(qubit, bool, tket.rotation.rotation) -> (qubit, bool)"},
        {"collections.array.pop_right", {Term::nat(0), kInt}, "argument-kind"},
        {"collections.array.new_array", {Term::nat(UINT64_MAX), kInt}, "limit-exceeded"},
        {"collections.array.new_array", {Term::nat(1)}, "argument-count"},
        {"TKET1.tk1op", {Term::string("{}")}, "argument-kind"},
    }));
    try {
        const Signature signature = Registry().op(name, arguments).signature;
        CHECK(to_string(signature) == expected);
    } catch (const Error& error) {
        CHECK(to_string(error.code()) == expected);
    }
}

TEST_CASE("a third party's hook gives its op a signature") {
    Registry registry;
    registry.add(with_op("lab", "1.0.0"));
    CHECK(error_of([&] { registry.op("lab.go"); }).code() == Code::Unsupported);
    registry.set_signature_hook("lab.go",
                                [](std::span<const Term> arguments, const std::optional<Signature>&) {
                                    return Signature({arguments.begin(), arguments.end()}, {});
                                });
    ExtensionOp op = registry.op("lab.go", {kInt});
    CHECK(op.signature == Signature({kInt}, {}));
    op.arguments = {kQubit};
    CHECK(error_of([&] { registry.resolve(op); }).code() == Code::SignatureMismatch);
}

TEST_CASE("the typed GPU helpers have the signatures of both versions of tket.gpu") {
    const Row inputs = {kInt, types::float64()};
    const Row outputs = {types::boolean()};
    const Type func = gpu::func(inputs, outputs);
    const std::pair<ExtensionOp, Signature> ops[] = {
        {gpu::get_context(), {{types::usize()}, {types::option({gpu::context()})}}},
        {gpu::dispose_context(), {{gpu::context()}, {}}},
        {gpu::lookup_by_id(7, inputs, outputs), {{gpu::module()}, {func}}},
        {gpu::lookup_by_name("f", inputs, outputs), {{gpu::module()}, {func}}},
        {gpu::call(inputs, outputs),
         {{gpu::context(), func, kInt, types::float64()}, {gpu::result(outputs)}}},
        {gpu::read_result(outputs), {{gpu::result(outputs)}, {gpu::context(), types::boolean()}}},
    };
    for (const auto& [op, expected] : ops) {
        CHECK(op.signature == expected);
        CHECK(op.version == Version{0, 2, 0});
        CHECK(Registry().op(op.qualified_name, op.arguments, Version{0, 1, 1}).signature == expected);
    }
    CHECK_FALSE(gpu::context().is_copyable());
    CHECK_FALSE(gpu::result({}).is_copyable());
    CHECK(gpu::func({kQubit}, {}).is_copyable());
    CHECK(error_of([] { gpu::call({Term::nat(1)}, {}); }).code() == Code::ArgumentKind);
}

TEST_CASE("the typed GPU helpers agree with upstream's own definitions") {
    const auto path = shared_file(
        GENERATE("corpus/extensions/tket.gpu-0.1.1.json", "corpus/extensions/tket.gpu-0.2.0.json"));
    if (!path) {
        WARN("skipped: HUGRUN_SHARED does not name the outside data");
        return;
    }
    const auto upstream = Extension::from_json(read_file(*path, 1 << 20));
    for (const ExtensionOp& op : {gpu::get_context(), gpu::dispose_context(),
                                  gpu::lookup_by_id(1, {kInt}, {}), gpu::lookup_by_name("f", {}, {kInt}),
                                  gpu::call({kInt, kQubit}, {kInt}), gpu::read_result({kInt})}) {
        const OpDef& definition = upstream->ops().at(std::string(unqualified(op.qualified_name)));
        CHECK(Registry().instantiate(definition, op.arguments) == op.signature);
    }
}

TEST_CASE("a definition may wrap a row variable in a list, and record another bound for it") {
    const std::string bare =
        R"({"tya": "Variable", "idx": 0, "cached_decl": {"tp": "List", "param": {"tp": "Type", "b": "C"}}})";
    const std::vector<std::string> spellings = {
        bare, R"({"tya": "List", "elems": [)" + bare + "]}",
        R"({"tya": "List", "elems": [{"tya": "Type", "ty": {"t": "R", "i": 0, "b": "C"}}]})"};
    const std::string& argument = spellings[GENERATE(0, 1, 2)];
    Registry registry;
    registry.add(
        Extension::from_json(R"({"name": "lab", "version": "1.0.0", "types": {}, "operations": {"read": {
        "name": "read", "signature": {"params": [{"tp": "List", "param": {"tp": "Type", "b": "A"}}], "body": {
            "output": [{"t": "R", "i": 0, "b": "C"}],
            "input": [{"t": "Opaque", "extension": "tket.gpu", "id": "result", "bound": "A", "args": [)" +
                             argument + "]}]}}}}}"));
    CHECK(registry.op("lab.read", {row({kInt, kQubit})}).signature ==
          Signature({gpu::result({kInt, kQubit})}, {kInt, kQubit}));
}

}  // namespace hugrun::test
