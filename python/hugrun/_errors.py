"""Diagnostics and exceptions."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from hugrun._result import Result, Shot

E = TypeVar("E", bound=BaseException)


@dataclass(frozen=True)
class Diagnostic:
    """One fault of a program, or a warning. `str` gives what the command prints."""

    severity: str
    code: str
    message: str
    module: int | None
    function: str | None
    node: int | None
    op: str | None
    port: dict[str, str | int] | None = field(hash=False)
    expected: str | None
    found: str | None
    source: dict[str, str | int | None] | None = field(hash=False)
    hint: str | None
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class Error(RuntimeError):
    """A program cannot be read, is invalid or cannot run. `diagnostics` has every independent reason."""

    diagnostics: tuple[Diagnostic, ...] = ()


class RunError(Error):
    """A run ended early. `result` has the shots that finished."""

    result: Result


class Panic(RunError):
    """A shot panicked with this `code` and `message`. `shot` is what it had output by then."""

    code: int
    message: str
    shot: Shot


class Timeout(RunError):
    """A run passed its `timeout`."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run. `result` has the shots that finished."""

    result: Result


def having(error: E, **attributes: object) -> E:
    """Attributes that are set this way survive pickling, as a constructor's extra arguments would not."""
    vars(error).update(attributes)
    return error


def diagnostics_of(rows: Iterable[tuple[str, str]]) -> list[Diagnostic]:
    return [Diagnostic(**json.loads(fields), _text=text) for fields, text in rows]


def error_of(rows: Iterable[tuple[str, str]]) -> Error:
    """`_core` calls this for each C++ error."""
    diagnostics = tuple(diagnostics_of(rows))
    return having(Error("\n".join(map(str, diagnostics))), diagnostics=diagnostics)
