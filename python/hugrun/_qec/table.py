"""The CSV file in sinter's format that keeps a sweep's counts.

People open such a file in a spreadsheet and save it again, so its header says how it is laid out, and new
lines follow that layout. Nothing is ever removed from it but the start of a line that a sweep did not finish.
"""

from __future__ import annotations

import codecs
import contextlib
import csv
import fcntl
import io
import itertools
import logging
import os
import re
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hugrun import _checks
from hugrun._qec.cells import COLUMNS, REQUIRED_COLUMNS, cells_of, is_as_written, stats_of
from hugrun._qec.stats import Stats, total
from hugrun._source import StrPath

_DELIMITERS = ",;\t|"

_field_limit_lock = threading.Lock()


@dataclass(frozen=True)
class _Layout:
    columns: tuple[str, ...] = COLUMNS
    delimiter: str = ","
    line_ending: str = "\n"
    decimal_mark: str = "."

    def line(self, cells: Iterable[str]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.delimiter).writerow(cells)
        return (text.getvalue().removesuffix("\r\n") + self.line_ending).encode()


def _names_in(line: str, delimiter: str) -> tuple[str, ...]:
    return tuple(name.strip().strip('\ufeff" ').lower().replace(" ", "_") for name in line.split(delimiter))


def _layout_of(line: str) -> _Layout | None:
    """Returns the layout that a line gives, if it is a header."""
    if "strong" not in line.lower():
        return None
    for delimiter in _DELIMITERS:
        names = _names_in(line, delimiter)
        if sum(name in REQUIRED_COLUMNS for name in names) > len(REQUIRED_COLUMNS) // 2:
            for name in COLUMNS:
                if names.count(name) > 1 or (name in REQUIRED_COLUMNS and name not in names):
                    raise ValueError(f"the header must have the column {name}, once")
            return _Layout(names, delimiter, line[len(line.rstrip("\r\n")) :] or "\n")
    return None


def _is_comment(line: str, layout: _Layout | None) -> bool:
    """A row may start with a # too: in a column of the user's, or as a spreadsheet's #REF! or ####."""
    if not re.match(r'\s*"?#', line):
        return False
    if not layout or line.count(layout.delimiter) < len(REQUIRED_COLUMNS) - 1:
        return True
    return layout.columns[0] in COLUMNS and not re.match(r'\s*"?#(#+\W|[A-Z])', line)


class _Reader:
    """Reads a file's lines. Comments, empty rows and titles above the header are passed over."""

    def __init__(self, path: str) -> None:
        self.layout: _Layout | None = None
        self.lines_by_task: dict[str, list[Stats]] = {}
        self._path = path
        self._line_number = 0

    def read(self, data: bytes) -> None:
        """Reads whole lines that follow those read so far."""
        # Bytes that are not UTF-8 matter only in the cells that are used.
        lines = io.StringIO(data.decode("utf-8-sig", "surrogateescape"), newline="")
        with _field_limit_lock:
            # The limit belongs to the whole process, and is less than sinter's custom_counts may take.
            field_limit = csv.field_size_limit(sys.maxsize)
            try:
                self._read_lines(lines)
            except (ValueError, csv.Error) as error:
                raise ValueError(f"{self._path}:{self._line_number}: {error}") from None
            finally:
                csv.field_size_limit(field_limit)

    def _read_lines(self, lines: io.StringIO) -> None:
        first_title = None
        while line := lines.readline():
            self._line_number += 1
            if _is_comment(line, self.layout) or not line.strip(_DELIMITERS + ' "\r\n'):
                continue
            if layout := _layout_of(line):
                self.layout = layout
            elif self.layout:
                self._read_row(self.layout, line, lines)
            else:
                first_title = first_title or self._line_number
                # Counts that have lost their header are not a title.
                if re.match(r'\s*("?\d+"?\s*[,;\t|]\s*){3}', line):
                    break
        if first_title and not self.layout:
            self._line_number = first_title
            raise ValueError(f"the header must have the columns {', '.join(REQUIRED_COLUMNS)}, as UTF-8 text")

    def _read_row(self, layout: _Layout, first_line: str, later_lines: io.StringIO) -> None:
        # A quoted cell may have line breaks.
        lines = itertools.chain([first_line], later_lines)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        cells = [cell.strip() for cell in next(reader)]
        row = dict(zip(layout.columns, cells, strict=False))
        # Spreadsheets add and drop empty cells at the end of a line.
        if any(cells[len(layout.columns) :]) or not row.keys() >= set(REQUIRED_COLUMNS):
            raise ValueError(f"it has {len(cells)} fields, not {len(layout.columns)}")
        stats = stats_of(row, layout.delimiter)
        known = self.lines_by_task.setdefault(stats.strong_id, [])
        if known and known[0].metadata != stats.metadata:
            raise ValueError("an earlier line has this strong_id with other metadata")
        known.append(stats)
        if layout.delimiter != "," and re.search(r",\d+$", row["seconds"]):
            self.layout = replace(layout, decimal_mark=",")
        self._line_number += reader.line_num - 1

    def totals(self) -> dict[str, Stats]:
        return {strong_id: total(lines) for strong_id, lines in self.lines_by_task.items()}


