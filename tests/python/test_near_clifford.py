"""T gates on encoded qubits. tests/runtime/states and groups_test.cpp compare shots with dense vectors."""

import json
import math

import numpy as np
import pytest
from conftest import ROOT
from runs import assert_distribution, bits_of, compiled, imported, peak_kilobytes, shots_of

import hugrun
from hugrun import qec

EXAMPLE = ROOT / "examples" / "magic"
NOISE = {"p_1q": 0.001, "p_2q": 0.004, "p_meas": 0.004, "p_init": 0.002}
IMPORTS = """
    from guppylang import guppy
    from guppylang.std.angles import angle
    from guppylang.std.builtins import array, output
    from guppylang.std.debug import state_output
    from guppylang.std.quantum import *
"""


@pytest.fixture(scope="module")
def answers(shared):
    return json.loads((shared / "workloads" / "magic" / "answers.json").read_text())


@pytest.mark.parametrize("blocks", [1, 2, 5])
def test_t_gates_on_steane_blocks_give_the_exact_distribution(shared, answers, blocks):
    name, shots = f"steane_t_{blocks}", 100_000
    result = hugrun.run(shared / "workloads" / "magic" / f"{name}.hugr", shots=shots, seed=1)
    assert result.simulator == "near-clifford"
    values = result.column("logical") @ (1 << np.arange(blocks))
    assert_distribution(values.tolist(), dict(enumerate(answers[name]["logical"])))
    for tag in "tries", "fixes":
        assert abs(result.column(tag).mean() - answers[name][tag]) < 5 * result.column(tag).std() / math.sqrt(
            shots
        )


@pytest.mark.parametrize("name", ["hidden_shift_16", "hidden_shift_48", "hidden_shift_64"])
def test_the_hidden_shift_is_found(shared, answers, name):
    found = hugrun.run(shared / "workloads" / "magic" / f"{name}.hugr", shots=5).column("shift")
    assert {"".join(str(int(bit)) for bit in row) for row in found} == {answers[name]["shift"]}


@pytest.mark.parametrize("name", ["steane_c10", "steane_t3", "steane_t10"])
def test_programs_that_guppyft_encoded_give_zeros(hugrun, shared, name):
    shots = shots_of(hugrun, shared / "corpus" / "guppyft" / f"{name}.hugr", "--tag", "logical", shots=200)
    assert shots == [[("logical", False)] * int(name[8:])] * 200


def test_a_t_gate_beside_a_wide_state_costs_one_qubit(hugrun, shared):
    bits = bits_of(hugrun, shared / "workloads" / "island.hugr", 99, 20_000)
    one = math.sin(math.pi / 8) ** 2
    expected = {(ghz, bit): (one if bit else 1 - one) / 2 for ghz in (0, 98) for bit in (False, True)}
    assert_distribution(zip(bits[:, :98].sum(axis=1).tolist(), bits[:, 98].tolist(), strict=True), expected)


@pytest.fixture(scope="module")
def teleported():
    return hugrun.load(
        imported(EXAMPLE / "teleported_t.py").main, modules={"steane.cu": EXAMPLE / "steane.cu"}
    )


@pytest.mark.parametrize("count", [1, 3, 4])
def test_the_example_applies_logical_t_gates(teleported, count):
    result = teleported.run(shots=20_000, seed=1, args={"count": count}, tags=["logical"])
    one = math.sin(count * math.pi / 8) ** 2
    assert_distribution(result.column("logical").tolist(), {False: 1 - one, True: one})


def test_with_noise_leakage_and_a_decoder_the_shots_are_the_state_vectors(teleported):
    options = {"shots": 150, "seed": 2, "args": {"count": 2}, "noise": NOISE | {"p_leak": 0.001}}
    expected = list(teleported.run(simulator="statevector", **options))
    for group_size, threads in (None, 1), (1, 1), (16, 2):
        assert list(teleported.run(group_size=group_size, threads=threads, **options)) == expected


