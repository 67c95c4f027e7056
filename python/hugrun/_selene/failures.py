"""Raises the exceptions that Selene would for a run that ended early."""

from pathlib import Path

from selene_sim.exceptions import SelenePanicError, SeleneRuntimeError, SeleneTimeoutError
from selene_sim.stack_trace import StackTrace, StackTraceEntry, Symbol

from hugrun._job import Outcome

RUNTIME_PANIC = 100001


def failure_of(outcome: Outcome) -> Exception | None:
    if outcome.interrupted:
        raise KeyboardInterrupt
    failure: Exception | None = None
    if outcome.timed_out:
        failure = SeleneTimeoutError("the shot did not finish in time")
    elif outcome.failure:
        failure = SeleneRuntimeError(str(outcome.failure) or "out of memory")
    elif panic := outcome.shots.panic():
        code, message, _, frames = panic
        # Selene counts columns from 0 and names no modules. There is no machine code to give an address in.
        symbols = [
            Symbol(max(column - 1, 0), line, file, name.rpartition(".")[2])
            for name, file, line, column in frames
        ]
        entries = [StackTraceEntry(Path(), 0, [symbol]) for symbol in symbols]
        stack = StackTrace(entries, symbolization_attempted=True)
        failure = SelenePanicError(message, code, stack_trace=stack)
    if failure:
        failure.__cause__ = outcome.cause
    return failure
