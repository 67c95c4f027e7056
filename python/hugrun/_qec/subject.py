"""A program with the noise and the arguments that it is studied under."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from hugrun import _checks, _core
from hugrun._errors import Error
from hugrun._load import compile_envelope, load
from hugrun._plugin import registry_of
from hugrun._recipe import Recipe
from hugrun._run_options import raise_if_misused, run_options
from hugrun._source import Envelope

if TYPE_CHECKING:
    import stim

T = TypeVar("T")

Tags: TypeAlias = str | Iterable[str]

_OF_A_RUN = "noise", "args", "platform"
_LISTS = "module_paths", "extensions", "plugins"


def tags_of(name: str, tags: Tags) -> list[str]:
    listed = [tags] if isinstance(tags, str) else _checks.several(name, tags)
    return [_checks.text(f"a tag in {name}", tag) for tag in listed]


@dataclass(frozen=True)
class Subject:
    recipe: Recipe
    compiled: _core.Program
    keywords: Mapping[str, Any]
    """The keywords of `run_options`."""

    @staticmethod
    def of(envelope: Envelope, options: Mapping[str, Any], loads_modules: bool = False) -> "Subject":
        """The options are those of `load`, and `noise`, `args` and `platform`."""
        known = [*_OF_A_RUN, *(load.__kwdefaults__ or ())]
        if unknown := options.keys() - set(known):
            raise TypeError(f"there is no option {min(unknown)!r}; there are {', '.join(known)}")
        to_load: dict[str, Any] = {
            name: _checks.several(name, value) if name in _LISTS else value
            for name, value in options.items()
            if name not in _OF_A_RUN
        }
        compiled = compile_envelope(envelope, **to_load, loads_modules=loads_modules)
        to_run = {name: options[name] for name in _OF_A_RUN if name in options}
        return Subject(Recipe(envelope, to_load), compiled, to_run)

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
    import stim

    keywords = subject.recipe.keywords
    registry = registry_of(keywords.get("extensions", ()), keywords.get("plugins", ()))
    text = _core.stim_circuit_of(subject.recipe.envelope.data, registry)
    if text is None:
        return None
    kept = json.loads(text)
    return StimSource(stim.Circuit(kept["circuit"]), kept["decoder"])
