"""T gates on encoded qubits against Clifft and xtim, and corrections from a table against Selene.

The programs and circuits come from the folder that HUGRUN_SHARED names. Arguments, if there are any, name the
measurements to make.
"""

import csv
import json
import math
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import clifft
import numpy as np
from hugr import tys
from hugr.build import Dfg
from hugr.package import Package
from sampling import NOISE, P, Runner, check_means, hugrun, report, seconds_a_shot, selene, xtim_sampler

from hugrun.decoding import program_from_stim

SHARED = Path(os.environ.get("HUGRUN_SHARED", "../shared"))
CIRCUITS = SHARED / "qec" / "magic"
PROGRAMS = SHARED / "workloads" / "magic"
ENCODED = SHARED / "corpus" / "guppyft"
CULTIVATION = {d: CIRCUITS / f"msc_d{d}_inject_cultivate_p1e-3.stim" for d in (3, 5)}


def outcomes(program: Path, shots: int, *flags: str) -> list[tuple[int, list[list[Any]]]]:
    """Returns each distinct outcome's count and outputs."""
    lines = hugrun(program, shots, "--seed", "1", *flags).splitlines()
    return [(int(count), json.loads(shot)) for count, shot in (line.split(maxsplit=1) for line in lines)]


def check_rate(count: int, shots: int, expected: float, tolerance: float = 0) -> None:
    """The tolerance is the uncertainty of the expected rate."""
    allowed = 4 * math.sqrt(expected * (1 - expected) / shots) + 2 / shots + tolerance
    assert abs(count / shots - expected) <= allowed, f"{count} in {shots}, where {expected} was expected"


def check_alike(ours: int, theirs: int, shots: int) -> None:
    assert abs(ours - theirs) <= 5 * math.sqrt(ours + theirs) + 2, f"{ours} and {theirs} in {shots}"


def kept_and_wrong(program: Path, shots: int) -> tuple[int, int]:
    """Counts the shots that do not exit, and those of them whose first observable is 1."""
    kept = [
        (count, dict(shot)["observables"][0])
        for count, shot in outcomes(program, shots, "--tag", "observables")
        if "observables" in dict(shot)
    ]
    return sum(count for count, _ in kept), sum(count for count, is_wrong in kept if is_wrong)


def clifft_survivors(circuit: Path) -> Callable[[int], Any]:
    text = circuit.read_text()
    program = clifft.compile(text, postselection_mask=[1] * clifft.compile(text).num_detectors)
    return lambda shots: clifft.sample_survivors(program, shots, seed=1)


def clifft_detectors(circuit: Path) -> Callable[[int], Any]:
    program = clifft.compile(circuit.read_text())
    return lambda shots: clifft.sample_detectors(
        program, shots, seed=1, separate_observables=True, bit_packed=True
    )


def runner(program: Path, *flags: str) -> Runner:
    return lambda shots: hugrun(program, shots, *flags, keep=False)


def seconds(work: Runner, shots: int) -> float:
    start = time.perf_counter()
    work(shots)
    return time.perf_counter() - start


def steane_c10() -> None:
    program = ENCODED / "steane_c10.hugr"
    with selene(program, 80, noisy=True) as peer:
        ours, theirs = seconds_a_shot(runner(program, *NOISE), peer)
    wrong = [
        float(sum(value for _, value in shot))
        for count, shot in outcomes(program, 100_000, *NOISE)
        for _ in range(count)
    ]
    check_means(wrong, [sum(value for _, value in shot) for shot in peer.shots])
    report("steane_c10", ours, "Selene", theirs, 3000)


def cultivation(distance: int, shots: int | None) -> None:
    """A shot is discarded at its first detector. With `shots`, each sampler is timed once on that many."""
    program, circuit = CIRCUITS / f"cultivation_d{distance}.hugr", CULTIVATION[distance]
    peer, other = clifft_survivors(circuit), xtim_sampler(circuit.read_text(), postselect=True)
    runners = runner(program), peer, other
    ours, theirs, others = (
        [seconds(each, shots) / shots for each in runners] if shots else seconds_a_shot(*runners)
    )
    checked = 2_000_000
    kept, _ = kept_and_wrong(program, checked)
    check_alike(kept, peer(checked).passed_shots, checked)
    check_alike(kept, other(checked)[-1]["passed"], checked)
    report(f"cultivation_d{distance}", ours, "Clifft", theirs, 1)
    report(f"cultivation_d{distance}", ours, "xtim", others, 1 if distance == 3 else None)


def every_shot(name: str, circuit: str, target: float) -> None:
    """Each shot runs to its end, and its detectors and observables are written as bits."""
    program, peer = CIRCUITS / f"{name}.hugr", clifft_detectors(CIRCUITS / circuit)
    ours, theirs = seconds_a_shot(runner(program, "--format", "b8"), peer)
    checked = 500_000
    for tag, expected in zip(("detectors", "observables"), peer(checked), strict=True):
        found = np.frombuffer(hugrun(program, checked, "--format", "b8", "--tag", tag), np.uint8)
        counts = (
            np.unpackbits(bits.reshape(checked, -1), axis=1).sum(axis=0).tolist()
            for bits in (found, expected)
        )
        for one, other in zip(*counts, strict=True):
            check_alike(one, other, checked)
    report(name, ours, "Clifft", theirs, target)


