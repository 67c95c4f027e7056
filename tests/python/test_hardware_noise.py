"""`--noise-model` against exact outcomes, PECOS and dense algebra, and on each way of running."""

import json
import os
from collections import Counter
from pathlib import Path

import numpy as np
import pecos_rslib as pecos
import pytest
from conftest import ROOT
from hardware_programs import grows_after_magic, readings, run, step
from quantinuum_schemas.models.quantinuum_systems_noise import HeliosErrorParams
from runs import DATA, assert_distribution, imported, peak_kilobytes, shots_of, worst_deviation

import hugrun
from hugrun import _core

CASES = json.loads((DATA / "noise" / "expected.json").read_text())
SIMULATORS = [name for name in hugrun._options.ROWS["simulator"].names if name != "coinflip"]
PREP = DATA / "noise" / "prep.hugr"


@pytest.mark.parametrize("case", CASES, ids=[case["file"] for case in CASES])
def test_each_field_gives_the_outcomes_that_were_derived_by_hand(hugrun, case):
    file, flags = DATA / "noise" / case["file"], ("--noise-model", DATA / "noise" / case["options"][1])
    expected = {tuple(map(tuple, shot)): probability for shot, probability in case["outcomes"]}
    shots = shots_of(hugrun, file, *flags, shots=20_000)
    assert_distribution(map(tuple, shots), expected)
    others = [
        ("--simulator", name)
        for name in SIMULATORS
        if name != "stabilizer" or "not Clifford" not in case["what"]
    ]
    for other in ("--group-size", 1), *others:
        assert shots_of(hugrun, file, *flags, *other, shots=500) == shots[:500], other


def random_circuit(seed, is_clifford):
    """Returns native gates on four qubits, with resets and measurements, as steps and as QASM."""
    random = np.random.default_rng(seed)
    steps, lines, bits = [], [f"reset q[{q}];" for q in range(4)], 0

    def measure(q):
        nonlocal bits
        steps.append(step("mr", q))
        lines.append(f"measure q[{q}] -> c[{bits}]; reset q[{q}];")
        bits += 1

    # The second half undoes the first, so that the faults show.
    gates = [("rxy", q, 0, 0.5, 0) for q in range(4)]
    for _ in range(6):
        a, b = (int(q) for q in random.permutation(4)[:2])
        turn = random.choice([0.5, -0.5, 1] if is_clifford else [0.5, -0.5, 0.3, -0.8])
        gates.append(
            (random.choice(["rxy", "rxy", "zz", "zz", "rz"]), a, b, turn, 2 * int(random.integers(4)))
        )
    inverse = [(kind, a, b, 1 if turn == 1 else -turn, axis) for kind, a, b, turn, axis in reversed(gates)]
    for half in gates, inverse, gates[:6], inverse[4:]:
        for kind, a, b, turn, axis in half:
            steps.append(step(kind, a, axis if kind == "rxy" else b, turn))
            qasm = {"rxy": f"U1q({turn}*pi,{axis / 4}*pi) q[{a}];", "rz": f"RZ({turn}*pi) q[{a}];"}
            lines.append(qasm.get(kind, f"RZZ({turn}*pi) q[{a}],q[{b}];"))
        if half is inverse:
            measure(0)
            measure(1)
    for q in range(4):
        measure(q)
    return steps, f'OPENQASM 2.0; include "hqslib1.inc"; qreg q[4]; creg c[{bits}];' + "\n".join(lines), bits


EVERYTHING = {
    "p_prep": 0.1,
    "p_prep_leak_ratio": 0.9,
    "p_meas_0": 0.01,
    "p_meas_1": 0.04,
    "p1": 0.08,
    "p1_emission_ratio": 0.6,
    "p1_seepage_prob": 0.9,
    "p2": 0.1,
    "p2_emission_ratio": 0.7,
    "p2_seepage_prob": 0.8,
    "scale": 0.9,
    "prep_scale": 1.3,
    "meas_scale": 1.5,
    "p1_scale": 0.8,
    "p2_scale": 1.2,
    "emission_scale": 1.1,
    "przz_a": 0.4,
    "przz_b": 0.5,
    "przz_c": 1.5,
    "przz_d": 0.3,
    "przz_power": 1.5,
}