ADDER = """
    @guppy
    def toffoli_of_t(a: qubit, b: qubit, c: qubit) -> None:
        h(c); cx(b, c); tdg(c); cx(a, c); t(c); cx(b, c); tdg(c); cx(a, c)
        t(b); t(c); h(c); cx(a, b); t(a); tdg(b); cx(a, b)

    @guppy
    def random_bits(qs: array[qubit, 30]) -> array[bool, 30]:
        for i in range(30):
            h(qs[i])
        return array(project_z(qs[i]).read() for i in range(30))

    @guppy
    def main() -> None:
        a, b = array(qubit() for _ in range(30)), array(qubit() for _ in range(30))
        carry = array(qubit() for _ in range(31))
        output("a", random_bits(a))
        output("b", random_bits(b))
        for i in range(30):
            GATE(a[i], b[i], carry[i + 1])
            cx(a[i], b[i])
            GATE(carry[i], b[i], carry[i + 1])
            cx(carry[i], b[i])
        output("top", project_z(carry[30]).read())
        output("sum", collect_measurements(measure_array(b)))
        discard_array(a)
        discard_array(carry)
"""


@pytest.mark.parametrize("gate", ["toffoli", "toffoli_of_t"])
def test_magic_that_cancels_is_retired_so_a_wide_adder_runs(tmp_path, gate):
    program = hugrun.load(compiled(tmp_path, IMPORTS + ADDER.replace("GATE", gate)))

    def right_sums(**options):
        result = program.run(shots=400, seed=1, **options)
        a, b, low = (result.column(tag) @ (1 << np.arange(30)) for tag in ("a", "b", "sum"))
        return np.sum(a + b == low + (result.column("top").astype(int) << 30))

    assert right_sums() == 400
    # A shot has about 400 two-qubit gates, so a third have a fault, which need not spoil the sum.
    assert 240 < right_sums(noise={"p_2q": 0.001}) < 390


LAYERS = """
    @guppy
    def main() -> None:
        qs = array(qubit() for _ in range(WIDTH))
        for layer in range(DEPTH):
            for i in range(WIDTH):
                ry(qs[i], angle(0.11 + 0.013 * i + 0.07 * layer))
            for i in range(WIDTH - 1):
                cx(qs[i], qs[i + 1])
        output("bits", collect_measurements(measure_array(qs)))
"""


def layers(folder, width, depth):
    return compiled(folder, IMPORTS + LAYERS.replace("WIDTH", str(width)).replace("DEPTH", str(depth)))


def test_auto_takes_the_state_vector_for_a_dense_circuit_and_gives_the_same_shots(tmp_path):
    program = hugrun.load(layers(tmp_path, 14, 4))
    options = {"shots": 60, "seed": 1, "noise": NOISE}
    auto, forced = (program.run(simulator=name, **options) for name in ("auto", "near-clifford"))
    assert (auto.simulator, forced.simulator) == ("statevector", "near-clifford")
    assert list(auto) == list(forced) == list(program.run(simulator="statevector", **options))


AROUND_DENSE = """
    @guppy
    def main() -> None:
        qs = array(qubit() for _ in range(14))
        ry(qs[0], angle(0.3))
        others = array(qubit() for _ in range(24))
        for i in range(24):
            BEFORE
        for layer in range(4):
            for i in range(14):
                ry(qs[i], angle(0.11 + 0.013 * i + 0.07 * layer))
            for i in range(13):
                cx(qs[i], qs[i + 1])
        output("bits", collect_measurements(measure_array(qs)))
        discard_array(others)
        output("fresh", collect_measurements(measure_array(array(qubit() for _ in range(38)))))
"""
BEFORE_DENSE = {
    "known again": "h(others[i]); s(others[i]); s(others[i]); h(others[i]); reset(others[i])",
    "seldom superposed": """coin = qubit()
            ry(coin, angle(0.14))
            if measure(coin).read():
                h(others[i])
            cx(others[i], qs[i % 14])""",
}


@pytest.mark.parametrize("before", BEFORE_DENSE)
def test_the_state_vector_gets_only_the_qubits_that_a_shot_has_in_superposition(tmp_path, before):
    program = hugrun.load(compiled(tmp_path, IMPORTS + AROUND_DENSE.replace("BEFORE", BEFORE_DENSE[before])))
    result = program.run(shots=40, seed=1)
    assert result.simulator == "statevector" and not result.column("fresh").any()
    assert list(result) == list(program.run(shots=40, seed=1, simulator="statevector"))


@pytest.mark.unsanitized
def test_shots_that_share_no_vectors_stay_within_the_memory_bound(tmp_path):
    # Nearly every shot has a vector of its own, of 64 kB, and together they would take 1.3 GB.
    file, noise = layers(tmp_path, 12, 7), ("--noise", "p_1q=0.02")
    assert (
        peak_kilobytes("run", file, "--shots", 20_000, "--threads", 2, "--format", "b8", *noise) < 512 * 1024
    )


