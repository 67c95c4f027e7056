"""The arguments that Selene's `ArgProvider` offers, in a file that an environment variable names."""

import bisect
import os
from pathlib import Path
from typing import Any

import yaml

from hugrun import _checks


class _Loader(yaml.CSafeLoader):
    """Reads the provider's objects as plain mappings, and so runs no code that the file names."""


_Loader.add_multi_constructor(
    "tag:yaml.org,2002:python/object:", lambda loader, _, node: loader.construct_mapping(node, deep=True)
)


class Arguments:
    def __init__(self) -> None:
        file = os.environ.get("SELENE_ARGREADER_INPUT_FILE")
        self._ranges: list[dict[str, Any]] | None = None
        if file:
            ranges = yaml.load(Path(file).read_bytes(), _Loader)["shot_inputs"]
            self._ranges = sorted(ranges, key=lambda shots: shots["shot_end_idx"])

    def at(self, shot: int) -> tuple[dict[str, str], int]:
        """A shot's arguments, and the first later shot that may have others."""
        if self._ranges is None:
            return {}, 2**64
        place = bisect.bisect_right(self._ranges, shot, key=lambda shots: shots["shot_end_idx"])
        if place == len(self._ranges) or shot < self._ranges[place]["shot_start_idx"]:
            return {}, shot + 1
        shots = self._ranges[place]
        return {name: _checks.argument(name, value) for name, value in shots["records"].items()}, shots[
            "shot_end_idx"
        ]
