"""One Guppy program that runs any circuit, given as its arguments, so that many tests compile once."""

from functools import cache

import numpy as np
from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.debug import state_output
from guppylang.std.qsystem import zz_phase
from guppylang.std.quantum import crz, cx, discard_array, h, project_z, qubit, reset, rx, ry, t, toffoli

import hugrun

WIDTH, LENGTH = 100, 6000
KINDS = [
    "end",
    "rx",
    "ry",
    "zz",
    "crz",
    "h",
    "t",
    "cx",
    "toffoli",
    "measure",
    "reset",
    "show_pair",
    "show_ten",
]


@guppy
def scripted(
    words: array[int, comptime(LENGTH)] @ owned, turns: array[float, comptime(LENGTH)] @ owned
) -> None:
    qs = array(qubit() for _ in range(comptime(WIDTH)))
    last = False
    i = 0
    while words[i] != 0:
        word, turn = words[i], angle(turns[i])
        i += 1
        kind, a, b, c = word & 15, word >> 8 & 255, word >> 16 & 255, word >> 24 & 255
        if word & 16 != 0 and not last:
            continue
        if kind == 1:
            rx(qs[a], turn)
        elif kind == 2:
            ry(qs[a], turn)
        elif kind == 3:
            zz_phase(qs[a], qs[b], turn)
        elif kind == 4:
            crz(qs[a], qs[b], turn)
        elif kind == 5:
            h(qs[a])
        elif kind == 6:
            t(qs[a])
        elif kind == 7:
            cx(qs[a], qs[b])
        elif kind == 8:
            toffoli(qs[a], qs[b], qs[c])
        elif kind == 9:
            last = project_z(qs[a]).read()
            output("m", last)
        elif kind == 10:
            reset(qs[a])
        elif kind == 11:
            state_output("pair", qs[a], qs[b])
        else:
            state_output("ten", qs[0], qs[1], qs[2], qs[3], qs[4], qs[5], qs[6], qs[7], qs[8], qs[9])
    discard_array(qs)


@cache
def program():
    return hugrun.load(scripted)


def step(kind, *qubits, turn=0.0, if_last=False):
    """With `if_last`, only the shots whose last measurement gave 1 take the step."""
    return kind, qubits, turn, if_last


def run(steps, **options):
    words, turns = [0] * LENGTH, [0.0] * LENGTH
    for i, (kind, qubits, turn, if_last) in enumerate(steps):
        words[i] = KINDS.index(kind) + 16 * if_last + sum(q << 8 * (k + 1) for k, q in enumerate(qubits))
        turns[i] = turn
    return program().run(args={"words": words, "turns": turns}, **{"seed": 1} | options)


def trotter(edges, steps):
    """Returns Trotter steps of the Ising model on a graph, as the workloads have them on a line."""
    qubits = sorted({q for edge in edges for q in edge})
    return (
        [step("rx", q, turn=0.1) for q in qubits] + [step("zz", *edge, turn=0.08) for edge in edges]
    ) * steps


def line(qubits):
    return [(qubits[i], qubits[i + 1]) for first in (0, 1) for i in range(first, len(qubits) - 1, 2)]


def density_by_light_cone(steps, pair):
    """Returns a pair's density matrix after Rx and ZZ steps, from the qubits that can affect it."""
    cone, kept, layer = set(pair), [], None
    for kind, qubits, turn, _ in reversed(steps):
        # The ZZ gates of a layer commute, so only those on the cone as it is after the layer count.
        layer = None if kind == "rx" else layer or set(cone)
        if (layer or cone) & set(qubits):
            cone |= set(qubits)
            kept.append((kind, qubits, np.pi * turn / 2))
    axes = [*pair, *sorted(cone - set(pair))]
    assert len(axes) <= 20
    state = np.zeros([2] * len(axes), complex)
    state.flat[0] = 1
    for kind, qubits, half in reversed(kept):
        a, b = axes.index(qubits[0]), axes.index(qubits[-1])
        if kind == "rx":
            state = np.cos(half) * state - 1j * np.sin(half) * np.flip(state, a)
        else:
            za, zb = (
                np.reshape([1, -1], [2 if i == axis else 1 for i in range(len(axes))]) for axis in (a, b)
            )
            state = state * np.exp(-1j * half * za * zb)
    rows = state.reshape(4, -1)
    return rows @ rows.conj().T


def density(mixture):
    return sum(probability * np.outer(vector, vector.conj()) for probability, vector in mixture)
