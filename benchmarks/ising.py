"""Ising chains on one thread: 98 qubits against Aer's matrix product states, and sampling against qulacs."""

import multiprocessing
import signal
from collections.abc import Callable, MutableSequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import qiskit
import qiskit_aer
import qulacs
import qulacs.circuit
from checks import check_means
from inputs import WORKLOADS
from numpy.typing import NDArray
from rows import Row, report
from runners import packed_bits
from timing import seconds_a_run, size

import hugrun

type Bits = NDArray[np.uint8]
# A peer's run, and what turns its result into a row of bits for each shot.
type Peer = tuple[Callable[[], Any], Callable[[Any], Bits]]

FIELD, COUPLING = 0.1 * np.pi, 0.08 * np.pi


def pairs(n: int) -> list[tuple[int, int]]:
    return [(i, i + 1) for first in (0, 1) for i in range(first, n - 1, 2)]


def on_aer(n: int, steps: int, shots: int) -> list[Peer]:
    circuit = qiskit.QuantumCircuit(n)
    for _ in range(steps):
        circuit.rx(FIELD, range(n))
        for pair in pairs(n):
            circuit.rzz(COUPLING, *pair)
    circuit.measure_all()

    def run(simulator: Any) -> Any:
        return simulator.run(circuit, shots=shots, memory=True).result()

    def bits(result: Any) -> Bits:
        return np.array([list(map(int, reversed(text))) for text in result.get_memory()], np.uint8)

    # Its default way to sample takes several times as long.
    settings = {"mps_sample_measure_algorithm": "mps_probabilities", "max_parallel_threads": 1}
    simulator = partial(qiskit_aer.AerSimulator, method="matrix_product_state", seed_simulator=1, **settings)
    return [(partial(run, simulator(mps_lapack=lapack)), bits) for lapack in (False, True)]


def on_qulacs(n: int, steps: int, shots: int) -> list[Peer]:
    def run(circuit: Any) -> Any:
        state = qulacs.QuantumState(n)
        circuit.update_quantum_state(state)
        return state.sampling(shots, 1)

    def bits(samples: Any) -> Bits:
        return np.array(np.array(samples)[:, None] >> np.arange(n) & 1, np.uint8)

    # qulacs turns the other way.
    plain = qulacs.QuantumCircuit(n)
    for _ in range(steps):
        for q in range(n):
            plain.add_RX_gate(q, -FIELD)
        for pair in pairs(n):
            plain.add_multi_Pauli_rotation_gate(list(pair), [3, 3], -COUPLING)
    fused = plain.copy()
    qulacs.circuit.QuantumCircuitOptimizer().optimize_light(fused)
    return [(partial(run, circuit), bits) for circuit in (plain, fused)]


def check(ours: Bits, theirs: Bits) -> None:
    """Each qubit's mean and each neighbouring pair's parity must agree."""
    for a, b in (ours, theirs), (ours[:, 1:] ^ ours[:, :-1], theirs[:, 1:] ^ theirs[:, :-1]):
        for our_column, their_column in zip(a.T, b.T, strict=True):
            check_means(our_column, their_column)


def take_turns(path: Path, n: int, shots: int, peer: Peer, times: MutableSequence[float]) -> None:
    """Sets the times of hugrun on a loaded program, of the peer on a built circuit, and of the command."""
    run, bits = peer
    program = hugrun.load(path)
    command = partial(packed_bits, path, shots)

    def in_process() -> Any:
        return program.run(shots=shots, seed=1, threads=1).column("bits")

    theirs = bits(run())
    check(in_process().astype(np.uint8), theirs)
    check(np.unpackbits(command(), axis=1, count=n, bitorder="little"), theirs)
    times[:] = seconds_a_run(in_process, run, command)


def measure(
    n: int, steps: int, shots: int, peer_of: Callable[[int, int, int], list[Peer]]
) -> list[list[float]]:
    """Each of the peer's settings gets a process of its own, because Aer sometimes crashes in LAPACK."""
    peers, finished = peer_of(n, steps, shots), []
    for peer in peers:
        times = multiprocessing.RawArray("d", 3)
        arguments = WORKLOADS / f"ising_{n}_{steps}.hugr", n, shots, peer, times
        process = multiprocessing.get_context("fork").Process(target=take_turns, args=arguments)
        process.start()
        process.join()
        if process.exitcode in (-signal.SIGSEGV, -signal.SIGABRT) and peer_of is on_aer and peer is peers[-1]:
            print("  Aer crashed with LAPACK, so the next row is against its own SVD.", flush=True)
        else:
            assert process.exitcode == 0
            finished.append(list(times))
    return [min(finished, key=lambda times: times[1])]


if __name__ == "__main__":
    aer = "Aer's matrix product state"
    report(
        partial(measure, 98, 3, 1000, on_aer), Row("Ising chain of 98 qubits, 3 steps, 1,000 shots", aer, 10)
    )
    report(
        partial(measure, 98, 20, size(1000, 100), on_aer),
        Row("Ising chain of 98 qubits, 20 steps, 1,000 shots", aer, 3),
    )
    report(
        partial(measure, 16, 10, 100_000, on_qulacs),
        Row("Ising chain of 16 qubits, 10 steps, 100,000 shots", "qulacs", 3),
    )
