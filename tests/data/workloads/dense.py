"""Circuits that fill a state vector, as gate lists that any peer can run too. Angles are half-turns."""

import random

from guppylang import guppy
from guppylang.defs import GuppyFunctionDefinition
from guppylang.std import quantum
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, output

Gate = tuple[str, tuple[int, ...], tuple[float, ...]]


def random_circuit(n: int, layers: int = 20) -> list[Gate]:
    """Each layer rotates every qubit, then applies CZ to a random pairing."""
    rng = random.Random(n)
    gates: list[Gate] = []
    for _ in range(layers):
        for q in range(n):
            gates += [(name, (q,), (rng.uniform(0, 2),)) for name in ("rz", "ry")]
        order = rng.sample(range(n), n)
        gates += [("cz", pair, ()) for pair in zip(order[::2], order[1::2], strict=False)]
    return gates


def qft(n: int) -> list[Gate]:
    """Fourier transform of an entangled state, with output bits reversed."""
    gates = random_circuit(n, layers=2)
    for target in range(n):
        gates.append(("h", (target,), ()))
        for control in range(target + 1, n):
            turn = 0.5 ** (control - target)
            gates += [("crz", (control, target), (turn,)), ("rz", (control,), (turn / 2,))]
    return gates


STEPS, FIELD, COUPLING = 20, 0.11, 0.07


def trotter(n: int) -> list[Gate]:
    """A chain of spins in a transverse field. `looped_trotter` is the same."""
    step: list[Gate] = [("rx", (q,), (FIELD,)) for q in range(n)]
    for q in range(n - 1):
        step += [("cx", (q, q + 1), ()), ("rz", (q + 1,), (COUPLING,)), ("cx", (q, q + 1), ())]
    return step * STEPS


def looped_trotter(n: int) -> GuppyFunctionDefinition:
    @guppy
    def main() -> None:
        qs = array(quantum.qubit() for _ in range(comptime(n)))
        for _ in range(STEPS):
            for q in range(comptime(n)):
                quantum.rx(qs[q], angle(FIELD))
            for q in range(comptime(n - 1)):
                quantum.cx(qs[q], qs[q + 1])
                quantum.rz(qs[q + 1], angle(COUPLING))
                quantum.cx(qs[q], qs[q + 1])
        output("bits", quantum.collect_measurements(quantum.measure_array(qs)))

    return main


def program(n: int, gates: list[Gate]) -> GuppyFunctionDefinition:
    @guppy.comptime
    def main() -> None:
        qs = array(quantum.qubit() for _ in range(n))
        for name, targets, turns in gates:
            getattr(quantum, name)(*(qs[q] for q in targets), *(angle(turn) for turn in turns))
        output("bits", quantum.collect_measurements(quantum.measure_array(qs)))

    return main
