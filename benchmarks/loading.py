"""Loading and validating large graphs, against `hugr.cli.validate`.

Each run is a fresh process that times only the call, on an envelope that is already in memory. Either runner
fails unless it finds the file valid.
"""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from large_graphs import circuit, envelope, functions
from rows import Row, report
from runners import cpp_benchmark
from timing import rounds_of, size

PEER = "`hugr.cli.validate`"


def measure(shape: Callable[..., object], nodes: int) -> list[list[float]]:
    path = envelope(shape, size(nodes, nodes // 500))
    peer = [sys.executable, str(Path(__file__).parent / "peers" / "validate.py"), path]
    printed = rounds_of(
        lambda: cpp_benchmark("loading", path),
        lambda: subprocess.check_output(peer, text=True, stderr=subprocess.DEVNULL),
    )
    seconds, kib = np.median([[list(map(float, run.split())) for run in runs] for runs in printed], axis=1).T
    return [seconds.tolist(), (kib * 1024).tolist()]


if __name__ == "__main__":
    for name, shape in ("One circuit", circuit), ("Guppy functions", functions):
        for nodes in 100_000, 1_000_000:
            work = f"{name} of {nodes:,} nodes"
            report(
                partial(measure, shape, nodes), Row(work, PEER, 10), Row(f"{work}: memory", PEER, 1, "bytes")
            )
