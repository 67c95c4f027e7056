"""Decoders from other packages, as the `cudaq-qec` module calls them."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import logging
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hugrun import _checks, _core
from hugrun._decoder_config import GRAPH_TYPES, MATRIX_TYPES, DecoderConfig, inner_type, text_of
from hugrun._decoder_model import Problem, stim_model_of
from hugrun._source import StrPath

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Packed: TypeAlias = NDArray[np.uint8]
    """A row of bytes for each shot, with the first bit lowest."""
    Decode: TypeAlias = Callable[[Packed], tuple[Packed, NDArray[np.bool_]]]
    """A function that maps detectors to observables, and says whether each shot converged."""

Config: TypeAlias = StrPath | DecoderConfig | Sequence[DecoderConfig]
"""A module's configuration file or, for `cudaq-qec`, the configurations of its decoders."""
SinterDecoder: TypeAlias = Any
"""A `sinter.Decoder`."""

_MODULE = "cudaq-qec"


_PACKAGES = {
    "chromobius": ("chromobius", "sinter_decoders"),
    "tesseract": ("tesseract_decoder", "make_tesseract_sinter_decoders_dict"),
}
"""For the first word of a type, the module that has such decoders, and its function that lists them."""


def configure(
    options: _core.ModuleOptions,
    configs: Mapping[str, Config] | None,
    decoders: Mapping[str, SinterDecoder] | None,
) -> None:
    given = dict(_checks.by_name("decoders", decoders))
    for name, decoder in given.items():
        if not hasattr(decoder, "compile_decoder_for_dem") and not hasattr(decoder, "decode_via_files"):
            raise TypeError(f"the decoder {name} must be a sinter.Decoder, not {decoder!r}")

    def reads_model(config: DecoderConfig) -> bool:
        type = inner_type(config.type, config.args)
        return type not in MATRIX_TYPES or type in given

    files, text = {}, None
    for name, config in _checks.by_name("configs", configs).items():
        if name == _MODULE and isinstance(config, DecoderConfig | list | tuple):
            text = text_of([config] if isinstance(config, DecoderConfig) else config, reads_model)
            files[name] = "<DecoderConfig>"
        else:
            files[name] = _checks.path(f"the configuration of {name}", config)
    options.configs = files
    _core.set_guests(options, text, functools.partial(_make, given))


def _make(
    given: Mapping[str, SinterDecoder], type: str, problem: Problem, merge_strategy: str
) -> Callable[[bytes, int], tuple[bytes, bytes]] | str | None:
    """A function for batches, or the reason why the configuration is wrong, or None for an unknown type."""
    if type in GRAPH_TYPES and type not in given:
        if not importlib.util.find_spec("pymatching"):
            return "PyMatching is not installed; pip install 'hugrun[qec]' brings it"
        if wide := [fault for fault, row in enumerate(problem.detectors_of) if len(row) > 2]:
            return f"matching needs each fault to flip at most 2 detectors, but fault {wide[0]} flips more"
        from hugrun._decoder_matching import Matching

        try:
            return _on_words(Matching(problem, merge_strategy), problem)
        except ValueError as error:
            return f"PyMatching refuses it: {error}"
    decoder = given[type] if type in given else _installed(type)
    if decoder is None or isinstance(decoder, str):
        return decoder
    if not problem.priors:
        return f"{type} needs each fault's probability: give error_rate_vec or stim_dem_path"
    has_model = (problem.whole or problem).stim_dem
    if type == "pymatching-correlated" and not has_model and problem.first_detector == 0:
        logging.getLogger("hugrun").warning(
            "hugrun: %s has only matrices, which hold no correlations, so it decodes as plain matching; "
            "make the configuration from the circuit again, or give it a stim_dem_path",
            type,
        )
    return _on_words(_sinter(decoder, problem), problem)


def _installed(type: str) -> SinterDecoder | str | None:
    """Returns the sinter decoder of this name, or what to install for it, or None for an unknown name."""
    if package := _PACKAGES.get(type.partition("-")[0]):
        module, function = package
        if not importlib.util.find_spec(module):
            return f"{type} is not installed; pip install {module.replace('_', '-')} brings it"
        return getattr(importlib.import_module(module), function)().get(type)
    if not importlib.util.find_spec("sinter"):
        return None
    import sinter

    return sinter.BUILT_IN_DECODERS.get(type)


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


def _sinter(decoder: SinterDecoder, problem: Problem) -> Decode:
    import numpy as np

    model = stim_model_of(problem)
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