def test_the_pool_keeps_the_vectors_that_are_in_use(hugrun, tmp_path):
    # The pool drops vectors several times in this run.
    file, noise = layers(tmp_path, 12, 7), ("--noise", "p_1q=0.02")
    ours = bits_of(hugrun, file, 12, 6000, *noise)
    assert (ours == bits_of(hugrun, file, 12, 6000, *noise, "--simulator", "statevector")).all()


def test_too_much_magic_is_refused_with_its_size(hugrun, tmp_path):
    done = hugrun("run", layers(tmp_path, 50, 60), "--simulator", "near-clifford", status=1)
    assert "at least 50 entangled qubits carry magic at once, which need 1.34e+08 GiB" in done.stderr


WIDE = """
    @guppy
    def main() -> None:
        qs = array(qubit() for _ in range(60))
        h(qs[0])
        t(qs[0])
        for i in range(59):
            cx(qs[i], qs[i + 1])
        for i in range(60):
            h(qs[i])
        BODY
"""


def test_a_qubit_of_a_wide_state_can_be_output(hugrun, tmp_path):
    body = (
        "alone = qubit(); h(alone); t(alone); state_output('psi', alone); discard(alone); discard_array(qs)"
    )
    [[(_, [(probability, amplitudes)])]] = shots_of(
        hugrun, compiled(tmp_path, IMPORTS + WIDE.replace("BODY", body))
    )
    assert probability == pytest.approx(1)
    assert np.allclose(amplitudes, [[0.5**0.5, 0], [0.5, 0.5]])


SPREAD_OUT = """
    @guppy
    def main() -> None:
        qs = array(qubit() for _ in range(WIDTH))
        for layer in range(6):
            for i in range(6):
                a, b = GAP * i, GAP * ((i + layer % 5 + 1) % 6)
                h(qs[a]); t(qs[a]); cx(qs[a], qs[b]); ry(qs[b], angle(0.2))
            coin = qubit()
            h(coin); cz(coin, qs[GAP * layer]); h(coin)
            if measure(coin).read():
                s(qs[GAP * (5 - layer)])
        output("bits", array(project_z(qs[GAP * i]).read() for i in range(6)))
        discard_array(qs)
"""


@pytest.mark.parametrize("gap", [20, 70])
def test_magic_on_qubits_that_are_far_apart_gives_the_state_vectors_shots(tmp_path, gap):
    program = hugrun.load(
        compiled(tmp_path, IMPORTS + SPREAD_OUT.replace("GAP", str(gap)).replace("WIDTH", str(6 * gap)))
    )
    options = {"shots": 300, "seed": 1, "noise": {"p_2q": 0.02}}
    ours, dense = (program.run(simulator=name, **options) for name in ("near-clifford", "statevector"))
    assert list(ours) == list(dense) and len(ours.counts()) > 30


PARITY = """odd = False
        for bit in collect_measurements(measure_array(qs)):
            odd ^= bit
        output("odd", odd)"""


def test_sweeps_and_guppys_emulator_run_wide_programs_with_t_gates(tmp_path):
    file = compiled(tmp_path, IMPORTS + WIDE.replace("BODY", PARITY))
    one, shots = math.sin(math.pi / 8) ** 2, 5000
    [stats] = qec.collect([qec.Task(file, {}, observables="odd")], max_shots=shots, seed=1)
    emulator = imported(file.with_suffix(".py")).main.emulator(n_qubits=60, builder=hugrun.Builder())
    emulated = sum(shot.as_dict()["odd"] for shot in emulator.with_shots(shots).with_seed(1).run())
    for count in stats.failures, emulated:
        assert abs(count - one * shots) < 5 * math.sqrt(one * (1 - one) * shots)


MEMORY = """
    @guppy
    def main() -> None:
        others = array(qubit() for _ in range(25))
        for i in range(25):
            h(others[i])
        q = qubit()
        h(q); t(q); cx(q, others[0]); tdg(q); h(q)
        output("logical", measure(q).read())
        discard_array(others)
"""


def test_single_faults_are_tried_in_a_wide_program_with_t_gates(hugrun, tmp_path):
    done = hugrun(
        "faults", compiled(tmp_path, IMPORTS + MEMORY), "--noise", "p_2q=0.001", "--tag", "logical", status=1
    )
    assert "XI after CX on qubits 25 and 0" in done.stdout and "logical is true, not false" in done.stdout
