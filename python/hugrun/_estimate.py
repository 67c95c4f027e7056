"""Estimating a failure rate that is too small to sample."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from hugrun import _checks, _core, _options, _progress
from hugrun._errors import Error, Interrupted, having
from hugrun._program import Program
from hugrun._source import Source
from hugrun._study import loaded, study

Method: TypeAlias = Literal["auto", "direct", "fault-count", "splitting"]

_OF_ESTIMATE = {
    "seed": _options.ROWS["seed"],
    **_options.rows_about("arguments", "simulation", "noise", "work", "time"),
}


@dataclass(frozen=True)
class FailingShot:
    """A shot that fails if exactly these faults strike it. `trace` replays it."""

    shot: int
    faults: tuple[tuple[int, str], ...]
    """The site and the name of each."""


@dataclass(frozen=True)
class Estimate:
    """The rate at which a program's shots fail, among those that are not discarded."""

    rate: float
    low: float
    high: float
    """`low` and `high` are the ends of the rate's 95% confidence interval."""
    relative_error: float | None
    """The standard error over the rate, or None if no shot has failed."""
    discard_rate: float
    shots: int
    """How many shots were run in all."""
    method: str
    seed: int
    fewest_faults: int
    """The interval takes it that a shot cannot fail with fewer faults than this."""
    converged: bool
    reason: str | None
    """Why it has not converged."""
    example: FailingShot | None = field(repr=False)
    """Of the failures that were seen, the one with the fewest faults."""

    def __str__(self) -> str:
        rate = (
            f"{self.rate:.3g} ({self.low:.3g} to {self.high:.3g})" if self.rate else f"below {self.high:.3g}"
        )
        return f"{rate} by {self.method}, from {self.shots:,} shots" + ", not converged" * (
            not self.converged
        )


def members_of(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Turns an estimate's JSON object into the arguments of its class."""
    numbers = {name: float(fields[name]) for name in ("rate", "low", "high", "discard_rate")}
    if example := fields["example"]:
        example = FailingShot(
            example["shot"], tuple((int(each["site"], 16), each["name"]) for each in example["faults"])
        )
    return {**fields, **numbers, "example": example}


def json_of(estimate: Estimate) -> str:
    """Returns the JSON object that the command prints, with the members of a subclass too."""
    fields = dict(vars(estimate))
    if example := estimate.example:
        faults = [{"kind": "fault", "name": name, "site": f"{site:016x}"} for site, name in example.faults]
        fields["example"] = {"shot": example.shot, "faults": faults}
    return json.dumps(fields)


class NotConverged(Error):
    """An estimate ended before it had the precision that was asked for. `estimate` is what it had by then.

    From a sweep, `estimates` has those of all the tasks.
    """

    estimate: Estimate
    estimates: list[Any]


class _EstimateProgress(_progress.Progress):
    """Shows the latest summary, which the estimate's own thread notes."""

    def __init__(self, label: str) -> None:
        super().__init__(0)
        self._label = label
        self._summary = ""

    def note(self, summary: str) -> None:
        self._summary = summary

    def show(self, finished: int, seconds: float) -> None:
        if seconds >= _progress.SECONDS_BEFORE_PROGRESS and self._summary:
            self.write(f"hugrun: {self._label}{self._summary} {_progress.times(seconds, 0)}")


@dataclass(frozen=True)
class Request:
    """All that an estimate needs besides its program. It can be sent to a worker."""

    tags: list[str]
    discards: list[str]
    relative_error: float
    method: str
    max_shots: int | None
    keywords: Mapping[str, Any]
    """The keywords of `run_options`, with the seed and any timeout."""

    def __post_init__(self) -> None:
        if not 0.001 <= _checks.real("relative_error", self.relative_error) <= 1:
            raise ValueError(f"relative_error must be from 0.001 to 1, not {self.relative_error}")
        _checks.one_of("method", self.method, dict.fromkeys(_core.estimate_methods))
        if self.max_shots is not None:
            _checks.whole("max_shots", self.max_shots, 1)

    def __call__(self, program: Program, shots: range, progress: _progress.Progress | None) -> Estimate:
        """Does the work on a cluster's worker. The range of shots means nothing here."""
        return self.run(program, progress=progress)

    def run(
        self, program: Program, *, label: str | None = None, progress: _progress.Progress | None = None
    ) -> Estimate:
        """Returns the estimate, converged or not. With a label, its progress is shown."""
        line = _EstimateProgress(label or "")
        answer, is_interrupted = study(
            program,
            _core.estimate,
            self.keywords,
            self.tags,
            self.discards,
            float(self.relative_error),
            _core.estimate_methods.index(self.method),
            None if self.max_shots is None else int(self.max_shots),
            line.note,
            progress=progress if label is None else line,
        )
        fields = json.loads(answer)
        if fields["reason"] and "timeout" in self.keywords and not is_interrupted:
            timed_out = f"it timed out at {self.keywords['timeout']:g} s"
            fields["reason"] = fields["reason"].replace("it was stopped", timed_out)
        found = Estimate(**members_of(fields))
        if is_interrupted:
            raise having(Interrupted(f"interrupted, with the estimate {found}"), estimate=found)
        return found


def _on_cluster(client: Any, program: Program, request: Request) -> Estimate:
    from hugrun._cluster import Cluster, require_unshared
    from hugrun._parcel import pack

    cluster = Cluster(client)
    require_unshared(program._compiled)
    future = cluster.deliver(pack(program._recipe, program._compiled), request)(range(0))
    try:
        while not future.done():
            cluster.wait([future])
    finally:
        future.cancel()
    return future.result()[0]


@_options.takes(_OF_ESTIMATE, _options.OF_LOAD)
def estimate(
    program: Source | Program,
    /,
    tags: str | Iterable[str],
    *,
    discards: str | Iterable[str] = (),
    relative_error: float = 0.1,
    method: Method = "auto",
    max_shots: int | None = None,
    **options: Any,
) -> Estimate:
    """Estimates a failure rate, which may be far too small to sample.

    Raises `NotConverged` if it runs out of shots or time, and `ValueError` if the program has no noise or
    fails without it.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, a path, or what `load` returned.
        tags: A shot fails if it outputs anything but zeros with one of these tags.
        discards: A shot is discarded if it does so with one of these, or if it exits.
        relative_error: The standard error to reach, as a share of the rate.
        method: By default, short trials of "direct", "fault-count" and "splitting" show which suits.
        max_shots: By default 10^8, and more for a relative error below 0.1.
    """
    ready, given = loaded("estimate()", program, options, _OF_ESTIMATE)
    keywords = {"seed": secrets.randbits(32), **given}
    client, is_shown = keywords.pop("client", None), keywords.pop("progress", _progress.is_watched())
    request = Request(
        _checks.tags("tags", tags),
        _checks.tags("discards", discards),
        relative_error,
        method,
        max_shots,
        keywords,
    )
    if client is None:
        found = request.run(ready, label="" if is_shown else None)
    else:
        found = _on_cluster(client, ready, request)
    if not found.converged:
        raise having(
            NotConverged(f"the estimate has not converged, since {found.reason}: {found}"), estimate=found
        )
    return found
