"""Checking a program against every single fault."""

from dataclasses import dataclass, field
from typing import Any

from hugrun import _checks, _core
from hugrun._qec.subject import Subject, Tags
from hugrun._source import Source, envelope_of

_ANY_NOISE = dict.fromkeys(["p_1q", "p_2q", "p_meas", "p_init"], 0.001)


@dataclass(frozen=True)
class HarmfulFault:
    """A single fault that changed a chosen output. `str` gives what the command prints."""

    operation: str
    """A gate's name, or "reset" (an allocation too), "measure" or "noise"."""
    qubits: tuple[int, ...]
    paulis: str
    """A letter of IXYZ for each qubit. Empty if a measurement reports the wrong bit."""
    is_before: bool
    shot: int | None
    """A sampled fault-free shot in which it does harm, if there is one."""
    step: int
    """How many places for faults that shot passes first."""
    outcomes: str
    """If there is no such shot, this may be what the measurements report in a shot that it harms."""
    stack: tuple[tuple[str, str | None, int | None], ...]
    """Function, file and line, innermost first. Only a package from Guppy's debug mode has the last two."""
    effect: str
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class FaultReport:
    """What `check_faults` tried and found. `str` gives what the command prints."""

    faults: int
    paths: int
    """How many distinct paths the fault-free shots took."""
    trials: int
    discarded: int
    """How many of the trials were discarded."""
    harmful: list[HarmfulFault]
    not_covered: str | None
    """Why some outcomes of the measurements were not checked, or None if all were."""
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.harmful), self._summary])


def check_faults(
    program: Source,
    /,
    outputs: Tags,
    *,
    discards: Tags = (),
    shots: int = 1024,
    repeats: int = 32,
    seed: int = 0,
    threads: int | None = None,
    allow_incomplete: bool = False,
    **options: Any,
) -> FaultReport:
    """Finds the single faults that change a program's outputs, for any outcomes of its measurements.

    Raises `Error` if it finds none, but could not cover all the outcomes.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        outputs: The tags of the outputs that no fault should change. All fault-free shots must agree on them.
        discards: A shot that exits, or outputs anything but zeros with one of these tags, does no harm.
        shots: How many fault-free shots are sampled.
        repeats: In how many of them each fault is tried.
        seed: Of those shots.
        threads: By default, one per processor.
        allow_incomplete: Whether to return the report even if it is empty and does not cover all outcomes.
        **options: `args` and `platform` as for `Program.run`, and the keywords of `load`. The faults are
            those that `noise` or `noise_model` allows: by default, all of `p_1q`, `p_2q`, `p_meas` and
            `p_init`.
    """
    tags = _checks.tags("outputs", outputs), _checks.tags("discards", discards)
    default = {"noise": _ANY_NOISE} if options.get("noise_model") is None else {}
    subject = Subject.of(envelope_of(program, with_lines=True), default | options, True)
    faults, paths, trials, discarded, harmful, not_covered, summary = subject.ask(
        _core.check_single_faults,
        *tags,
        _checks.whole("repeats", repeats),
        bool(allow_incomplete),
        shots=shots,
        seed=seed,
        threads=threads,
    )
    found = [HarmfulFault(*row) for row in harmful]
    return FaultReport(faults, paths, trials, discarded, found, not_covered or None, summary)
