"""A program with all the files that it needs, to be loaded on another machine."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hugrun import _core
from hugrun._recipe import Recipe

_ROOT = b"/<the parcel's root>"
"""Stands in a packed file for the folder that it is unpacked into."""

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)')
_ERROR_MODEL = re.compile(
    rb"""(stim_dem_path["']?\s*:\s*)("(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\s#,}](?:[^\r\n,}](?<!\s\#))*)"""
)
_FILES_BY_NAME = "modules", "configs"
_LISTS_OF_FILES = "extensions", "plugins"


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _units_of(manifest: bytes) -> Iterator[str]:
    try:
        fields = json.loads(manifest)
        names = [*fields.get("units", ()), *(op.get("unit") for op in fields.get("operators", {}).values())]
    except (ValueError, AttributeError, TypeError):
        return  # Loading it says what is wrong.
    yield from (name for name in names if isinstance(name, str))


def _yaml_text(scalar: bytes) -> str:
    text = os.fsdecode(scalar).strip()
    if text.startswith('"'):
        return re.sub(r'\\(["\\/])', r"\1", text[1:-1])
    return text[1:-1].replace("''", "'") if text.startswith("'") else text


def _packed_name(path: str) -> bytes:
    """As a string of JSON or YAML."""
    return os.fsencode(json.dumps(_ROOT.decode() + os.path.abspath(path), ensure_ascii=False))


class _Files:
    """Gathers files, and those that they name."""

    def __init__(self, working_folder: str) -> None:
        self.contents: dict[str, bytes] = {}
        self.digests: list[str] = []
        self._working_folder = working_folder

    def add(self, path: str) -> str:
        known = os.path.abspath(path)
        if known not in self.contents:
            self.contents[known] = Path(path).read_bytes()
            self.digests.append(hashlib.sha256(self.contents[known]).hexdigest())
        return known

    def add_module(self, path: str) -> str:
        known = self.add(path)
        folder = os.path.dirname(path)
        if path.endswith((".cu", ".cpp")):
            self._add_includes(path, folder, set())
        for name in _units_of(self.contents[known]) if path.endswith(".json") else ():
            if os.path.isfile(unit := os.path.join(folder, name)):
                self.add(unit) if unit.endswith(".json") else self.add_module(unit)
            if os.path.isabs(name):
                written = os.fsencode(json.dumps(name, ensure_ascii=False))
                self.contents[known] = self.contents[known].replace(written, _packed_name(name))
        return known

    def _add_includes(self, path: str, folder_of_unit: str, seen: set[str]) -> None:
        seen.add(known := self.add(path))
        for name in map(os.fsdecode, _INCLUDE.findall(self.contents[known])):
            for folder in os.path.dirname(path), folder_of_unit:
                header = os.path.join(folder, name)
                if not os.path.isabs(name) and os.path.isfile(header) and os.path.abspath(header) not in seen:
                    self._add_includes(header, folder_of_unit, seen)

    def add_config(self, path: str) -> str:
        def with_model(match: re.Match[bytes]) -> bytes:
            for folder in os.path.dirname(path), self._working_folder:
                if os.path.isfile(model := os.path.join(folder, _yaml_text(match[2]))):
                    return match[1] + _packed_name(self.add(model)) + match[2][len(match[2].rstrip()) :]
            return match[0]

        known = self.add(path)
        self.contents[known] = _ERROR_MODEL.sub(with_model, self.contents[known])
        return known


@dataclass(frozen=True)
class Parcel:
    recipe: Recipe
    """Its paths are keys of `files`."""
    files: Mapping[str, bytes]
    digests: tuple[str, ...]
    """Of what the files hold, wherever they lie."""

    def unpack(self, root: Path) -> Recipe:
        """Lays the files out under `root` as they lay under `/`."""

        def moved(value: Any) -> Any:
            return root / value.lstrip("/") if isinstance(value, str) else value

        escaped = os.fsencode(json.dumps(str(root), ensure_ascii=False)[1:-1])
        for path, contents in self.files.items():
            moved(path).parent.mkdir(parents=True, exist_ok=True)
            moved(path).write_bytes(contents.replace(_ROOT, escaped))
        keywords = dict(self.recipe.keywords)
        for keyword in keywords.keys() & _FILES_BY_NAME:
            keywords[keyword] = {name: moved(value) for name, value in keywords[keyword].items()}
        for keyword in keywords.keys() & _LISTS_OF_FILES:
            keywords[keyword] = [moved(path) for path in keywords[keyword]]
        return Recipe(self.recipe.envelope, keywords)


def with_files_found(recipe: Recipe, compiled: _core.Program) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords `modules` and `configs`, with what the program's folders supply."""
    modules, configs = (
        {name: recipe.path(value) if _is_path(value) else value for name, value in (given or {}).items()}
        for given in map(recipe.keywords.get, _FILES_BY_NAME)
    )
    folders = [*map(str, filter(None, [recipe.envelope.folder])), *recipe.paths("module_paths")]
    for name, module, config in _core.module_files(compiled, folders):
        if module and name not in modules and os.path.basename(name) not in modules:
            modules[name] = module
        if config:
            configs.setdefault(name, config)
    return modules, configs


def pack(recipe: Recipe, compiled: _core.Program) -> Parcel:
    """The modules of `compiled` need not be loaded."""
    files = _Files(recipe.folder)
    modules, configs = with_files_found(recipe, compiled)
    keywords = {
        **recipe.keywords,
        "module_paths": (),
        "modules": {name: files.add_module(it) if _is_path(it) else it for name, it in modules.items()},
        "configs": {name: files.add_config(it) if _is_path(it) else it for name, it in configs.items()},
    }
    for keyword in keywords.keys() & _LISTS_OF_FILES:
        keywords[keyword] = [files.add(recipe.path(it)) if _is_path(it) else it for it in keywords[keyword]]
    envelope = replace(recipe.envelope, folder=None)
    return Parcel(Recipe(envelope, keywords), files.contents, tuple(sorted(files.digests)))
