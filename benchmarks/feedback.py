"""Programs that branch on their measurements, against Selene, and the worst case against single shots."""

from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
from checks import check_means
from inputs import WORKLOADS, compiled
from rows import Row, report
from runners import NOISE, Selene, hugrun, outcomes, sampler
from timing import seconds_a_shot


def find(name: str) -> Path:
    stored: Path = WORKLOADS / f"{name}.hugr"
    return stored if stored.exists() else compiled(name, "styles", attrgetter(name))


def beside_selene(name: str, qubits: int, noisy: bool = True) -> list[list[float]]:
    """The check compares the mean of each output that every shot has."""
    program, flags = find(name), NOISE if noisy else []
    selene = Selene(program, qubits, noisy)
    times = seconds_a_shot(sampler(program, *flags), selene)
    counts, shots = zip(*outcomes(program, 100_000, *flags), strict=True)
    for tag in set.intersection(*({tag for tag, _ in shot} for shot in shots)):
        ours = np.repeat([dict(shot)[tag] for shot in shots], counts)
        check_means(ours, [dict(shot)[tag] for shot in selene.shots])
    return [times]


def every_shot_differs() -> list[list[float]]:
    program, one_by_one = find("scramble"), [*NOISE, "--group-size", "1"]
    assert hugrun(program, 5000, *NOISE) == hugrun(program, 5000, *one_by_one)
    return [seconds_a_shot(sampler(program, *NOISE), sampler(program, *one_by_one))]


if __name__ == "__main__":
    quest, stim = "Selene on QuEST", "Selene on Stim"
    for arguments, row in (
        (("teleport", 3, False), Row("Teleportation, without noise", quest, 1000)),
        (("repeat_until_success", 2, False), Row("A repeat-until-success gate, without noise", quest, 500)),
        (("flag_memory", 9), Row("Steane code memory with flag qubits", stim, 5000)),
        (("lookup_memory", 6), Row("Five-qubit code, corrected from a table", stim)),
        (("repeated_memory", 6), Row("Five-qubit code, repeating each syndrome until two agree", stim)),
    ):
        report(partial(beside_selene, *arguments), row)
    report(every_shot_differs, Row("Coin flips choose every gate", "hugrun, one shot at a time", 1 / 1.5))
