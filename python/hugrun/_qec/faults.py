"""Checking a program against every single fault."""

from dataclasses import dataclass, field
from typing import Any

from hugrun import _checks, _core
from hugrun._program import Program
from hugrun._qec.subject import Subject, Tags
from hugrun._source import Source
from hugrun._study import opened

_ANY_NOISE = dict.fromkeys(["p_1q", "p_2q", "p_meas", "p_init"], 0.001)


@dataclass(frozen=True)
class HarmfulFault:
    """A single fault that changed an output. `str` gives the text that the command prints."""

    operation: str
    """Where it strikes: a gate's name, "reset" (which includes allocations), "measure" or "noise"."""
    qubits: tuple[int, ...]
    """The operation's qubits. Each allocation takes the lowest free number."""
    paulis: str
    """One of I, X, Y and Z for each qubit. It is empty if a measurement reports the wrong bit."""
    is_before: bool
    """Whether it strikes before the operation, and not after it."""
    shot: int | None
    """The index of a sampled shot in which the fault does harm, or None if there is none."""
    step: int
    """How many places where faults can strike come before this one in that shot."""
    outcomes: str
    """If `shot` is None, this may give measurement outcomes for which the fault does harm, as 0s and 1s."""
    stack: tuple[tuple[str, str | None, int | None], ...]
    """The function, file and line of each call in progress, the innermost first.

    The file and the line are None if the program carries no source lines.
    """
    effect: str
    """What the fault led to, in words."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


@dataclass(frozen=True)
class FaultReport:
    """What `check_faults` tried and found. `str` gives the text that the command prints."""

    faults: int
    """How many distinct faults there are."""
    paths: int
    """How many distinct paths through the program the shots without faults took."""
    trials: int
    """How many shots were run with a fault."""
    discarded: int
    """How many of the trials were discarded."""
    harmful: list[HarmfulFault]
    """The faults that do harm. It is empty if none was found."""
    not_covered: str | None
    """Why some outcomes of the measurements were not checked, or None if all were."""
    _summary: str = field(repr=False)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.harmful), self._summary])


def check_faults(
    program: Source | Program,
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

    Raises `Error` if it finds no harmful fault, but could not cover all the outcomes.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        outputs: The tags of the outputs that no fault should change. All shots without faults must agree on
            them.
        discards: A fault does no harm if its shot exits, or if an output with one of these tags is not all
            zeros.
        shots: How many shots without faults to sample first.
        repeats: How many of those shots each fault is injected into.
        seed: The seed of the sampled shots.
        threads: How many threads run shots. By default there is one for each processor.
        allow_incomplete: Whether to return the report in place of raising that error.
        **options: `args` and `platform` as for `Program.run`, and the keywords of `load`. The faults are
            those that `noise` or `noise_model` allows. By default, they are all those of `p_1q`, `p_2q`,
            `p_meas` and `p_init`.
    """
    tags = _checks.tags("outputs", outputs), _checks.tags("discards", discards)
    envelope, keywords = opened(check_faults, program, options)
    default = {} if "noise_model" in keywords else {"noise": _ANY_NOISE}
    subject = Subject.of(envelope, default | keywords, True)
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
