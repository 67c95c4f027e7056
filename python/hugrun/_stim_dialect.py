"""The instructions that Clifft and Tsim add to Stim's format, such as `T` and `R_Z(0.1)`.

Stim does the parsing. Each added instruction is first rewritten as one of Stim's own with a tag, and is later
recognised by that tag. Where Tsim has a tag for the purpose, as in `S[T]`, it is the one used here, so a
`stim.Circuit` that came from Tsim has the same meaning.
"""

from __future__ import annotations

import functools
import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import stim


@dataclass(frozen=True)
class _Row:
    carrier: str
    """Stim's instruction that stands for this one. It takes the same kind of targets."""
    arguments: tuple[int, ...] = (0,)
    """The numbers of arguments that it may have."""
    width: int = 1
    """How many qubits one application takes, if the carrier is `I` or `I_ERROR`."""


_ROWS = {
    "T": _Row("S"),
    "T_DAG": _Row("S_DAG"),
    "TPP": _Row("SPP"),
    "TPP_DAG": _Row("SPP_DAG"),
    **{f"R_{axis}": _Row("I", (1,)) for axis in "XYZ"},
    **{f"R_{axis * 2}": _Row("I", (1,), 2) for axis in "XYZ"},
    "R_PAULI": _Row("SPP", (1,)),
    "U3": _Row("I", (3,)),
    **{name: _Row("I", width=2) for name in ("CH", "CS", "CS_DAG")},
    **{name: _Row("I", width=3) for name in ("CCX", "CCZ")},
    "DEPOLARIZE3": _Row("I_ERROR", (1,), 3),
    "PAULI_CHANNEL_3": _Row("I_ERROR", (63,), 3),
    "READOUT_NOISE": _Row("CZ", (1, 2)),
}
_T_GATES = {row.carrier: name for name, row in _ROWS.items() if name.startswith("T")}
_ALIASES = {"U": "U3"}
_ANGLE_NAMES = ("theta", "phi", "lambda")
_NOT_SUPPORTED = {
    "EXP_VAL": "a program from a circuit outputs only bits",
    **dict.fromkeys(
        (
            "LEAKAGE",
            "LEAKAGE_INTERACTION",
            "LEVEL_TRANSITION",
            "LOSS",
            "LOSS_INTERACTION",
            "HERALD_LEAKAGE_EVENT",
            "HERALD_LOSS_EVENT",
        ),
        "leakage comes from the run's noise, and not from the circuit",
    ),
}

# Braces and the head of a loop may come before an instruction on its line.
_LINE = re.compile(
    r"(?P<before>(?:\s*(?:\}|REPEAT(?:\[[^\]]*\])?\s+\d+\s*\{))*\s*)(?P<name>\w+)(?:\[[^\]]*\])?(?P<rest>[^#]*)",
    re.IGNORECASE,
)
_CALL = re.compile(r"(\w*)\((.*)\)\s*")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


@dataclass(frozen=True)
class Added:
    """An instruction that Stim does not have."""

    name: str
    arguments: tuple[float, ...] = ()

    def groups(self, instruction: stim.CircuitInstruction) -> list[list[stim.GateTarget]]:
        """Returns the targets of each application, from the instruction that stands for this one."""
        if (width := _ROWS[self.name].width) == 1:
            return list(instruction.target_groups())
        targets = instruction.targets_copy()
        _check_groups(self.name, [target.value for target in targets])
        return [targets[first : first + width] for first in range(0, len(targets), width)]


def _check_groups(name: str, qubits: list[int]) -> None:
    width = _ROWS[name].width
    if len(qubits) % width:
        raise ValueError(f"{name} takes qubits in groups of {width}, but has {len(qubits)}")
    if any(len(set(qubits[first : first + width])) < width for first in range(0, len(qubits), width)):
        raise ValueError(f"{name} has the same qubit twice in one group")


def _arguments(name: str, texts: list[str]) -> tuple[float, ...]:
    row = _ROWS[name]
    if len(texts) not in row.arguments:
        wanted = " or ".join(map(str, row.arguments))
        raise ValueError(f"{name} takes {wanted} argument{'s' * (wanted != '1')}, but has {len(texts)}")
    for text in texts:
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            raise ValueError(f"{name} has the argument {text!r}, which is not a number")
    numbers = tuple(map(float, texts))
    if row.carrier in ("I_ERROR", "CZ"):
        if not all(0 <= number <= 1 for number in numbers):
            raise ValueError(f"the arguments of {name} are probabilities, from 0 to 1")
        if row.carrier == "I_ERROR" and sum(numbers) > 1 + 1e-12:
            raise ValueError(f"the probabilities of {name} add up to more than 1")
    return numbers


def _split(arguments: str) -> list[str]:
    return [text.strip() for text in arguments.split(",")] if arguments.strip() else []


def _as_stim(name: str, rest: str) -> str:
    """Rewrites one added instruction, whose arguments and targets are `rest`."""
    arguments, targets = rest[1:].partition(")")[::2] if rest.startswith("(") else ("", rest)
    numbers = _arguments(name, _split(arguments))
    carrier, words = _ROWS[name].carrier, targets.split()
    if name == "READOUT_NOISE":
        if not all(re.fullmatch(r"rec\[-\d+\]", word) for word in words):
            raise ValueError("READOUT_NOISE takes targets such as rec[-1]")
        targets = " ".join(f"{word} sweep[0]" for word in words)
    elif not carrier.startswith("SPP"):
        if wrong := [word for word in words if not (word.isascii() and word.isdigit())]:
            raise ValueError(f"{name} takes qubits, and {wrong[0]!r} is not one")
        _check_groups(name, list(map(int, words)))
    tag = "T" if name in _T_GATES.values() else f"{name}({', '.join(map(repr, numbers))})"
    return f"{carrier}[{tag}] {targets}"


def as_stim(text: str) -> str:
    """Returns the text with Stim's instructions in place of the added ones."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if not (match := _LINE.match(line)):
            continue
        name = _ALIASES.get(match["name"].upper(), match["name"].upper())
        try:
            if name in _NOT_SUPPORTED:
                raise ValueError(f"{name} is not supported: {_NOT_SUPPORTED[name]}")
            if name in _ROWS:
                lines[index] = match["before"] + _as_stim(name, match["rest"])
        except ValueError as error:
            raise ValueError(f"line {index + 1}: {error}") from None
    return "\n".join(lines)


@functools.lru_cache(maxsize=4096)
def _added(carrier: str, tag: str) -> Added | None:
    if carrier in _T_GATES and tag.partition(":")[0] == "T":
        return Added(_T_GATES[carrier])
    if not (call := _CALL.fullmatch(tag)) or (name := call[1]) not in _ROWS:
        return None
    is_inverted = (carrier, name) == ("SPP_DAG", "R_PAULI")
    if name in _T_GATES.values() or not (_ROWS[name].carrier == carrier or is_inverted):
        return None
    texts = _split(call[2])
    # Tsim writes each angle with its name, as in theta=0.25*pi.
    named = {match[1]: match[2] for text in texts if (match := re.fullmatch(r"(\w+)=(.*)\*pi", text))}
    if set(named) == set(_ANGLE_NAMES[: len(texts)]):
        texts = [named[angle] for angle in _ANGLE_NAMES[: len(texts)]] + texts[len(_ANGLE_NAMES) :]
    numbers = _arguments(name, texts)
    return Added(name, (-numbers[0],) if is_inverted else numbers)


def added_by(instruction: stim.CircuitInstruction) -> Added | None:
    """Returns the added instruction that this one stands for, if there is one."""
    return _added(instruction.name, instruction.tag) if instruction.tag else None
