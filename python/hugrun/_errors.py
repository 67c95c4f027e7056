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
    """One error or warning about a program. `str` gives the text that the command prints.

    A member that does not apply is None.
    """

    severity: str
    """Either "error" or "warning"."""
    code: str
    """A stable name for the kind of mistake, such as "type-mismatch"."""
    message: str
    """What is wrong."""
    module: int | None
    """The index of the HUGR module, in a package that has several."""
    function: str | None
    """The name of the function that contains the node."""
    node: int | None
    """The index of the node."""
    op: str | None
    """The name of the node's op."""
    port: dict[str, str | int] | None = field(hash=False)
    """The `direction` and the `offset` of the port."""
    expected: str | None
    """The type, row or kind that was expected."""
    found: str | None
    """The type, row or kind that was found."""
    source: dict[str, str | int | None] | None = field(hash=False)
    """The `file`, `line` and `column` in the source, if the program carries them."""
    hint: str | None
    """A suggestion for how to fix it."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class Error(RuntimeError):
    """A program cannot be read, is invalid or cannot run."""

    diagnostics: tuple[Diagnostic, ...] = ()
    """A diagnostic for each independent reason."""


class RunError(Error):
    """A run ended early.

    From `count`, `trace`, `qec.collect` and `qec.estimate`, an exception has the work so far under the name
    that the function describes, in place of `result`.
    """

    result: Result
    """The shots that finished."""


class Panic(RunError):
    """A shot panicked, which ends the run."""

    code: int
    """The panic's code. Guppy's `panic` gives 1001 by default."""
    message: str
    """The panic's message."""
    shot: Shot
    """What the shot had output before it panicked."""


class Timeout(RunError):
    """A run took longer than its `timeout`."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a run.

    From `count`, `trace`, `estimate`, `qec.collect` and `qec.estimate`, it has the work so far under the name
    that the function describes, in place of `result`.
    """

    result: Result
    """The shots that finished."""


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
