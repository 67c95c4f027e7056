"""The configurations of CUDA-Q QEC, as objects and as files."""

from __future__ import annotations

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from hugrun import _checks, _core
from hugrun._source import StrPath

if TYPE_CHECKING:
    import stim

    from hugrun._decoders import Problem

Rows: TypeAlias = Sequence[Sequence[int]]

_TABLES = "single_error_lut", "multi_error_lut"


@dataclass(frozen=True, repr=False)
class DecoderConfig:
    """One decoder of the `cudaq-qec` module. A matrix lists, for each row, the columns that hold a 1.

    Attributes:
        type: Such as "nv-qldpc-decoder", "pymatching" or "multi_error_lut".
        H: For each detector, the faults that flip it.
        O: For each observable, the faults that flip it.
        D: For each detector, the enqueued bits whose parity it is. The greatest sets the buffer's length. One
            that is listed twice cancels, but still counts for that.
        faults: How many there are.
        args: The `decoder_custom_args`. The faults' probabilities are `error_rate_vec`.
        id: How the program calls it.
    """

    type: str
    H: Rows
    O: Rows  # noqa: E741
    D: Rows
    faults: int
    args: Mapping[str, Any] = field(default_factory=dict)
    id: int = 0

    def __repr__(self) -> str:
        sizes = f"{self.faults:,} faults, {len(self.H):,} detectors, {len(self.O):,} observables"
        return f"<hugrun.decoding.DecoderConfig {self.id}: {self.type}, {sizes}>"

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
        """For a program that enqueues each of a noisy circuit's measurements, in order.

        Args:
            circuit: A circuit, or its file.
            type: The decoder.
            id: How the program calls it.
            detectors: The indices of those that the decoder sees. By default, all.
            decompose: Whether to split each fault into parts that flip at most two detectors. By default,
                only for PyMatching.
            **args: The decoder's own, beside `error_rate_vec`.
        """
        from hugrun._stim_circuit import annotations_of, circuit_of, with_detectors

        circuit = circuit_of(circuit)
        if detectors is not None:
            circuit = with_detectors(circuit, _checks.several("detectors", detectors))
        if not circuit.num_detectors:
            raise ValueError("the circuit has no detectors")
        problem = problem_of(circuit, is_matching(type, args) if decompose is None else decompose)
        if not problem.priors:
            raise ValueError("the circuit has no noise that flips a detector or an observable")
        parities, _ = annotations_of(circuit)
        reference = circuit.reference_sample()
        if odd := [index for index, row in enumerate(parities) if reference[row].sum() % 2]:
            logging.getLogger("hugrun").warning(
                "hugrun: detector %d is 1 without noise, so the program must add the circuit's "
                "reference_sample() to the bits that it enqueues, as program_from_stim's does",
                odd[0],
            )
        return derived(type, problem, padded(parities, circuit.num_measurements), args, id)


def problem_of(circuit: stim.Circuit, splits: bool) -> Problem:
    model = circuit.detector_error_model(decompose_errors=splits, approximate_disjoint_errors=True)
    return _core.read_error_model(str(model), splits)


def derived(type: str, problem: Problem, parities: Rows, args: dict[str, Any], id: int) -> DecoderConfig:
    """For a problem that is a circuit's, and so has priors."""
    order = list(range(len(problem.priors)))
    if _inner(type, args) in _TABLES:
        # Among equals, a table takes the earliest fault.
        order.sort(key=lambda fault: -problem.priors[fault])
    return _config(type, problem, order, parities, args, id)


def is_matching(type: str, args: Mapping[str, Any]) -> bool:
    return _inner(type, args) == "pymatching"


def _inner(type: str, args: Mapping[str, Any]) -> object:
    return args.get("inner_decoder_name", type)


def padded(rows: Rows, bits: int) -> list[list[int]]:
    """D for a buffer of this length. The format has no empty rows, and no other way to give a length."""
    nothing = [bits - 1] * 2
    filled = [list(row) or list(nothing) for row in rows]
    if max(map(max, filled)) < bits - 1:
        filled[-1] += nothing
    return filled


