"""Decoders from other packages, as the `cudaq-qec` module calls them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hugrun import _checks, _core
from hugrun._decoder_config import DecoderConfig, text_of
from hugrun._source import StrPath

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Packed: TypeAlias = NDArray[np.uint8]
    """A row of bytes for each shot, with the first bit lowest."""
    Decode: TypeAlias = Callable[[Packed], tuple[Packed, NDArray[np.bool_]]]
    """From detectors to observables, and whether each shot converged."""

Config: TypeAlias = StrPath | DecoderConfig | Sequence[DecoderConfig]
SinterDecoder: TypeAlias = Any

_MODULE = "cudaq-qec"


@dataclass(frozen=True)
class Problem:
    """`_core` makes these. The lists have an item for each fault, except `priors` if none are known."""

    detectors_of: list[list[int]]
    observables_of: list[list[int]]
    detectors: int
    observables: int
    priors: list[float]
    stim_dem: str


def configure(
    options: _core.ModuleOptions,
    configs: Mapping[str, Config] | None,
    decoders: Mapping[str, SinterDecoder] | None,
) -> None:
    files, text = {}, None
    for name, config in _checks.by_name("configs", configs).items():
        if name == _MODULE and isinstance(config, DecoderConfig | list | tuple):
            text = text_of([config] if isinstance(config, DecoderConfig) else config)
            files[name] = "<DecoderConfig>"
        else:
            files[name] = _checks.path(f"the configuration of {name}", config)
    options.configs = files
    given = dict(_checks.by_name("decoders", decoders))
    for name, decoder in given.items():
        if not hasattr(decoder, "compile_decoder_for_dem") and not hasattr(decoder, "decode_via_files"):
            raise TypeError(f"the decoder {name} must be a sinter.Decoder, not {decoder!r}")
    _core.set_guests(options, text, functools.partial(_make, given))


def _make(
    given: Mapping[str, SinterDecoder], type: str, problem: Problem, merge_strategy: str
) -> Callable[[bytes, int], tuple[bytes, bytes]] | str | None:
    """A function for batches, or the reason why the configuration is wrong, or None for an unknown type."""
    if type == "pymatching" and type not in given:
        if not importlib.util.find_spec("pymatching"):
            return "PyMatching is not installed; pip install 'hugrun[qec]' brings it"
        if wide := [fault for fault, row in enumerate(problem.detectors_of) if len(row) > 2]:
            return f"matching needs each fault to flip at most 2 detectors, but fault {wide[0]} flips more"
        try:
            return _on_words(_matching(problem, merge_strategy), problem)
        except ValueError as error:
            return f"PyMatching refuses it: {error}"
    decoder = given.get(type)
    if decoder is None and importlib.util.find_spec("sinter"):
        import sinter

        decoder = sinter.BUILT_IN_DECODERS.get(type)
    if decoder is None:
        return None
    if not problem.priors:
        return f"{type} needs each fault's probability: give error_rate_vec or stim_dem_path"
    return _on_words(_sinter(decoder, problem), problem)


def _on_words(decode: Decode, problem: Problem) -> Callable[[bytes, int], tuple[bytes, bytes]]:
    """The runtime pads each row to 64 bits, and calls from several threads."""
    import numpy as np

    lock = threading.Lock()
    width = (problem.observables + 7) // 8
    used = np.packbits(np.ones(problem.observables, bool), bitorder="little")

    def run(words: bytes, shots: int) -> tuple[bytes, bytes]:
        detectors = np.frombuffer(words, np.uint8).reshape(shots, -1)[:, : (problem.detectors + 7) // 8]
        with lock:
            flips, converged = decode(detectors.copy())
        if getattr(flips, "shape", None) != (shots, width) or flips.dtype != np.uint8:
            found = f"{flips.dtype} of shape {flips.shape}" if hasattr(flips, "shape") else repr(flips)
            raise ValueError(f"expected packed predictions, uint8 of shape {(shots, width)}, but got {found}")
        return np.pad(flips & used, ((0, 0), (0, -width % 8))).tobytes(), converged.tobytes()

    return run


def _matching(problem: Problem, merge_strategy: str) -> Decode:
    import numpy as np
    import pymatching
    from scipy.sparse import csc_matrix

    priors = np.array(problem.priors)
    kept = np.flatnonzero(priors) if problem.priors else np.arange(len(problem.detectors_of))

    def matrix(columns: list[list[int]], rows: int) -> Any:
        ones = [row for column in columns for row in column]
        starts = np.cumsum([0, *map(len, columns)])
        return csc_matrix((np.ones(len(ones), np.uint8), ones, starts), (rows, len(columns)))[:, kept]

    matching = pymatching.Matching.from_check_matrix(
        matrix(problem.detectors_of, problem.detectors),
        weights=np.log(1 / priors[kept] - 1) if problem.priors else None,
        faults_matrix=matrix(problem.observables_of, problem.observables),
        merge_strategy=merge_strategy.replace("_", "-"),
        use_virtual_boundary_node=True,
    )

    def decode(detectors: Packed) -> tuple[Packed, NDArray[np.bool_]]:
        try:
            flips = matching.decode_batch(detectors, bit_packed_shots=True, bit_packed_predictions=True)
            return flips, np.ones(len(detectors), bool)
        except ValueError as error:
            if "perfect matching" not in str(error):
                raise
        # One shot that no faults explain fails its whole batch.
        if len(detectors) == 1:
            return np.zeros((1, (problem.observables + 7) // 8), np.uint8), np.zeros(1, bool)
        halves = [decode(half) for half in np.array_split(detectors, 2)]
        return np.concatenate([half[0] for half in halves]), np.concatenate([half[1] for half in halves])

    return decode


def _error_model(problem: Problem) -> Any:
    import stim

    lines = [problem.stim_dem] if problem.stim_dem else [f"detector D{problem.detectors - 1}"]
    if not problem.stim_dem:
        if problem.observables:
            lines.append(f"logical_observable L{problem.observables - 1}")
        for prior, *rows in zip(problem.priors, problem.detectors_of, problem.observables_of, strict=True):
            targets = (f"{kind}{index}" for kind, row in zip("DL", rows, strict=True) for index in row)
            lines.append(f"error({prior!r}) {' '.join(targets)}")
    return stim.DetectorErrorModel("\n".join(lines).removeprefix("\ufeff"))


def _sinter(decoder: SinterDecoder, problem: Problem) -> Decode:
    import numpy as np

    model = _error_model(problem)
    compiled = None
    if hasattr(decoder, "compile_decoder_for_dem"):
        with contextlib.suppress(NotImplementedError):
            compiled = decoder.compile_decoder_for_dem(dem=model)

    def via_files(detectors: Packed) -> Packed:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            model.to_file(folder / "model.dem")
            detectors.tofile(folder / "detectors.b8")
            decoder.decode_via_files(
                num_shots=len(detectors),
                num_dets=problem.detectors,
                num_obs=problem.observables,
                dem_path=folder / "model.dem",
                dets_b8_in_path=folder / "detectors.b8",
                obs_predictions_b8_out_path=folder / "flips.b8",
                tmp_dir=folder,
            )
            return np.fromfile(folder / "flips.b8", np.uint8).reshape(len(detectors), -1)

    def decode(detectors: Packed) -> tuple[Packed, NDArray[np.bool_]]:
        converged = np.ones(len(detectors), bool)
        if compiled is None:
            return via_files(detectors), converged
        return compiled.decode_shots_bit_packed(bit_packed_detection_event_data=detectors), converged

    return decode
