"""Statistical checks that two runners give the same results. Each allows five standard errors."""

from typing import Any

import numpy as np


def check_means(ours: Any, theirs: Any) -> None:
    """Each argument has a number for each shot."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    error = np.concatenate([ours, theirs]).std() * np.sqrt(1 / len(ours) + 1 / len(theirs))
    means = ours.mean(), theirs.mean()
    assert abs(means[0] - means[1]) <= 5 * error + 2 / len(theirs), f"the means differ: {means}"


def check_counts(ours: Any, theirs: Any) -> None:
    """Each argument says how often an event, or each of several, happened in the same number of shots."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    assert (abs(ours - theirs) <= 5 * np.sqrt(ours + theirs) + 2).all(), f"counts differ: {ours}, {theirs}"


def check_rate(count: int, shots: int, expected: float, uncertainty: float = 0) -> None:
    allowed = 5 * np.sqrt(expected * (1 - expected) / shots) + 2 / shots + uncertainty
    assert abs(count / shots - expected) <= allowed, f"{count} in {shots}, where {expected} was expected"
