"""What the analyses share: loading a program, and running it so that it can be stopped."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from hugrun import _core, _options, _raised
from hugrun._errors import Error, Timeout
from hugrun._job import wait_for
from hugrun._load import program_of, recipe_of
from hugrun._program import Program
from hugrun._progress import Progress
from hugrun._run_options import raise_if_misused, run_options
from hugrun._shot_arguments import with_rows_marked
from hugrun._source import Envelope, Source

T = TypeVar("T")

OF_STUDY: _options.Rows = {
    **_options.rows_about("arguments", "simulation", "noise"),
    **{keyword: _options.ROWS[keyword] for keyword in ("threads", "timeout")},
}


def loaded(
    function: _options.Function,
    program: Source | Program,
    options: Mapping[str, Any],
    rows: _options.Rows,
    *,
    with_lines: bool = False,
) -> tuple[Program, dict[str, Any]]:
    """Checks the keywords that a function was given, and returns its program with those of the run."""
    keywords = _options.checked(function, options, rows, _options.OF_LOAD)
    ready = program_of(program, _options.only(keywords, _options.OF_LOAD), with_lines=with_lines)
    return ready, _options.only(keywords, rows)


def opened(
    function: _options.Function, program: Source | Program, options: Mapping[str, Any]
) -> tuple[Envelope, dict[str, Any]]:
    """Checks the keywords of a function of `hugrun.qec`, and returns the arguments of `Subject.of`."""
    keywords = _options.checked(function, options, _options.OF_EXPERIMENT, _options.OF_LOAD)
    recipe = recipe_of(program, _options.only(keywords, _options.OF_LOAD), with_lines=True)
    return recipe.envelope, {**keywords, **recipe.keywords}


class _Job(threading.Thread, Generic[T]):
    """Works on a thread of its own, which leaves the caller's free for signals."""

    answer: T | Exception
    delivered = 0

    def __init__(self, work: Callable[[_core.StopRequest], T]) -> None:
        super().__init__(daemon=True)
        self._work = work
        self._request = _core.StopRequest()
        self._done = threading.Event()
        self.was_cut_short = False
        self.start()

    def run(self) -> None:
        try:
            self.answer = self._work(self._request)
        except Exception as error:  # noqa: BLE001
            self.answer = error
        finally:
            self._done.set()

    def wait(self, seconds: float) -> bool:
        return self._done.wait(seconds)

    def stop(self) -> None:
        self.was_cut_short = not self._done.is_set()
        self._request.set()


def study(
    program: Program,
    question: Callable[..., T],
    keywords: Mapping[str, Any],
    *arguments: Any,
    progress: Progress | None = None,
) -> tuple[T, bool]:
    """Calls a function of `_core`. Returns its answer, perhaps partial, and whether Ctrl-C stopped it."""
    if "shots" in with_rows_marked(program._compiled, program._recipe, {"args": keywords.get("args", {})}):
        raise ValueError("only a run takes arguments that differ by shot; give one row of each array here")
    options = run_options(program._recipe, **keywords)
    if program._compiled.is_serial:
        options.threads = 1
    timeout = keywords.get("timeout", math.inf)
    with _raised.listening() as raised:
        job = _Job(lambda stop: question(program._compiled, options, stop, *arguments))
        is_interrupted = wait_for(job, timeout, progress)
    if not isinstance(job.answer, Exception):
        return job.answer, is_interrupted
    if is_interrupted:
        raise KeyboardInterrupt
    if job.was_cut_short:
        raise Timeout(f"timed out at {timeout:g} s") from job.answer
    if isinstance(job.answer, Error):
        raise_if_misused(program._recipe, job.answer)
    raise job.answer from _raised.cause_of(str(job.answer), raised)
