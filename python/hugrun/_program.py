"""Running a program that is loaded."""

import math
import secrets
from typing import Unpack

from hugrun import _core, _decoder_report, _options, _progress
from hugrun._errors import Error, Interrupted, Panic, RunError, Timeout, having
from hugrun._job import Outcome, execute
from hugrun._keywords import RunKeywords
from hugrun._recipe import Recipe
from hugrun._result import Result, shot_at
from hugrun._run_options import raise_if_misused, run_options
from hugrun._shot_arguments import with_rows_marked


class Program:
    """A compiled program, as `load` returns it. Several threads may run it at once."""

    def __init__(self, compiled: _core.Program, recipe: Recipe) -> None:
        self._compiled = compiled
        self._recipe = recipe

    @_options.takes(_options.OF_RUN)
    def run(self, **given: Unpack[RunKeywords]) -> Result:
        """Runs the program and returns its shots.

        If the run ends early, it raises `Panic`, `Timeout`, another `RunError` or `Interrupted`. The
        exception's `result` has the shots that finished.
        """
        keywords = {"seed": secrets.randbits(63), **_options.checked("run()", given, _options.OF_RUN)}
        client, seconds = keywords.pop("client", None), keywords.pop("timeout", math.inf)
        keywords = with_rows_marked(self._compiled, self._recipe, keywords)
        options = run_options(self._recipe, **keywords)
        is_shown = keywords["progress"] if "progress" in keywords else _progress.is_watched()
        line = _progress.Progress(options.shots) if is_shown else None

        if client is None:
            outcome = execute(
                self._compiled, options, tags=keywords.get("tags"), timeout=seconds, progress=line
            )
        else:
            from hugrun._spread import spread

            outcome = spread(client, self._recipe, self._compiled, keywords, options, seconds, line)
        result = Result(outcome.shots, keywords["seed"], outcome.summary)
        _decoder_report.warn(result.decoders)
        self._raise_for(outcome, result, options.shots, seconds)
        return result

    def _raise_for(self, outcome: Outcome, result: Result, shots: int, timeout: float) -> None:
        tally = f"with {len(result):,} of {shots:,} shots finished"
        if outcome.interrupted:
            raise having(Interrupted(f"interrupted, {tally}"), result=result)
        if outcome.timed_out:
            raise having(Timeout(f"timed out at {timeout:g} s, {tally}"), result=result)
        if panic := outcome.shots.panic():
            code, message, description, _ = panic
            shot = shot_at(outcome.shots, len(result))
            raise having(
                Panic(description), result=result, code=code, message=message, shot=shot
            ) from outcome.cause
        if isinstance(failure := outcome.failure, Error):
            raise_if_misused(self._recipe, failure)
            error = having(RunError(f"{failure}\n  {tally}"), result=result, diagnostics=failure.diagnostics)
            raise error from outcome.cause
        if failure:
            raise having(RunError(f"out of memory, {tally}"), result=result)
