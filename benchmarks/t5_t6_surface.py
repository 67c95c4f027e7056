"""T5 and T6: noisy surface-code memory as b8, against Selene on Stim, and the samplers of Stim and xtim."""

import os
import runpy

import numpy as np
from sampling import NOISE, WORKLOADS, P, check_means, hugrun, report, seconds_a_shot, selene, xtim_sampler

XTIM_BATCH = 2**15


def measure(distance: int, target: float) -> None:
    program = WORKLOADS / f"surface_d{distance}.hugr"
    circuit = runpy.run_path(str(WORKLOADS / "surface.py"))["stim_memory"](distance, P)
    sampler, of_the_model = circuit.compile_detector_sampler(), xtim_sampler(str(circuit))
    flags = ["--format", "b8", *NOISE]

    def stim(format: str, shots: int) -> None:
        sampler.sample_write(shots - shots % 64, filepath=os.devnull, format=format, append_observables=True)

    def xtim(shots: int) -> None:
        """It is fastest in batches whose memory is used again."""
        for first in range(0, shots, XTIM_BATCH):
            of_the_model(min(shots - first, XTIM_BATCH))

    with selene(program, 2 * distance**2 - 1, noisy=True) as peer:
        ours, theirs, xtims, *formats = seconds_a_shot(
            lambda shots: hugrun(program, shots, *flags, keep=False),
            peer,
            xtim,
            lambda shots: stim("b8", shots),
            lambda shots: stim("ptb64", shots),
        )
    fired = (
        np.bitwise_count(np.frombuffer(hugrun(program, 20_000, *flags), np.uint8))
        .reshape(20_000, -1)
        .sum(axis=1)
        .tolist()
    )
    check_means(fired, [sum(float(np.sum(value)) for _, value in shot) for shot in peer.shots])
    check_means(fired, sampler.sample(20_000, append_observables=True).sum(axis=1).tolist())
    check_means(fired, np.bitwise_count(np.hstack(of_the_model(20_000))).sum(axis=1).tolist())
    report(f"T5 surface_d{distance}", ours, "Selene", theirs, target)
    report(f"T6 surface_d{distance}", ours, "Stim", min(formats), 1)
    report(f"   surface_d{distance}", ours, "xtim", xtims, 1 if distance == 11 else None)


if __name__ == "__main__":
    measure(5, 25_000)
    measure(11, 50_000)