def on_pecos(qasm, bits, model, seed):
    """PECOS is told what the parameters leave unsaid: the table of emissions, and that RZ has no noise."""
    noise = pecos.general_noise().with_noiseless_gate("RZ")
    noise = noise.with_p1_emission_model({"X": 1 / 4, "Y": 1 / 4, "L": 1 / 2})
    noise = noise.with_p2_emission_model(
        {"XI": 1 / 8, "YI": 1 / 8, "LI": 1 / 4, "IX": 1 / 8, "IY": 1 / 8, "IL": 1 / 4}
    )
    noise = noise.with_p2_angle_params(*(model[f"przz_{letter}"] for letter in "abcd"))
    noise = noise.with_p2_angle_power(model["przz_power"]).with_leakage_scale(
        1 - model.get("leak2depolar", 0)
    )
    if "p2_idle" in model:
        noise = noise.with_p_idle_linear(model["p2_idle"], {"Z": 1.0}).with_idle_after_2q(1.0)
    for name, value in model.items():
        if not name.startswith("przz") and name not in ("leak2depolar", "p2_idle"):
            noise = getattr(noise, "with_" + name.replace("p_prep_leak", "prep_leak"))(value)
    job = pecos.sim(pecos.Qasm.from_string(qasm)).noise(noise).quantum(pecos.state_vector())
    words = np.array(job.seed(seed).workers(1).run(4000).to_dict()["c"])
    return words[:, None] >> np.arange(bits) & 1 == 1


NO_LOSS = {"p1_emission_ratio": 0, "p2_emission_ratio": 0, "p_prep_leak_ratio": 0}
# PECOS gives a dropped gate its idle noise too, so that is compared where no gate is dropped.
DEPHASING = {"p2_idle": 0.04, "p_prep_crosstalk": 0.2, "p1": 0.005, "p2": 0.005, "scale": 1}
VARIANTS = [{}, {"p1_seepage_prob": 0.1}, {"leak2depolar": True}, NO_LOSS | DEPHASING]


@pytest.mark.parametrize("seed", range(int(os.environ.get("HUGRUN_PROGRAMS", 4))))
def test_random_circuits_agree_with_pecos(seed):
    steps, qasm, bits = random_circuit(seed, is_clifford=seed % 3 != 1)
    model = EVERYTHING | VARIANTS[seed % 4]
    theirs = on_pecos(qasm, bits, model, seed)
    assert worst_deviation(readings(steps, model, width=4, shots=20_000) == 1, theirs) < 4
    # The comparison can tell a wrong model.
    wrong = model | NO_LOSS | {"p2_idle": 0, "p_prep_crosstalk": 0}
    assert worst_deviation(readings(steps, wrong, width=4, shots=20_000) == 1, theirs) > 4


def adaptive_circuit(seed, qubits, kinds):
    random = np.random.default_rng(seed)
    steps = []
    for _ in range(120):
        a, b = (int(q) for q in random.permutation(qubits)[:2])
        kind, turn = random.choice(kinds), random.choice([0.5, -0.5, 1])
        if kind == "t":
            steps.append(step("rz", a, turn=0.25))
        elif kind == "undone":
            # The shots that take both steps split from the others, and merge again.
            steps += [step("zz", a, b, 0.5, if_last=True), step("zz", a, b, 0.5, if_last=True)]
        else:
            is_conditional = kind in ("x", "reset") and random.random() < 0.5
            steps.append(
                step(kind, a, 2 * int(random.integers(4)) if kind == "rxy" else b, turn, is_conditional)
            )
    return steps + [step("ml", q) for q in qubits]


