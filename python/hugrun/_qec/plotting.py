"""Threshold plots."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from hugrun import _checks
from hugrun._qec.estimates import TaskEstimate
from hugrun._qec.stats import Stats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point: TypeAlias = Stats | TaskEstimate
Curve: TypeAlias = dict[float, Point]


def _curves_of(stats: list[Point], x: str) -> dict[str, Curve]:
    """Sorts tasks into curves, by label."""
    has_several_decoders = len({each.decoder for each in stats}) > 1
    tasks: dict[str, dict[float, list[Point]]] = {}
    for each in stats:
        metadata: dict[str, Any] = each.metadata if isinstance(each.metadata, dict) else {}
        if x not in metadata:
            raise ValueError(
                f"the metadata {each.metadata} has no {x!r}; give the key for the horizontal axis as x="
            )
        words = [f"{key} = {value}" for key, value in sorted(metadata.items()) if key != x]
        label = ", ".join(words + [each.decoder] * has_several_decoders)
        at = _checks.real(f"{x} in the metadata", metadata[x])
        tasks.setdefault(label, {}).setdefault(at, []).append(each)
    # A file keeps the counts from before a task was changed. They must not share a curve with the new ones.
    curves: dict[str, Curve] = {}
    for label, points in tasks.items():
        for at, versions in sorted(points.items()):
            for age, each in enumerate(reversed(versions)):
                note = "" if age == 0 else "(earlier)" if age == 1 else f"(earlier {age})"
                curves.setdefault(" ".join(filter(None, [label, note])), {})[at] = each
    return curves


def _split_by_observable(curves: dict[str, Curve]) -> dict[str, Curve]:
    split: dict[str, Curve] = {}
    for label, points in curves.items():
        curve = {at: each for at, each in points.items() if isinstance(each, Stats)}
        if len(curve) < len(points):
            raise ValueError("an estimate does not tell observables apart, so per_observable cannot be used")
        # If no shot failed, the number of observables is unknown, and one curve stands for them all.
        count = max(len(each.observable_failures) for each in curve.values())
        if not count:
            split[label] = points
        for index in range(count):
            split[", ".join(filter(None, [label, f"observable {index}"]))] = {
                at: each.observable(index)
                for at, each in curve.items()
                if not each.failures or index < len(each.observable_failures)
            }
    return split


def _interval_of(point: Point, confidence: float) -> tuple[float, float]:
    if isinstance(point, Stats):
        return point.interval(confidence)
    if confidence != 0.95:
        raise ValueError(f"an estimate has only a 95% interval, so confidence cannot be {confidence}")
    return point.low, point.high


def _has_rate(point: Point) -> bool:
    return point.failures > 0 if isinstance(point, Stats) else point.converged


def _scale_horizontal_axis(axes: Axes, places: set[float]) -> None:
    """Chooses a scale that shows every point, including those that were on the axes before."""
    least, most, least_positive = axes.dataLim.x0, axes.dataLim.x1, axes.dataLim.minposx
    if all(at.is_integer() for at in (*places, least, most)) and most - least <= 50:
        # Distances and numbers of rounds are read more easily on a linear scale.
        axes.set_xscale("linear")
        axes.locator_params(axis="x", integer=True)
    elif least > 0:
        axes.set_xscale("log")
    elif least == 0 and most >= 50 * least_positive:
        axes.set_xscale("symlog", linthresh=10 ** math.floor(math.log10(least_positive)))
    else:
        axes.set_xscale("linear")
    axes.autoscale_view()


def plot(
    stats: Iterable[Point],
    /,
    x: str = "p",
    *,
    confidence: float = 0.95,
    per_observable: bool = False,
    axes: Axes | None = None,
) -> Axes:
    """Plots failure rates with their confidence intervals, and returns the axes.

    Both scales are logarithmic, but the horizontal one is linear for small whole numbers, such as distances,
    and wherever that is needed to show 0 or a negative value.

    Tasks share a curve if they have the same decoder, and the same metadata apart from `x`. A triangle marks
    the top of the interval for a task with no failures, or an estimate that has not converged. If several
    tasks also have the same `x`, the last is on the curve and the earlier ones are drawn apart.

    Args:
        stats: What `collect`, `read_csv`, `estimate` or `read_estimates` returned.
        x: The key of the metadata to put on the horizontal axis.
        confidence: The confidence level of the intervals.
        per_observable: Whether each observable gets curves of its own.
        axes: The Matplotlib axes to draw on. By default a new figure is made.
    """
    from matplotlib import pyplot

    curves = _curves_of(_checks.several("stats", stats), x)
    if per_observable:
        curves = _split_by_observable(curves)
    if axes is None:
        axes = pyplot.subplots(layout="constrained")[1]
    handles = []
    for curve in curves.values():
        points = curve.items()
        seen = [(at, each.rate, *_interval_of(each, confidence)) for at, each in points if _has_rate(each)]
        places, rates = [row[0] for row in seen], [row[1] for row in seen]
        errors = [[rate - low for _, rate, low, _ in seen], [high - rate for _, rate, _, high in seen]]
        handles.append(axes.errorbar(places, rates, errors, marker="o", markersize=4, capsize=2))
        for at, each in points:
            if not _has_rate(each):
                axes.plot(at, _interval_of(each, confidence)[1], "v", color=handles[-1][0].get_color())
    axes.set(yscale="log", ylabel="failures per shot")
    _scale_horizontal_axis(axes, {at for curve in curves.values() for at in curve})
    axes.set_xlabel(x, parse_math=False)
    axes.grid(which="both", alpha=0.25)
    if any(curves):
        for text in axes.legend(handles, list(curves)).get_texts():
            text.set_parse_math(False)
    return axes
