"""What the decoders did in a run."""

import logging
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field

from hugrun import _core


@dataclass(frozen=True)
class DecoderCounts:
    """Statistics of one decoder, over the shots that finished."""

    id: int
    """The decoder's id."""
    decodes: int
    """How many times it decoded."""
    unconverged: int
    """How many decodes gave a correction that does not explain the detectors that fired."""
    early_reads: int
    """How often corrections were read while enqueued bits were still waiting to be decoded."""
    leftovers: int
    """How often enqueued bits were never decoded, because the decoder was reset or its context ended."""
    excess_bits: int
    """How many calls of `enqueue_syndromes` had bits set beyond their stated size."""


@dataclass(frozen=True)
class Decode:
    """What a decoder saw and found in one decode. Each list has indices in ascending order."""

    detectors: list[int]
    """The detectors that fired."""
    faults: list[int] | None
    """The faults that the decoder chose, or None if it gives only the observables."""
    observables: list[int]
    """The observables that the correction flips."""
    converged: bool
    """Whether the correction explains the detectors that fired."""


@dataclass(frozen=True)
class DecoderCall:
    """One call of the `cudaq-qec` module. `str` gives what the command prints."""

    shot: int
    """The index of the shot that made the call."""
    function: str
    """The name of the module's function."""
    arguments: list[int]
    """The arguments of the call."""
    result: int | None
    """What the function returned, or None if it returns nothing."""
    decode: Decode | None
    """The decode that ran because this call filled the decoder's buffer, or None."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def counts_of(summary: _core.Summary) -> list[DecoderCounts]:
    return [DecoderCounts(*row) for row in _core.decoder_counts(summary)]


def log_of(summary: _core.Summary) -> list[DecoderCall]:
    return [
        DecoderCall(shot, function, arguments, result, Decode(*decode) if decode else None, text)
        for shot, function, arguments, result, decode, text in _core.decoder_log(summary)
    ]


def total(parts: Iterable[DecoderCounts]) -> list[DecoderCounts]:
    """Adds up each decoder's counts over several runs."""
    rows: dict[int, list[tuple[int, ...]]] = {}
    for counts in parts:
        rows.setdefault(counts.id, []).append(astuple(counts)[1:])
    return [DecoderCounts(id, *map(sum, zip(*rows[id], strict=True))) for id in sorted(rows)]


def warn(decoders: Iterable[DecoderCounts], place: str = "") -> None:
    for counts in decoders:
        for warning in _core.decoder_warnings(astuple(counts)):
            logging.getLogger("hugrun").warning("hugrun: %s%s", place, warning)
