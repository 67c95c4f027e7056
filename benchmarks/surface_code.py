"""Surface code memory, against Selene and the samplers of Stim and xtim, and under Helios's noise."""

import json
import os
from functools import partial
from typing import Any

import numpy as np
from checks import check_means
from inputs import WORKLOADS, workload_module
from rows import Row, report
from runners import NOISE, P, Selene, in_batches, packed_bits, sampler, xtim
from timing import seconds_a_shot

CHECKED = 20_000
HELIOS = ["--noise-model", "helios"]
LOSSES = "p1_emission_ratio", "p2_emission_ratio", "p_prep_leak_ratio", "p_idle_leak_rate"
NO_LOST_GATES = ["--noise-model", json.dumps({"preset": "helios"} | dict.fromkeys(LOSSES, 0))]


def bits_set(packed: Any) -> Any:
    return np.bitwise_count(packed).sum(axis=1)


def under_simple_noise(distance: int) -> list[list[float]]:
    program = WORKLOADS / f"surface_d{distance}.hugr"
    circuit = workload_module("surface").stim_memory(distance, P)
    stim, of_the_model = circuit.compile_detector_sampler(seed=1), xtim(str(circuit))
    selene = Selene(program, 2 * distance**2 - 1)

    def stim_writes(format: str, shots: int) -> None:
        # The format ptb64 needs a multiple of 64 shots.
        stim.sample_write(shots - shots % 64, filepath=os.devnull, format=format, append_observables=True)

    ours, selenes, xtims, *stims = seconds_a_shot(
        sampler(program, "--format", "b8", *NOISE),
        selene,
        in_batches(of_the_model),
        partial(stim_writes, "b8"),
        partial(stim_writes, "ptb64"),
    )
    fired = bits_set(packed_bits(program, CHECKED, *NOISE))
    check_means(fired, selene.totals())
    check_means(fired, stim.sample(CHECKED, append_observables=True).sum(axis=1))
    check_means(fired, bits_set(np.hstack(of_the_model(CHECKED))))
    return [[ours, selenes], [ours, min(stims)], [ours, xtims]]


def under_helios_noise() -> list[list[float]]:
    """No peer has this noise, so the check is against single shots, which share no work."""
    program = WORKLOADS / "surface_d5.hugr"
    for flags in HELIOS, NO_LOST_GATES:
        one_by_one = packed_bits(program, 1000, *flags, "--group-size", "1")
        assert one_by_one.any() and (packed_bits(program, 1000, *flags) == one_by_one).all()
    helios, selenes, no_lost_gates, simple = seconds_a_shot(
        sampler(program, "--format", "b8", *HELIOS),
        Selene(program, 49),
        sampler(program, "--format", "b8", *NO_LOST_GATES),
        sampler(program, "--format", "b8", *NOISE),
    )
    return [[helios, selenes], [no_lost_gates, simple]]


if __name__ == "__main__":
    for distance, beside_selene, beside_xtim in (5, 25_000, None), (11, 50_000, 1):
        work = f"Distance-{distance} surface code"
        report(
            partial(under_simple_noise, distance),
            Row(work, "Selene on Stim", beside_selene),
            Row(work, "Stim's sampler", 1),
            Row(work, "xtim", beside_xtim),
        )
    report(
        under_helios_noise,
        Row("Distance 5 under Helios's noise", "Selene on Stim, under the usual noise", 100),
        Row(
            "Distance 5 under Helios's noise, without emission or leakage",
            "hugrun, under the usual noise",
            1 / 4,
        ),
    )
