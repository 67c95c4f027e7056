"""Programs from the public corpus, against their stated results and dense linear algebra."""

import csv
import itertools
import json
import os
import re
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import stated_results
from hugr import ops
from hugr.build import Function
from hugr.package import Package
from hugr.std.int import IntVal
from runs import assert_distribution, shots_of
from tket_exts import quantum, result

H = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
T = np.diag([1, np.exp(1j * np.pi / 4)])
Z = np.diag([1, -1])
CX = np.eye(4)[[0, 1, 3, 2]]


def listed(file, read):
    """Without the outside data there is one row, which the `shared` fixture skips."""
    if "HUGRUN_SHARED" not in os.environ:
        return [{"file": file}]
    with open(Path(os.environ["HUGRUN_SHARED"], file), newline="") as opened:
        return read(opened)


def runnable(manifest):
    rows = csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE)
    return [row for row in rows if row["runnable"] not in ("no", "-")]


@pytest.mark.parametrize("row", listed("corpus/MANIFEST.tsv", runnable), ids=lambda row: row["file"])
def test_stated_results(hugrun, shared, row):
    file = shared / "corpus" / row["file"]
    entry = [f"--entry={name}" for name in re.findall(r"by name: (\w+)", row["runnable"])]

    def run(*flags, **options):
        return shots_of(hugrun, file, *entry, *flags, **options)

    run.refusal = lambda: hugrun("run", file, *entry, status=1).stderr
    stated_results.check(row["expected_results"], run)


@pytest.mark.parametrize("case", listed("cases/expected.json", json.load), ids=lambda case: case["file"])
def test_case_after_a_bug_report(hugrun, shared, case):
    file, flags = shared / "cases" / case["file"], case["options"]
    if "outcomes" in case:
        shots = shots_of(hugrun, file, *flags, shots=2000)
        assert_distribution(map(json.dumps, shots), {json.dumps(shot): p for shot, p in case["outcomes"]})
    elif "error" in case:
        ((*before, (message, _)),) = shots_of(hugrun, file, *flags, status=1)
        assert json.dumps(before) == json.dumps(case["before"]) and case["error"] in message
    else:
        assert "type-mismatch" in hugrun("run", file, status=1).stderr


def test_an_entry_point_with_inputs(hugrun, shared):
    assert shots_of(hugrun, shared / "corpus/tket2/entry_args-guppy0.21.12.hugr", "--arg=0=-5") == [
        [("a", -5)]
    ]


def wrapped(path, tmp_path, called, build):
    """The file with one more function, `wrapper`, which `build` fills in around a call."""
    package = Package.from_bytes(path.read_bytes())
    graph = package.modules[0]
    functions = (
        node for node in graph.children(graph.module_root) if isinstance(graph[node].op, ops.FuncDefn)
    )
    (callee,) = (node for node in functions if graph[node].op.f_name.endswith(called))
    wrapper = Function.new_nested(ops.FuncDefn("wrapper", []), graph, graph.module_root)
    build(wrapper, callee)
    wrapper.set_outputs()
    (tmp_path / "wrapped.hugr").write_bytes(package.to_bytes())
    return tmp_path / "wrapped.hugr"


def gate(region, name, *inputs):
    """Unversioned, so that it resolves to whichever tket.quantum the file carries."""
    signature = quantum().get_op(name).signature.poly_func.body
    return region.add_op(ops.Custom(name, signature, extension="tket.quantum"), *inputs)


def show_in_x_basis(region, qubit):
    qubit, bit = gate(region, "Measure", gate(region, "H", qubit))
    gate(region, "QFree", qubit)
    region.add_op(result.result_bool("x"), bit)


@pytest.mark.parametrize(
    "name",
    [
        "hugr/repeat_until_success-guppy0.21.8",
        "tket2/repeat_until_success-guppy0.21.13",
        "tket2/repeat_until_success-guppy1.0.0-a5",
    ],
)
def test_repeat_until_success(hugrun, shared, tmp_path, name):
    def build(region, callee):
        call = region.call(callee, gate(region, "H", gate(region, "QAlloc")))
        show_in_x_basis(region, call)

    # One attempt, as operators on the data qubit. The first helper steers the second, which meets the data.
    plus = H[:, 0]
    helpers = (np.kron(np.eye(2), H @ T) @ CX @ np.kron(plus, T.conj() @ plus)).reshape(2, 2)
    joint = np.kron(np.eye(2), H @ T) @ CX @ np.kron(Z @ T, helpers[:, :1])
    success, second_fails = joint[0::2], Z @ joint[1::2]
    first_fails = np.linalg.norm(helpers[:, 1]) ** 2
    density, expected = np.outer(plus, plus), {}
    for attempt in range(1, 60):
        for bit, p in enumerate(np.diag(H @ success @ density @ success.conj().T @ H).real):
            key = min(attempt, 4), bool(bit)
            expected[key] = expected.get(key, 0) + p
        density = first_fails * density + second_fails @ density @ second_fails.conj().T
    assert sum(expected.values()) == pytest.approx(1)

    file = wrapped(shared / f"corpus/{name}.hugr", tmp_path, "repeat_until_success", build)
    shots = map(dict, shots_of(hugrun, file, "--entry", "wrapper", shots=20_000))
    assert_distribution(((min(shot["attempts"], 4), shot["x"]) for shot in shots), expected)


@pytest.mark.parametrize("name", ["t_factory-guppy1.0.0-a8", "t_factory-guppy1.0.0-rc1"])
def test_t_factory(hugrun, shared, tmp_path, name):
    def build(region, callee):
        with region.add_conditional(region.call(callee, region.load(IntVal(3, 6)))) as cases:
            cases.add_case(0).set_outputs()
            with cases.add_case(1) as distilled:
                show_in_x_basis(distilled, *distilled.inputs())
                distilled.set_outputs()

    # Five copies of one state, a ring of CZs, and four of them found in |+>.
    half = np.pi * np.arccos(1 / 3) / 2
    state = reduce(np.multiply.outer, [T @ np.array([np.cos(half), np.sin(half)])] * 5)
    for bits in itertools.product((0, 1), repeat=5):
        state[bits] *= (-1) ** sum(bits[i] * bits[i - 1] for i in range(5))
    kept = abs(H @ state.reshape(2, 16).sum(axis=1) / 4) ** 2
    failure = (1 - kept.sum()) ** 3
    expected = {(): failure} | {
        (("x", bool(bit)),): (1 - failure) * p / kept.sum() for bit, p in enumerate(kept)
    }

    path = shared / f"corpus/hugr/{name}.hugr"
    file = wrapped(path, tmp_path, "t_state", build)
    assert_distribution(map(tuple, shots_of(hugrun, file, "--entry", "wrapper", shots=20_000)), expected)


def test_a_panic_shows_source_lines(hugrun, shared):
    done = hugrun("run", shared / "corpus/formats/debug_lines.hugr", status=1)
    assert done.stdout == '1  [["i", 0], ["i", 1], ["i", 2], ["panic: too big", 1007]]\n'
    assert re.search(r"check_small, at .*generate.py:93.*\n.*debug_lines, at .*generate.py:100", done.stderr)
