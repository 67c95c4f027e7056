"""Runs the benchmarks, each in a process of its own. Arguments, if there are any, name the ones to run."""

import os
import subprocess
import sys
import time
from pathlib import Path

import rows
from timing import IS_REHEARSAL

USUAL = [
    "first_result",
    "feedback",
    "surface_code",
    "magic_circuits",
    "encoded_programs",
    "ising",
    "energy",
    "dense_circuits",
    "classical_code",
    "rare_failures",
    "counting",
    "decoders",
    "loading",
    "registered_ops",
    "gpu",
]
ON_REQUEST = ["decoder_latency", "published_rates"]
ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "QULACS", "RAYON")}


def run(name: str) -> list[rows.Row]:
    """Replaces the benchmark's saved rows, and returns the new ones."""
    print(f"\n{name}", flush=True)
    start = time.monotonic()
    rows.forget(name)
    script = Path(__file__).with_name(f"{name}.py")
    if status := subprocess.run([sys.executable, script], env=os.environ | ONE_THREAD).returncode:
        rows.add(name, rows.Row(f"The rest of `{name}`, which ended with status {status}", failed=True))
    print(f"{name} took {time.monotonic() - start:.0f} s", flush=True)
    return list(rows.load(name).rows)


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in USUAL + ON_REQUEST]:
        sys.exit(f"There is no benchmark named {unknown[0]}. Choose from: {' '.join(USUAL + ON_REQUEST)}")
    found = [(name, row) for name in names or USUAL for row in run(name)]
    print(f"\n{len(found)} rows are saved in {rows.FOLDER}")
    for name, row in found:
        # A rehearsal's runs are too short to meet any target.
        if row.failed or row.lacks or ("missed" in row.verdict and not IS_REHEARSAL):
            print(f"  {name}: {row}")
    if failed := dict.fromkeys(name for name, row in found if row.failed):
        sys.exit(f"These benchmarks failed: {' '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
