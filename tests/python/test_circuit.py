"""`hugrun circuit`: the Stim circuit that a program performs."""

import random
import textwrap

import numpy as np
import pytest
import selene_sim
import stim
from guppy_programs import COIN
from runs import DATA, compiled, imported, noise_flags, worst_deviation

import hugrun as package
from hugrun import qec

WORKLOADS = DATA / "workloads"
TAGS = "--detectors", "detectors", "--observables", "observable"
NOISE = {"p_1q": 0.01, "p_2q": 0.02, "p_meas": 0.015, "p_init": 0.025}

HEADER = f"""
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, exit, output, panic
from guppylang.std.qsystem.random import RNG
from guppylang.std.qsystem.utils import get_current_shot
from guppylang.std.quantum import *
from hugrun.noise import depolarize1, pauli_channel

{COIN}
@guppy
def main() -> None:
"""


def program(folder, body):
    return compiled(folder, HEADER + textwrap.indent(textwrap.dedent(body), "    "))


def errors_of(circuit):
    model = circuit.detector_error_model().flattened()
    found = {
        tuple(map(str, each.targets_copy())): each.args_copy()[0] for each in model if each.type == "error"
    }
    assert len(found) == model.num_errors > 0
    return found


def assert_same_errors(ours, theirs):
    assert (ours.num_detectors, ours.num_observables) == (theirs.num_detectors, theirs.num_observables)
    assert errors_of(ours) == pytest.approx(errors_of(theirs), rel=1e-9)


def circuit_of_surface(hugrun, folder, d):
    flags = noise_flags(dict.fromkeys(["p_2q", "p_meas", "p_init"], 0.001))
    return stim.Circuit(hugrun("circuit", folder / f"surface_d{d}.hugr", *TAGS, *flags).stdout)


@pytest.mark.parametrize("d", [5, 11])
def test_a_surface_code_has_the_error_model_of_its_twin_in_stim(hugrun, d):
    twin = imported(WORKLOADS / "surface.py").stim_memory(d, 0.001)
    assert_same_errors(circuit_of_surface(hugrun, WORKLOADS, d), twin)


@pytest.mark.parametrize("d", [5, 11])
def test_so_have_the_outside_workloads(hugrun, shared, d):
    twin = stim.Circuit.from_file(shared / "workloads" / f"surface_d{d}.stim")
    assert_same_errors(circuit_of_surface(hugrun, shared / "workloads", d), twin)


def test_ticks_part_the_circuit_into_few_layers_with_one_gate_on_a_qubit(hugrun):
    circuit = circuit_of_surface(hugrun, WORKLOADS, 5)
    busy = set()
    for instruction in circuit:
        data = stim.gate_data(instruction.name)
        if instruction.name == "TICK":
            busy.clear()
        elif data.is_unitary or data.is_reset or data.produces_measurements:
            for target in instruction.targets_copy():
                assert target.value not in busy
                busy.add(target.value)
    # Each of the five rounds has a reset, two layers of H, four of CX and a measurement.
    assert 5 * 6 <= circuit.num_ticks <= 5 * 8
    assert str(circuit.diagram("timeslice-svg", tick=range(2, 4))).count("tick_border") > 0


@pytest.mark.parametrize("platform", ["helios", "sol"])
def test_sampling_the_circuit_agrees_with_selene(tmp_path, platform):
    envelope = imported(WORKLOADS / "surface.py").memory(3).compile().to_bytes()
    shots = selene_sim.build(envelope, build_dir=tmp_path, platform=platform).run_shots(
        selene_sim.Stim(),
        n_qubits=17,
        n_shots=3000,
        error_model=selene_sim.DepolarizingErrorModel(**NOISE),
        random_seed=1,
    )
    theirs = np.array([np.hstack([value for _, value in shot]) for shot in shots])

    def deviation(noise):
        circuit = qec.circuit(
            envelope, detectors="detectors", observables="observable", noise=noise, platform=platform
        )
        ours = circuit.compile_detector_sampler(seed=1).sample(100_000, append_observables=True)
        return worst_deviation(ours, theirs)

    assert deviation(NOISE) < 4.5 < deviation(NOISE | {"p_1q": 0})


def adaptive_program(seed):
    """Clifford gates, with Paulis and outputs that depend on parities in each way that people write them."""
    rng = random.Random(seed)
    lines = ["qs = array(qubit() for _ in range(4))", "bits = array(False for _ in range(4))", "word = 0"]
    for _ in range(60):
        a, b = rng.sample(range(4), 2)
        i, j = rng.sample(range(4), 2)
        pauli = rng.choice("xyz")
        lines += rng.choice(
            [
                [f"{rng.choice(['h', 'h', 's', 'sdg', 'v', 'vdg', 'x', 'y'])}(qs[{a}])"],
                [f"{rng.choice(['cx', 'cy', 'cz'])}(qs[{a}], qs[{b}])"],
                [f"{rng.choice(['rx', 'ry', 'rz'])}(qs[{a}], angle({rng.randrange(-3, 4) / 2}))"],
                ["for k in range(3):", f"    {rng.choice(['cx', 'cz'])}(qs[k], qs[k + 1])"],
                [f"bits[{i}] ^= project_z(qs[{a}]).read()"],
                [f"if project_z(qs[{a}]).read():", f"    bits[{i}] = not bits[{i}]", f"reset(qs[{a}])"],
                [f"if bits[{i}] != bits[{j}]:", f"    {pauli}(qs[{a}])"],
                [f"if bits[{i}]:", f"    {pauli}(qs[{a}])", "else:", f"    z(qs[{b}])"],
                [f"word ^= int(bits[{i}]) << {j}", f"if (word >> {i}) & 1 == 1:", f"    {pauli}(qs[{a}])"],
                [f"output('bit', (int(bits[{i}]) + int(bits[{j}])) % 2 == 1)"],
            ]
        )
    lines += ["output('bit', collect_measurements(measure_array(qs)))", "output('bit', bits)"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(4))
