"""Arguments that differ by shot, which are NumPy arrays with one more axis than their type has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hugrun import _core
from hugrun._recipe import Recipe

if TYPE_CHECKING:
    from numpy.typing import NDArray


class ByShot:
    """Takes the place of such an array among a run's `args`. Its rows have a type that `_core` reads."""

    def __init__(self, rows: NDArray[Any]) -> None:
        self.rows = rows


def _plain_rows(name: str, value: Any) -> NDArray[Any]:
    import numpy as np

    value = np.asanyarray(value)
    if value.dtype == object:
        value = np.array(value.tolist())
    widest = {"b": np.bool_, "i": np.int64, "u": np.uint64, "f": np.float64}.get(value.dtype.kind)
    if widest is None or (isinstance(value, np.ma.MaskedArray) and np.ma.is_masked(value)):
        raise TypeError(f"the argument {name} must hold only bools, ints or floats, but is {value!r}")
    return np.ascontiguousarray(value, widest)


def with_rows_marked(compiled: _core.Program, recipe: Recipe, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a run's keywords with `ByShot` around each such array, and with `shots` if they give it."""
    args, marked = dict(keywords.get("args", {})), dict(keywords)
    for name, value in args.items():
        if not getattr(value, "ndim", 0):
            continue
        lengths = compiled.argument_lengths
        if (known := recipe.name_in_program(name)) not in lengths:
            continue
        own = () if lengths[known] is None else (lengths[known],)
        if value.ndim <= len(own):
            continue
        if tuple(value.shape[1:]) != own:
            raise ValueError(
                f"the argument {name} has the shape {value.shape}, but takes {own} or, to differ by shot, "
                f"(shots,{''.join(f' {length}' for length in own)})"
            )
        if len(value) != (shots := marked.setdefault("shots", len(value))):
            raise ValueError(
                f"the argument {name} has values for {len(value):,} shots, but the run has {shots:,}; "
                "numpy.repeat can give a row to several"
            )
        marked["args"] = args
        args[name] = ByShot(_plain_rows(name, value))
    return marked


def of_shots(args: Mapping[str, Any], first: int, end: int) -> dict[str, Any]:
    """Returns the arguments of a part of a run, whose shots are counted from the run's first."""
    return {name: ByShot(it.rows[first:end]) if isinstance(it, ByShot) else it for name, it in args.items()}
