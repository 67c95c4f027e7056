"""The configuration of `cudaq-qec` that a program needs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from hugrun import _checks
from hugrun._decoder_config import DecoderConfig, derived, is_matching, padded
from hugrun._decoders import Problem
from hugrun._qec.decodes import DETECTORS, OBSERVABLES, Decodes, Effect, Request
from hugrun._qec.parities import Parity
from hugrun._qec.subject import Subject, Tags
from hugrun._source import Source, envelope_of


def _rows_of(decodes: Decodes, request: Request) -> dict[int, list[int]]:
    """D, by the index of a detector among the program's, or among the bits if those are the detectors."""
    if not decodes.detector_tags:
        return {index: [index] for index in range(len(request.bits))}
    found = enumerate(map(request.span.terms_of, decodes.detectors))
    return {index: row for index, row in found if row}


def _require_quiet(decodes: Decodes, request: Request, rows: Mapping[int, Sequence[int]]) -> list[Parity]:
    """Returns the detectors."""
    detectors = [request.sum(row) for row in rows.values()]
    noun = "detector" if decodes.detector_tags else "enqueued bit"
    names = [f"{noun} {index}" for index in rows] + [f"observable {i}" for i in range(request.size or 0)]
    for index in decodes.random_among([*detectors, *request.observables]):
        is_raw = index < len(rows) and not decodes.detector_tags
        hint = f"; a program that enqueues raw measurements must output its {DETECTORS!r}" if is_raw else ""
        raise ValueError(f"{names[index]} is random even without noise{hint}{request.place}")
    for name, detector, row in zip(names, detectors, rows.values(), strict=False):
        if detector.value(decodes.noiseless):
            raise ValueError(
                f"{name} is 1 without noise, as the sum of the enqueued bits {list(row)}, and D cannot "
                f"invert it; enqueue one of them inverted{request.place}"
            )
    return detectors


def _configure_one(
    decodes: Decodes, id: int, type: str, args: Mapping[str, Any], splits: bool
) -> DecoderConfig:
    """A decoder that is asked several times gets the mean of the times' models."""
    requests = [request for request in decodes.requests if request.decoder == id and request.size is not None]
    if not requests:
        raise ValueError(f"the program never reads corrections of decoder {id}, and ids must count from 0")
    first = requests[0]
    rows = list(_rows_of(decodes, first).values())
    if not rows:
        raise ValueError(f"no detector is a sum of the bits that are enqueued for decoder {id}{first.place}")
    priors: Counter[Effect] = Counter()
    for request in requests:
        own = _rows_of(decodes, request)
        if (len(request.bits), request.size, list(own.values())) != (len(first.bits), first.size, rows):
            raise ValueError(
                f"decoder {id} is given other numbers of bits or observables, or other detectors, than the "
                f"first time; use another id{request.place}"
            )
        priors.update(decodes.faults(request, _require_quiet(decodes, request, own), splits))
    if not priors:
        raise ValueError(f"no fault flips a detector of decoder {id}; give the noise")
    problem = Problem(
        [list(detectors) for detectors, _ in priors],
        [list(observables) for _, observables in priors],
        len(rows),
        len(first.observables),
        [prior / len(requests) for prior in priors.values()],
        "",
    )
    return derived(type, problem, padded(rows, len(first.bits)), dict(args), id)


def configure_all(
    decodes: Decodes, decoder: str, args: Mapping[str, Any] | None, decompose: bool | None
) -> list[DecoderConfig]:
    args = _checks.by_name("decoder_args", args)
    splits = is_matching(_checks.text("decoder", decoder), args) if decompose is None else decompose
    for index, detector in enumerate(decodes.detectors):
        if all(request.span.terms_of(detector) is None for request in decodes.requests):
            raise ValueError(f"detector {index} is no sum of the bits that are enqueued for one decode")
    count = 1 + max(request.decoder for request in decodes.requests)
    return [_configure_one(decodes, id, decoder, args, splits) for id in range(count)]


def configure(
    program: Source,
    /,
    decoder: str = "pymatching",
    *,
    decoder_args: Mapping[str, Any] | None = None,
    detectors: Tags | None = None,
    observables: Tags = OBSERVABLES,
    decompose: bool | None = None,
    **options: Any,
) -> list[DecoderConfig]:
    """The decoders of a program that calls `cudaq-qec`, with the matrices and priors that its noise gives.

    Args:
        program: A Guppy function, a package, the bytes of an envelope, or a path.
        decoder: The `type` of each.
        decoder_args: Their `decoder_custom_args`, beside `error_rate_vec`.
        detectors: The tags of the outputs that are detectors. By default that is "detectors" or, if the
            program has no such output, each enqueued bit is one.
        observables: The tags of the outputs that the corrections are for, in the order in which those are
            read. They may be output corrected or not.
        decompose: Whether to split each fault into parts that flip at most two detectors. By default, only
            for PyMatching.
        **options: `noise`, `args` and `platform` as for `Program.run`, and the keywords of `load`.
    """
    decodes = Decodes(Subject.of(envelope_of(program), options), detectors, observables)
    return configure_all(decodes, decoder, decoder_args, decompose)
