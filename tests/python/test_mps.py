"""Matrix product states, against the state vector shot for shot, dense algebra and Aer."""

import itertools
import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, output
from guppylang.std.qsystem import zz_phase
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import discard_array, qubit, rx
from guppylang_internals.decorator import gpu, gpu_module
from hugr import ext, tys
from hugr.std.int import int_t
from runs import compiled
from scripted_program import density, density_by_light_cone, line, run, step, trotter

import hugrun as package

WORKLOADS = Path(__file__).parents[1] / "data" / "workloads"
NOISE = {"p_1q": 0.002, "p_2q": 0.01, "p_meas": 0.02, "p_init": 0.02}
ARITY = {"rx": 1, "ry": 1, "h": 1, "t": 1, "zz": 2, "crz": 2, "cx": 2, "toffoli": 3, "measure": 1, "reset": 1}


def random_adaptive(rng, n, length):
    steps = []
    while len(steps) < length:
        kind = rng.choice([*ARITY, "ry", "ry", "zz", "cx", "cx", "swap", "round"])
        qubits = rng.sample(range(n), 3)
        if kind == "swap":
            steps += [step("cx", *qubits[:2]), step("cx", *qubits[1::-1]), step("cx", *qubits[:2])]
        elif kind == "round":
            steps += [step("measure", q) for q in qubits] * (rng.random() < 0.3)
        else:
            turn = rng.choice([0.5, 1, rng.uniform(-2, 2), rng.uniform(-2, 2)])
            steps.append(step(kind, *qubits[: ARITY[kind]], turn=turn, if_last=rng.random() < 0.1))
    return steps + [step("measure", q) for q in rng.sample(range(n), n)]


def scrambling(n, layers, seed=1):
    rng = random.Random(seed)
    steps = []
    for layer in range(layers):
        steps += [step(kind, q, turn=rng.uniform(0, 2)) for q in range(n) for kind in ("rx", "ry")]
        steps += [step("cx", q, q + 1) for q in range(layer % 2, n - 1, 2)]
    return steps


@pytest.mark.parametrize("seed", range(24))
def test_random_adaptive_programs_give_the_state_vectors_shots(seed):
    rng = random.Random(seed)
    steps = random_adaptive(rng, rng.choice([3, 6, 9, 12]), 120)
    options = {"shots": 150, "shot_offset": 7 * seed, "seed": seed, "noise": NOISE if seed % 2 else {}}
    expected = list(run(steps, simulator="statevector", group_size=1, **options))
    assert len(set(map(str, expected))) > 5
    for simulator, group_size in ("mps", 150), ("mps", 1 + seed % 5), ("statevector", 150):
        assert list(run(steps, simulator=simulator, group_size=group_size, **options)) == expected


