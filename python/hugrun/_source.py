"""The forms in which a program may be given."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeAlias, runtime_checkable

from hugrun import _core, _guppy
from hugrun._errors import diagnostics_of

StrPath: TypeAlias = str | os.PathLike[str]
"""The path of a file or a folder."""


@runtime_checkable
class Package(Protocol):
    """A `Package` or a `Hugr` of the `hugr` package."""

    def to_bytes(self) -> bytes: ...


@runtime_checkable
class GuppyFunction(Protocol):
    """A Guppy function, or what its `with_minimal_opt` and similar methods return."""

    def compile_function(self) -> Package: ...


Source: TypeAlias = GuppyFunction | Package | bytes | bytearray | memoryview | StrPath
"""A program: a Guppy function, a HUGR package, the bytes of a HUGR file, or its path."""


@dataclass(frozen=True)
class Envelope:
    data: bytes
    folder: Path | None = None
    """The program's own, in which its GPU modules are looked for."""
    parameters: tuple[str, ...] = ()
    """The names of the entry point's inputs, which only a Guppy function has."""


def _compiled(function: Any, with_lines: bool) -> bytes:
    def compile_(chosen: Any) -> Any:
        return _guppy.compile_with_lines(chosen) if with_lines else chosen.compile_function()

    package = compile_(function)
    data: bytes = package.to_bytes()
    # Guppy's optimiser cuts a pytket gate off from its symbolic angles, and leaves them as stray inputs.
    if _guppy.has_pytket_gates(package) and any(
        diagnostic.code == "row-mismatch"
        for diagnostic in diagnostics_of(_core.validate(data, _core.Registry()))
    ):
        data = compile_(function.with_minimal_opt()).to_bytes()
    return data


def envelope_of(source: Source, with_lines: bool = False) -> Envelope:
    """Reads or compiles a program. `with_lines` adds a Guppy function's source lines, and changes no gate."""
    if isinstance(source, bytes | bytearray | memoryview):
        return Envelope(bytes(source))
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        with path.open("rb") as file:
            # One byte past the limit is enough for the reader to refuse the file.
            return Envelope(file.read(_core.most_bytes + 1), path.absolute().parent)
    if isinstance(source, GuppyFunction):
        return Envelope(_compiled(source, with_lines), _guppy.folder_of(source), _guppy.parameters_of(source))
    if isinstance(source, Package) and not isinstance(source, int):
        return Envelope(source.to_bytes())
    raise TypeError(f"a program is a Guppy function, a package, bytes or a path, not {type(source).__name__}")
