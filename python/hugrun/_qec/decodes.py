"""What a program asks of its decoders, in terms of its circuit."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from hugrun import _core
from hugrun._decoder_config import problem_of
from hugrun._qec.parities import Parity, Span, ones_of
from hugrun._qec.subject import Subject, Tags, tags_of

if TYPE_CHECKING:
    import stim

Effect: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]
"""The detectors and the observables that a fault flips."""

DETECTORS = "detectors"
OBSERVABLES = "logical"


@dataclass
class Request:
    """The bits that a context enqueues for a decoder before it reads corrections, or gives them up."""

    decoder: int
    place: str
    bits: list[Parity] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """How many bits there are after each enqueue."""
    size: int | None = None
    """Of the corrections. None if they are never read."""
    observables: list[Parity] = field(default_factory=list)

    @functools.cached_property
    def span(self) -> Span:
        return Span(self.bits)

    def sum(self, indices: Iterable[int]) -> Parity:
        return functools.reduce(operator.xor, (self.bits[index] for index in indices), Parity())


def either(a: float, b: float) -> float:
    """The probability that one of two independent faults happens, but not both."""
    return a + b - 2 * a * b


class Decodes:
    def __init__(self, subject: Subject, detectors: Tags | None, observables: Tags) -> None:
        import stim

        if detectors is None:
            detectors = [DETECTORS] if DETECTORS in _core.output_tags(subject.compiled) else []
        self.detector_tags = tags_of("detectors", detectors)
        tags = self.detector_tags, tags_of("observables", observables)
        text, _, found, observed, calls, left_out = subject.ask(_core.trace_circuit, *tags, True)
        lines = (line for line in text.splitlines() if not line.startswith(("DETECTOR", "OBSERVABLE")))
        self._circuit = stim.Circuit("\n".join(lines))
        self.noiseless = sum(1 << index for index, bit in enumerate(self._circuit.reference_sample()) if bit)
        """The outcomes of one shot, with a bit for each."""
        self.detectors = [Parity.of(*parity) for parity in found]
        self.requests: list[Request] = []
        open_: dict[tuple[int, int], Request] = {}
        for kind, decoder, context, size, bits, place in calls:
            if kind == "enqueue":
                if (decoder, context) not in open_:
                    self.requests.append(open_.setdefault((decoder, context), Request(decoder, place)))
                request = open_[decoder, context]
                request.bits += (Parity.of(*parity) for parity in bits)
                request.ends.append(len(request.bits))
            elif (ended := open_.pop((decoder, context), None)) and kind == "get_corrections":
                ended.size = size
                # Observables go with the reads in their order.
                self.requests.remove(ended)
                self.requests.append(ended)
        if not self.requests:
            raise ValueError("the program enqueues nothing for a decoder")
        wanted = sum(request.size or 0 for request in self.requests)
        if len(observed) != wanted:
            raise ValueError(
                f"the program reads {wanted} corrections, so it must output as many bits tagged "
                f"{' or '.join(tags[1])}, but it outputs {len(observed)}"
                + (f" before its circuit ends, where {left_out}" if left_out else "")
            )
        rest = iter(observed)
        for request in self.requests:
            request.observables = [Parity.of(*next(rest)) for _ in range(request.size or 0)]

    def _annotated(self, detectors: Sequence[Parity], observables: Sequence[Parity]) -> stim.Circuit:
        import stim

        count = self._circuit.num_measurements
        names = ["DETECTOR"] * len(detectors) + [f"OBSERVABLE_INCLUDE({i})" for i in range(len(observables))]
        lines = (
            " ".join([name, *(f"rec[{index - count}]" for index in ones_of(parity.measurements))])
            for name, parity in zip(names, [*detectors, *observables], strict=True)
        )
        return self._circuit + stim.Circuit("\n".join(lines))

    def random_among(self, parities: Sequence[Parity]) -> list[int]:
        """The indices of those that vary without noise. One is missed once in 2^256."""
        sampler = self._annotated(parities, []).without_noise().compile_detector_sampler(seed=0)
        return [int(index) for index in sampler.sample(256).any(axis=0).nonzero()[0]]

    def faults(self, request: Request, detectors: Sequence[Parity], splits: bool) -> dict[Effect, float]:
        """With their probabilities. Those that flip no detector are left out, since no decoder can help."""
        problem = problem_of(self._annotated(detectors, request.observables), splits)
        found: dict[Effect, float] = {}
        for prior, *rows in zip(problem.priors, problem.detectors_of, problem.observables_of, strict=True):
            if rows[0]:
                effect = tuple(rows[0]), tuple(rows[1])
                found[effect] = either(found.get(effect, 0), prior)
        return found
