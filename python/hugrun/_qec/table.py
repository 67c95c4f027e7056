"""An experiment's counts, and the CSV file in sinter's format that keeps them."""

from __future__ import annotations

import csv
import fcntl
import io
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist
from typing import Any, TypeVar

from hugrun import _checks
from hugrun._source import StrPath

T = TypeVar("T")

_COLUMNS = "shots", "errors", "discards", "seconds", "decoder", "strong_id", "json_metadata", "custom_counts"


@dataclass(frozen=True)
class Stats:
    """What the shots of one task gave."""

    metadata: Any
    decoder: str
    strong_id: str
    """A hash of all that the rate depends on."""
    shots: int = 0
    """Those that were discarded too."""
    failures: int = 0
    discards: int = 0
    seconds: float = 0

    @property
    def rate(self) -> float:
        """Of failures among the shots that were kept."""
        return self.failures / (self.shots - self.discards) if self.shots > self.discards else math.nan

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        """Wilson's, for the rate."""
        if not 0 < _checks.real("confidence", confidence) < 1:
            raise ValueError(f"confidence must be between 0 and 1, not {confidence}")
        kept = self.shots - self.discards
        if not kept:
            return 0, 1
        z = NormalDist().inv_cdf((1 + confidence) / 2)
        middle = self.failures + z * z / 2
        half = z * math.sqrt(self.failures * (1 - self.rate) + z * z / 4)
        low, high = (middle - half) / (kept + z * z), (middle + half) / (kept + z * z)
        return low if self.failures else 0, high if self.failures < kept else 1

    def __str__(self) -> str:
        low, high = self.interval()
        discards = f", {self.discards:,} discarded" if self.discards else ""
        counts = f"{self.failures:,} failures in {self.shots:,} shots{discards}"
        return f"{json.dumps(self.metadata)}: {self.rate:.3g} ({low:.3g} to {high:.3g}), {counts}"


def summed(a: Stats, b: Stats) -> Stats:
    counts = a.shots + b.shots, a.failures + b.failures, a.discards + b.discards
    return Stats(a.metadata, a.decoder, a.strong_id, *counts, a.seconds + b.seconds)


def _stats_of(names: Sequence[str], cells: Sequence[str]) -> Stats:
    if len(cells) != len(names):
        raise ValueError(f"it has {len(cells)} fields, not {len(names)}")
    row = dict(zip(names, cells, strict=True))

    def cell(name: str, parse: Callable[[str], T], wanted: str) -> T:
        try:
            return parse(row[name])
        except ValueError:
            raise ValueError(f"{name} must be {wanted}, not {row[name]!r}") from None

    shots, failures, discards = (cell(name, int, "a whole number in plain digits") for name in _COLUMNS[:3])
    if min(failures, discards) < 0 or failures + discards > shots:
        raise ValueError("its errors and discards do not fit its shots")
    strong_id = row["strong_id"].strip()
    if not re.fullmatch(r"[\w.+-]+", strong_id):
        raise ValueError(f"strong_id must be a task's hash, not {strong_id!r}")
    metadata, seconds = cell("json_metadata", json.loads, "JSON"), cell("seconds", float, "a number")
    return Stats(metadata, row["decoder"].strip(), strong_id, shots, failures, discards, seconds)


def _parse(data: bytes, path: str) -> tuple[list[str], dict[str, Stats]]:
    """The columns, and the totals by `strong_id`."""
    names: list[str] = []
    totals: dict[str, Stats] = {}
    try:
        reader = csv.reader(
            io.StringIO(data.decode("utf-8-sig"), newline=""), skipinitialspace=True, strict=True
        )
    except UnicodeDecodeError as error:
        raise ValueError(f"{path}: {error}") from None
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if not any(stripped) or stripped == names:
                continue
            if not names:
                names = stripped
                if missing := [name for name in _COLUMNS[:-1] if names.count(name) != 1]:
                    raise ValueError(f"the header must have the column {missing[0]}, once, between commas")
                continue
            stats = _stats_of(names, cells)
            known = totals.get(stats.strong_id)
            if known and known.metadata != stats.metadata:
                raise ValueError("an earlier line has this strong_id with other metadata")
            totals[stats.strong_id] = summed(known, stats) if known else stats
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}:{reader.line_num}: {error}") from None
    return names, totals


def _read(data: bytes, path: str) -> tuple[int, list[str], dict[str, Stats]]:
    """As `_parse`, after how many bytes count: a last line that was cut short does not."""
    try:
        return len(data), *_parse(data, path)
    except ValueError:
        whole = 1 + max(data.rfind(b"\n"), data.rfind(b"\r"))
        if whole == len(data) or not (whole or ",".join(_COLUMNS).encode().startswith(data)):
            raise
        return whole, *_parse(data[:whole], path)


def read_csv(path: StrPath, /) -> list[Stats]:
    """The totals of a file that `collect` or sinter wrote, in the order in which its tasks first appear."""
    return list(_read(Path(_checks.path("path", path)).read_bytes(), os.fspath(path))[2].values())


def _line(cells: Iterable[object]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(cells)
    return text.getvalue().encode()


class Ledger:
    """A file that is open for appending, in this process alone."""

    def __init__(self, file: io.FileIO, path: str) -> None:
        self._file = file
        try:
            # A lock of this kind does not pass to children, so it ends with the process.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another sweep is writing to {path}") from None
        file.seek(0)
        data = file.readall()
        whole, self._names, totals = _read(data, path)
        self.totals: Mapping[str, Stats] = totals
        file.truncate(whole)
        if whole and data[whole - 1] not in b"\r\n":
            self._write(b"\n")
        if not self._names:
            self._names = list(_COLUMNS)
            self._write(_line(_COLUMNS))

    def _write(self, data: bytes) -> None:
        while data:
            data = data[self._file.write(data) :]

    def append(self, stats: Stats) -> None:
        # A spreadsheet would take a name such as "=x" for a formula.
        decoder = stats.decoder if stats.decoder[:1].isalnum() else "'" + stats.decoder
        metadata = json.dumps(stats.metadata, separators=(",", ":"), sort_keys=True)
        cells = (
            stats.shots,
            stats.failures,
            stats.discards,
            f"{stats.seconds:.3f}",
            decoder,
            stats.strong_id,
            metadata,
        )
        row = dict(zip(_COLUMNS, cells, strict=False))
        self._write(_line(row.get(name, "") for name in self._names))