ORDERS = {
    "ascending": range(13),
    "descending": range(12, -1, -1),
    "from the middle": [*range(6, 13), *range(6)],
    "even qubits first": [*range(0, 13, 2), *range(1, 13, 2)],
    "shuffled": random.Random(1).sample(range(13), 13),
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("between", ["nothing", "rotations", "more gates"])
def test_final_sampling_gives_each_shot_what_it_gets_alone(order, between):
    steps = scrambling(13, 5)
    for i, q in enumerate(ORDERS[order]):
        steps += [step("ry", q, turn=0.3)] * (between == "rotations") + [step("measure", q)]
        steps += scrambling(13, 2) * (between == "more gates" and i == 6)
    options = {"shots": 700, "shot_offset": 100, "threads": 1}
    dense, chain = (run(steps, simulator=name, group_size=400, **options) for name in ("statevector", "mps"))
    assert (dense.column("m") == chain.column("m")).all()
    alone = run(steps, simulator="statevector", shots=30, shot_offset=700, group_size=1)
    assert list(alone) == list(dense)[600:630]


def test_sampling_goes_on_past_the_first_tree_of_weights():
    steps = scrambling(22, 4) + [step("measure", q) for q in range(22)]
    dense, chain = (run(steps, simulator=name, shots=3000) for name in ("statevector", "mps"))
    assert (dense.column("m") == chain.column("m")).all()


def test_a_group_does_not_get_the_state_that_other_gates_made_before_it():
    # The first measurement decides an angle before the state is large.
    steps = [step("h", 0), step("measure", 0), step("ry", 1, turn=0.6, if_last=True), *scrambling(13, 3)]
    steps += [step("measure", q) for q in range(13)]
    expected = run(steps, simulator="statevector", shots=60, group_size=1).column("m")
    for simulator in "statevector", "mps":
        assert (
            run(steps, simulator=simulator, shots=60, group_size=2, threads=1).column("m") == expected
        ).all()


def grid(rows, columns):
    across = [edge for r in range(rows) for edge in line(range(r * columns, (r + 1) * columns))]
    return across + [edge for c in range(columns) for edge in line(range(c, rows * columns, columns))]


# The graph, the number of steps, and a bond that suffices only in a good order.
GRAPHS = {
    "ring": (line(range(98)) + [(97, 0)], 3, 64),
    "shuffled line": (line(random.Random(1).sample(range(98), 98)), 4, 16),
    "ladder by rails": (grid(2, 49), 2, 64),
    "grid by long rows": (grid(4, 24), 1, 32),
    "binary tree": ([(q, (q - 1) // 2) for q in range(1, 98)], 1, 32),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs_that_are_not_lines_stay_small_and_exact(name):
    edges, count, bond = GRAPHS[name]
    steps, pairs = trotter(edges, count), [edges[0], edges[30], edges[-1]]
    result = run(steps + [step("show_pair", *pair) for pair in pairs], max_bond=bond)
    assert result.fidelity > 1 - 1e-12
    for pair, (_, mixture) in zip(pairs, result[0], strict=True):
        assert np.allclose(density(mixture), density_by_light_cone(steps, pair), atol=1e-7, rtol=0)


def test_chains_that_meet_late_are_interleaved():
    # The measurement builds two chains. End to end, the gates between them would need a bond of 2^40.
    first = trotter(line(range(40)) + line(range(40, 80)), 1)
    second = trotter([(q, q + 40) for q in range(40)], 1)
    steps = [
        *first,
        step("h", 90),
        step("cx", 90, 91),
        step("measure", 90),
        *second,
        step("show_pair", 7, 47),
    ]
    result = run(steps, simulator="mps")
    assert np.allclose(
        density(result[0][1][1]), density_by_light_cone(first + second, (7, 47)), atol=1e-7, rtol=0
    )


def exact_by_aer(n, steps):
    """Returns the probabilities that each qubit is 1, and that each pair of neighbours differs."""
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

    circuit = QuantumCircuit(n)
    for kind, qubits, turn, _ in trotter(line(range(n)), steps):
        (circuit.rx if kind == "rx" else circuit.rzz)(np.pi * turn, *qubits)
    circuit.save_matrix_product_state()
    simulator = AerSimulator(method="matrix_product_state", max_parallel_threads=1)
    gammas, lambdas = simulator.run(circuit, shots=1).result().data()["matrix_product_state"]
    bonds = [np.ones(1), *lambdas, np.ones(1)]
    sites = [np.array(gamma) * bonds[i + 1] for i, gamma in enumerate(gammas)]
    pairs = [bonds[i][:, None] * (sites[i][:, None] @ sites[i + 1][None]) for i in range(n - 1)]
    joint = np.array([(abs(pair) ** 2).sum((2, 3)) for pair in pairs])
    return np.append(joint[:, 1].sum(1), joint[-1, :, 1].sum()), joint[:, 0, 1] + joint[:, 1, 0]


@pytest.mark.parametrize(("steps", "shots"), [(3, 40_000), (20, 2000)])
def test_the_ising_workloads_run_with_no_flags_and_agree_with_aer(hugrun, steps, shots):
    flags = "--shots", shots, "--seed", 1, "--format", "b8"
    done = hugrun("run", WORKLOADS / f"ising_98_{steps}.hugr", *flags, text=False)
    assert b"fidelity" not in done.stderr
    bits = np.unpackbits(
        np.frombuffer(done.stdout, np.uint8).reshape(shots, -1), axis=1, count=98, bitorder="little"
    )
    ones, differing = exact_by_aer(98, steps)
    for found, expected in (bits, ones), (bits[:, 1:] ^ bits[:, :-1], differing):
        assert (abs(found.mean(0) - expected) < 4.5 * np.sqrt(expected * (1 - expected) / shots)).all()

    # The same circuit's state agrees far more closely than samples can show.
    circuit, pairs = trotter(line(range(98)), steps), [(0, 1), (48, 49), (96, 97)]
    for pair, (_, mixture) in zip(
        pairs, run(circuit + [step("show_pair", *p) for p in pairs])[0], strict=True
    ):
        chances = density(mixture).diagonal().real
        assert chances[2] + chances[3] == pytest.approx(ones[pair[0]], abs=1e-7)
        assert chances[1] + chances[2] == pytest.approx(differing[pair[0]], abs=1e-7)
        if steps == 3:
            assert np.allclose(density(mixture), density_by_light_cone(circuit, pair), atol=1e-7, rtol=0)


@pytest.mark.parametrize("limit", [{"max_bond": 6}, {"truncation_fidelity": 0.995}, {"max_bond": 32}])
def test_the_reported_fidelity_is_near_the_true_one(limit):
    steps = [*scrambling(10, 9), step("show_ten")]
    exact, result = run(steps, simulator="statevector"), run(steps, **limit)
    assert (exact.fidelity, result.simulator) == (None, "mps")
    ((_, wanted),), ((_, found),) = exact[0][0][1], result[0][0][1]
    loss = 1 - abs(np.vdot(wanted, found)) ** 2
    assert (loss < 1e-12) == (limit == {"max_bond": 32})
    assert 1 - result.fidelity == pytest.approx(loss, rel=0.25, abs=1e-12)


def test_a_truncated_shot_does_not_depend_on_its_group():
    middle = [step("measure", 5), step("measure", 11), step("ry", 3, turn=0.3, if_last=True)]
    steps = scrambling(12, 7) + middle + scrambling(12, 4, seed=2) + [step("measure", q) for q in range(12)]
    alone, together = (run(steps, shots=150, noise=NOISE, max_bond=4, group_size=size) for size in (1, 150))
    assert list(alone) == list(together)
    assert alone.fidelity == pytest.approx(together.fidelity) and alone.fidelity < 0.9


def test_the_command_reports_the_fidelity(hugrun):
    done = hugrun("run", WORKLOADS / "ising_98_20.hugr", "--max-bond", 4, "--format", "jsonl")
    assert len(json.loads(done.stdout)[0][1]) == 98
    assert 0.01 < float(re.search(r"fidelity of about ([\d.]+)", done.stderr)[1]) < 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"max_bond": 0},
        {"truncation_fidelity": 0},
        {"truncation_fidelity": 1.5},
        {"truncation_fidelity": np.nan},
    ]
    + [{"max_bond": 8, "simulator": "statevector"}, {"truncation_fidelity": 0.9, "simulator": "stabilizer"}],
)
def test_limits_that_make_no_sense_are_refused(options):
    with pytest.raises((package.Error, ValueError), match=next(iter(options)).replace("_", ".")):
        run([], **options)


def test_what_no_simulator_holds_is_refused_with_the_whole_programs_size():
    # The state outgrows both simulators on its first 60 qubits, before the other 30 are touched.
    steps = [
        *scrambling(60, 30),
        step("measure", 0),
        *(step("h", q) for q in range(100) if q == 0 or q >= 70),
    ]
    with pytest.raises(package.Panic) as refusal:
        run(steps, shots=100)
    message = str(refusal.value)
    assert "90 qubits in superposition need 2^64 GiB" in message
    assert "bond dimension" in message and "higher to go on" in message and "single precision" not in message
    assert run(steps, max_bond=4).fidelity < 0.01
    with pytest.raises(package.Panic, match=r"90 qubits in superposition.*auto"):
        run(steps, simulator="statevector")


def test_each_shot_gets_a_simulator_that_holds_it():
    # A coin chooses between a circuit that is too wide for a vector, and one too entangled for a chain.
    def if_last(steps):
        return [(kind, qubits, turn, True) for kind, qubits, turn, _ in steps]

    rng = random.Random(1)
    entangling = scrambling(19, 1) + [step("cx", *rng.sample(range(19), 2)) for _ in range(400)]
    steps = [
        step("h", 99),
        step("measure", 99),
        *if_last([(*each[:2], 0.01, False) for each in trotter(line(range(98)), 16)]),
    ]
    steps += [step("ry", 99, turn=1), step("measure", 99), *if_last(entangling)]
    steps += [step("measure", q) for q in range(19)]
    shots = list(run(steps, shots=3, shot_offset=3, group_size=1, threads=1))
    assert [shot[0][1] for shot in shots][:2] == [True, False]
    for index, shot in enumerate(shots, 3):
        assert run(steps, shot_offset=index, simulator="mps" if shot[0][1] else "statevector")[0] == shot


@gpu_module("tally.cu", None)
class Tally:
    @gpu
    def add(self, shot: int) -> int: ...


ledger = ext.Extension("tally", ext.Version(0, 1, 0))
ledger.add_op_def(ext.OpDef("count", ext.OpDefSig(tys.FunctionType([], [int_t(6)]))))
plugin = package.Plugin(ledger)
calls = Counter()


@plugin.op
def count(*, context: package.Context) -> int:
    calls["count", context.shot] += 1
    context.state["count"] = context.state.get("count", 0) + 1
    return context.state["count"]


class Adder:
    total = 0

    def add(self, shot):
        calls["add", shot] += 1
        self.total += shot + 1
        return self.total


@guppy
def calls_and_grows(layers: int) -> None:
    tally = Tally()
    output("before", array(tally.add(get_current_shot()), count()))
    qs = array(qubit() for _ in range(80))
    for layer in range(layers):
        for i in range(layer % 2, 79, 2):
            rx(qs[i], angle(0.01))
            rx(qs[i + 1], angle(0.01))
            zz_phase(qs[i], qs[i + 1], angle(0.01))
    discard_array(qs)
    output("after", array(tally.add(get_current_shot()), count()))
    tally.discard()


def test_a_group_that_starts_again_makes_each_call_once():
    program = package.load(calls_and_grows, modules={"tally.cu": Adder}, plugins=[plugin])
    # The near-Clifford simulator could do 16 layers, slowly, but not 40.
    for layers, shots in (16, 1), (16, 5), (40, 1), (40, 5):
        calls.clear()
        result = program.run(shots=shots, args={"layers": layers})
        assert result.simulator == "mps"
        assert list(result) == [[("before", [n, 1]), ("after", [2 * n, 2])] for n in range(1, shots + 1)]
        assert calls == {(name, shot): 2 for name in ("add", "count") for shot in range(shots)}


def test_a_trial_that_does_not_pay_goes_back_to_the_near_clifford_simulator():
    # On a square grid, light cones are small and cuts are not.
    steps = trotter(grid(10, 10), 1) + [step("measure", q) for q in (0, 55, 99)]
    result, expected = (run(steps, shots=2000, simulator=name) for name in ("auto", "near-clifford"))
    assert result.simulator == "near-clifford"
    assert (result.column("m") == expected.column("m")).all()


def test_expectation_values_at_any_width_agree_with_dense_algebra():
    steps = trotter(line(range(98)), 3)
    paulis = {"I": np.eye(2), "X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": np.diag([1, -1])}
    weights = {a + b: 1.5**k for k, (a, b) in enumerate(itertools.product(paulis, "XYZ"))}
    text = " + ".join(f"{w}*{a}0*{b}1".replace("I0*", "") for (a, b), w in weights.items())
    operator = sum(w * np.kron(paulis[a], paulis[b]) for (a, b), w in weights.items())
    for pair in (40, 41), (52, 49), (0, 97):
        result = run([*steps, step("show_pair", *pair)], simulator="mps", expect={"pair": text})
        expected = np.trace(operator @ density_by_light_cone(steps, pair)).real
        assert result[0][0][1] == pytest.approx(expected, abs=1e-5)


TWO_PATHS = """
    from guppylang import guppy
    from guppylang.std.angles import angle
    from guppylang.std.builtins import array, output
    from guppylang.std.quantum import *

    @guppy
    def main() -> None:
        qs, coin = array(qubit() for _ in range(60)), qubit()
        h(coin)
        is_weak = measure(coin).read()
        output("weak", is_weak)
        for step in range(22):
            for i in range(59):
                if is_weak:
                    rx(qs[i], angle(0.31)); cx(qs[i], qs[i + 1])
                    rz(qs[i + 1], angle(0.01)); cx(qs[i], qs[i + 1])
                else:
                    h(qs[i]); s(qs[i]); cx(qs[i], qs[(i + 1 + (7 * step + i * i) % 59) % 60])
        output("bits", collect_measurements(measure_array(qs)))
"""


def test_shots_whose_paths_need_different_simulators_each_get_theirs(tmp_path):
    # One path has too much magic for a tableau, and the other too much entanglement for a chain.
    program = package.load(compiled(tmp_path, TWO_PATHS))
    result = program.run(shots=8, seed=1, timeout=60)
    paths = result.column("weak")
    assert 0 < paths.sum() < 8
    for index, is_weak in enumerate(paths):
        simulator = "mps" if is_weak else "stabilizer"
        assert program.run(seed=1, shot_offset=index, simulator=simulator)[0] == result[index]
