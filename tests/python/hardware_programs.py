"""Programs for the tests of `noise_model`."""

from functools import cache

from guppylang import guppy
from guppylang.std.angles import angle
from guppylang.std.builtins import array, comptime, output, owned
from guppylang.std.debug import state_output
from guppylang.std.mem import mem_swap
from guppylang.std.qsystem import measure_and_reset, measure_leaked, phased_x, rz, zz_phase
from guppylang.std.quantum import cx, discard, discard_array, h, measure, project_z, qubit, reset, t, x

import hugrun

LENGTH = 400
KINDS = ["end", "rxy", "rz", "zz", "cx", "x", "keep", "mr", "ml", "reset", "state", "retry"]


@cache
def scripted(width):
    """Returns a program that runs the circuit in its arguments, so many circuits need one compilation."""

    @guppy
    def main(
        words: array[int, comptime(LENGTH)] @ owned, turns: array[float, comptime(LENGTH)] @ owned
    ) -> None:
        qs = array(qubit() for _ in range(comptime(width)))
        last = False
        i = 0
        while words[i] != 0:
            word, turn = words[i], angle(turns[i])
            i += 1
            kind, a, b = word & 15, word >> 8 & 255, word >> 16 & 255
            if word & 16 != 0 and not last:
                continue
            if kind == 1:
                phased_x(qs[a], turn, angle(b / 4))
            elif kind == 2:
                rz(qs[a], turn)
            elif kind == 3:
                zz_phase(qs[a], qs[b], turn)
            elif kind == 4:
                cx(qs[a], qs[b])
            elif kind == 5:
                x(qs[a + int(last) * (b - a)])
            elif kind == 6:
                last = project_z(qs[a]).read()
                output("m", int(last))
            elif kind == 7:
                last = measure_and_reset(qs[a]).read()
                output("m", int(last))
            elif kind == 8:
                old = qubit()
                mem_swap(old, qs[a])
                reading = measure_leaked(old)
                has_leaked = reading.is_leaked()
                result = reading.to_result()
                last = result.unwrap() if result.is_some() else True
                output("m", int(last) + int(has_leaked))
            elif kind == 9:
                reset(qs[a])
            elif kind == 10:
                state_output("state", qs[a], qs[b])
            else:
                last = True
                while last:
                    reset(qs[a])
                    phased_x(qs[a], angle(0.5), angle(0.0))
                    last = measure_and_reset(qs[a]).read()
        discard_array(qs)

    return hugrun.load(main.with_minimal_opt())


def step(kind, a, b=0, turn=0.0, if_last=False):
    """For `rxy`, `b` is the axis in quarters of a half-turn. `x` acts on `b` if the last outcome was 1."""
    return KINDS.index(kind) + 16 * if_last + (a << 8) + (b << 16), float(turn)


def run(steps, noise_model, width=3, **options):
    words, turns = zip(*steps, *[(0, 0.0)] * (LENGTH - len(steps)), strict=True)
    args = {"words": list(words), "turns": list(turns)}
    return scripted(width).run(args=args, noise_model=noise_model, **{"seed": 1} | options)


def readings(steps, noise_model, **options):
    """Returns a row of outcomes for each shot."""
    result = run(steps, noise_model, **options)
    return result.column("m").reshape(len(result), -1)


@guppy
def grows_after_magic() -> None:
    a, b = qubit(), qubit()
    h(a)
    t(a)
    for _ in range(20):
        cx(a, b)
        h(a)
    others = array(qubit() for _ in range(4000))
    h(others[3999])
    output("a", measure(a).read())
    discard(b)
    discard_array(others)
