"""Running programs through the command, and judging what comes out."""

import json
import math
from collections import Counter

from conftest import ROOT

DATA = ROOT / "tests" / "data"


def shots_of(hugrun, file, *flags, shots=1, status=0):
    """Each shot as a list of (tag, value)."""
    done = hugrun("run", file, "--format", "jsonl", "--shots", shots, "--seed", 1, *flags, status=status)
    return [[tuple(entry) for entry in json.loads(line)] for line in done.stdout.splitlines()]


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
