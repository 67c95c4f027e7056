"""`hugrun validate` as a person or a tool sees it, on files that upstream's libraries write."""

import inspect
import json
import re

import pytest
import tket_exts
from conftest import ROOT
from guppylang import guppy
from guppylang.std.builtins import array, output, owned
from guppylang.std.option import Option, nothing, some
from guppylang.std.quantum import discard, discard_array, h, measure, qubit
from hugr import cli, ops, tys
from hugr.build import Module
from hugr.package import Package
from hugr.std.float import FLOAT_T
from hugr.std.int import int_t


@pytest.fixture
def check(hugrun, tmp_path):
    """The diagnostics for an envelope."""

    def run(envelope, *flags, valid):
        path = tmp_path / "program.hugr"
        path.write_bytes(envelope)
        report = json.loads(
            hugrun("validate", path, "--format", "json", *flags, status=0 if valid else 1).stdout
        )
        (file,) = report["files"]
        assert (report["valid"], file["valid"], file["file"]) == (valid, valid, str(path))
        return file["diagnostics"]

    return run


def passing(*types, outputs=None):
    """A module whose function returns the inputs with these indices, or all of them."""
    module = Module()
    main = module.define_function("main", list(types), visibility="Public")
    main.set_outputs(*(main.inputs() if outputs is None else [main.inputs()[i] for i in outputs]))
    return module.hugr


def test_text_goes_to_the_right_streams_and_every_file_is_checked(hugrun, tmp_path):
    good, bad = tmp_path / "good.hugr", tmp_path / "bad.hugr"
    good.write_bytes(Package([passing(tys.Qubit)]).to_bytes())
    bad.write_bytes(Package([passing(tys.Qubit, outputs=[])]).to_bytes())
    done = hugrun("validate", tmp_path / "absent.hugr", bad, good, status=1)
    assert done.stdout == f"{good}: valid\n"
    assert re.findall(r"^\S+/(\w+).hugr: error\[(.*?)]", done.stderr, re.M) == [
        ("absent", "unreadable-file"),
        ("bad", "linear-value-dropped"),
    ]
    hugrun("validate", good, "--format", "yaml", status=2)


def test_json_has_every_field(check):
    package = Package([passing(tys.Bool), passing(tys.Bool, tys.Qubit, outputs=[1, 1])])
    (diagnostic,) = check(package.to_bytes(), valid=False)
    assert "cannot be copied" in diagnostic.pop("hint")
    assert "found 2 uses" in diagnostic.pop("message")
    assert diagnostic == {
        "severity": "error",
        "code": "linear-value-copied",
        "module": 1,
        "function": "main",
        "node": 2,
        "op": "Input",
        "port": {"direction": "output", "offset": 1},
        "expected": None,
        "found": "qubit",
        "source": None,
    }


def test_a_file_that_cannot_be_read_is_reported_as_json(check):
    (diagnostic,) = check(b"\xff\x00 not an envelope", valid=False)
    assert (diagnostic["code"], diagnostic["node"]) == ("not-an-envelope", None)


def test_a_package_without_modules_is_refused(check):
    (diagnostic,) = check(Package([]).to_bytes(), valid=False)
    assert "no modules" in diagnostic["message"]


def test_a_fault_names_its_guppy_line(check):
    def unnamed() -> None:
        output("named", 1)
        output("", 2)

    first_line = inspect.getsourcelines(unnamed)[1]
    envelope = guppy(unnamed).with_minimal_opt().compile(debug_mode=True).to_bytes()
    (diagnostic,) = check(envelope, valid=True)
    assert diagnostic["code"] == "empty-tag"
    assert diagnostic["source"]["file"].endswith("test_validate.py")
    assert diagnostic["source"]["line"] == first_line + 2


@guppy
def consume(qubits: array[qubit, 2] @ owned) -> Option[qubit]:
    kept: Option[qubit] = nothing()
    for q in qubits:
        old = kept.swap(some(q))
        if old.is_some():
            discard(old.unwrap())
        else:
            old.unwrap_nothing()
    return kept


@guppy
def drops() -> None:
    first, *rest = array(qubit() for _ in range(3))
    h(first)
    unused = array(array(1, 2), array(3, 4))  # noqa: F841
    output("kept", measure(consume(rest).unwrap()).read())
    discard_array(array(first))


@pytest.mark.parametrize("program", [drops, drops.with_minimal_opt()], ids=["optimised", "minimal"])
def test_what_guppy_drops_gets_no_diagnostic(check, program):
    assert check(program.compile().to_bytes(), valid=True) == []


