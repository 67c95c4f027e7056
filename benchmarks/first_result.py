"""The time from a program's bytes to its first result, against Selene's build and run."""

import json
import time
from collections.abc import Callable
from functools import partial

import selene_sim
from inputs import WORKLOADS
from rows import Row, report
from runners import Shot, build_for_selene, cpp_benchmark, whole_command
from timing import medians


def measure(name: str, simulator: object, qubits: int) -> list[list[float]]:
    program = WORKLOADS / f"{name}.hugr"

    def selene() -> tuple[float, Shot]:
        start = time.perf_counter()
        shot = list(build_for_selene(program).run(simulator, n_qubits=qubits))
        return time.perf_counter() - start, shot

    def in_process() -> tuple[float, Shot]:
        seconds, shot = cpp_benchmark("first_result", program).split(" ", 1)
        return float(seconds), json.loads(shot)

    # This run also warms the cache of Selene's linker.
    tags = [tag for tag, _ in selene()[1]]

    def checked(run: Callable[[], tuple[float, Shot]]) -> float:
        seconds, shot = run()
        assert [tag for tag, _ in shot] == tags
        return seconds

    runs = selene, in_process, partial(whole_command, program)
    theirs, inside, whole = medians(*(partial(checked, run) for run in runs))
    return [[inside, theirs], [whole, theirs]]


if __name__ == "__main__":
    for work, arguments in (
        ("Teleportation", ("teleport", selene_sim.Quest(), 3)),
        ("Distance-11 surface code", ("surface_d11", selene_sim.Stim(), 241)),
    ):
        report(
            partial(measure, *arguments),
            Row(f"{work}, through the C++ library", "Selene", 100),
            Row(f"{work}, as a whole command", "Selene", 50),
        )
