"""Running one shot again, to see what happened in it."""

import functools
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, overload

from hugrun import _checks, _core, _options
from hugrun._errors import Interrupted, RunError, Timeout, having
from hugrun._program import Program
from hugrun._source import Source, StrPath
from hugrun._study import OF_STUDY, loaded, study

Kind: TypeAlias = Literal["allocate", "gate", "fault", "measure", "reset", "free", "call", "output", "end"]

_OF_TRACE = {**OF_STUDY, "expect": _options.ROWS["expect"]}


@dataclass(frozen=True)
class Event:
    """One thing that happened in a shot. `str` gives the line that the command prints."""

    kind: Kind
    """What kind of event it is."""
    name: str
    """The gate, op, function or tag, a fault such as "XZ" or "flip", or "return", "exit" or "panic"."""
    qubits: tuple[int, ...]
    """The qubits that it acts on. Each allocation takes the lowest free number."""
    value: Any = field(hash=False)
    """A gate's angles in half-turns, a measurement's outcome, a call's results or an output's value.

    At the end of the shot, it is the returned values or the code of the exit or panic.
    """
    source: str | None
    """The place in the source as `file:line`, if the program carries source lines."""
    cause: str | None = None
    """For a fault, the noise that caused it."""
    site: int | None = None
    """For a fault of the noise, a number that identifies the place in the shot where it struck."""
    stack: tuple[tuple[str, str | None], ...] = ()
    """For a fault, the function and the source line of each call in progress, the innermost first."""
    arguments: list[Any] | None = field(default=None, hash=False)
    """The arguments of a call."""
    message: str | None = None
    """The message of an exit or a panic."""
    _text: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._text


def _event_of(line: str, text: str) -> Event:
    fields = json.loads(line)
    fields["qubits"] = tuple(fields["qubits"])
    fields["stack"] = tuple(map(tuple, fields.get("stack", ())))
    if "site" in fields:
        fields["site"] = int(fields["site"], 16)
    return Event(**fields, _text=text)


class Trace(Sequence[Event]):
    """The events of one shot as a sequence, which `trace` returns.

    Printing it lists the events, and a notebook draws it as a circuit.
    """

    def __init__(self, traced: _core.ShotTrace, seed: int, shot: int) -> None:
        self._traced = traced
        self.seed = seed
        """The seed of the run that the shot is from."""
        self.shot = shot
        """The index of the shot."""
        self.notes = traced.notes
        """What you should know about this trace, such as how many faults were removed."""

    # A shot that was stopped may have millions of events, which would take far longer than the trace did.
    @functools.cached_property
    def events(self) -> list[Event]:
        """All the events, in order."""
        return self[:]

    @property
    def faults(self) -> list[Event]:
        """The faults that the noise caused. Pass them to `trace` as `faults` to make them strike again."""
        return [event for event in self.events if event.site is not None]

    @property
    def outputs(self) -> list[tuple[str, Any]]:
        """The tag and the value of each output."""
        return [(event.name, event.value) for event in self.events if event.kind == "output"]

    def svg(self) -> str:
        """Returns an SVG drawing of the shot as a circuit, with its faults marked."""
        return self._traced.svg()

    _repr_svg_ = svg

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        return _event_of(*self._traced.line(chosen))

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self._traced)

    def __str__(self) -> str:
        return "\n".join(map(str, self.events))

    def __repr__(self) -> str:
        return f"<Trace of shot {self.shot}, seed {self.seed}: events={len(self)}, faults={len(self.faults)}>"


def _listed(faults: Iterable[Event | tuple[int, str]] | StrPath) -> list[tuple[int, str]]:
    if isinstance(faults, str | os.PathLike):
        return _core.read_faults(Path(faults).read_bytes(), os.fspath(faults))
    listed = []
    for fault in _checks.several("faults", faults):
        if isinstance(fault, Event):
            if fault.site is not None:
                listed.append((fault.site, fault.name))
        elif isinstance(fault, tuple | list) and len(fault) == 2:
            listed.append(
                (_checks.whole("a fault's site", fault[0]), _checks.text("a fault's name", fault[1]))
            )
        else:
            raise TypeError(f"each of faults must be an event or a site and a name, not {fault!r}")
    return listed


@_options.takes(_OF_TRACE, _options.OF_LOAD)
def trace(
    program: Source | Program,
    /,
    *,
    seed: int,
    shot: int = 0,
    shrink: str | Iterable[str] = (),
    discards: str | Iterable[str] = (),
    faults: Iterable[Event | tuple[int, str]] | StrPath | None = None,
    output: StrPath | None = None,
    **options: Any,
) -> Trace:
    """Runs one shot of an earlier run again, and returns everything that happened in it.

    Give it the same options as that run. The shots before it are not run. A shot that panics is traced like
    any other. If the shot is stopped, the exception's `trace` has its events so far.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        seed: The seed of the run that the shot is from.
        shot: The shot's index in that run.
        shrink: Removes the faults that the shot does not need in order to fail. It fails if an output with
            one of these tags is not all zeros. Raises `ValueError` if the shot does not fail, or fails
            without any fault.
        discards: While faults are removed, the outputs with these tags must stay all zeros.
        faults: Applies exactly these faults, in place of random ones. Give events of a trace, pairs of a site
            and a name, or a file that `hugrun trace --format jsonl` wrote.
        output: An SVG file in which to draw the shot as a circuit.
    """
    tags = _checks.tags("shrink", shrink), _checks.tags("discards", discards)
    which = {"seed": _checks.whole("seed", seed), "shot_offset": _checks.whole("shot", shot)}
    listed = None if faults is None else _listed(faults)
    program, keywords = loaded(trace, program, options, _OF_TRACE, with_lines=True)
    traced, is_interrupted = study(program, _core.trace_shot, keywords | which, listed, *tags)
    found = Trace(traced, which["seed"], which["shot_offset"])
    if output is not None:
        _core.replace_file(_checks.path("output", output), found.svg().encode())
    if is_interrupted:
        raise having(Interrupted(f"interrupted, after {len(found):,} events"), trace=found)
    if traced.is_complete:
        return found
    if len(found) >= _core.most_trace_events():
        raise having(RunError(f"the shot had not ended after {len(found):,} events"), trace=found)
    raise having(Timeout(f"timed out at {keywords['timeout']:g} s, after {len(found):,} events"), trace=found)
