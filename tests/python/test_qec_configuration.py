"""Decoders that are configured from their program, and configurations that are checked against it."""

import functools
import math
from dataclasses import replace

import pymatching
import pytest
from conftest import ROOT
from runs import DATA, compiled, imported

import hugrun
from hugrun import qec
from hugrun.decoding import DecoderConfig, save_config

EXAMPLES = ROOT / "examples" / "qec"


def noise_of(p):
    return dict.fromkeys(["p_2q", "p_meas", "p_init"], p)


@functools.cache
def example(name, d):
    return imported(EXAMPLES / f"{name}.py").memory(d).compile().to_bytes()


def test_a_surface_code_fails_as_often_as_on_stim_and_pymatching_and_less_as_it_grows():
    shots, p = 100_000, 0.005
    tasks = [qec.Task(example("surface", d), noise_of(p), {"d": d}) for d in (3, 5, 7)]
    stats = qec.collect(tasks, max_shots=shots, seed=1)
    for ours in stats:
        circuit = imported(DATA / "workloads" / "surface.py").stim_memory(ours.metadata["d"], p)
        detectors, flips = circuit.compile_detector_sampler(seed=1).sample(shots, separate_observables=True)
        matching = pymatching.Matching(circuit.detector_error_model(decompose_errors=True))
        theirs = (matching.decode_batch(detectors) != flips).sum()
        assert theirs > 100 and abs(ours.failures - theirs) < 4 * math.sqrt(ours.failures + theirs)
    assert all(
        small.interval()[0] > large.interval()[1] for small, large in zip(stats, stats[1:], strict=False)
    )


def test_the_decoded_bit_drives_a_later_gate():
    program, noise = example("surface", 3), {"p_2q": 0.02}
    configs = {"cudaq-qec": qec.configure(program, noise=noise)}
    result = hugrun.run(program, configs=configs, noise=noise, shots=2000, seed=1)
    assert (result.column("logical") == result.column("target")).all() and result.column("target").any()


def test_the_qldpc_example_corrects_most_shots():
    qldpc = imported(EXAMPLES / "qldpc.py")
    task = qec.Task(qldpc.memory, noise_of(0.002), decoder="nv-qldpc-decoder", decoder_args=qldpc.BP_OSD)
    # A shot has some eight faults.
    assert qec.collect([task], max_shots=500, seed=1)[0].failures < 25


PARITY = """
from guppylang import guppy
from guppylang.std.builtins import array, output
from guppylang.std.quantum import collect_measurements, h, measure_array, qubit, x
from hugrun.cudaq import CudaQDecoder
from hugrun.noise import pauli_channel

@guppy
def main() -> None:
    decoder = CudaQDecoder()
    data = array(qubit() for _ in range(3))
    pauli_channel(data[0], 0.01, 0.0, 0.0)
    pauli_channel(data[1], 0.02, 0.0, 0.0)
    pauli_channel(data[2], 0.03, 0.0, 0.0)
    bits = collect_measurements(measure_array(data))
    decoder.enqueue(0, array(bits[2], bits[0], bits[1]))
    output("detectors", array(bits[0] ^ bits[1], bits[1] ^ bits[2]))
    output("logical", bits[0] ^ decoder.corrections(0, 1)[0])
    decoder.discard()
"""


@pytest.fixture(scope="module")
def parity(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("parity"), PARITY)


def test_the_matrices_follow_the_order_in_which_bits_are_enqueued(parity):
    (config,) = qec.configure(parity)
    assert [sorted(row) for row in config.D] == [[1, 2], [0, 2]]
    faults = {
        round(prior, 9): [i for i, row in enumerate([*config.H, *config.O]) if fault in row]
        for fault, prior in enumerate(config.args["error_rate_vec"])
    }
    assert faults == {0.01: [0, 2], 0.02: [0, 1], 0.03: [1]}


RIGHT = DecoderConfig(
    "pymatching", [[0, 1], [1, 2]], [[0]], [[1, 2], [0, 2]], 3, {"error_rate_vec": [0.01, 0.02, 0.03]}
)


@pytest.mark.parametrize(
    ("change", "mismatches"),
    [
        ({}, []),
        ({"id": 1}, ["the configuration lacks it", "the program never calls it"]),
        ({"D": [[1, 2], [0, 3]]}, ["enqueues 3 bits, but D reads 4"]),
        ({"O": [[0], [1]]}, ["reads 1 corrections, but O has 2 rows"]),
        ({"O": [[2]]}, ["fault 0 flips the observables [], but in the program [0]", "fault 2 flips"]),
        (
            {"args": {"error_rate_vec": [0.01, 0.2, 0.03]}},
            ["fault 1 has the prior 0.2, but in the program 0.02"],
        ),
        ({"H": [[0], [2]]}, ["H lacks a fault of probability 0.02 that flips the detectors [0, 1]"]),
    ],
)
def test_each_mismatch_is_named(parity, tmp_path, change, mismatches):
    config = replace(RIGHT, **change)
    found = qec.check_config(parity, config)
    assert len(found) == len(mismatches), found
    assert all(part in sentence for part, sentence in zip(mismatches, found, strict=True)), found


def test_a_saved_configuration_fits_until_its_bits_are_reversed(tmp_path):
    program, noise = example("surface", 3), noise_of(0.001)
    (config,) = qec.configure(program, noise=noise)
    save_config(tmp_path / "decoder.yaml", config)
    assert qec.check_config(program, tmp_path / "decoder.yaml", noise=noise) == []
    last = max(map(max, config.D))
    backwards = replace(config, D=[[last - bit for bit in row] for row in config.D])
    assert any("random without noise" in sentence for sentence in qec.check_config(program, backwards))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    bits = ", "    h(data[1])\n    bits = ", "detector 0 is random even without noise"),
        ("    bits = ", "    x(data[2])\n    bits = ", "detector 1 is 1 without noise"),
        (
            "bits[2], bits[0], bits[1]",
            "bits[0], bits[1]",
            "detector 1 is no sum of the bits that are enqueued",
        ),
        ("corrections(0, 1)", "corrections(0, 2)", "reads 2 corrections, so it must output as many"),
    ],
)
def test_a_program_that_no_configuration_fits_is_refused(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        qec.configure(compiled(tmp_path, PARITY.replace(old, new)))