def test_gpu_ops_have_the_signatures_of_tket_exts_with_or_without_its_definition(check):
    gpu = tket_exts.gpu
    inputs, outputs = [int_t(6), FLOAT_T], [tys.Bool]
    module = Module()
    main = module.define_function(
        "main", [tys.USize(), gpu.module, gpu.context, *inputs], visibility="Public"
    )
    index, library, context, *arguments = main.inputs()

    def add(op, wires, results):
        signature = tys.FunctionType([main.hugr.port_type(wire.out_port()) for wire in wires], results)
        return main.add_op(op.op_def().instantiate(op.args, signature), *wires)

    for lookup in gpu.lookup_by_id(7, inputs, outputs), gpu.lookup_by_name("f", inputs, outputs):
        function = add(lookup, [library], [gpu.func(inputs, outputs)])
        pending = add(gpu.call(inputs, outputs), [context, function, *arguments], [gpu.result(outputs)])
        context = add(gpu.read_result(outputs), [pending], [gpu.context, *outputs])[0]
    main.add_op(gpu.dispose_context, context)
    main.set_outputs(main.add_op(gpu.get_context, index))
    bundled = Package([module.hugr], [gpu()]).to_bytes()
    cli.validate(bundled)
    assert check(bundled, valid=True) == []
    assert check(cli.convert(bundled, format="model"), valid=True) == []


def lab_definition(*arguments):
    qubit = {"t": "Opaque", "extension": "prelude", "id": "qubit", "args": arguments, "bound": "A"}
    signature = {"params": [], "body": {"input": [qubit], "output": []}}
    probe = {"extension": "lab", "name": "probe", "description": "", "signature": signature, "binary": False}
    return json.dumps({"name": "lab", "version": "1.0.0", "types": {}, "operations": {"probe": probe}})


def test_extension_flag_supplies_a_definition(check, tmp_path):
    module = Module()
    main = module.define_function("main", [tys.Qubit], visibility="Public")
    main.add_op(ops.Custom("probe", tys.FunctionType([tys.Qubit], []), extension="lab"), *main.inputs())
    main.set_outputs()
    envelope = Package([module.hugr]).to_bytes()
    (diagnostic,) = check(envelope, valid=False)
    assert diagnostic["code"] == "unknown-extension" and "--extension" in diagnostic["hint"]

    (tmp_path / "lab.json").write_text(lab_definition())
    assert check(envelope, "--extension", tmp_path / "lab.json", valid=True) == []


@pytest.mark.parametrize("bundled", [True, False])
def test_an_unused_faulty_definition_is_reported_once(check, tmp_path, bundled):
    plain = cli.convert(Package([passing(), passing()]).to_bytes(), format="model")
    definition = lab_definition({"tya": "BoundedNat", "n": 2})
    (tmp_path / "lab.json").write_text(definition)
    if bundled:
        diagnostics = check(b"HUGRiHJv\x02" + plain[9:] + f"[{definition}]".encode(), valid=False)
    else:
        diagnostics = check(plain, "--extension", tmp_path / "lab.json", valid=False)
    assert [(d["code"], d["expected"], d["found"]) for d in diagnostics] == [
        ("invalid-definition", "()", "(2)")
    ]


def test_a_spliced_tuple_argument_is_checked(check):
    text = """HUGRiHJv(@(hugr 0) (mod)
        (declare-func public g (param ?t (core.tuple [core.nat core.nat])) (core.fn [] []))
        (define-func public f (param ?rest (core.tuple [core.str])) (core.fn [] [])
          (dfg (signature (core.fn [] []))
            ((core.call _ _ (g (tuple 1 {} ...))) (signature (core.fn [] [])))))"""
    assert check(text.format("(tuple 2)").encode(), valid=True) == []
    for wrong in '(tuple "two")', "?rest":
        assert [d["code"] for d in check(text.format(wrong).encode(), valid=False)] == ["argument-kind"]


def test_real_graphs_get_no_warnings(hugrun, shared):
    files = json.loads(hugrun("validate", "--format", "json", *shared.rglob("*.hugr"), status=1).stdout)[
        "files"
    ]
    assert sum(file["valid"] for file in files) > 150
    assert {d["code"] for file in files if file["valid"] for d in file["diagnostics"]} <= {
        "invalid-definition"
    }


def test_the_documented_codes_are_those_of_loading_and_validation():
    header = (ROOT / "extension" / "include" / "hugrun" / "extension" / "error.hpp").read_text()
    codes = re.findall(r'ROW\(\w+, "(.*?)"\)', header)
    documented = re.findall(
        r"^\| `([a-z-]+)` \|.*\|.*\|$", (ROOT / "docs" / "validation.md").read_text(), re.M
    )
    assert set(codes[: codes.index("unsupported")]) - {"unwritable-file"} <= set(documented)


def test_faulty_constants_and_tags_do_not_hide_other_faults(check):
    byte = "(arithmetic.int.types.int 3)"
    text = f"""HUGRiHJv(@(hugr 0) (mod)
        (define-func public f (core.fn [prelude.qubit] [{byte}])
          (dfg [%q] [%n] (signature (core.fn [prelude.qubit] [{byte}]))
            ((core.load_const {byte} (arithmetic.int.const 3 256)) [] [%n] (signature (core.fn [] [{byte}])))
            ((core.make_adt 2) [] [%b] (signature (core.fn [] [(core.adt [[] []])])))))"""
    found = check(text.encode(), valid=False)
    assert [fault["code"] for fault in found] == ["invalid-constant", "invalid-op", "linear-value-dropped"]
    assert {fault["function"] for fault in found} == {"f"}
