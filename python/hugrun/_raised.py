"""What Python code raises on a run's threads. A run carries only the message, which finds it again."""

import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from hugrun import _checks
from hugrun._errors import Error

Raised: TypeAlias = deque[tuple[str, BaseException]]

_listeners: dict[int, Raised] = {}


class Refusal(Exception):
    """A fault that hugrun itself has found, with its diagnostic's code. It needs no traceback."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Stopped(BaseException):
    """Raised within Python code that goes on after its run was stopped."""


def note(error: BaseException) -> tuple[str, str]:
    """`_core` calls this, for a code and a message."""
    if isinstance(error, Refusal):
        return error.code, _checks.printable(str(error))
    if isinstance(error, Error) and error.diagnostics:
        message = error.diagnostics[0].message
    else:
        if isinstance(error, Stopped):
            message = "it was still running when the run was stopped"
        else:
            message = "".join(traceback.format_exception_only(error)).strip()
        for frame in traceback.extract_tb(error.__traceback__)[-1:]:
            message += f" ({frame.filename}, line {frame.lineno})"
    message = _checks.printable(message)
    for raised in list(_listeners.values()):
        raised.appendleft((message, error))
    return "op-failed", message


@contextmanager
def listening() -> Iterator[Raised]:
    """Gathers the latest exceptions of every run, the newest first."""
    raised: Raised = deque(maxlen=1024)
    _listeners[id(raised)] = raised
    try:
        yield raised
    finally:
        del _listeners[id(raised)]


def cause_of(failure: str, raised: Raised) -> BaseException | None:
    return next((error for message, error in list(raised) if message in failure), None)
