"""The configuration of one decoder, and how it is derived from a Stim error model."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from hugrun import _checks, _core, _decoder_yaml
from hugrun._decoder_model import Problem
from hugrun._source import StrPath

if TYPE_CHECKING:
    import stim

Rows: TypeAlias = Sequence[Sequence[int]]
"""A sparse matrix of bits: for each row, the columns that hold a 1."""

_TABLES = "single_error_lut", "single_error_lut_example", "multi_error_lut"
GRAPH_TYPES = "pymatching", "nv-fusion-decoder"
"""CUDA-Q QEC's types whose faults may flip at most two detectors."""
MATRIX_TYPES = *_TABLES, *GRAPH_TYPES, "nv-qldpc-decoder"
"""The types that read only matrices and priors. Every other one is given a Stim error model."""
_SINTER_GRAPH_TYPES = "pymatching-correlated", "fusion_blossom"
_HYPERGRAPH_TYPES = "chromobius", "tesseract", "hypergraph_union_find", "mw_parity_factor"
"""The first words of those types that take a model's errors whole."""


@dataclass(frozen=True, repr=False)
class DecoderConfig:
    """The configuration of one decoder of the `cudaq-qec` module.

    The matrices are sparse: each row is a list of the columns that hold a 1.

    Attributes:
        type: The type of decoder, such as "nv-qldpc-decoder", "pymatching" or "multi_error_lut".
        H: For each detector, the faults that flip it.
        O: For each observable, the faults that flip it.
        D: For each detector, the enqueued bits whose parity it is. The decoder runs once the highest of these
            bits has been enqueued. A bit that is listed twice cancels, but is still waited for.
        faults: The number of faults, which is the number of columns of H and O.
        args: The decoder's own settings, its `decoder_custom_args`. Among them, `error_rate_vec` gives the
            probability of each fault.
        id: The number by which the program calls this decoder.
        model: The text of the Stim error model that H, O and the probabilities were derived from, with its
            decompositions, coordinates and tags. It is empty if the matrices were given directly.
    """

    type: str
    H: Rows
    O: Rows  # noqa: E741
    D: Rows
    faults: int
    args: Mapping[str, Any] = field(default_factory=dict)
    id: int = 0
    model: str = ""

    def __repr__(self) -> str:
        sizes = f"{self.faults:,} faults, {len(self.H):,} detectors, {len(self.O):,} observables"
        return f"<hugrun.decoding.DecoderConfig {self.id}: {self.type}, {sizes}>"

    @property
    def detector_error_model(self) -> stim.DetectorErrorModel | None:
        """`model` as Stim's object, or None if it is empty."""
        import stim

        return stim.DetectorErrorModel(self.model) if self.model else None

    @classmethod
    def from_model(
        cls,
        model: stim.DetectorErrorModel | StrPath,
        D: Rows,
        /,
        type: str = "pymatching",
        *,
        id: int = 0,
        decompose: bool | None = None,
        **args: Any,
    ) -> DecoderConfig:
        """Makes the configuration of a decoder for a Stim error model, which it keeps as it is.

        Args:
            model: A detector error model, or its file.
            D: For each of its detectors, the enqueued bits whose parity it is.
            type: The type of decoder.
            id: The number by which the program calls this decoder.
            decompose: Whether H has a column for each part of a decomposed error, and not for the whole
                error. By default, only for the decoders that need a graph.
            **args: The decoder's own settings. `error_rate_vec` is filled in for you.
        """
        import stim

        if isinstance(model, stim.DetectorErrorModel):
            text, subject = str(model), "the error model"
        else:
            subject = _checks.path("a model that is no stim.DetectorErrorModel", model)
            text = Path(subject).read_text("utf-8-sig", "backslashreplace").rstrip()
        config = _derived(text, subject, _checks.several("D", D), type, args, id, decompose)
        if not any(config.H):
            raise ValueError(f"no error of {subject} flips a detector")
        if len(config.D) != len(config.H):
            raise ValueError(f"D has {len(config.D)} rows, but {subject} has {len(config.H)} detectors")
        return config

    @classmethod
    def from_stim(
        cls,
        circuit: stim.Circuit | StrPath,
        /,
        type: str = "pymatching",
        *,
        id: int = 0,
        detectors: Iterable[int] | None = None,
        decompose: bool | None = None,
        **args: Any,
    ) -> DecoderConfig:
        """Makes the configuration for a program that enqueues all of a noisy circuit's measurements.

        Args:
            circuit: A Stim circuit, or its file. The program must enqueue the measurements in the same order.
            type: The type of decoder.
            id: The number by which the program calls this decoder.
            detectors: The indices of the detectors that the decoder sees. By default it sees all.
            decompose: Whether Stim decomposes each error into parts that flip at most two detectors. By
                default it does for matching, and tries to for a sinter decoder that hugrun does not know.
            **args: The decoder's own settings. `error_rate_vec` is filled in for you.
        """
        from hugrun._stim_circuit import annotations_of, circuit_of, with_detectors

        circuit = circuit_of(circuit)
        if detectors is not None:
            circuit = with_detectors(circuit, _checks.several("detectors", detectors))
        if not circuit.num_detectors:
            raise ValueError("the circuit has no detectors")
        text = str(model_of(circuit, type, args, decompose))
        parities, _ = annotations_of(circuit)
        rows = padded(parities, circuit.num_measurements)
        config = _derived(text, "the circuit's error model", rows, type, args, id, decompose)
        if not config.faults:
            raise ValueError("the circuit has no noise that flips a detector or an observable")
        reference = circuit.reference_sample()
        if odd := [index for index, row in enumerate(parities) if reference[row].sum() % 2]:
            logging.getLogger("hugrun").warning(
                "hugrun: detector %d is 1 without noise, so the program must add the circuit's "
                "reference_sample() to the bits that it enqueues, as program_from_stim's does",
                odd[0],
            )
        return config


