"""Ising chains on one thread: 98 qubits against Aer's matrix product states, and sampling against qulacs."""

import importlib
import multiprocessing
import os
import signal
import statistics
from collections.abc import Callable, MutableSequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sampling
from numpy.typing import NDArray
from sampling import RUNS, WORKLOADS
from t8_state_vector import timed

import hugrun

type Bits = NDArray[np.uint8]
# A peer's run, and what turns its result into a row of bits for each shot.
type Peer = tuple[Callable[[], Any], Callable[[Any], Bits]]

FIELD, COUPLING = 0.1 * np.pi, 0.08 * np.pi


def pairs(n: int) -> list[tuple[int, int]]:
    return [(i, i + 1) for first in (0, 1) for i in range(first, n - 1, 2)]


def on_aer(n: int, steps: int, shots: int) -> list[Peer]:
    qiskit, aer = map(importlib.import_module, ("qiskit", "qiskit_aer"))
    circuit = qiskit.QuantumCircuit(n)
    for _ in range(steps):
        circuit.rx(FIELD, range(n))
        for pair in pairs(n):
            circuit.rzz(COUPLING, *pair)
    circuit.measure_all()

    def run(**settings: object) -> Any:
        simulator = aer.AerSimulator(method="matrix_product_state", max_parallel_threads=1, **settings)
        return simulator.run(circuit, shots=shots, memory=True).result()

    def bits(result: Any) -> Bits:
        return np.array([list(map(int, reversed(text))) for text in result.get_memory()], np.uint8)

    # Its default way to sample takes several times as long.
    settings = {"mps_sample_measure_algorithm": "mps_probabilities"}
    return [(partial(run, mps_lapack=lapack, **settings), bits) for lapack in (False, True)]


def on_qulacs(n: int, steps: int, shots: int) -> list[Peer]:
    qulacs, tools = map(importlib.import_module, ("qulacs", "qulacs.circuit"))

    def run(circuit: Any) -> Any:
        state = qulacs.QuantumState(n)
        circuit.update_quantum_state(state)
        return state.sampling(shots)

    def bits(samples: Any) -> Bits:
        return np.array(np.array(samples)[:, None] >> np.arange(n) & 1, np.uint8)

    # qulacs turns the other way.
    plain = qulacs.QuantumCircuit(n)
    for _ in range(steps):
        for q in range(n):
            plain.add_RX_gate(q, -FIELD)
        for pair in pairs(n):
            plain.add_multi_Pauli_rotation_gate(pair, [3, 3], -COUPLING)
    fused = plain.copy()
    tools.QuantumCircuitOptimizer().optimize_light(fused)
    return [(partial(run, circuit), bits) for circuit in (plain, fused)]


def check(ours: Bits, theirs: Bits) -> None:
    """Each qubit's mean and each neighbouring pair's parity must agree within five standard errors."""
    for a, b in (ours, theirs), (ours[:, 1:] ^ ours[:, :-1], theirs[:, 1:] ^ theirs[:, :-1]):
        mean = (a.mean(0) + b.mean(0)) / 2
        assert (abs(a.mean(0) - b.mean(0)) <= 5 * np.sqrt(2 * mean * (1 - mean) / len(a))).all()


def take_turns(path: Path, n: int, shots: int, peer: Peer, times: MutableSequence[float]) -> None:
    """Sets the times of the peer on a circuit that is already built, of hugrun on a program that is already
    loaded, and of hugrun's whole command."""
    run, bits = peer
    program = hugrun.load(path)
    command = partial(sampling.hugrun, path, shots, "--format", "b8")

    def in_process() -> Any:
        return program.run(shots=shots, threads=1).column("bits")

    theirs = bits(run())
    check(in_process().astype(np.uint8), theirs)
    packed = np.frombuffer(command(), np.uint8).reshape(shots, -1)
    check(np.unpackbits(packed, axis=1, count=n, bitorder="little"), theirs)
    rounds = [[timed(each) for each in (run, in_process, command)] for _ in range(RUNS)]
    times[:] = list(map(statistics.median, zip(*rounds, strict=True)))


def measure(n: int, steps: int, shots: int, name: str, peers: list[Peer], target: float) -> None:
    """Each of the peer's settings gets a process of its own, because Aer sometimes crashes in LAPACK."""
    finished = []
    for peer in peers:
        times = multiprocessing.RawArray("d", 3)
        arguments = WORKLOADS / f"ising_{n}_{steps}.hugr", n, shots, peer, times
        process = multiprocessing.get_context("fork").Process(target=take_turns, args=arguments)
        process.start()
        process.join()
        if process.exitcode == -signal.SIGSEGV and name == "Aer" and peer is peers[-1]:
            print("Aer crashed with LAPACK, so this is against its own SVD:")
        else:
            assert process.exitcode == 0
            finished.append(tuple(times))
    theirs, own, whole = min(finished)
    verdict = "met" if theirs / own >= target else "MISSED"
    print(f"ising_{n}_{steps}, {shots:,} shots: {name} {theirs * 1e3:.1f} ms")
    print(f"  hugrun {own * 1e3:.1f} ms  {theirs / own:.1f}x  target {target}x {verdict}")
    print(f"  whole command {whole * 1e3:.1f} ms  {theirs / whole:.1f}x", flush=True)


if __name__ == "__main__":
    # The peers read these as they are imported.
    os.environ |= {"OMP_NUM_THREADS": "1", "QULACS_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    measure(98, 3, 1000, "Aer", on_aer(98, 3, 1000), 10)
    measure(98, 20, 1000, "Aer", on_aer(98, 20, 1000), 3)
    measure(16, 10, 100_000, "qulacs", on_qulacs(16, 10, 100_000), 3)
