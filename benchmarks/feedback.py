"""Times a program with scalar outputs beside Selene, as counts, and checks the mean of each output."""

import json
from pathlib import Path

from sampling import NOISE, check_means, hugrun, report, seconds_a_shot, selene


def compare(name: str, program: Path, qubits: int, noisy: bool, target: float | None = None) -> None:
    flags = NOISE if noisy else []
    with selene(program, qubits, noisy) as peer:
        ours, theirs = seconds_a_shot(lambda shots: hugrun(program, shots, *flags), peer)
    shots = [
        dict(json.loads(line)) for line in hugrun(program, 100_000, "--format", "jsonl", *flags).splitlines()
    ]
    for tag in shots[0]:
        check_means([shot.get(tag, 0) for shot in shots], [dict(shot).get(tag, 0) for shot in peer.shots])
    report(name, ours, "Selene", theirs, target)