def inner_type(type: str, args: Mapping[str, Any]) -> str:
    """Returns the type that does the decoding, which for a sliding window is the one inside it."""
    return _checks.text("a decoder's type", args.get("inner_decoder_name", type))


def is_matching(type: str, args: Mapping[str, Any]) -> bool:
    """Returns whether the decoder's faults are by default the parts of the errors.

    sinter's matching decoders read the decompositions themselves, but a window must commit to each part on
    its own.
    """
    inner = inner_type(type, args)
    return inner in GRAPH_TYPES or (inner != type and inner in _SINTER_GRAPH_TYPES)


def model_of(
    circuit: stim.Circuit, type: str, args: Mapping[str, Any], decompose: bool | None
) -> stim.DetectorErrorModel:
    """Returns a circuit's error model, decomposed if the decoder needs that or `decompose` says so."""

    def model(decomposes: bool) -> stim.DetectorErrorModel:
        return circuit.detector_error_model(decompose_errors=decomposes, approximate_disjoint_errors=True)

    inner = inner_type(type, args)
    if decompose is not None:
        return model(decompose)
    if inner in GRAPH_TYPES or inner in _SINTER_GRAPH_TYPES:
        return model(True)
    if inner in MATRIX_TYPES or inner.partition("-")[0] in _HYPERGRAPH_TYPES:
        return model(False)
    # This is what sinter gives every decoder.
    try:
        return model(True)
    except ValueError:
        return model(False)


def problem_of(circuit: stim.Circuit, splits: bool) -> Problem:
    model = circuit.detector_error_model(decompose_errors=splits, approximate_disjoint_errors=True)
    return _core.read_error_model(str(model), "the circuit's error model", splits)


def _derived(
    model: str, subject: str, parities: Rows, type: str, args: dict[str, Any], id: int, splits: bool | None
) -> DecoderConfig:
    problem = _core.read_error_model(model, subject, is_matching(type, args) if splits is None else splits)
    return _config(type, problem, _fault_order(problem, type, args), parities, args, id, model)


def _fault_order(problem: Problem, type: str, args: Mapping[str, Any]) -> Sequence[int]:
    """Chooses and orders the columns of H, so that CUDA-Q QEC takes them and blames the likelier faults."""
    inner, priors, detectors_of = inner_type(type, args), problem.priors, problem.detectors_of
    order = list(range(len(priors)))
    if inner in _TABLES:
        # Among equals, a table takes the earliest fault.
        order.sort(key=lambda fault: -priors[fault])
    elif inner in GRAPH_TYPES:
        order = [f for f in order if priors[f] > 0.5 or (priors[f] and detectors_of[f])] or order
        # Of the faults of one edge, CUDA-Q QEC blames the first.
        places: dict[tuple[int, ...], int] = {}
        for fault in order:
            places.setdefault(tuple(detectors_of[fault]), fault)
        order.sort(key=lambda f: (places[tuple(detectors_of[f])], -min(priors[f], 1 - priors[f])))
    if type == "sliding_window" and "num_syndromes_per_round" in args:
        width = _checks.whole("num_syndromes_per_round", args["num_syndromes_per_round"], 1)
        boundary = _checks.whole("num_boundary_syndromes", args.get("num_boundary_syndromes", 0)) or width
        order.sort(key=lambda fault: _place_in_rounds(detectors_of[fault], width, boundary))
    return order