CLIFFORD = ["rxy"] * 4 + ["zz", "cx"] * 3 + ["rz", "x", "keep", "mr", "ml", "reset", "retry", "undone"]
HEAVY = EVERYTHING | {
    "p_meas_crosstalk": 0.02,
    "p_prep_crosstalk": 0.01,
    "p_idle_linear_rate": 0.3,
    "p_idle_leak_rate": 0.1,
    "p_idle_quadratic_rate": 0.3,
    "coherent_dephasing": False,
    "p2_idle": 0.01,
}


@pytest.mark.parametrize("seed", range(6))
def test_shots_that_lose_gates_in_a_group_equal_single_shots_on_every_simulator(seed):
    # A single shot skips its lost gates. The qubits of the wide program take two words of the tableau.
    width, qubits = (70, [0, 1, 2, 63, 64, 68]) if seed % 2 else (4, range(4))
    steps = adaptive_circuit(seed, qubits, CLIFFORD + ["t"] * (seed >= 4))
    options = {"width": width, "shots": 200, "platform": "sol" if seed == 2 else "helios"}
    model = HEAVY | {"scale": 0.5, "crosstalk_per_gate": seed != 3}
    single = run(steps, model, simulator="statevector", group_size=1, **options)
    assert any(value == 2 for shot in single for _, value in shot)
    for simulator in SIMULATORS:
        if simulator != "stabilizer" or seed < 4:
            together = run(steps, model, simulator=simulator, group_size=200, **options)
            assert list(together) == list(single), simulator
            assert together.duration == pytest.approx(single.duration)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HUGRUN_PROGRAMS", 8))))
