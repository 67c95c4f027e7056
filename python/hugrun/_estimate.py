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
    """A shot that fails if exactly these faults strike it.

    To replay it, give `trace` both members, with the estimate's `seed` and noise.
    """

    shot: int
    """The index of the shot."""
    faults: tuple[tuple[int, str], ...]
    """The site and the name of each fault."""


@dataclass(frozen=True)
class Estimate:
    """An estimate of the rate at which a program's shots fail, as `estimate` returns it."""

    rate: float
    """The fraction of shots that fail, among those that are not discarded."""
    low: float
    """The lower end of the rate's 95% confidence interval."""
    high: float
    """The upper end of that interval."""
    relative_error: float | None
    """The standard error divided by the rate, or None if no shot has failed."""
    discard_rate: float
    """The fraction of shots that are discarded."""
    shots: int
    """How many shots were run in all."""
    method: str
    """The method that gave the rate: "direct", "fault-count" or "splitting"."""
    seed: int
    """The seed that was given or drawn."""
    fewest_faults: int
    """The interval assumes that a shot cannot fail with fewer faults than this."""
    converged: bool
    """Whether the requested relative error was reached."""
    reason: str | None
    """Why the estimate has not converged, or None if it has."""
    example: FailingShot | None = field(repr=False)
    """The failure with the fewest faults that was seen, if there was any."""

    def __str__(self) -> str:
        rate = (
            f"{self.rate:.3g} ({self.low:.3g} to {self.high:.3g})" if self.rate else f"below {self.high:.3g}"
        )
        method = "direct sampling" if self.method == "direct" else self.method
        return f"{rate} by {method}, from {self.shots:,} shots" + (
            "" if self.converged else ", not converged"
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
    """An estimate ran out of shots or time before it reached the requested relative error."""

    estimate: Estimate
    """The estimate so far."""
    estimates: list[Any]
    """The estimates of all the tasks, if `qec.estimate` raised this."""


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
    """Estimates a program's failure rate, even one that is too small to sample directly.

    Raises `NotConverged` if it runs out of shots or time, and `ValueError` if the program has no noise or
    fails without it. After Ctrl-C, the exception's `estimate` is the estimate so far.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        tags: A shot fails if an output with one of these tags is not all zeros.
        discards: A shot is discarded if an output with one of these tags is not all zeros, or if it exits.
        relative_error: The standard error to reach, as a fraction of the rate, from 0.001 to 1. Halving it
            takes about four times as many shots.
        method: How to sample. With "auto", short trials show which of the other methods suits the program.
        max_shots: Gives up after this many shots. The default is 1e8, or `1e6 / relative_error**2` if that is
            more.
    """
    ready, given = loaded(estimate, program, options, _OF_ESTIMATE)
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
