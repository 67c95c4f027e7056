"""One line on standard error that follows a long run."""

import sys
from datetime import timedelta

PATIENCE = 1.0
"""Seconds before anything is shown."""


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self, shots: int) -> None:
        self._shots = shots
        self._shown = ""

    def show(self, finished: int, seconds: float) -> None:
        if seconds < PATIENCE:
            return
        line = f"hugrun: {finished:,} of {self._shots:,} shots in {timedelta(seconds=int(seconds))}"
        if finished and (left := seconds * (self._shots - finished) / finished) < 1e9:
            line += f", {timedelta(seconds=round(left))} to go"
        self._write(line)

    def clear(self) -> None:
        self._write("")

    def _write(self, line: str) -> None:
        if line != self._shown:
            print(f"\r{line:{len(self._shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._shown = line