def test_pauli_feedback_and_parities_give_what_the_program_gives(tmp_path, seed):
    file = program(tmp_path, adaptive_program(seed))
    noise = {"p_2q": 0.01, "p_meas": 0.02, "p_init": 0.03}
    circuit = qec.circuit(file, observables="bit", noise=noise)
    measurements = circuit.compile_sampler(seed=1).sample(20_000)
    converter = circuit.compile_m2d_converter(skip_reference_sample=True)
    theirs = converter.convert(measurements=measurements, separate_observables=True)[1]
    shots = package.run(file, shots=20_000, seed=1, noise=noise)
    ours = np.array([np.hstack([value for _, value in shot]) for shot in shots])
    # A parity of random bits is random, so only a sum over each subset of a few shows a wrong sign.
    subsets = np.random.default_rng(seed).integers(2, size=(8, 255))
    last = [np.hstack([bits, bits[:, -8:] @ subsets % 2]) for bits in (ours, theirs)]
    assert worst_deviation(*last) < 5


def test_outputs_keep_their_order_and_constant_ones_their_place(hugrun, tmp_path):
    body = """
        a, b = coin(), coin()
        output("d", array(a, False, a ^ b))
        output("other", 1.5)
        output("o", True)
        output("e", b)
        output("o", not b)
    """
    tags = "--detectors", "d", "--detectors", "e", "--observables", "o"
    hugrun("circuit", program(tmp_path, body), *tags, "-o", tmp_path / "out.stim")
    written = stim.Circuit.from_file(tmp_path / "out.stim")
    assert written[-6:] == stim.Circuit("""
        DETECTOR rec[-2]
        DETECTOR
        DETECTOR rec[-2] rec[-1]
        OBSERVABLE_INCLUDE(0)
        DETECTOR rec[-1]
        OBSERVABLE_INCLUDE(1) rec[-1]
    """)


def test_the_programs_own_noise_is_written(tmp_path):
    body = """
        q = qubit()
        depolarize1(q, 0.03)
        pauli_channel(q, 0.1, 0.0, 0.2)
        output("d", measure(q).read())
    """
    expected = stim.Circuit(
        "R 0\nDEPOLARIZE1(0.03) 0\nPAULI_CHANNEL_1(0.1, 0, 0.2) 0\nTICK\nM 0\nDETECTOR rec[-1]"
    )
    assert qec.circuit(program(tmp_path, body), detectors="d") == expected


def test_the_noise_of_a_conditional_pauli_is_weighted_with_a_note(hugrun, tmp_path):
    body = """
        q = qubit()
        if coin():
            x(q)
        output("d", measure(q).read())
    """
    done = hugrun("circuit", program(tmp_path, body), "--noise", "p_1q=0.5")
    weights = [each.gate_args_copy()[0] for each in stim.Circuit(done.stdout) if each.name == "DEPOLARIZE1"]
    assert min(weights) == pytest.approx(0.25, abs=0.02) and "weighted" in done.stderr


REFUSED = {
    "product": ("output('d', coin() & coin())  # here", "not a parity"),
    "number": ("output('d', int(coin()) + int(coin()))  # here", "neither a bool nor always 0 or 1"),
    "conditional T": (
        "q = qubit()\nif coin():\n    t(q)  # here\noutput('d', measure(q).read())",
        "some shots only",
    ),
    "adaptive gate": (
        "q = qubit()\nif coin():\n    h(q)  # here\noutput('d', measure(q).read())",
        "some shots",
    ),
    "nonlinear Pauli": (
        "q = qubit()\nif coin() & coin():\n    x(q)  # here\noutput('d', measure(q).read())",
        "not a parity",
    ),
    "repeat until success": ("while coin():  # here\n    pass\noutput('d', True)", "some shots"),
    "repeat until failure": ("while not coin():  # here\n    pass\noutput('d', True)", "some shots"),
    "random": (
        "g = RNG(get_current_shot())\noutput('d', g.random_float() < 0.5)  # here\ng.discard()",
        "not a parity",
    ),
    "panic": ("if coin():\n    panic('unlucky')  # here\noutput('d', True)", "some outcomes lead to a panic"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_stim_cannot_express_is_refused_with_its_place(hugrun, tmp_path, case):
    body, message = REFUSED[case]
    file = program(tmp_path, body)
    source = file.with_suffix(".py")
    (line,) = (i for i, text in enumerate(source.read_text().splitlines(), 1) if text.endswith("# here"))
    done = hugrun("circuit", file, "--detectors", "d", "-o", tmp_path / "out.stim", status=1)
    assert message in done.stderr and f"{source.name}:{line}" in done.stderr
    assert not (tmp_path / "out.stim").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"detectors": "detector"}, "detectors"), ({"noise": {"p_leak": 0.1}}, "Stim has no leakage")],
)
def test_unknown_tags_and_leakage_are_refused(options, message):
    with pytest.raises((package.Error, ValueError), match=message):
        qec.circuit(WORKLOADS / "surface_d5.hugr", **options)
