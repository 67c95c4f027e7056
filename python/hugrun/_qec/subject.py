"""A program with the noise and the arguments that it is studied under."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from hugrun import _core, _options
from hugrun._errors import Error
from hugrun._load import compile_envelope
from hugrun._plugin import registry_of
from hugrun._recipe import Recipe
from hugrun._run_options import raise_if_misused, run_options
from hugrun._source import Envelope
from hugrun._stim_circuit import parsed

if TYPE_CHECKING:
    import stim

T = TypeVar("T")

Tags: TypeAlias = str | Iterable[str]
"""The tag of an output, or several tags."""


@dataclass(frozen=True)
class Subject:
    recipe: Recipe
    compiled: _core.Program
    keywords: Mapping[str, Any]
    """The keywords of `run_options`."""

    @staticmethod
    def of(envelope: Envelope, options: Mapping[str, Any], loads_modules: bool = False) -> "Subject":
        """The options are those of `load`, and those of a run that concern its arguments and its noise."""
        keywords = _options.checked("this function", options, _options.OF_EXPERIMENT, _options.OF_LOAD)
        to_load = _options.only(keywords, _options.OF_LOAD)
        compiled = compile_envelope(envelope, to_load, loads_modules=loads_modules)
        return Subject(Recipe(envelope, to_load), compiled, _options.only(keywords, _options.OF_EXPERIMENT))

    def ask(self, question: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
        """Calls a function of `_core` that takes the program and its run's options first."""
        try:
            return question(self.compiled, run_options(self.recipe, **self.keywords, **keywords), *arguments)
        except Error as error:
            raise_if_misused(self.recipe, error)
            raise


@dataclass(frozen=True)
class StimSource:
    """The arguments that `program_from_stim` made a program from."""

    circuit: "stim.Circuit"
    decoder: int | None


def stim_source_of(subject: Subject) -> StimSource | None:
    keywords = subject.recipe.keywords
    registry = registry_of(keywords.get("extensions", ()), keywords.get("plugins", ()))
    text = _core.stim_circuit_of(subject.recipe.envelope.data, registry)
    if text is None:
        return None
    kept = json.loads(text)
    return StimSource(parsed(kept["circuit"]), kept["decoder"])
