"""The shots of a run."""

from __future__ import annotations

import json
import operator
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, overload

from hugrun import _checks, _core, _decoder_report

if TYPE_CHECKING:
    import numpy as np
    from hugr.qsystem.result import QsysResult
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

Shot: TypeAlias = list[tuple[str, Any]]
"""The tag and the value of each output, in order."""
Outcome: TypeAlias = tuple[tuple[str, Hashable], ...]
"""A shot in a form that can be a key of a dict."""

_ROWS_PRINTED = 20
_BAR_WIDTH = 24


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def _is_state(tag: str, value: Any) -> bool:
    return tag.startswith("STATE:") and isinstance(value, list) and bool(value) and isinstance(value[0], list)


def _mixture(components: list[Any]) -> list[tuple[float, NDArray[np.complex128]]]:
    import numpy as np

    return [(probability, np.array(pairs).view(complex).ravel()) for probability, pairs in components]


def shot_at(shots: _core.Shots, index: int) -> Shot:
    entries = shots.entries(index, False)
    return [(tag, _mixture(value) if _is_state(tag, value) else value) for tag, value in entries]


def _label(outcome: Outcome) -> str:
    def spelt(value: Hashable) -> str:
        if isinstance(value, tuple) and value and all(isinstance(item, bool) for item in value):
            return "".join("01"[item] for item in value)
        return str(int(value)) if isinstance(value, bool) else json.dumps(value)

    return " ".join(f"{tag}={spelt(value)}" for tag, value in outcome) or "(no outputs)"


class Duration(NamedTuple):
    """How long a run's shots would take on the hardware, in seconds."""

    mean: float
    """The mean over the shots."""
    shortest: float
    """The time of the quickest shot."""
    longest: float
    """The time of the slowest shot."""


