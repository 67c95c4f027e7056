"""Programs from the public corpus, against their stated results and dense linear algebra."""

import csv
import itertools
import json
import re
from functools import reduce

import numpy as np
import pytest
from hugr import ops
from hugr.build import Function
from hugr.package import Package
from hugr.std.int import IntVal
from runs import DATA, assert_distribution, shots_of
from tket_exts import quantum, result

H = np.array([[1, 1], [1, -1]]) / np.sqrt(2)
T = np.diag([1, np.exp(1j * np.pi / 4)])
Z = np.diag([1, -1])
CX = np.eye(4)[[0, 1, 3, 2]]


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


def test_example_gpu(hugrun, shared):
    module = f"dummy_gpu_module.so={DATA / 'gpu' / 'example.cu'}"
    a = int(42 * 2.71828)
    assert shots_of(hugrun, shared / "corpus/tket2/example_gpu.hugr", "--module", module) == [
        [("a", a), ("b", a / 8)]
    ]


@pytest.mark.parametrize("name", ["example_bell-guppy0.21.6", "example-guppy0.21.1-da23c94"])
def test_teleportation(hugrun, shared, name):
    assert (
        shots_of(hugrun, shared / f"corpus/qnexus/{name}.hugr", shots=500) == [[("teleported", True)]] * 500
    )


def test_teleportation_of_a_random_state(hugrun, shared):
    shots = shots_of(hugrun, shared / "corpus/qnexus/example-guppy0.21.1-3abd80c.hugr", shots=4000)
    assert_distribution(map(tuple, shots), {(("U", u), ("input", u in (0, 3))): 1 / 4 for u in range(4)})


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
    assert shots_of(hugrun, path, shots=200) == [[]] * 200
    file = wrapped(path, tmp_path, "t_state", build)
    assert_distribution(map(tuple, shots_of(hugrun, file, "--entry", "wrapper", shots=20_000)), expected)


def test_every_stated_state(hugrun, shared):
    with (shared / "corpus" / "MANIFEST.tsv").open() as manifest:
        rows = [
            row
            for row in csv.DictReader(manifest, delimiter="\t")
            if "one state tagged" in row["expected_results"]
        ]
    assert len(rows) > 35
    for row in rows:
        ((_, ((probability, amplitudes),)),) = shots_of(hugrun, shared / "corpus" / row["file"])[0]
        stated = re.findall(r"\|([01]+)> ([-+.\di]*[\di])", row["expected_results"])
        expected = np.array([complex(amplitude.replace("i", "j")) for _, amplitude in stated])
        found = (np.array(amplitudes) @ [1, 1j])[[int(bits, 2) for bits, _ in stated]]
        overlap = np.vdot(found, expected)
        assert probability == pytest.approx(1)
        assert np.allclose(found * overlap / abs(overlap), expected, atol=2e-4, rtol=0), row["file"]


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [
        ("formats/custom_modifiers", [], [("flipped", [True, True, True])]),
        ("formats/lists", [], [("last", 7), ("length", 4), ("sum", 10)]),
        ("formats/global_state", [], [("before", 10), ("before", 12), ("total", 15)]),
        ("formats/sol_gates", [], [("a", False), ("b", True), ("b", False)]),
        (
            "formats/arguments",
            ["--arg=n=4", "--arg=scale=3", "--arg=flag=true", "--arg=xs=[1, 2, 3]"],
            [("sum", 10), ("half", 1.5), ("not", False), ("return", [[1, 2, 3]])],
        ),
        ("tket2/entry_args-guppy0.21.12", ["--arg=0=-5"], [("a", -5)]),
        ("tket2/addition_3_11-guppy0.21.8", [], [("b_reg", [False, True, True, True]), ("carry_out", False)]),
        (
            "tket2/rng-guppy0.21.12",
            [],
            [("rint", 1085446021), ("rint1", 176895750), ("rfloat", 0.18373215361498296), ("rint_bnd", 45)]
            + [("rint2", -952414024), ("rfloat2", 0.7466911864466965), ("rint_bnd2", 137)],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_stated_results(hugrun, shared, name, flags, expected):
    assert shots_of(hugrun, shared / f"corpus/{name}.hugr", *flags) == [expected]


def test_a_panic_shows_source_lines(hugrun, shared):
    done = hugrun("run", shared / "corpus/formats/debug_lines.hugr", status=1)
    assert done.stdout == '1  [["i", 0], ["i", 1], ["i", 2], ["panic: too big", 1007]]\n'
    assert re.search(r"check_small, at .*generate.py:93.*\n.*debug_lines, at .*generate.py:100", done.stderr)


def test_cases_after_bug_reports(hugrun, shared):
    cases = [
        case
        for case in json.loads((shared / "cases/expected.json").read_text())
        if "--simulator" not in case["options"]
    ]
    assert len(cases) >= 9
    for case in cases:
        file, flags = shared / "cases" / case["file"], case["options"]
        if "outcomes" in case:
            shots = shots_of(hugrun, file, *flags, shots=2000)
            assert_distribution(map(json.dumps, shots), {json.dumps(shot): p for shot, p in case["outcomes"]})
        elif "error" in case:
            ((*before, (message, _)),) = shots_of(hugrun, file, *flags, status=1)
            assert json.dumps(before) == json.dumps(case["before"]) and case["error"] in message
        else:
            assert "type-mismatch" in hugrun("run", file, status=1).stderr
