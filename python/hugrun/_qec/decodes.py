"""What a program asks of its decoders, in terms of its circuit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hugrun import _checks, _core
from hugrun._qec.coordinates import Coordinates, detector_labels
from hugrun._qec.parities import Parity, Span
from hugrun._qec.subject import Subject, Tags, stim_source_of
from hugrun._stim_circuit import annotations_of, text_of
from hugrun._stim_observables import with_measured_observables
from hugrun._stim_program import has_exclusive_errors

if TYPE_CHECKING:
    import stim

DETECTORS = "detectors"
OBSERVABLES = "logical"


@dataclass(eq=False)
class Request:
    """The bits that a context enqueues for a decoder before it reads corrections, or gives them up."""

    decoder: int
    place: str
    bits: list[Parity] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """How many bits there are after each enqueue."""
    size: int | None = None
    """How many corrections are read. None if they never are."""
    observables: list[Parity] = field(default_factory=list)
    rows: dict[int, list[int]] = field(default_factory=dict)
    """The matrix D: the bits that each detector is the sum of, by its index among the program's detectors."""

    def sum(self, indices: Iterable[int]) -> Parity:
        return Parity.sum([self.bits[index] for index in indices])


def _without_annotations(text: str) -> stim.Circuit:
    import stim

    lines = (line for line in text.splitlines() if not line.startswith(("DETECTOR", "OBSERVABLE")))
    return stim.Circuit("\n".join(lines))


def _heralds_in(circuit: stim.Circuit) -> set[int]:
    """A traced circuit has MR for the heralds of leaks, and M for all other measurements."""
    names = [each.name for each in circuit for _ in range(each.num_measurements)]
    return {index for index, name in enumerate(names) if name == "MR"}


def _with_annotations(
    circuit: stim.Circuit, detectors: Sequence[Parity], observables: Sequence[Parity], labels: Sequence[str]
) -> stim.Circuit:
    import stim

    count = circuit.num_measurements
    names = ["DETECTOR" + label for label in labels or [""] * len(detectors)]
    names += (f"OBSERVABLE_INCLUDE({index})" for index in range(len(observables)))
    lines = (
        " ".join([name, *(f"rec[{index - count}]" for index in parity.measurements)])
        for name, parity in zip(names, [*detectors, *observables], strict=True)
    )
    return circuit + stim.Circuit("\n".join(lines))