def inject_t_d5() -> None:
    program, peer = PROGRAMS / "inject_t_d5.hugr", clifft_detectors(PROGRAMS / "inject_t_d5.clifft")
    noise = "--noise", f"p_2q={P},p_meas={P}"
    ours, theirs = seconds_a_shot(runner(program, "--format", "b8", *noise), peer)
    checked = 1_000_000
    found = outcomes(program, checked, *noise)
    for tag, bits in zip(("discard", "logical"), peer(checked), strict=True):
        check_alike(
            sum(count for count, shot in found if dict(shot)[tag]), int(bits.any(axis=1).sum()), checked
        )
    report("inject_t_d5", ours, "Clifft", theirs, 1)


def steane_t_5() -> None:
    """No sampler can run this, so Clifft runs another circuit, and the check is against exact answers."""
    program = PROGRAMS / "steane_t_5.hugr"
    ours, theirs = seconds_a_shot(runner(program, *NOISE), clifft_survivors(CULTIVATION[3]))
    checked = 200_000
    counts: Counter[int] = Counter()
    for count, ((_, bits),) in outcomes(program, checked, "--tag", "logical"):
        counts[sum(bit << place for place, bit in enumerate(bits))] += count
    for value, expected in enumerate(
        json.loads((PROGRAMS / "answers.json").read_text())["steane_t_5"]["logical"]
    ):
        check_rate(counts[value], checked, expected)
    report("steane_t_5", ours, "Clifft on cultivation_d3", theirs, 1 / 40)


def steane_t10() -> None:
    program = ENCODED / "steane_t10.hugr"
    ours, theirs = seconds_a_shot(runner(program, *NOISE), runner(ENCODED / "steane_c10.hugr", *NOISE))
    assert outcomes(program, 10_000) == [(10_000, [["logical", False]] * 10)]
    report("steane_t10", ours, "hugrun on steane_c10", theirs, 1 / 2)


def hidden_shift_64() -> None:
    """Each whole command runs one shot."""
    program = PROGRAMS / "hidden_shift_64.hugr"
    ((_, ((_, shift),)),) = outcomes(program, 1)
    expected = json.loads((PROGRAMS / "answers.json").read_text())["hidden_shift_64"]["shift"]
    assert "".join(str(int(bit)) for bit in shift) == expected
    nothing = Dfg(*list[tys.Type]())
    nothing.set_outputs()
    with tempfile.TemporaryDirectory() as folder:
        (empty := Path(folder) / "empty.hugr").write_bytes(Package([nothing.hugr]).to_bytes())
        rounds = [[seconds(runner(each), 1) for each in (program, empty)] for _ in range(51)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    report("hidden_shift_64", ours, "an empty program", theirs, 1 / 4)


def published_rates() -> None:
    """Checks the error rates in the circuits' manifest that are above 1e-7, on programs from the circuits."""
    # The shots with post-selection and without it. The manifest has no rate above 1e-7 where there are none.
    shots = {
        "msc_d3_inject_cultivate_p1e-3.stim": (300_000_000, 2_000_000),
        "msc_d5_inject_cultivate_p1e-3.stim": (0, 200_000),
        "distillation.stim": (2_000_000, 2_000_000),
        "coherent_d3_r1.stim": (0, 2_000_000),
        "coherent_d3_r3.stim": (0, 2_000_000),
        "coherent_d5_r1.stim": (0, 200_000),
        "coherent_d5_r5.stim": (0, 2_000),
    }
    lines = [
        line for line in (CIRCUITS / "MANIFEST.tsv").read_text().splitlines() if not line.startswith("#")
    ]
    rows = {row["file"]: row for row in csv.DictReader(lines, delimiter="\t")}
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "circuit.hugr"
        for file, counts in shots.items():
            for among, count in zip(("kept", "all"), counts, strict=True):
                if count == 0:
                    continue
                expected = float(rows[file][f"observable_0_among_{among}"].split()[0])
                program.write_bytes(program_from_stim(CIRCUITS / file, None, postselect=among == "kept"))
                kept, wrong = kept_and_wrong(program, count)
                check_rate(wrong, kept, expected, tolerance=0.02 * min(expected, 0.1))
                print(f"{file}: observable 0 in {wrong / kept:.3g} of {among} shots, published {expected:g}")


MEASUREMENTS: dict[str, Callable[[], None]] = {
    "steane_c10": steane_c10,
    "cultivation_d3": lambda: cultivation(3, None),
    "cultivation_d5": lambda: cultivation(5, 10**8),
    "distillation_85": lambda: every_shot("distillation_85", "distillation.stim", 1),
    "coherent_d3_r3": lambda: every_shot("coherent_d3_r3", "coherent_d3_r3.stim", 1 / 3),
    "inject_t_d5": inject_t_d5,
    "steane_t_5": steane_t_5,
    "steane_t10": steane_t10,
    "hidden_shift_64": hidden_shift_64,
    "published_rates": published_rates,
}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or MEASUREMENTS:
        MEASUREMENTS[chosen]()
