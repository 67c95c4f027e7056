"""One line on standard error that follows a long run."""

import sys
from datetime import timedelta

SECONDS_BEFORE_PROGRESS = 1.0
"""Seconds before anything is shown."""


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def times(seconds: float, share_done: float) -> str:
    """How long it has taken, and how long the rest will."""
    text = f"in {timedelta(seconds=int(seconds))}"
    if share_done > 0 and (left := seconds * (1 - share_done) / share_done) < 1e9:
        text += f", {timedelta(seconds=round(left))} to go"
    return text


class Line:
    def __init__(self) -> None:
        self._shown = ""

    def write(self, line: str) -> None:
        if line != self._shown:
            print(f"\r{line:{len(self._shown)}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self._shown = line

    def clear(self) -> None:
        self.write("")


class Progress(Line):
    def __init__(self, shots: int) -> None:
        super().__init__()
        self._shots = shots

    def show(self, finished: int, seconds: float) -> None:
        if seconds >= SECONDS_BEFORE_PROGRESS:
            share = finished / max(self._shots, 1)
            self.write(f"hugrun: {finished:,} of {self._shots:,} shots {times(seconds, share)}")
