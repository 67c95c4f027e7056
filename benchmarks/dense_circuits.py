"""Circuits that fill a state vector of 24 qubits, against qsim, and the memory that 27 qubits take."""

import json
import resource
from collections.abc import Callable
from functools import partial
from typing import Any

import cirq
import numpy as np
from inputs import compiled, gate_list_program, workload_module
from qsimcirq.qsim_simulator import QSimOptions, QSimSimulator
from rows import Row, report
from runners import hugrun
from timing import seconds_a_run, size, timed

QUBITS = size(24, 12)
# These are enough that the process itself counts for little beside its state.
MEMORY_QUBITS = size(27, 12)
BYTES_AN_AMPLITUDE = {"single": 8, "double": 16}

type Gates = list[tuple[str, tuple[int, ...], tuple[float, ...]]]


def on_qsim(gates: Gates, fused: int) -> Callable[[], Any]:
    qubits = cirq.LineQubit.range(QUBITS)
    circuit = cirq.Circuit()
    for name, targets, turns in gates:
        on = [qubits[q] for q in targets]
        if name == "crz":
            circuit.append([cirq.CZ(*on) ** turns[0], cirq.Z(on[0]) ** (-turns[0] / 2)])
        else:
            circuit.append(
                (getattr(cirq, name)(np.pi * turns[0]) if turns else getattr(cirq, name.upper()))(*on)
            )
    simulator = QSimSimulator(QSimOptions(max_fused_gate_size=fused, cpu_threads=1))
    return lambda: simulator.simulate_into_1d_array(circuit)[1]


def check(printed: bytes, amplitudes: Any) -> None:
    """hugrun's samples must be as likely, by qsim's amplitudes, as that state's own samples are."""
    chances = np.abs(amplitudes.view(np.complex64)).astype(float) ** 2
    samples = [
        int("".join(str(int(bit)) for bit in json.loads(line)[0][1]), 2) for line in printed.splitlines()
    ]
    expected = chances @ chances
    error = np.sqrt((chances**2 @ chances - expected**2) / len(samples))
    assert abs(chances[samples].mean() - expected) < 5 * error


def measure(name: str) -> list[list[float]]:
    dense = workload_module("dense")
    gates = getattr(dense, name)(QUBITS)
    if name == "trotter":
        program = compiled(f"trotter_{QUBITS}", "dense", lambda module: module.looped_trotter(QUBITS))
    else:
        program = gate_list_program(name, QUBITS, gates)
    # The first run, which is slower for its fresh memory, serves the check and is not timed.
    amplitudes = on_qsim(gates, 4)()
    for precision in BYTES_AN_AMPLITUDE:
        check(hugrun(program, 300, "--format", "jsonl", "--precision", precision), amplitudes)
    qsim = min((on_qsim(gates, fused) for fused in (3, 4)), key=timed)
    runs = (partial(hugrun, program, 1, "--precision", precision) for precision in BYTES_AN_AMPLITUDE)
    theirs, *ours = seconds_a_run(qsim, *runs)
    return [[each, theirs] for each in ours]


def measure_memory() -> list[list[float]]:
    """This must come first, and single precision before double, since it reads the peak of all children."""
    gates = workload_module("dense").random_circuit(MEMORY_QUBITS, layers=3)
    program, figures = gate_list_program("shallow", MEMORY_QUBITS, gates), []
    for precision, each in BYTES_AN_AMPLITUDE.items():
        # Left to itself, hugrun would choose a smaller state for so shallow a circuit.
        hugrun(program, 1, "--simulator", "statevector", "--precision", precision)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
        assert peak >= each << MEMORY_QUBITS, "the state vector was never filled"
        figures.append([float(peak), each << MEMORY_QUBITS])
    return figures


if __name__ == "__main__":
    works = (f"Peak memory on 27 qubits, {precision} precision" for precision in BYTES_AN_AMPLITUDE)
    report(measure_memory, *(Row(work, "The amplitudes alone", 1 / 1.1, "bytes") for work in works))
    for work, name, single, double in (
        ("Fourier transform", "qft", 2, 1),
        ("Random circuit", "random_circuit", 2, 1),
        ("Trotter steps in loops", "trotter", None, None),
    ):
        report(
            partial(measure, name),
            Row(f"{work} on 24 qubits, single precision", "qsim", single),
            Row(f"{work} on 24 qubits, double precision", "qsim", double),
        )
