"""Threshold plots."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hugrun import _checks
from hugrun._qec.table import Stats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    stats: Iterable[Stats], /, x: str = "p", *, confidence: float = 0.95, axes: Axes | None = None
) -> Axes:
    """Draws failure rates with their intervals, on logarithmic scales.

    Tasks that agree in their decoder and the rest of their metadata share a curve. For one with no failures,
    a triangle marks the top of its interval.

    Args:
        stats: From `collect` or `read_csv`.
        x: The key in the metadata that goes along the horizontal axis.
        confidence: Of the intervals.
        axes: Where to draw. By default, on a new figure.
    """
    from matplotlib import pyplot

    listed = _checks.several("stats", stats)
    has_several_decoders = len({each.decoder for each in listed}) > 1
    curves: dict[str, list[tuple[float, Stats]]] = {}
    for each in listed:
        metadata: dict[str, Any] = each.metadata if isinstance(each.metadata, dict) else {}
        if x not in metadata:
            raise ValueError(f"the metadata {each.metadata} has no {x!r}")
        words = [f"{key} = {value}" for key, value in sorted(metadata.items()) if key != x]
        label = ", ".join(words + [each.decoder] * has_several_decoders)
        curves.setdefault(label, []).append((_checks.real(f"{x} in the metadata", metadata[x]), each))
    if axes is None:
        axes = pyplot.subplots(layout="constrained")[1]
    handles = []
    for points in curves.values():
        points.sort(key=lambda point: point[0])
        seen = [(at, each.rate, *each.interval(confidence)) for at, each in points if each.failures]
        places, rates = [row[0] for row in seen], [row[1] for row in seen]
        errors = [[rate - low for _, rate, low, _ in seen], [high - rate for _, rate, _, high in seen]]
        handles.append(axes.errorbar(places, rates, errors, marker="o", markersize=4, capsize=2))
        for at, each in points:
            if not each.failures:
                axes.plot(at, each.interval(confidence)[1], "v", color=handles[-1][0].get_color())
    axes.set(xscale="log", yscale="log", ylabel="failures per shot")
    axes.set_xlabel(x, parse_math=False)
    axes.grid(which="both", alpha=0.25)
    if any(curves):
        for text in axes.legend(handles, list(curves)).get_texts():
            text.set_parse_math(False)
    return axes
