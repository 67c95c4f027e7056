"""T3: loops, arrays and calls, against the same algorithms in CPython, and against Selene's compiled code."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import selene_sim

BIN = Path(os.environ["HUGRUN_BIN"])
WORKLOADS = Path(__file__).parents[1] / "tests" / "data" / "workloads"
RUNS = 5

type Results = dict[str, int]


def cpython() -> Results:
    printed = subprocess.check_output([sys.executable, "-S", WORKLOADS / "classical_python.py"], text=True)
    return {tag: int(value) for tag, value in map(str.split, printed.splitlines())}


def hugrun() -> Results:
    command = [str(BIN / "hugrun"), "run", str(WORKLOADS / "classical.hugr"), "--format", "jsonl"]
    return dict(json.loads(subprocess.check_output(command)))


def timed(run: Callable[[], Results], expected: Results) -> float:
    start = time.perf_counter()
    results = run()
    took = time.perf_counter() - start
    assert results == expected
    return took


def main() -> None:
    """Each is timed as a process, from its start to its results. Selene's build is not counted."""
    expected = cpython()
    with tempfile.TemporaryDirectory() as folder:
        instance = selene_sim.build((WORKLOADS / "classical.hugr").read_bytes(), build_dir=Path(folder))
        runners = cpython, hugrun, lambda: dict(instance.run(selene_sim.Coinflip(), n_qubits=1))
        rounds = [[timed(run, expected) for run in runners] for _ in range(RUNS)]
    python, ours, selene = map(statistics.median, zip(*rounds, strict=True))
    print(f"T3 classical: hugrun {ours * 1e3:.0f} ms")
    verdict = "met" if python / ours >= 4 else "MISSED"
    print(f"  CPython {python * 1e3:4.0f} ms  {python / ours:.2f}x  target 4x {verdict}")
    print(f"  Selene  {selene * 1e3:4.0f} ms  {selene / ours:.2f}x")


if __name__ == "__main__":
    main()