def _is_cut_short(line: bytes, layout: _Layout | None) -> bool:
    """Says whether a last line is only the start of one that a sweep writes, and lacks some of its cells."""
    # After a power cut, a file may end in zeros where its last bytes never reached the disk.
    text = line.rstrip(b"\0").decode(errors="replace")
    if not text:
        return True
    if layout is None:
        return ",".join(COLUMNS).startswith(text) and text not in (
            ",".join(COLUMNS),
            ",".join(REQUIRED_COLUMNS),
        )
    delimiter = re.escape(layout.delimiter)
    cell = re.compile(f' *(?:"((?:[^"]+|"")*+)("?)|([^"{delimiter}]*))({delimiter}|$)')
    position = 0
    for index, column in enumerate(layout.columns):
        if not (found := cell.match(text, position)):
            return False
        quoted, closing_quote, plain, next_delimiter = found.groups()
        content = plain if quoted is None else quoted.replace('""', '"')
        # A quote at the very end may be the first of two, unless it follows the end of an object.
        is_finished = bool(next_delimiter or (closing_quote and content.endswith("}")))
        if not is_as_written(column, content, is_finished):
            return False
        if not next_delimiter:
            is_whole = is_as_written(column, content, is_finished=True) and closing_quote != ""
            lacks_content = not content and column in REQUIRED_COLUMNS
            return (
                lacks_content
                or not is_whole
                or not set(REQUIRED_COLUMNS).isdisjoint(layout.columns[index + 1 :])
            )
        position = found.end()
    return False


def _read(data: bytes, path: str) -> tuple[_Reader, bytes]:
    """Reads a file. Also returns its last line if that was cut short, and so does not count."""
    start_of_last = 1 + max(data.rfind(b"\n"), data.rfind(b"\r"))
    if last := data[start_of_last:]:
        reader = _Reader(path)
        with contextlib.suppress(ValueError):
            reader.read(data[:start_of_last])
            if _is_cut_short(last, reader.layout):
                return reader, last
    reader = _Reader(path)
    reader.read(data)
    return reader, b""


def read_csv(path: StrPath, /) -> list[Stats]:
    """Reads a file that `collect` or sinter wrote, and returns each task's totals in the file's order."""
    reader, _ = _read(Path(_checks.path("path", path)).read_bytes(), os.fspath(path))
    return list(reader.totals().values())


class Ledger:
    """A file that is open for appending, in this process alone."""

    def __init__(self, file: io.FileIO, path: str) -> None:
        self.path = path
        self._file = file
        try:
            # A lock of this kind does not pass to children, so it ends with the process.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"another sweep is writing to {path}") from None
        file.seek(0)
        data = file.readall()
        reader, cut_line = _read(data, path)
        self.totals: Mapping[str, Stats] = reader.totals()
        self._layout = reader.layout or _Layout()
        self._has_warned = False
        if cut_line:
            logging.getLogger("hugrun").warning(
                "hugrun: the last line of %s was cut short, and is dropped: %.200s",
                path,
                cut_line.rstrip(b"\0").decode(errors="replace"),
            )
            data = data.removesuffix(cut_line)
            file.truncate(len(data))
        if data.removeprefix(codecs.BOM_UTF8)[-1:] not in b"\r\n":
            self._write(self._layout.line_ending.encode())
        if not reader.layout:
            self._write(self._layout.line(COLUMNS))

    def _write(self, data: bytes) -> None:
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            error.filename = self.path
            raise

    def append(self, stats: Stats) -> None:
        if stats.custom_counts and "custom_counts" not in self._layout.columns and not self._has_warned:
            self._has_warned = True
            logging.getLogger("hugrun").warning(
                "hugrun: %s does not say which observables were wrong; add custom_counts to its header",
                self.path,
            )
        cells = cells_of(stats, self._layout.decimal_mark)
        self._write(self._layout.line(cells.get(name, "") for name in self._layout.columns))
