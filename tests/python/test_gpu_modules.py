"""Guppy programs that pass plain data, the manifest's schema, and Python operators."""

import json
import runpy
import shutil
import sys

import jsonschema
import pytest
from conftest import BIN, ROOT
from guppylang import guppy
from guppylang.std.builtins import array, nat, output, owned
from guppylang.std.quantum import discard, qubit
from guppylang_internals.decorator import gpu_module

import hugrun as package
from hugrun import gpu

EXAMPLES = ROOT / "examples" / "modules"
DATA = ROOT / "tests" / "data" / "gpu"
SCHEMA = json.loads((ROOT / "schemas" / "module-manifest.schema.json").read_text())


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "gpu-cache"))


@pytest.fixture(scope="module")
def majority(tmp_path_factory):
    file = tmp_path_factory.mktemp("majority") / "majority.hugr"
    file.write_bytes(runpy.run_path(EXAMPLES / "majority.py")["main"].compile().to_bytes())
    return file


def shots_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_example_votes_as_python_does(hugrun, majority):
    shots = shots_of(hugrun("run", majority, "--module-path", EXAMPLES, "--shots", 300, "--format", "jsonl"))
    assert len({str(shot) for shot in shots}) > 250
    for *rounds, (_, fired), (_, events) in shots:
        counts = [sum(column) for column in zip(*(bits for _, bits in rounds), strict=True)]
        assert (fired, events) == ([count >= 3 for count in counts], sum(counts))


def test_what_cannot_be_resident_is_refused_by_name(hugrun, majority):
    refusal = "hugrun.reduce in .* cannot be resident, since its block differs from another kernel's"
    with pytest.raises(package.Error, match=refusal):
        package.run(majority, module_paths=[EXAMPLES], resident=True)
    assert (
        "cannot be resident"
        in hugrun("run", majority, "--module-path", EXAMPLES, "--resident", status=1).stderr
    )


def test_the_guide_shows_the_example_as_it_is():
    guide = (ROOT / "docs" / "gpu-manifest.md").read_text()
    assert (EXAMPLES / "majority.json").read_text() in guide
    assert (EXAMPLES / "majority.cu").read_text().split("\n\n", 1)[1] in guide


@guppy.struct
class Probe:
    weight: float
    bits: array[bool, 3]


n = guppy.nat_var("n")


@gpu_module("probes.cu", None)
class Probes:
    @gpu.function
    def mirrored(self, probe: Probe, negates: bool) -> Probe: ...

    @gpu.function(7)
    def ends(self, items: array[int, n] @ owned, offset: nat) -> tuple[int, bool]: ...

    @gpu.function
    def forget(self, probes: array[Probe, 2]) -> None: ...

    @gpu.function
    def look_at(self, q: qubit) -> None: ...


PROBES = """
struct Probe { double weight; bool bits[3]; };
struct Ends { int64_t sum; bool rises; };
__device__ Probe mirrored(const Probe& p, bool negates) {
    return {negates ? -p.weight : p.weight, {p.bits[2], p.bits[1], p.bits[0]}};
}
__device__ Ends ends(hugrun::NdArray<const int64_t, 1> items, uint64_t offset) {
    return {items(0) + items(items.size() - 1) + int64_t(offset), items(0) < items(items.size() - 1)};
}
HUGRUN_ID(7, ends)
__device__ void forget(const Probe (&)[2]) {}
"""


def test_guppy_passes_bools_arrays_and_structs_and_keeps_what_it_lent(tmp_path):
    @guppy
    def main() -> None:
        module = Probes()
        probe = Probe(1.5, array(True, True, False))
        both = array(module.mirrored(probe, True), probe)
        module.forget(both)
        for each in both:
            output("weight", each.weight)
            output("bits", each.bits)
        total, rises = module.ends(array(4, 0, -9), nat(100))
        output("total", total)
        output("rises", rises)
        output("total", module.ends(array(i for i in range(50)), nat(0))[0])
        module.discard()

    (tmp_path / "probes.cu").write_text(PROBES)
    assert list(package.run(main, module_paths=[tmp_path])[0]) == [
        *[("weight", -1.5), ("bits", [False, True, True]), ("weight", 1.5), ("bits", [True, True, False])],
        *[("total", 95), ("rises", False), ("total", 49)],
    ]


def test_guppy_cannot_pass_a_qubit():
    @guppy
    def main() -> None:
        module, q = Probes(), qubit()
        module.look_at(q)
        module.discard()
        discard(q)

    with pytest.raises(TypeError, match="look_at takes Qubit, which is not plain data"):
        main.compile()


