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
    """The name of the function to run. By default that is the program's entry point."""
    modules: Mapping[str, object] | None = None
    """Supplies the GPU or WebAssembly module that the program calls by this name: a file, or a Python class
    as FILE.py:CLASS. In Python, give the class itself, or one object that then serves all shots in order."""
    module_paths: Iterable[StrPath] | None = None
    """Folders in which to look for modules, after the program's own folder."""
    configs: Mapping[str, Config] | None = None
    """The configuration file for the module with this name, in place of the one that the program names. In
    Python, cudaq-qec also takes DecoderConfig objects."""
    decoders: Mapping[str, SinterDecoder] | None = None
    """Adds sinter decoders. A decoder configuration selects one by giving its name as the type."""
    wasm_limits: Mapping[str, float] | None = None
    """Limits for WebAssembly modules: seconds for each call (10 by default), and bytes of memory (256 MiB by
    default)."""
    resident: bool = False
    """Keeps GPU kernels running between calls, which saves the time of launching them."""
    device: Device = "auto"
    """Where GPU modules, decoders and state vectors run. With cuda:N, they run on the card with that
    index."""
    extensions: Iterable[Definition] | None = None
    """JSON files with the definitions of extensions that the program uses but does not carry. In Python they
    may also be hugr.ext.Extension objects."""
    plugins: Iterable[Plugin | StrPath] | None = None
    """Shared libraries or Python plugins that implement your own ops and types."""
