"""The keywords of `load`, as the fields of `Builder`.

scripts/generate_options.py writes this file from the table in runtime/program/options.cpp.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hugrun._decoders import Config, SinterDecoder
from hugrun._device import Device
from hugrun._plugin import Definition, Plugin
from hugrun._source import StrPath


@dataclass(frozen=True, kw_only=True)
class LoadFields:
    entry: str | None = None
    """The function to run, if not the program's entry point."""
    modules: Mapping[str, object] | None = None
    """The file or the Python class (FILE.py:CLASS in a flag) for a GPU or WebAssembly module that the program
    names. In Python it may also be an object, which serves all shots in order."""
    module_paths: Iterable[StrPath] | None = None
    """Folders of GPU modules, beside the program's own."""
    configs: Mapping[str, Config] | None = None
    """The configuration file for a module, in place of the program's own. In Python, that of cudaq-qec may
    also be DecoderConfigs."""
    decoders: Mapping[str, SinterDecoder] | None = None
    """Sinter decoders, each by the type that a configuration gives it."""
    wasm_limits: Mapping[str, float] | None = None
    """For WebAssembly: the seconds of one call (10) and the bytes of one memory (256 MiB)."""
    resident: bool = False
    """Keeps GPU kernels running between calls, for the least latency."""
    device: Device = "auto"
    """Where GPU modules, decoders and state vectors run, and on which card."""
    extensions: Iterable[Definition] | None = None
    """Extension definitions that the program does not carry: JSON files or, in Python,
    hugr.ext.Extensions."""
    plugins: Iterable[Plugin | StrPath] | None = None
    """Shared libraries or Python plugins that implement extensions."""
