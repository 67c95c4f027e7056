"""Loops, arrays and calls, against the same algorithms in CPython and against Selene's machine code."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial

import selene_sim
from inputs import WORKLOADS
from rows import Row, report
from runners import built_for_selene, outcomes
from timing import seconds_a_run

PROGRAM = WORKLOADS / "classical.hugr"


def cpython() -> dict[str, int]:
    printed = subprocess.check_output([sys.executable, "-S", WORKLOADS / "classical_python.py"], text=True)
    return {tag: int(value) for tag, value in map(str.split, printed.splitlines())}


def measure() -> list[list[float]]:
    """Each runner is timed as a process, from its start to its results. Selene's build is not counted."""
    expected, instance = cpython(), built_for_selene(PROGRAM)

    def checked(run: Callable[[], dict[str, int]]) -> None:
        assert run() == expected

    ours, python, selene = seconds_a_run(
        partial(checked, lambda: dict(outcomes(PROGRAM, 1)[0][1])),
        partial(checked, cpython),
        partial(checked, lambda: dict(instance.run(selene_sim.Coinflip(), n_qubits=1))),
    )
    return [[ours, python], [ours, selene]]


if __name__ == "__main__":
    work = "A sieve, Collatz sequences and recursive Fibonacci"
    report(measure, Row(work, "CPython", 4), Row(work, "Selene, after its build"))
