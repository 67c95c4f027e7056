"""The forms that the keyword `noise_model` takes."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any, Protocol, TypeAlias

from hugrun import _core
from hugrun._errors import Error


class ErrorParams(Protocol):
    """A Pydantic model, such as Quantinuum's `HeliosErrorParams`."""

    def model_dump(self) -> dict[str, Any]: ...


NoiseModel: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | ErrorParams


def is_model(value: object) -> bool:
    return isinstance(value, Mapping | str | os.PathLike) or hasattr(value, "model_dump")


def _plain(value: Any) -> Any:
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"noise_model must hold numbers, strings, lists, arrays and dicts, but has {value!r}")


def json_of(model: Any) -> str:
    """Checks a model and returns its JSON, which needs no file and is the same for all its spellings."""
    if not is_model(model):
        raise TypeError(f"noise_model must be 'helios', a path, a dict or a HeliosErrorParams, not {model!r}")
    if hasattr(model, "model_dump"):
        model = model.model_dump()
    if isinstance(model, Mapping):
        for key, value in model.items():
            if isinstance(value, float) and not math.isfinite(value):
                raise ValueError(f"noise_model: {key} must be a finite number, not {value}")
        source = json.dumps(dict(model), default=_plain)
    else:
        # A path is never the name of the preset.
        source = model if isinstance(model, str) else os.path.abspath(model)
    try:
        return _core.noise_model_json(source)
    except Error as error:
        raise ValueError(error.diagnostics[0].message) from None