def test_shots_that_lose_gates_after_magic_equal_single_shots_on_the_state_vector(seed):
    width, qubits = (70, [0, 1, 2, 63, 64, 68]) if seed % 4 == 3 else (4, range(4))
    steps = adaptive_circuit(seed, qubits, CLIFFORD + ["t"] * 3)
    # Gates that are not Clifford are lost too, and outputs need one state at a time.
    steps[40:40] = [step("zz", 0, 1, 0.3), step("rxy", 2, 1, 0.7)]
    steps[100:100] = [step("state", 0, 1)] * (seed % 2)
    # Under weak noise, many shots lose the same gates.
    model = HEAVY | {"scale": [0.5, 0.1][seed // 2 % 2]}
    options = {"width": width, "shots": 300, "expect": {"state": "X0*Y1 + 2*Z0"}}
    options["platform"] = "sol" if seed % 3 == 2 else "helios"
    single = run(steps, model, simulator="statevector", group_size=1, **options)
    for simulator in "auto", "near-clifford":
        together = run(steps, model, simulator=simulator, group_size=300, **options)
        assert np.array_equal(together.column("m"), single.column("m")), simulator
        if seed % 2:
            assert together.column("state") == pytest.approx(single.column("state"), abs=1e-9)


def test_shots_with_states_of_their_own_go_over_to_the_state_vector():
    start = [step("rxy", 0, 0, 0.5), step("zz", 0, 1, 0.5), step("rxy", 1, 0, 0.3), step("zz", 1, 2, 0.5)]
    dense = [step("rxy", q, 0, 0.1 + q / 50) for q in range(14)] + [
        step("zz", q, q + 1, 0.3) for q in range(13)
    ]
    steps = start + dense * 2 + [step("ml", q) for q in range(14)]
    model, options = {"p2": 0.3, "p2_emission_ratio": 0.5}, {"width": 70, "shots": 40}
    single = run(steps, model, simulator="statevector", group_size=1, **options)
    together = run(steps, model, group_size=40, **options)
    assert list(together) == list(single) and together.simulator == "statevector"


def test_shots_that_lose_gates_after_magic_stay_in_one_side():
    layer = [step("rxy", 0, 0, 0.5), step("rz", 0, turn=0.25), step("zz", 0, 1, 0.5), step("zz", 1, 2, 0.5)]
    steps = [*layer, *[step("cx", 0, 3), step("cx", 3, 1), step("rxy", 3, 0, 0.5)] * 6, step("ml", 1)] * 17
    model, options = {"p2": 0.01, "p2_emission_ratio": 1}, {"width": 4, "shots": 200, "platform": "sol"}
    together = run(steps, model, group_size=200, **options)
    assert list(together) == list(run(steps, model, simulator="statevector", group_size=1, **options))
    _, _, *rows = together.divergence.splitlines()
    assert all(row.split()[0] == "0" for row in rows)


@pytest.mark.unsanitized
def test_the_states_of_shots_that_lose_gates_may_grow_without_filling_the_memory(tmp_path):
    # Each shot's tableau grows to 8 MB after it has lost its gates, so together they would take 800 MB.
    (tmp_path / "grows.hugr").write_bytes(grows_after_magic.compile().to_bytes())
    model = json.dumps({"p2": 0.1, "p2_emission_ratio": 1, "leak2depolar": True})
    flags = "--shots", 150, "--group-size", 150, "--seed", 1, "--noise-model", model
    assert peak_kilobytes("run", tmp_path / "grows.hugr", *flags) < 200 * 1024


def test_a_state_output_shows_the_gates_that_each_shot_lost():
    steps = [step("rxy", 0, 0, 0.5), step("rxy", 1, 2, 0.5), step("zz", 0, 1, 0.5), step("state", 0, 1)]
    model = {"p2": 0.5, "p2_emission_ratio": 1}

    def states(**options):
        return [shot[0][1][0][1] for shot in run(steps, model, shots=60, **options)]

    together, single = states(group_size=60), states(group_size=1, simulator="statevector")
    assert [abs(np.vdot(a, b)) for a, b in zip(together, single, strict=True)] == pytest.approx([1] * 60)
    assert {np.linalg.matrix_rank(state.reshape(2, 2), tol=1e-6) for state in together} == {1, 2}


def test_shots_that_lose_gates_stay_in_one_side():
    result = hugrun.run(
        DATA / "workloads" / "surface_d5.hugr", noise_model="helios", shots=4096, group_size=4096
    )
    heading, _, *rows = result.divergence.splitlines()
    # The program's own branches are classical, so no side needs a state of its own.
    assert heading.startswith("4096 shots ran together") and {row.split()[1] for row in rows} == {"0"}


def test_mirror_circuits_have_the_published_fidelity_per_layer():
    _, (fidelity, _) = imported(ROOT / "examples" / "noise" / "mirror.py").benchmark([2, 12], circuits=4)
    assert abs(fidelity - 0.885) < 0.02


def random_operators(random, count, size):
    gaussian = random.normal(size=(count * size, size)) + 1j * random.normal(size=(count * size, size))
    gaussian[:size] += 6 * np.eye(size)
    return list(np.linalg.qr(gaussian)[0].reshape(count, size, size))


@pytest.mark.parametrize("counts", [(2, 1, 1, 2), (3, 5, 2, 1)])
def test_kraus_operators_act_as_on_a_density_matrix(counts):
    random = np.random.default_rng(counts)
    of_x, of_zz, of_measure, of_reset = (
        random_operators(random, count, size) for count, size in zip(counts, (2, 4, 2, 2), strict=True)
    )
    channels = [
        {"after": "PhasedX", "kraus": of_x},
        {"before": "ZZPhase", "kraus": of_zz},
        {"after": "ZZPhase", "paulis": {"XZ": 0.2}},
        {"before": "measure", "kraus": of_measure},
        {"after": "reset", "kraus": of_reset},
    ]
    one, x, z = np.eye(2), np.array([[0, 1], [1, 0]]), np.diag([1, -1])

    def act(rho, operators, qubit=None):
        whole = [k if qubit is None else np.kron(one, k) if qubit else np.kron(k, one) for k in operators]
        return sum(k @ rho @ k.conj().T for k in whole)

    def rx(rho, qubit, turn):
        return act(
            act(rho, [np.cos(turn * np.pi / 2) * one - 1j * np.sin(turn * np.pi / 2) * x], qubit), of_x, qubit
        )

    rho = act(act(np.diag([1, 0, 0, 0]), of_reset, 0), of_reset, 1)
    rho = act(act(rx(rho, 0, 0.3), of_zz), [np.diag(np.exp(-0.25j * np.pi * np.array([1, -1, -1, 1])))])
    rho = rx(act(rho, [0.8**0.5 * np.eye(4), 0.2**0.5 * np.kron(x, z)]), 1, 0.5)
    expected = np.diag(act(act(rho, of_measure, 0), of_measure, 1)).real

    steps = [
        step("rxy", 2, 0, 0.3),
        step("zz", 2, 1, 0.5),
        step("rxy", 1, 0, 0.5),
        step("keep", 2),
        step("mr", 1),
    ]
    rows = readings(steps, {"channels": channels}, width=4, shots=5000)
    assert_distribution(2 * rows[:, 0] + rows[:, 1], dict(enumerate(expected)))
    for options in {"group_size": 1}, *({"simulator": name} for name in SIMULATORS if name != "stabilizer"):
        assert (readings(steps, {"channels": channels}, width=4, shots=100, **options) == rows[:100]).all(), (
            options
        )


def test_kraus_operators_that_are_paulis_need_no_state_vector_and_others_are_named():
    steps = [step("rxy", 0, 0, 1), step("mr", 0)]
    flip = [0.9**0.5 * np.eye(2), 0.1**0.5 * np.array([[0, 1j], [1j, 0]])]
    options = {"width": 4, "simulator": "stabilizer", "shots": 5000}
    rows = readings(steps, {"channels": [{"after": "PhasedX", "kraus": flip}]}, **options)
    assert_distribution(rows[:, 0], {0: 0.1, 1: 0.9})
    damping = [[[1, 0], [0, 0.8]], [[0, 0.6], [0, 0]]]
    with pytest.raises(hugrun.Panic, match="Kraus operators: the stabilizer simulator cannot"):
        run(steps, {"channels": [{"after": "PhasedX", "kraus": damping}]}, **options)


def test_a_users_channel_may_leak_and_one_on_a_qubit_acts_on_each_of_a_pair():
    steps = [step("zz", 0, 1, 0.5), step("ml", 0), step("ml", 1)]
    rows = readings(
        steps, {"channels": [{"after": "ZZPhase", "paulis": {"X": 0.25, "I": 0.75}}]}, width=4, shots=5000
    )
    assert_distribution(map(tuple, rows), {(0, 0): 9 / 16, (0, 1): 3 / 16, (1, 0): 3 / 16, (1, 1): 1 / 16})
    rows = readings(steps, {"channels": [{"before": "ZZPhase", "paulis": {"XL": 0.25}}]}, width=4, shots=5000)
    assert_distribution(map(tuple, rows), {(0, 0): 0.75, (1, 2): 0.25})


def test_every_field_of_quantinuums_class_is_read_in_both_spellings(tmp_path):
    flags = {"coherent_dephasing": False, "leak2depolar": True, "crosstalk_per_gate": False}
    values = {name: flags.get(name, (i + 1) / 64) for i, name in enumerate(HeliosErrorParams.model_fields)}
    params = HeliosErrorParams(**values)
    texts = {_core.noise_model_json(params.model_dump_json(by_alias=alias)) for alias in (False, True)}
    assert [json.loads(text) for text in texts] == [params.model_dump(by_alias=True)]
    assert _core.noise_model_json('{"scale": -0.0}') == _core.noise_model_json('{"scale": 0}')

    (file := tmp_path / "model.json").write_text(HeliosErrorParams(p_init=0.3).model_dump_json(indent=2))
    forms = HeliosErrorParams(p_prep=0.3), {"p_init": np.float64(0.3)}, file, str(file)
    results = [list(hugrun.run(PREP, noise_model=form, shots=100, seed=1)) for form in forms]
    assert results == [results[0]] * 4 and len(Counter(map(str, results[0]))) > 1


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ({"p3": 0.1}, 'no key "p3"'),
        ({"p2": 1.5}, "p2: expected a probability"),
        ({"p2": "0.1"}, "p2: expected a"),
        ({"init_scale": -1}, "init_scale: expected a number from 0"),
        ({"leak2depolar": 1}, "leak2depolar: expected"),
        ({"p_init": 0.1, "p_prep": 0.1}, "p_init and p_prep are one parameter"),
        ({"przz_a": 1}, "przz_b is missing"),
        ({"preset": "h2"}, 'preset: expected "helios"'),
        ({"qubits_per_batch": 2.5}, "qubits_per_batch: expected a whole number"),
        ({"decoder_latency": {"first": 1}}, "expected the id of a decoder"),
        (
            {"function_latency": {"decode": 1}},
            "latency for the function decode, but the program calls no module",
        ),
        ({"channels": [{"after": "CX", "paulis": {"X": 0.1}}]}, r'channels.*after: expected "PhasedX"'),
        ({"channels": [{"after": "Rz", "paulis": {"X": 0.6, "Z": 0.6}}]}, "add up to 1.2"),
        ({"channels": [{"after": "reset", "paulis": {"XX": 0.1}}]}, "on two qubits, but its op has one"),
        ({"channels": [{"after": "Rz", "kraus": [[[1, 0], [0, 0.5]]]}]}, "must be the identity"),
        ({"channels": [{"after": "Rz", "kraus": [[[1, 0], [0]]]}]}, "expected 2 entries"),
        ({"p1": float("nan")}, "p1 must be a finite number"),
        (Path("missing.json"), "missing.json"),
    ],
)
def test_a_bad_model_is_refused_with_the_key(model, words):
    with pytest.raises(ValueError, match=words):
        hugrun.run(PREP, noise_model=model)


