"""`hugrun count` against sampling the same noisy shots, on programs whose shots take different branches."""

import json
from functools import partial

from inputs import WORKLOADS
from rows import Row, report
from runners import NOISE, hugrun, sampler
from timing import seconds_a_shot


def measure(name: str, qubits: int) -> list[list[float]]:
    program = WORKLOADS / f"{name}.hugr"

    def count(shots: int) -> None:
        counts = json.loads(hugrun(program, shots, "--format", "json", *NOISE, subcommand="count"))
        assert (counts["shots"], counts["qubits"]["max"]) == (shots, qubits), counts

    return [seconds_a_shot(count, sampler(program, *NOISE))]


if __name__ == "__main__":
    for work, name, qubits in (
        ("teleportation", "teleport", 3),
        ("a repeat-until-success gate", "repeat_until_success", 2),
        ("Steane code memory with flag qubits", "flag_memory", 9),
    ):
        report(partial(measure, name, qubits), Row(f"Counting the gates of {work}", "`hugrun run`"))
