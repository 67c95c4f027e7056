"""A surface code under the Helios preset: against Selene under its simpler noise, and without lost gates."""

import numpy as np
from sampling import NOISE, WORKLOADS, check_means, hugrun, report, seconds_a_shot, selene

PROGRAM = WORKLOADS / "surface_d5.hugr"
PRESET = ["--noise-model", "helios"]
NO_LOST_GATES = [
    "--noise-model",
    '{"preset": "helios", "p1_emission_ratio": 0, "p2_emission_ratio": 0, "p_prep_leak_ratio": 0,'
    ' "p_idle_leak_rate": 0}',
]


def fired(shots: int, *flags: str) -> list[float]:
    """Returns how many bits are set in each shot."""
    packed = np.frombuffer(hugrun(PROGRAM, shots, "--format", "b8", "--seed", "1", *flags), np.uint8)
    counts: list[float] = np.bitwise_count(packed).reshape(shots, -1).sum(axis=1).tolist()
    return counts


if __name__ == "__main__":
    with selene(PROGRAM, 49, noisy=True) as peer:
        preset, theirs, no_lost_gates, simple = seconds_a_shot(
            lambda shots: hugrun(PROGRAM, shots, "--format", "b8", *PRESET, keep=False),
            peer,
            lambda shots: hugrun(PROGRAM, shots, "--format", "b8", *NO_LOST_GATES, keep=False),
            lambda shots: hugrun(PROGRAM, shots, "--format", "b8", *NOISE, keep=False),
        )
    check_means(
        fired(20_000, *NOISE), [sum(float(np.sum(value)) for _, value in shot) for shot in peer.shots]
    )
    # A single shot skips the gates that it loses, and so checks the shots that share a tableau.
    assert fired(2000, *PRESET) == fired(2000, *PRESET, "--group-size", "1")
    report("surface_d5 under the Helios preset", preset, "Selene under its simpler noise", theirs, 100)
    report("The same with no emission or leakage", no_lost_gates, "hugrun under --noise", simple, 0.25)
