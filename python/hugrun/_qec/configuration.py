"""The configuration of `cudaq-qec` that a program needs."""

import logging
from collections.abc import Container, Mapping, Sequence
from typing import Any

from hugrun import _checks
from hugrun._decoder_config import DecoderConfig, model_of, padded
from hugrun._program import Program
from hugrun._qec.coordinates import Coordinates
from hugrun._qec.decodes import DETECTORS, OBSERVABLES, Decodes, Request
from hugrun._qec.error_models import distinct_requests, with_cancelling_pairs
from hugrun._qec.parities import Parity
from hugrun._qec.subject import Subject, Tags
from hugrun._source import Source
from hugrun._study import opened


def _require_quiet(
    decodes: Decodes, request: Request, detectors: Sequence[Parity], random: Container[Parity]
) -> None:
    """Raises `ValueError` unless each detector is 0 without noise, and each observable is certain."""
    for number, ((index, row), detector) in enumerate(zip(request.rows.items(), detectors, strict=True)):
        name = f"detector {index}" if decodes.has_detectors else f"enqueued bit {number}"
        if detector in random:
            hint = f"; a program that enqueues raw measurements must output its {DETECTORS!r}"
            raise ValueError(
                f"{name} is random even without noise{'' if decodes.has_detectors else hint}{request.place}"
            )
        if detector.value(decodes.noiseless):
            raise ValueError(
                f"{name} is 1 without noise, as the sum of the enqueued bits {row}, and D cannot "
                f"invert it; enqueue one of them inverted{request.place}"
            )
    for index, observable in enumerate(request.observables):
        if observable in random:
            raise ValueError(f"observable {index} is random even without noise{request.place}")


def _require_one_model(decodes: Decodes, id: int, detectors: Mapping[Request, Sequence[Parity]]) -> None:
    """Raises `ValueError` unless one configuration is right for all of a decoder's requests."""

    def shape(request: Request) -> object:
        return len(request.bits), request.size, list(request.rows.values())

    first = next(iter(detectors))
    for request in detectors:
        if shape(request) != shape(first):
            raise ValueError(
                f"decoder {id} is given other numbers of bits or observables, or other detectors, than the "
                f"first time; use another id{request.place}"
            )
    for other in distinct_requests(decodes, detectors, most=2)[1:]:
        raise ValueError(
            f"decoder {id} has one error model, but its decode {list(detectors).index(other)} has other "
            f"faults or priors than its first; use another id{other.place}\nthe first is{first.place}"
        )


def _configure_one(
    decodes: Decodes, id: int, type: str, args: Mapping[str, Any], decompose: bool | None
) -> DecoderConfig:
    requests = [request for request in decodes.requests if request.decoder == id and request.size is not None]
    if not requests:
        raise ValueError(f"the program never reads corrections of decoder {id}, and ids must count from 0")
    first = requests[0]
    if not first.rows:
        raise ValueError(f"no detector is a sum of the bits that are enqueued for decoder {id}{first.place}")
    detectors = {request: [request.sum(row) for row in request.rows.values()] for request in requests}
    random = decodes.random_among(detectors)
    for request, own in detectors.items():
        _require_quiet(decodes, request, own, random)
    _require_one_model(decodes, id, detectors)

    has_heralds = any(decodes.heralds.intersection(each.measurements) for each in detectors[first])
    if has_heralds and type == "pymatching" and not args:
        type = "pymatching-correlated"
        logging.getLogger("hugrun").warning("hugrun: decoder %d is %s, since it is given heralds", id, type)
    labels = [decodes.labels[index] for index in first.rows]
    circuit = decodes.original or decodes.annotated(detectors[first], first.observables, labels)
    model = with_cancelling_pairs(model_of(circuit, type, args, decompose), decodes, detectors[first], first)
    if not model.num_errors:
        raise ValueError(f"no fault flips a detector of decoder {id}; give the noise")
    rows = padded(list(first.rows.values()), len(first.bits))
    return DecoderConfig.from_model(model, rows, type, id=id, decompose=decompose, **args)


def configure_all(
    decodes: Decodes, decoder: str, args: Mapping[str, Any] | None, decompose: bool | None
) -> list[DecoderConfig]:
    decoder, args = _checks.text("decoder", decoder), _checks.by_name("decoder_args", args)
    served = {index for request in decodes.requests for index in request.rows}
    for index, detector in enumerate(decodes.detectors):
        if detector.measurements and index not in served:
            raise ValueError(f"detector {index} is no sum of the bits that are enqueued for one decode")
    count = 1 + max(request.decoder for request in decodes.requests)
    return [_configure_one(decodes, id, decoder, args, decompose) for id in range(count)]


def configure(
    program: Source | Program,
    /,
    decoder: str = "pymatching",
    *,
    decoder_args: Mapping[str, Any] | None = None,
    detectors: Tags | None = None,
    observables: Tags = OBSERVABLES,
    coordinates: Coordinates | None = None,
    decompose: bool | None = None,
    **options: Any,
) -> list[DecoderConfig]:
    """Derives a configuration for each `cudaq-qec` decoder that a program calls, from its gates and noise.

    If the program repeats a preparation until it passes a check, or exits when it does not, the error model
    is that of the accepted attempt.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        decoder: The type of decoder to use, such as "pymatching" or "nv-qldpc-decoder".
        decoder_args: The decoder's own settings, which become its `decoder_custom_args`. `error_rate_vec` is
            filled in for you.
        detectors: The tags of the outputs that are detectors. The default is "detectors". If the program has
            no such output, each bit that it enqueues is a detector.
        observables: The tags of the outputs that the corrections apply to, in the order in which the program
            reads the corrections. It may output them corrected or not.
        coordinates: A list of coordinates for each detector, in order. They go into the error model, for
            decoders such as Chromobius.
        decompose: Whether to split each fault into parts that flip at most two detectors. By default this is
            done if the decoder needs it.
        **options: `noise`, `noise_model`, `args` and `platform` as for `Program.run`, and the keywords of
            `load`.
    """
    subject = Subject.of(*opened(configure, program, options))
    decodes = Decodes(subject, detectors, observables, coordinates)
    if "noise_model" in subject.keywords:
        for note in decodes.notes:
            logging.getLogger("hugrun").warning("hugrun: %s", note)
    return configure_all(decodes, decoder, decoder_args, decompose)