@pytest.mark.parametrize("path", [*DATA.glob("*.json"), *EXAMPLES.glob("*.json")], ids=lambda path: path.name)
def test_the_schema_accepts_the_manifests_that_run(path):
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)


def changes(node):
    """Each way of giving a manifest one unknown key, or one value of the wrong kind."""
    if isinstance(node, dict):
        yield {**node, "un known": {}}
        yield from ({**node, key: changed} for key in node for changed in changes(node[key]))
    elif isinstance(node, list):
        yield from (
            [*node[:i], changed, *node[i + 1 :]] for i in range(len(node)) for changed in changes(node[i])
        )
    yield "?" if isinstance(node, dict | list) else {}


def test_the_schema_and_the_command_refuse_the_same_forms(hugrun, majority, tmp_path):
    shutil.copy(EXAMPLES / "majority.cu", tmp_path)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    manifests = list(changes(json.loads((EXAMPLES / "majority.json").read_text())))
    assert len(manifests) > 50
    for manifest in manifests:
        (tmp_path / "majority.json").write_text(json.dumps(manifest))
        assert not validator.is_valid(manifest), manifest
        assert "majority.json, at $" in hugrun("run", majority, "--module-path", tmp_path, status=1).stderr


def widest(a, b):
    return a if abs(a) > abs(b) else b


def is_odd(a):
    return a % 2 == 1


@gpu_module("operators.json", None)
class Operators:
    @gpu.function
    def survey(self, items: array[int, 3]) -> tuple[int, array[bool, 3]]: ...


@pytest.fixture(scope="module")
def with_python_operators(tmp_path_factory):
    if not (BIN.parent / "tests" / "libcuda.so.1").exists():
        pytest.skip("the tests were built without the CUDA Toolkit")
    tmp_path = tmp_path_factory.mktemp("operators")

    @guppy
    def main() -> None:
        module = Operators()
        most, odd = module.survey(array(4, -7, 5))
        module.discard()
        output("most", most)
        output("odd", odd)

    units = gpu.compile_operator(widest, ["i64", "i64"], "i64", tmp_path)
    units += gpu.compile_operator(is_odd, ["i64"], "bool", tmp_path)
    steps = [
        {
            "call": "hugrun.reduce",
            "operator": "widest",
            "bind": {"input": "x", "initial": 0, "output": "most"},
        },
        {"call": "hugrun.transform", "operator": "is_odd", "bind": {"input": "x", "output": "odd"}},
    ]
    functions = {name: {"kind": "cuda_internal", "unit": f"{name}.cu"} for name in ("widest", "is_odd")}
    functions["survey"] = {"kind": "public", "inputs": ["x"], "outputs": ["most", "odd"], "steps": steps}
    manifest = {"units": [unit.name for unit in units], "functions": functions}
    (tmp_path / "operators.json").write_text(json.dumps(manifest))
    (program := tmp_path / "main.hugr").write_bytes(main.compile().to_bytes())
    return program


def test_python_operators_compile_and_link_for_sm_90(hugrun, with_python_operators):
    program = with_python_operators
    # The stand-in driver says that it is an H100, and so loading the program links its module for one.
    stand_in = {"LD_LIBRARY_PATH": str(BIN.parent / "tests")}
    linked = hugrun("run", program, "--device", "cuda", "--bytecode", env=stand_in)
    assert "one shot at a time" not in linked.stderr
    refusal = hugrun("run", program, "--device", "cpu", status=1).stderr
    assert "the host back end cannot run the PTX or LTO-IR of" in refusal and "widest.ltoir" in refusal


@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="there is no GPU")
def test_python_operators_run_on_a_gpu(hugrun, with_python_operators):
    done = hugrun("run", with_python_operators, "--device", "cuda", "--format", "jsonl")
    assert shots_of(done) == [[["most", -7], ["odd", [False, True, True]]]]


def test_an_operator_that_cannot_be_compiled_says_why(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="must be a C identifier, not '<lambda>'"):
        gpu.compile_operator(lambda a: a, ["i64"], "i64", tmp_path)
    with pytest.raises(ValueError, match="no scalar type 'int'"):
        gpu.compile_operator(is_odd, ["int"], "bool", tmp_path)
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(ImportError, match="needs numba-cuda"):
        gpu.compile_operator(is_odd, ["i64"], "bool", tmp_path)
