"""Where a configuration does not fit its program."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from hugrun._decoder_config import DecoderConfig, is_matching, load_config
from hugrun._decoder_model import Effect, either
from hugrun._decoders import Config
from hugrun._program import Program
from hugrun._qec.decodes import OBSERVABLES, Decodes, Request
from hugrun._qec.error_models import distinct_requests, faults_of
from hugrun._qec.parities import Parity, Span
from hugrun._qec.subject import Subject, Tags
from hugrun._source import Source
from hugrun._study import opened

_PRIOR_RATIO = 2
"""Decoders go by logarithms, so priors that are closer than this do no harm."""


def _of_sizes(config: DecoderConfig, request: Request, length: int) -> Iterator[str]:
    if request.size is None:
        yield f"bits are enqueued whose corrections are never read{request.place}"
    elif request.size not in (len(config.O), sum(map(bool, config.O))):
        yield f"the program reads {request.size} corrections, but O has {len(config.O)} rows{request.place}"
    if len(request.bits) % length:
        yield f"the program enqueues {len(request.bits)} bits, but D reads {length}{request.place}"
    elif missed := set(range(length, len(request.bits), length)) - set(request.ends):
        yield f"an enqueue overflows the buffer of {length} bits after bit {min(missed) - 1}{request.place}"


def _of_detectors(
    decodes: Decodes, request: Request, detectors: Sequence[Parity], rows: int, random: Container[Parity]
) -> Iterator[str]:
    for index, detector in enumerate(detectors):
        if detector in random or detector.value(decodes.noiseless):
            yield f"row {index % rows} of D is {'random' if detector in random else 1} without noise"
    for index, observable in enumerate(request.observables):
        if observable in random:
            yield f"observable {index} is random without noise"


def _of_faults(config: DecoderConfig, real: Mapping[Effect, float]) -> Iterator[str]:
    columns: list[tuple[list[int], list[int]]] = [([], []) for _ in range(config.faults)]
    for side, matrix in enumerate((config.H, config.O)):
        for row, faults in enumerate(matrix):
            for fault in faults:
                columns[fault][side].append(row)
    priors = list(config.args.get("error_rate_vec", ()))
    known: dict[Effect, tuple[int, float]] = {}
    for fault, (in_h, in_o) in enumerate(columns):
        first, prior = known.get(effect := (tuple(in_h), tuple(in_o)), (fault, 0))
        known[effect] = first, either(prior, priors[fault] if priors else 0)
    theirs = {
        detectors: observables for detectors, observables in real if (detectors, observables) not in known
    }
    for (detectors, observables), (fault, prior) in known.items():
        probability = real.get((detectors, observables))
        if probability is None and detectors in theirs:
            wanted = list(theirs.pop(detectors))
            real = {effect: each for effect, each in real.items() if effect != (detectors, tuple(wanted))}
            yield f"fault {fault} flips the observables {list(observables)}, but in the program {wanted}"
        elif probability is None and detectors:
            yield f"fault {fault}, which flips the detectors {list(detectors)}, is not the program's"
        elif probability and priors and not 1 / _PRIOR_RATIO <= prior / probability <= _PRIOR_RATIO:
            yield f"fault {fault} has the prior {prior:.3g}, but in the program {probability:.3g}"
    for (detectors, observables), probability in real.items():
        if (detectors, observables) not in known:
            yield (
                f"H lacks a fault of probability {probability:.3g} that flips the detectors "
                f"{list(detectors)} and the observables {list(observables)}"
            )


def _of_decoder(decodes: Decodes, config: DecoderConfig, decompose: bool | None) -> Iterator[str]:
    """Faults are compared only where all else fits."""
    requests = [request for request in decodes.requests if request.decoder == config.id]
    if not requests:
        yield "the program never calls it"
    length = 1 + max(map(max, config.D))
    splits = is_matching(config.type, config.args) if decompose is None else decompose
    detectors: dict[Request, list[Parity]] = {}
    for request in requests:
        yield from (found := list(_of_sizes(config, request, length)))
        if not found:
            starts = range(0, len(request.bits), length)
            detectors[request] = [
                request.sum(start + bit for bit in row) for start in starts for row in config.D
            ]
    random = decodes.random_among(detectors)
    fits = len(detectors) == len(requests)
    for request, own in detectors.items():
        yield from (found := list(_of_detectors(decodes, request, own, len(config.D), random)))
        fits = fits and not found and len(request.bits) == length
    if not fits:
        return
    for request, own in detectors.items():
        span = Span(own)
        for index, row in request.rows.items() if decodes.has_detectors else ():
            if span.terms_of(decodes.detectors[index]) is None:
                yield f"D lacks the program's detector {index}, of the bits {row}"
    distinct = distinct_requests(decodes, detectors)
    for request in distinct:
        if real := faults_of(decodes.annotated(detectors[request], request.observables), splits):
            where = f", in the decode{request.place}" if len(distinct) > 1 else ""
            yield from (sentence + where for sentence in _of_faults(config, real))


def check_config(
    program: Source | Program,
    config: Config,
    /,
    *,
    detectors: Tags | None = None,
    observables: Tags = OBSERVABLES,
    decompose: bool | None = None,
    **options: Any,
) -> list[str]:
    """Checks a decoder configuration against a program, and returns a sentence for each mismatch.

    Without noise, only the sizes and the matrix D are checked. The keywords are those of `configure`.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
        config: A configuration file, or `DecoderConfig` objects.
    """
    if isinstance(config, DecoderConfig):
        config = [config]
    configs = config if isinstance(config, list | tuple) else load_config(config)  # type: ignore[arg-type]
    decodes = Decodes(Subject.of(*opened(check_config, program, options)), detectors, observables)
    missing = {request.decoder for request in decodes.requests} - {each.id for each in configs}
    found = [f"decoder {id}: the program calls it, but the configuration lacks it" for id in sorted(missing)]
    found += (
        f"decoder {each.id}: {text}" for each in configs for text in _of_decoder(decodes, each, decompose)
    )
    return list(dict.fromkeys(found))
