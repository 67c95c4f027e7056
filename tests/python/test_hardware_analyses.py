"""Circuits, decoders, single faults and sweeps under `noise_model`."""

import json

from conftest import ROOT
from guppylang import guppy
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.qsystem import measure_leaked
from guppylang.std.quantum import cx, h, qubit
from runs import DATA, bits_of, imported, worst_deviation

from hugrun import qec
from hugrun.cudaq import CudaQDecoder

SURFACE = DATA / "workloads" / "surface_d5.hugr"
TAGS = {"detectors": "detectors", "observables": "observable"}


def sampled(circuit, shots):
    return circuit.compile_detector_sampler(seed=1).sample(shots, append_observables=True)


def test_the_circuit_of_a_model_with_only_paulis_is_exact(hugrun, caplog):
    rates = {"p1": 0.004, "p2": 0.005, "p2_idle": 0.002, "p_prep": 0.01, "p_meas_0": 0.01, "p_meas_1": 0.01}
    rates |= {"p_meas_crosstalk": 0.001, "p_prep_crosstalk": 0.001}
    rates |= {"p_idle_linear_rate": 0.1, "p_idle_quadratic_rate": 0.1, "coherent_dephasing": False}
    model = json.dumps(rates | {"channels": [{"before": "measure", "paulis": {"Y": 0.02}}]})
    circuit = qec.circuit(SURFACE, noise_model=model, **TAGS)
    assert not caplog.records
    assert (
        worst_deviation(
            bits_of(hugrun, SURFACE, 145, 30_000, "--noise-model", model), sampled(circuit, 30_000)
        )
        < 5
    )


def test_the_circuit_of_the_preset_says_what_it_approximates_and_comes_close(hugrun):
    done = hugrun("circuit", SURFACE, "--noise-model", "helios")
    for words in "emission drops is kept, and twirled", "a leak becomes independent Paulis":
        assert words in done.stdout and words in done.stderr
    ours = bits_of(hugrun, SURFACE, 145, 30_000, "--noise-model", "helios")
    theirs = sampled(qec.circuit(SURFACE, noise_model="helios", **TAGS), 30_000)
    assert 1 < theirs.sum() / ours.sum() < 1.35


def test_the_single_fault_check_tries_the_models_channels(hugrun):
    file = DATA / "noise" / "one_qubit.hugr"

    def harmful(model):
        return {
            (fault.operation, fault.paulis)
            for fault in qec.check_faults(file, "a", noise_model=model).harmful
        }

    assert harmful({"p1": 0.1}) == {("PhasedX", "X"), ("PhasedX", "Y")}
    assert harmful({"p_prep": 0.1, "p_prep_leak_ratio": 1}) == {("reset", "X"), ("reset", "Y")}
    damping = [[[1, 0], [0, 0.8]], [[0, 0.6], [0, 0]]]
    assert harmful({"channels": [{"before": "measure", "kraus": damping}]}) == {
        ("measure", "X"),
        ("measure", "Y"),
    }
    said = hugrun("faults", file, "--tag", "a", "--noise-model", "helios", status=1)
    assert "a leak is tried as each Pauli" in said.stdout + said.stderr


KINDS, PARTNERS = imported(ROOT / "examples" / "qec" / "surface.py").layout(3)


@guppy
def read(qs: array[qubit, 9] @ owned, bits: array[bool, 9], heralds: array[bool, 9]) -> None:
    i = 0
    for q in qs:
        reading = measure_leaked(q)
        heralds[i] = reading.is_leaked()
        result = reading.to_result()
        bits[i] = result.unwrap() if result.is_some() else False
        i += 1  # noqa: SIM113


@guppy
def heralded_memory(tells: bool) -> None:
    is_x, partner = comptime(KINDS), comptime(PARTNERS)
    decoder = CudaQDecoder()
    data = array(qubit() for _ in range(9))
    last, now, heralds = (
        array(False for _ in range(9)),
        array(False for _ in range(9)),
        array(False for _ in range(9)),
    )
    for _ in range(3):
        checks = array(qubit() for _ in range(9))
        for layer in range(4):
            for i in range(8):
                j = partner[4 * i + layer]
                if is_x[i] and layer == 0:
                    h(checks[i])
                if j >= 0 and is_x[i]:
                    cx(checks[i], data[j])
                elif j >= 0:
                    cx(data[j], checks[i])
                if is_x[i] and layer == 3:
                    h(checks[i])
        read(checks, now, heralds)
        decoder.enqueue(0, array((now[i] ^ last[i]) & (not is_x[i]) for i in range(8)))
        decoder.enqueue(0, array(heralds[i] & tells for i in range(8)))
        last = now.copy()
    read(data, now, heralds)
    for k in range(32):
        if partner[k] >= 0:
            last[k // 4] ^= now[partner[k]]
    decoder.enqueue(0, array(last[i] & (not is_x[i]) for i in range(8)))
    decoder.enqueue(0, array(heralds[i] & tells for i in range(9)))
    output("logical", now[0] ^ now[1] ^ now[2] ^ decoder.corrections(0, 1)[0])
    decoder.discard()


def test_a_decoder_fails_less_often_with_heralds():
    program = heralded_memory.compile_function()
    model = {"preset": "helios", "p_idle_leak_rate": 0.05, "p_prep": 0.01}
    tasks = [
        qec.Task(program, metadata={"tells": tells}, noise_model=model, args={"0": tells}, decoder=decoder)
        for decoder in (None, "pymatching-correlated")
        for tells in (False, True)
    ]
    stats = qec.collect(tasks, max_shots=30_000, seed=1)
    for without, given in stats[:2], stats[2:]:
        assert given.interval(0.9999)[1] < without.interval(0.9999)[0]


def test_a_slow_decoder_fails_more_often_and_each_model_is_a_task_of_its_own():
    example = imported(ROOT / "examples" / "noise" / "latency.py")
    fast, slow = qec.collect(example.tasks([3], [0.001, 2]), max_shots=10_000, seed=1)
    assert fast.strong_id != slow.strong_id and 2 * fast.interval()[1] < slow.interval()[0]
    assert len(qec.plot([fast, slow], x="latency (s)").lines) > 0
