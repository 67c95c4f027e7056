"""The arguments that Selene's `ArgProvider` offers, in a file that an environment variable names."""

import bisect
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from hugrun import _checks, _core

_DTYPES: dict[object, Any] = {bool: np.dtype(bool), int: np.dtype(np.int64), float: np.dtype(np.float64)}


class _Loader(yaml.CSafeLoader):
    """Reads the provider's objects as plain mappings, and so runs no code that the file names."""


_Loader.add_multi_constructor(
    "tag:yaml.org,2002:python/object:", lambda loader, _, node: loader.construct_mapping(node, deep=True)
)


def _form_of(record: dict[str, Any]) -> dict[str, tuple[object, int | None]]:
    """Returns each argument's type of value, or None if that is mixed, and its length if it is a list."""

    def form(value: Any) -> tuple[object, int | None]:
        if not isinstance(value, list):
            return type(value), None
        kinds = set(map(type, value))
        return kinds.pop() if len(kinds) == 1 else None, len(value)

    return {name: form(value) for name, value in record.items()}


class Arguments:
    def __init__(self) -> None:
        file = os.environ.get("SELENE_ARGREADER_INPUT_FILE")
        self._ranges: list[dict[str, Any]] | None = None
        if file:
            ranges = yaml.load(Path(file).read_bytes(), _Loader)["shot_inputs"]
            self._ranges = sorted(ranges, key=lambda shots: shots["shot_end_idx"])

    def _range_of(self, shot: int) -> tuple[dict[str, Any], int]:
        """Returns a shot's arguments, and the first later shot that may have others."""
        if self._ranges is None:
            return {}, 2**64
        place = bisect.bisect_right(self._ranges, shot, key=lambda shots: shots["shot_end_idx"])
        if place == len(self._ranges) or shot < self._ranges[place]["shot_start_idx"]:
            return {}, shot + 1
        return self._ranges[place]["records"], self._ranges[place]["shot_end_idx"]

    def give(self, options: _core.RunOptions, wanted: range) -> range:
        """Sets the arguments of as many of these consecutive shots as can be one run, and returns those."""
        first, end = self._range_of(wanted[0])
        options.clear_rows()
        options.arguments = {name: _checks.argument(name, value) for name, value in first.items()}
        if end >= wanted.stop or len(wanted) == 1:
            return wanted
        # A shot whose arguments have another form starts its own run, which can say what is wrong.
        form = _form_of(first)
        later = (self._range_of(shot)[0] for shot in wanted)
        records = list(itertools.takewhile(lambda record: _form_of(record) == form, later))
        try:
            columns = {name: np.array([it[name] for it in records], _DTYPES[form[name][0]]) for name in first}
        except (KeyError, OverflowError):
            return wanted[: end - wanted[0]]
        options.arguments = {}
        for name, column in columns.items():
            options.set_rows(name, column)
        return wanted[: len(records)]