def _config(
    type: str, problem: Problem, order: Sequence[int], parities: Rows, args: dict[str, Any], id: int
) -> DecoderConfig:
    def transposed(columns: list[list[int]], count: int) -> list[list[int]]:
        rows: list[list[int]] = [[] for _ in range(count)]
        for column, fault in enumerate(order):
            for row in columns[fault]:
                rows[row].append(column)
        return rows

    if problem.priors and type not in _TABLES and not args.get("error_rate_vec") and "error_rate" not in args:
        args["error_rate_vec"] = [problem.priors[fault] for fault in order]
    # Stim's models have parallel edges as a matter of course.
    if problem.priors and type == "pymatching":
        args.setdefault("merge_strategy", "independent")
    elif problem.priors and _inner(type, args) == "pymatching":
        args["inner_decoder_params"] = {
            "merge_strategy": "independent",
            **args.get("inner_decoder_params", {}),
        }
    return DecoderConfig(
        type,
        transposed(problem.detectors_of, problem.detectors),
        transposed(problem.observables_of, problem.observables),
        parities,
        len(order),
        args,
        id,
    )


def _flow(name: str, value: Any) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(_flow(name, item) for item in value)}]"
    if isinstance(value, float):
        # To YAML 1.1, 1e-05 is text.
        return re.sub(r"^(-?\d+)e", r"\1.0e", repr(value))
    if not isinstance(value, str | int):
        raise TypeError(
            f"{name} must be a number, a bool, a string, or a list or dict of them, not {value!r}"
        )
    return json.dumps(value, ensure_ascii=False)


def _block(members: Mapping[str, Any], indent: str) -> Iterator[str]:
    for name, value in members.items():
        key = name if _checks.text("an argument's name", name).isidentifier() else json.dumps(name)
        if not isinstance(value, Mapping):
            yield f"{indent}{key}: {_flow(name, value)}"
        elif value:
            yield f"{indent}{key}:"
            yield from _block(value, indent + "  ")


def _closed(name: str, rows: Rows) -> list[int]:
    indices: list[int] = []
    for number, row in enumerate(_checks.several(name, rows)):
        place = f"row {number} of {name}"
        indices += (_checks.whole(f"an index in {place}", index) for index in _checks.several(place, row))
        indices.append(-1)
    return indices


def text_of(decoders: Iterable[DecoderConfig]) -> str:
    lines = ["decoders:"]
    for decoder in decoders:
        if not isinstance(decoder, DecoderConfig):
            raise TypeError(f"expected a DecoderConfig, not {decoder!r}")
        lines.append(f"  - id: {_checks.whole('id', decoder.id)}")
        members = {
            "type": _checks.text("type", decoder.type),
            "block_size": _checks.whole("faults", decoder.faults),
            "syndrome_size": len(decoder.H),
            **{f"{name}_sparse": _closed(name, getattr(decoder, name)) for name in "HOD"},
            "decoder_custom_args": _checks.by_name("args", decoder.args),
        }
        lines += _block(members, "    ")
    return "\n".join(lines) + "\n"


def save_config(path: StrPath, /, *decoders: DecoderConfig) -> None:
    """Writes a configuration file, which CUDA-Q QEC reads too. The decoders' ids must count from 0."""
    text = text_of(decoders)
    if not decoders or sorted(decoder.id for decoder in decoders) != list(range(len(decoders))):
        raise ValueError(f"the decoders' ids must count from 0, but are {[each.id for each in decoders]}")
    _core.replace_file(_checks.path("path", path), text.encode())


def _typed(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _typed(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_typed(item) for item in node]
    if re.fullmatch(r"[-+]?\d+", node):
        return int(node)
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", node):
        return float(node)
    return {"true": True, "false": False}.get(node.lower(), node)


def load_config(path: StrPath, /) -> list[DecoderConfig]:
    """Reads a configuration file's decoders, in order of id. A `stim_dem_path` or `dem_chunks` is expanded.

    It raises `Error` for a fault in the matrices. A decoder's `args` are checked when a program is loaded.
    """
    entries, notes = _core.read_decoders(_checks.path("path", path))
    for note in notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    return [
        _config(type, problem, range(len(problem.detectors_of)), padded(rows, bits), _typed(args), id)
        for id, (type, problem, rows, bits, args) in enumerate(entries)
    ]