def test_the_command_names_the_file_and_takes_one_model(hugrun, tmp_path):
    (file := tmp_path / "bad.json").write_text('{"p_meas": 0.1}')
    message = hugrun("run", PREP, "--noise-model", file, status=2).stderr
    assert str(file) in message and '"p_meas"' in message and "p_meas_0" in message
    assert (
        "give only one"
        in hugrun("run", PREP, "--noise-model", "helios", "--noise", "p_2q=0.1", status=1).stderr
    )


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_an_expectation_value_counts_a_leaked_qubit_as_its_reading(simulator):
    steps = [step("state", 0, 1), step("ml", 0), step("ml", 1)]
    model = {"p_prep": 0.5, "p_prep_leak_ratio": 1}
    result = run(steps, model, shots=100, expect={"state": ["Z0", "X1", "Z0*Z1"]}, simulator=simulator)
    has_leaked = result.column("m").reshape(-1, 2) == 2
    assert len(set(map(tuple, has_leaked))) == 4
    expected = [[(-1) ** a, -b, (-1) ** (a + b)] for a, b in has_leaked.astype(int)]
    assert result.column("state").reshape(-1, 3) == pytest.approx(np.array(expected))


def test_a_wide_program_under_coherent_dephasing_is_refused_early_with_advice():
    with pytest.raises(hugrun.Panic, match=r"19 qubits carry magic.*unless coherent_dephasing is false"):
        hugrun.run(
            DATA / "workloads" / "surface_d5.hugr", noise_model={"p_idle_quadratic_rate": 0.058}, seed=1
        )
