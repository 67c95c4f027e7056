"""15-to-1 distillation on the [[15,1,3]] code, repeated until it succeeds. Each T gate has a Z fault with
probability p. The state is then used in a gate teleportation, whose result is wrong about 35 p^3 of the time.
"""

from fractions import Fraction

from guppylang import guppy
from guppylang.std.builtins import array, comptime, output
from guppylang.std.quantum import (
    collect_measurements,
    cx,
    discard,
    h,
    measure,
    measure_array,
    qubit,
    s,
    tdg,
    z,
)

from hugrun.noise import pauli_channel


def make(p):
    @guppy
    def attempt() -> tuple[qubit, bool]:
        out = qubit()
        q = array(qubit() for _ in range(15))
        h(out)
        for j in range(1, 16):  # A weight-7 logical X that avoids the pivots 1, 2, 4, 8.
            if ((j & 1) + ((j >> 1) & 1) + ((j >> 2) & 1) + ((j >> 3) & 1)) % 2 == 0:
                cx(out, q[j - 1])
        for b in range(4):
            h(q[(1 << b) - 1])
            for j in range(1, 16):
                if (j >> b) & 1 == 1 and j != 1 << b:
                    cx(q[(1 << b) - 1], q[j - 1])
        for j in range(15):
            tdg(q[j])
            pauli_channel(q[j], 0.0, 0.0, comptime(p))
            h(q[j])
        m = collect_measurements(measure_array(q))
        syndrome, parity = 0, False
        for j in range(1, 16):
            if m[j - 1]:
                syndrome ^= j
                parity = not parity
        if parity:
            z(out)
        return out, syndrome == 0

    @guppy
    def main() -> None:
        magic, ok = attempt()
        tries = 1
        while not ok:
            discard(magic)
            magic, ok = attempt()
            tries += 1
        d = qubit()
        h(d)
        cx(d, magic)
        if measure(magic).read():
            s(d)
        tdg(d)
        h(d)
        output("logical", measure(d).read())
        output("tries", tries)

    return main


def exact_rate(p):
    """This is Bravyi and Kitaev's formula, in exact arithmetic since its terms nearly cancel."""
    q = 1 - 2 * Fraction(p)
    return float((1 - 15 * q**7 + 15 * q**8 - q**15) / (2 * (1 + 15 * q**8)))
