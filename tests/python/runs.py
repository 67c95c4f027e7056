"""Running programs through the command, and judging what comes out."""

import importlib.util
import json
import math
import sys
from collections import Counter

import numpy as np
from conftest import ROOT

DATA = ROOT / "tests" / "data"


def shots_of(hugrun, file, *flags, shots=1, status=0):
    """Each shot as a list of (tag, value)."""
    done = hugrun("run", file, "--format", "jsonl", "--shots", shots, "--seed", 1, *flags, status=status)
    return [[tuple(entry) for entry in json.loads(line)] for line in done.stdout.splitlines()]


def bits_of(hugrun, file, width, shots, *flags):
    """A row of booleans per shot."""
    packed = hugrun("run", file, "--format", "b8", "--shots", shots, "--seed", 1, *flags, text=False).stdout
    rows = np.frombuffer(packed, np.uint8).reshape(shots, (width + 7) // 8)
    return np.unpackbits(rows, axis=1, count=width, bitorder="little").astype(bool)


def imported(source):
    """Guppy reads a function's source, and finds its names in a module that is registered."""
    spec = importlib.util.spec_from_file_location(source.stem, source)
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules[spec.name]


def assert_distribution(outcomes, probabilities):
    """Each count is within five standard deviations, and nothing unlisted occurs."""
    counts = Counter(outcomes)
    total = counts.total()
    assert total > 0 and set(counts) <= set(probabilities)
    for outcome, p in probabilities.items():
        assert abs(counts[outcome] - total * p) <= 5 * math.sqrt(total * p * (1 - p)) + 1e-6, (
            outcome,
            counts,
        )
