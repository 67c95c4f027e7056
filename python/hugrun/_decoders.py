"""What the `cudaq-qec` module gets from Python."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from hugrun import _checks, _core
from hugrun._source import StrPath

Config: TypeAlias = StrPath
SinterDecoder: TypeAlias = Any


def configure(
    options: _core.ModuleOptions,
    configs: Mapping[str, Config] | None,
    decoders: Mapping[str, SinterDecoder] | None,
) -> None:
    options.configs = {
        name: _checks.path(f"the configuration of {name}", file)
        for name, file in _checks.by_name("configs", configs).items()
    }