class Result(Sequence[Shot]):
    """The shots of a run, as a sequence. Printing it shows a histogram of the commonest outcomes.

    Each shot is a list of `(tag, value)` pairs, in the order in which the program output them. A tag may
    occur more than once. A shot ends with `("return", values)` if the program returned values, or with
    `("exit: MESSAGE", signal)` if it exited. The value of a state output is a list of `(probability,
    amplitudes)` pairs.
    """

    def __init__(self, shots: _core.Shots, seed: int, summary: _core.Summary) -> None:
        self._simulator = summary.simulator
        self._fidelity = summary.fidelity
        self._divergence = summary.divergence()
        self._decoders = _decoder_report.counts_of(summary)
        self._decoder_log = _decoder_report.log_of(summary)
        timed, total, shortest, longest = summary.durations
        self._duration = Duration(total / timed, shortest, longest) if timed else None
        self._shots = shots
        self._seed = seed

    @property
    def seed(self) -> int:
        """The seed that was given or drawn. Pass it as `seed` to get the same shots again."""
        return self._seed

    @property
    def simulator(self) -> str | None:
        """The simulator that ran, which is never `"auto"`. It is None if no shot used a qubit."""
        return self._simulator

    @property
    def fidelity(self) -> float | None:
        """The estimated fidelity of the worst shot if the run allowed truncation, and otherwise None."""
        return self._fidelity

    @property
    def divergence(self) -> str:
        """A report of where shots took different branches and had to be simulated apart."""
        return self._divergence

    @property
    def duration(self) -> Duration | None:
        """How long a shot would take on the hardware of the run's `noise_model`, or None without one."""
        return self._duration

    @property
    def decoders(self) -> list[_decoder_report.DecoderCounts]:
        """Statistics for each decoder of the `cudaq-qec` module that was called, in order of id."""
        return self._decoders

    @property
    def decoder_log(self) -> list[_decoder_report.DecoderCall]:
        """The decoder calls of the shots that the run listed in `logged_shots`, shot by shot."""
        return self._decoder_log

    @property
    def tags(self) -> list[str]:
        """The tags that the shots output, sorted."""
        return sorted({tag for tag, _, _ in self._shots.sites()})

    def __len__(self) -> int:
        return len(self._shots)

    @overload
    def __getitem__(self, index: int) -> Shot: ...
    @overload
    def __getitem__(self, index: slice) -> list[Shot]: ...
    def __getitem__(self, index: int | slice) -> Shot | list[Shot]:
        if isinstance(index, slice):
            return [shot_at(self._shots, i) for i in range(len(self))[index]]
        if isinstance(index, str):
            raise TypeError(f"a result is indexed by shot; for a tag, use column({index!r})")
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"there is no shot {index} among {len(self)}")
        return shot_at(self._shots, operator.index(index) % len(self))

    def column(self, tag: str) -> NDArray[Any]:
        """Returns all the outputs with this tag as a NumPy array, with a row for each output.

        If every shot outputs the tag once, row `i` belongs to shot `i`. Otherwise `column_shots` says which
        shot each row belongs to. Raises `KeyError` for an unknown tag, and `ValueError` if the outputs are
        states or differ in type or length.
        """
        import numpy as np

        site, dtype, length = self._site(tag)
        count, values = self._shots.values(site)
        return np.frombuffer(values, dtype).reshape(count if length is None else (count, length))

    def column_shots(self, tag: str) -> NDArray[np.int64]:
        """Returns, for each row of `column(tag)`, the position of its shot in this result."""
        import numpy as np

        return np.frombuffer(self._shots.owners(self._site(tag)[0]), np.int64)

    def _site(self, tag: str) -> tuple[int, str, int | None]:
        sites = [(i, kind, n) for i, (name, kind, n) in enumerate(self._shots.sites()) if name == tag]
        if not sites:
            raise self._unknown(tag)
        site, dtype, length = sites[0]
        if dtype is None or len(sites) > 1:
            forms = (f"{kind or 'state'}{'' if n is None else [n]}" for _, kind, n in sites)
            raise ValueError(f"the outputs tagged {tag!r} make no column: they are {' and '.join(forms)}")
        return site, dtype, length

    def _unknown(self, tag: str) -> KeyError:
        return KeyError(f"no output is tagged {tag!r}; the tags are {self.tags}")

    def counts(self, *tags: str) -> Counter[Outcome]:
        """Counts how often each distinct outcome occurs.

        An outcome is a tuple of `(tag, value)` pairs, in which arrays have become tuples.

        Args:
            *tags: If any are given, only the outputs with these tags make up an outcome.
        """
        counts: Counter[Outcome] = Counter()
        seen: set[str] = set()
        for first, count in self._shots.distinct([_checks.text("a tag", tag) for tag in tags] or None):
            entries = [entry for entry in self._shots.entries(first, False) if not tags or entry[0] in tags]
            seen.update(tag for tag, _ in entries)
            counts[_frozen(entries)] += count
        for tag in tags:
            if tag not in seen:
                raise self._unknown(tag)
        return counts

    def histogram(self, *tags: str, most: int = 32, axes: Axes | None = None) -> Axes:
        """Draws `counts` as a bar chart with Matplotlib, and returns the axes.

        Args:
            *tags: If any are given, only the outputs with these tags make up an outcome.
            most: How many outcomes get a bar of their own. The rarer ones share one bar.
            axes: The axes to draw on. By default a new figure is made.
        """
        from matplotlib import pyplot

        rows = self._rows(tags, _checks.whole("most", most, least=1))
        if axes is None:
            axes = pyplot.subplots(figsize=(6.4, 1 + len(rows) / 4), layout="constrained")[1]
        axes.barh(range(len(rows)), [count for _, count in rows])
        axes.set_yticks(range(len(rows)), [label for label, _ in rows], parse_math=False)
        axes.yaxis.set_inverted(True)
        axes.set_xlabel("shots")
        return axes

    def _rows(self, tags: Sequence[str], most: int) -> list[tuple[str, int]]:
        counts = self.counts(*tags)
        rows = [(_label(outcome), count) for outcome, count in counts.most_common(most)]
        if len(counts) > most:
            rows.append((f"({len(counts) - most:,} more)", len(self) - sum(count for _, count in rows)))
        return rows

    def to_qsys(self) -> QsysResult:
        """Converts the shots to the `QsysResult` that Selene would give.

        Bools become 0 and 1. States and returned values are left out.
        """
        from hugr.qsystem.result import QsysResult

        shots = (self._shots.entries(i, True) for i in range(len(self)))
        return QsysResult([[entry for entry in shot if not _is_state(*entry)] for shot in shots])

    def __str__(self) -> str:
        """The commonest outcomes, as a histogram in text."""
        rows = self._rows((), _ROWS_PRINTED)
        most = max((count for _, count in rows), default=0)
        return "\n".join(
            f"{count:{len(str(most))}}  {'#' * -(-_BAR_WIDTH * count // most):{_BAR_WIDTH}}  {label}"
            for label, count in rows
        )

    def __repr__(self) -> str:
        return f"<hugrun.Result: {len(self):,} shots, seed {self.seed}, tags {self.tags}>"
