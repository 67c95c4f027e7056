"""Writes the Python files that come from the table in runtime/program/options.cpp.

`make generate` runs this. A test fails while the files are stale.
"""

import subprocess
import sys
import textwrap
from pathlib import Path

from hugrun import _core
from hugrun._options import OF_EXPERIMENT, OF_LOAD, OF_RUN, Rows, default_of

ROOT = Path(__file__).parents[1]
ORIGIN = "scripts/generate_options.py writes this file from the table in runtime/program/options.cpp."

IMPORTS = """
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, TypedDict

from hugrun._decoders import Config, SinterDecoder
from hugrun._device import Device
from hugrun._expectations import Observables
from hugrun._noise_model import NoiseModel
from hugrun._plugin import Definition, Plugin
from hugrun._source import StrPath
"""
"""All that a row's Python type may name. Ruff removes what a file does not use."""

ANNOTATIONS = {
    "whole": "int",
    "real": "float",
    "switch": "bool",
    "text": "str",
    "texts": "Iterable[str]",
    "wholes": "Iterable[int]",
    "named texts": "Mapping[str, str]",
    "probabilities": "Mapping[str, float]",
}


def alias_of(choice: _core.Option) -> str:
    return choice.keyword.title().replace("_", "")


def annotation_of(row: _core.Option) -> str:
    plain = row.python_type or (alias_of(row) if row.type == "choice" else ANNOTATIONS[row.type])
    takes_none = plain == "Any" or plain.endswith("None")
    return plain if takes_none or default_of(row) is not None else f"{plain} | None"


def members(rows: Rows, with_defaults: bool = False) -> str:
    lines = []
    for row in rows.values():
        lines.append(f"{row.keyword}: {annotation_of(row)}" + f" = {default_of(row)!r}" * with_defaults)
        lines += textwrap.wrap(f'"""{row.help}"""', 106)
    return textwrap.indent("\n".join(lines), "    ")


def module(path: str, summary: str, body: str) -> str:
    """Returns the source as the project's linter and formatter leave it."""
    source = f'"""{summary}\n\n{ORIGIN}\n"""\n{IMPORTS}\n{body}\n'
    for step in ["check", "--fix", "--quiet", "--select=F401,I"], ["format"]:
        command = [sys.executable, "-m", "ruff", *step, f"--stdin-filename={path}"]
        source = subprocess.check_output(command, input=source, text=True, cwd=ROOT)
    return source


def keywords() -> str:
    choices = [row for row in (*OF_LOAD.values(), *OF_RUN.values()) if row.type == "choice"]
    the_rest = {keyword: row for keyword, row in OF_RUN.items() if keyword not in OF_EXPERIMENT}
    parts = [
        *(f"{alias_of(row)}: TypeAlias = Literal{row.names!r}" for row in choices),
        f"class LoadKeywords(TypedDict, total=False):\n{members(OF_LOAD)}",
        f"class ExperimentKeywords(TypedDict, total=False):\n{members(OF_EXPERIMENT)}",
        f"class RunKeywords(ExperimentKeywords, total=False):\n{members(the_rest)}",
        "class Keywords(LoadKeywords, RunKeywords, total=False):\n    pass",
    ]
    return "\n".join(parts)


def generated_files() -> dict[Path, str]:
    fields = f"@dataclass(frozen=True, kw_only=True)\nclass LoadFields:\n{members(OF_LOAD, True)}"
    modules = [
        ("python/hugrun/_keywords.py", "The types of the package's keywords.", keywords()),
        ("python/hugrun/_selene/fields.py", "The keywords of `load`, as the fields of `Builder`.", fields),
    ]
    return {ROOT / each[0]: module(*each) for each in modules}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
