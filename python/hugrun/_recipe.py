"""What a program was loaded from."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hugrun._source import Envelope


@dataclass(frozen=True)
class Recipe:
    envelope: Envelope
    keywords: Mapping[str, Any]
    """The keywords of `load`."""
    folder: str = field(default_factory=os.getcwd)
    """Where the relative paths among those start."""

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.envelope.parameters if self.keywords.get("entry") is None else ()

    @property
    def device(self) -> str:
        return str(self.keywords.get("device", "auto"))

    def name_in_program(self, argument: str) -> str:
        """HUGR knows an entry point's inputs only by position."""
        return str(self.parameters.index(argument) if argument in self.parameters else argument)

    def path(self, given: str | os.PathLike[str]) -> str:
        return os.path.join(self.folder, given)

    def paths(self, keyword: str) -> list[str]:
        given: Iterable[str | os.PathLike[str]] = self.keywords.get(keyword, ())
        return [self.path(each) for each in given]

    def absolute_keywords(self) -> dict[str, Any]:
        """Returns the keywords with absolute paths, so that they mean the same in any working folder."""

        def absolute(value: object) -> object:
            return self.path(value) if isinstance(value, str | os.PathLike) else value

        keywords = dict(self.keywords)
        for keyword in keywords.keys() & {"modules", "configs"}:
            keywords[keyword] = {name: absolute(value) for name, value in keywords[keyword].items()}
        for keyword in keywords.keys() & {"module_paths", "extensions", "plugins"}:
            keywords[keyword] = [absolute(value) for value in keywords[keyword]]
        return keywords
