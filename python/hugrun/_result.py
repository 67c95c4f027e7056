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
Outcome: TypeAlias = tuple[tuple[str, Hashable], ...]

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
    shortest: float
    longest: float


class Result(Sequence[Shot]):
    """A sequence of shots, each a list of `(tag, value)` in program order. Tags may repeat.

    A shot may end with `("return", values)` or `("exit: MESSAGE", signal)`. A state output's value is a list
    of `(probability, amplitudes)`.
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
        """The seed that was given or drawn. It gives these shots again."""
        return self._seed

    @property
    def simulator(self) -> str | None:
        """The one that ran, which is never `"auto"`. It is None if no shot had a qubit."""
        return self._simulator

    @property
    def fidelity(self) -> float | None:
        """An estimate of the fidelity that the worst shot kept, if the run allowed truncation."""
        return self._fidelity

    @property
    def divergence(self) -> str:
        """For people: where groups of shots split, and what that cost."""
        return self._divergence

    @property
    def duration(self) -> Duration | None:
        """How long the shots would take, by the times of the run's `noise_model`. It is None without one."""
        return self._duration

    @property
    def decoders(self) -> list[_decoder_report.DecoderCounts]:
        """What each decoder of the `cudaq-qec` module did, if it was called, in order of id."""
        return self._decoders

    @property
    def decoder_log(self) -> list[_decoder_report.DecoderCall]:
        """The calls of decoders that the run's `logged_shots` made, shot by shot."""
        return self._decoder_log

    @property
    def tags(self) -> list[str]:
        """The tags of the outputs, sorted."""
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
        """Every output with this tag, in order, a row each. `column_shots` tells whose each is."""
        import numpy as np

        site, dtype, length = self._site(tag)
        count, values = self._shots.values(site)
        return np.frombuffer(values, dtype).reshape(count if length is None else (count, length))

    def column_shots(self, tag: str) -> NDArray[np.int64]:
        """For each row of `column(tag)`, the position of its shot in this result."""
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
        """How often each distinct shot occurs, as a tuple with tuples for lists. Tags narrow it."""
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
        """Draws the `most` commonest of `counts(*tags)` with Matplotlib, and the rest as one bar."""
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
        """As Selene would report them: bools are 0 and 1. States and returned values are left out."""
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