class Decodes:
    """The requests of a program, and the circuit of the shots that pass all its checks at the first attempt.

    Attributes:
        requests: In the order in which their corrections are read.
        has_detectors: Whether the program says what its detectors are. If not, each enqueued bit is one.
        detectors: All of them, in order.
        labels: For each detector, its tag and its coordinates in Stim's syntax.
        noiseless: The outcomes of one shot without noise.
        checks: The parities that decide whether an attempt is accepted.
        heralds: The measurements that report leaks.
        notes: How the circuit differs from the program and its noise.
        original: The circuit that the program was made from, if that has the error model to use.
    """

    def __init__(
        self,
        subject: Subject,
        detectors: Tags | None,
        observables: Tags,
        coordinates: Coordinates | None = None,
    ) -> None:
        self.requests: list[Request] = []
        self.detectors: list[Parity] = []
        self.checks: list[Parity] = []
        self.notes: list[str] = []
        self.heralds: set[int] = set()
        self.original: stim.Circuit | None = None
        if detectors is None:
            detectors = [DETECTORS] if DETECTORS in _core.output_tags(subject.compiled) else []
        tags = _checks.tags("detectors", detectors), _checks.tags("observables", observables)
        source = stim_source_of(subject) if tags == ([], [OBSERVABLES]) else None
        self.has_detectors = bool(tags[0] or source)
        has_noise = "noise_model" in subject.keywords or any(subject.keywords.get("noise", {}).values())
        if source and source.decoder is not None and not has_noise:
            # The circuit has what a trace would lose: the tags of errors, and errors that exclude each other.
            self._read(source.circuit, source.decoder)
            self.original = source.circuit if coordinates is None else None
        elif source and source.decoder is not None and has_exclusive_errors(source.circuit):
            raise ValueError(
                "the Stim circuit has errors that exclude each other, as in PAULI_CHANNEL_2, "
                "ELSE_CORRELATED_ERROR or a heralded channel, so a decoder is configured for it only without "
                "further noise; write that noise into the circuit"
            )
        else:
            self._trace(subject, *tags)
        if source:
            (request,) = self.requests
            request.rows = dict(enumerate(annotations_of(source.circuit)[0]))
            self.detectors = [request.sum(row) for row in request.rows.values()]
        elif self.has_detectors:
            self._find_rows()
        self.labels = detector_labels(len(self.detectors), coordinates, source.circuit if source else None)

    def _read(self, circuit: stim.Circuit, decoder: int) -> None:
        """Finds the one request of a program from `program_from_stim`."""
        measured = with_measured_observables(circuit)
        self._circuit = self._with_rejected_faults = _without_annotations(text_of(measured))
        self.noiseless: list[bool] = measured.reference_sample().tolist()
        count = circuit.num_measurements
        bits = [Parity((index,), self.noiseless[index]) for index in range(count)]
        observables = [Parity.of(row) for row in annotations_of(measured)[1]]
        self.requests = [
            Request(decoder, "", bits, [*range(64, count, 64), count], len(observables), observables)
        ]

    def _trace(self, subject: Subject, detectors: list[str], observables: list[str]) -> None:
        traced = subject.ask(_core.trace_circuit, detectors, observables, True)
        text, self.notes, found, observed, calls, left_out, checks, with_rejected_faults = traced
        self._circuit = _without_annotations(text)
        self.heralds = _heralds_in(self._circuit) if "\nMR " in text else set()
        self._with_rejected_faults = _without_annotations(with_rejected_faults)
        self.noiseless = self._circuit.reference_sample().tolist()
        self.detectors = [Parity.of(*parity) for parity in found]
        self.checks = [Parity.of(*parity) for parity in checks]
        self._gather_requests(calls)
        wanted = sum(request.size or 0 for request in self.requests)
        if len(observed) != wanted:
            raise ValueError(
                f"the program reads {wanted} corrections, so it must output as many bits tagged "
                f"{' or '.join(observables)}, but it outputs {len(observed)}"
                + (f" before its circuit ends, where {left_out}" if left_out else "")
            )
        rest = iter(observed)
        for request in self.requests:
            request.observables = [Parity.of(*next(rest)) for _ in range(request.size or 0)]

    def _gather_requests(self, calls: Iterable[Any]) -> None:
        unread: dict[tuple[int, int], Request] = {}
        for kind, decoder, context, size, bits, place in calls:
            if kind == "enqueue":
                request = unread.setdefault((decoder, context), Request(decoder, place))
                for parity in (Parity.of(*bit) for bit in bits):
                    if not self.has_detectors:
                        request.rows[len(self.detectors)] = [len(request.bits)]
                        self.detectors.append(parity)
                    request.bits.append(parity)
                request.ends.append(len(request.bits))
            elif ended := unread.pop((decoder, context), None):
                ended.size = size if kind == "get_corrections" else None
                self.requests.append(ended)
        self.requests += unread.values()
        if not self.requests:
            raise ValueError("the program enqueues nothing for a decoder")

    def _find_rows(self) -> None:
        by_last_measurement = defaultdict(list)
        for index, detector in enumerate(self.detectors):
            if detector.measurements:
                by_last_measurement[detector.measurements[-1]].append(index)
        for request in self.requests:
            span = Span(request.bits)
            measurements = {measurement for bit in request.bits for measurement in bit.measurements}
            for index in sorted(
                index for each in measurements for index in by_last_measurement.get(each, ())
            ):
                if row := span.terms_of(self.detectors[index]):
                    request.rows[index] = row

    def annotated(
        self, detectors: Sequence[Parity], observables: Sequence[Parity], labels: Sequence[str] = ()
    ) -> stim.Circuit:
        """Returns the circuit, with these detectors and observables."""
        return _with_annotations(self._circuit, detectors, observables, labels)

    def before_checks(self, detectors: Sequence[Parity], observables: Sequence[Parity]) -> stim.Circuit:
        """Returns the circuit with the faults that are rejected too. The checks are its last detectors."""
        return _with_annotations(self._with_rejected_faults, [*detectors, *self.checks], observables, ())

    def random_among(self, detectors: Mapping[Request, Sequence[Parity]]) -> set[Parity]:
        """Returns the detectors and observables that vary without noise. One is missed once in 2^256."""
        import numpy as np

        parities = [each for request, own in detectors.items() for each in (*own, *request.observables)]
        sampler = self.annotated(parities, []).without_noise().compile_detector_sampler(seed=0)
        varies = np.bitwise_or.reduce(sampler.sample(256, bit_packed=True))
        return {parities[index] for index in np.flatnonzero(np.unpackbits(varies, bitorder="little"))}