def _place_in_rounds(detectors: Sequence[int], width: int, boundary: int) -> list[int]:
    """Returns the key that CUDA-Q QEC wants a window's faults sorted by.

    That is the first round and the last, and then the detectors, taken from the two ends in turn.
    """
    from_ends = [index for pair in zip(detectors, reversed(detectors), strict=True) for index in pair]
    rounds = [(index + width - boundary) // width for index in from_ends[:2]]
    return rounds + from_ends[: len(detectors)]


def padded(rows: Rows, bits: int) -> list[list[int]]:
    """D for a buffer of this length. The format has no empty rows, and no other way to give a length."""
    nothing = [bits - 1] * 2
    filled = [list(row) or list(nothing) for row in rows]
    if max(map(max, filled)) < bits - 1:
        filled[-1] += nothing
    return filled


def _transposed(rows: Iterable[Sequence[int]], columns: int) -> list[list[int]]:
    turned: list[list[int]] = [[] for _ in range(columns)]
    for index, row in enumerate(rows):
        for column in row:
            turned[column].append(index)
    return turned


def _config(
    type: str,
    problem: Problem,
    order: Sequence[int],
    parities: Rows,
    args: dict[str, Any],
    id: int,
    model: str,
) -> DecoderConfig:
    has_priors = len(args.get("error_rate_vec", ())) > 0 or "error_rate" in args
    if problem.priors and type not in _TABLES and not has_priors:
        args["error_rate_vec"] = [problem.priors[fault] for fault in order]
    return DecoderConfig(
        type,
        _transposed((problem.detectors_of[fault] for fault in order), problem.detectors),
        _transposed((problem.observables_of[fault] for fault in order), problem.observables),
        parities,
        len(order),
        args,
        id,
        model,
    )


def problem_of_config(config: DecoderConfig) -> Problem:
    """Returns the faults of a configuration whose indices have been checked."""
    priors = [float(prior) for prior in config.args.get("error_rate_vec", ())]
    sides = _transposed(config.H, config.faults), _transposed(config.O, config.faults)
    return Problem(*sides, len(config.H), len(config.O), priors, config.model)


def entry_of(config: DecoderConfig) -> dict[str, Any]:
    """Returns the keys of a decoder's entry in a file, with their values."""
    if not isinstance(config, DecoderConfig):
        raise TypeError(f"expected a DecoderConfig, not {config!r}")
    return {
        "id": _checks.whole("id", config.id),
        "type": _checks.text("type", config.type),
        "block_size": _checks.whole("faults", config.faults),
        "syndrome_size": len(config.H),
        **{f"{name}_sparse": _decoder_yaml.closed(name, getattr(config, name)) for name in "HOD"},
        "stim_dem": _checks.text("model", config.model),
        "decoder_custom_args": _checks.by_name("args", config.args),
    }


def text_of(
    decoders: Iterable[DecoderConfig], keeps_model: Callable[[DecoderConfig], bool] = lambda _: True
) -> str:
    """Returns the YAML that hugrun reads these from. It says all that there is to say of them."""
    lines = ["decoders:"]
    for config in decoders:
        entry = entry_of(config)
        lines += _decoder_yaml.entry_lines(entry if keeps_model(config) else entry | {"stim_dem": ""})
    return "\n".join(lines) + "\n"


def load_config(path: StrPath, /) -> list[DecoderConfig]:
    """Reads a configuration file's decoders, in order of id. A `stim_dem_path` or `dem_chunks` is expanded.

    It raises `Error` for a fault in the matrices. A decoder's `args` are checked when a program is loaded.
    """
    entries, notes = _core.read_decoders(_checks.path("path", path))
    for note in notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    configs = []
    for id, (type, problem, rows, bits, scalars) in enumerate(entries):
        args = _decoder_yaml.typed(scalars)
        if problem.priors:
            # The priors that came with the matrices go before this one.
            args.pop("error_rate", None)
        model = "\n".join(line.rstrip() for line in problem.stim_dem.removeprefix("\ufeff").split("\n"))
        order = range(len(problem.detectors_of))
        configs.append(_config(type, problem, order, padded(rows, bits), args, id, model.rstrip()))
    return configs
