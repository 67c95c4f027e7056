"""T8: dense circuits on 24 qubits and one thread, against qsim, Aer and Selene."""

import importlib
import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sampling import RUNS, WORKLOADS, hugrun, selene

QUBITS = 24
# Enough that the process itself counts for little beside its state.
MEMORY_QUBITS = 27

type Gates = list[tuple[str, tuple[int, ...], tuple[float, ...]]]


def on_qsim(gates: Gates, fused: int) -> Callable[[], Any]:
    cirq, qsimcirq = map(importlib.import_module, ("cirq", "qsimcirq"))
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
    simulator = qsimcirq.QSimSimulator(qsimcirq.QSimOptions(max_fused_gate_size=fused, cpu_threads=1))
    return lambda: simulator.simulate_into_1d_array(circuit)[1]


def on_aer(gates: Gates) -> Callable[[], Any]:
    qiskit, aer = map(importlib.import_module, ("qiskit", "qiskit_aer"))
    circuit = qiskit.QuantumCircuit(QUBITS)
    for name, targets, turns in gates:
        getattr(circuit, name)(*(np.pi * turn for turn in turns), *(QUBITS - 1 - q for q in targets))
    circuit.save_statevector()
    simulator = aer.AerSimulator(method="statevector", max_parallel_threads=1)
    return lambda: np.asarray(simulator.run(circuit, shots=1).result().get_statevector())


def timed(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def check(printed: bytes, amplitudes: Any) -> None:
    """hugrun's samples must be as likely, by qsim's amplitudes, as that state's own samples are."""
    chances = np.abs(amplitudes.view(np.complex64)).astype(float) ** 2
    samples = [
        int("".join(str(int(bit)) for bit in json.loads(line)[0][1]), 2) for line in printed.splitlines()
    ]
    found = chances[samples]
    assert abs(found.mean() - chances @ chances) < 5 * found.std() / len(found) ** 0.5


def measure(name: str, gates: Gates, program: Path) -> None:
    peer = min((on_qsim(gates, fused) for fused in (3, 4)), key=timed)
    ours: list[Callable[[], object]] = [
        partial(hugrun, program, 1, "--precision", precision) for precision in ("double", "single")
    ]
    amplitudes = peer()
    for precision in "double", "single":
        check(hugrun(program, 300, "--format", "jsonl", "--precision", precision), amplitudes)
    aer = on_aer(gates)
    assert abs(np.vdot(aer(), amplitudes.view(np.complex64))) > 0.999
    rounds = [[timed(run) for run in (aer, peer, *ours)] for _ in range(RUNS)]
    aers, theirs, double, single = map(statistics.median, zip(*rounds, strict=True))
    print(f"T8 {name}: qsim {theirs:.2f} s, Aer {aers:.2f} s")
    for label, seconds, target in ("double", double, 1), ("single", single, 2):
        verdict = "met" if theirs / seconds >= target else "MISSED"
        print(f"  {label} {seconds:.2f} s  {theirs / seconds:.2f}x  target {target}x {verdict}", flush=True)
    with selene(program, QUBITS, noisy=False) as slowest:
        print(f"  Selene, once: {timed(partial(slowest, 1)):.0f} s", flush=True)


def measure_memory(program: Path) -> None:
    """This comes first, since a process starts with its parent's peak."""
    for precision, size in ("single", 8), ("double", 16):
        hugrun(program, 1, "--precision", precision)
        ratio = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / (size << MEMORY_QUBITS)
        verdict = "met" if ratio <= 1.1 else "MISSED"
        print(f"T8 peak memory, {precision}: {ratio:.3f}x the amplitudes  target 1.1x {verdict}", flush=True)


def main() -> None:
    sys.path.append(str(WORKLOADS))
    dense = importlib.import_module("dense")
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "program.hugr"
        wide = dense.program(MEMORY_QUBITS, dense.random_circuit(MEMORY_QUBITS, layers=3))
        program.write_bytes(wide.with_minimal_opt().compile().to_bytes())
        measure_memory(program)
        for name, gates in ("qft_24", dense.qft(QUBITS)), ("random_24", dense.random_circuit(QUBITS)):
            program.write_bytes(dense.program(QUBITS, gates).with_minimal_opt().compile().to_bytes())
            measure(name, gates, program)
        program.write_bytes(dense.looped_trotter(QUBITS).compile().to_bytes())
        measure("trotter_24", dense.trotter(QUBITS), program)


if __name__ == "__main__":
    main()
