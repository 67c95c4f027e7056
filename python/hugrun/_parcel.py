"""A program with all the files that it needs, to be loaded on another machine."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hugrun import _core
from hugrun._recipe import Recipe

DECODER_MODULE = "cudaq-qec"

_ROOT = b"/<the parcel's root>"
"""Stands in a packed file for the folder that it is unpacked into."""

_ABSOLUTE_INCLUDE = re.compile(rb'(#[ \t]*(?:include|define[ \t]+\w+)[ \t]*)["<](/[^">\n]+)[">]')
_JSON_STRING = re.compile(rb'"(?:[^"\\]|\\.)*"')
_ERROR_MODEL = re.compile(
    rb"""(stim_dem_path["']?\s*:\s*(?:[&!]\S*\s+)*)(?:[>|][-+]?\s+)?"""
    rb"""("(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|[^\s#,}](?:[^\r\n,}](?<!\s\#))*)"""
)
_FILES_BY_NAME = "modules", "configs"
_LISTS_OF_FILES = "extensions", "plugins"


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def files_of_module(path: str) -> dict[str, str | None]:
    """Returns each of the user's files that loading a module reads, its own first.

    With a header that is found through CPATH comes the name that it is included by.
    """
    return dict(_core.module_sources(path)) if path.lower().endswith((".cu", ".json")) else {path: None}


def _error_model_at(match: re.Match[bytes], config: str, working_folder: str) -> str | None:
    name = os.fsdecode(match[2]).strip()
    if name.startswith('"'):
        name = re.sub(r'\\(["\\/])', r"\1", name[1:-1])
    elif name.startswith("'"):
        name = name[1:-1].replace("''", "'")
    candidates = (os.path.join(folder, name) for folder in (os.path.dirname(config), working_folder))
    return next(filter(os.path.isfile, candidates), None)


def files_of_config(module: str, path: str, working_folder: str) -> list[str]:
    """Returns a module's configuration file, and the error models that it names."""
    matches = _ERROR_MODEL.finditer(Path(path).read_bytes()) if module == DECODER_MODULE else ()
    return [path, *filter(None, (_error_model_at(match, path, working_folder) for match in matches))]


def _packed_name(path: str) -> bytes:
    """Returns the packed file's name as a quoted string, which suits JSON, YAML and C."""
    return os.fsencode(json.dumps(_ROOT.decode() + os.path.abspath(path), ensure_ascii=False))


class _Files:
    """Gathers files. Where one names another by a path that a worker would not find, that is rewritten."""

    def __init__(self, working_folder: str) -> None:
        self.contents: dict[str, bytes] = {}
        self._working_folder = working_folder

    def add(self, path: str) -> str:
        known = os.path.abspath(path)
        if known not in self.contents:
            self.contents[known] = Path(path).read_bytes()
        return known

    def add_module(self, path: str) -> str:
        def is_packed(name: str) -> bool:
            return os.path.isabs(name) and os.path.abspath(name) in self.contents

        def in_manifest(string: re.Match[bytes]) -> bytes:
            name = json.loads(string[0])
            return _packed_name(name) if is_packed(name) else string[0]

        def in_source(line: re.Match[bytes]) -> bytes:
            name = os.fsdecode(line[2])
            return line[1] + _packed_name(name) if is_packed(name) else line[0]

        include_names = {self.add(file): name for file, name in files_of_module(path).items()}
        module = self.add(path)
        unit_folders = {
            os.path.dirname(file) for file in include_names if file.lower().endswith((".cu", ".cpp"))
        }
        for file, include_name in include_names.items():
            if file == module and file.lower().endswith(".json"):
                self.contents[file] = _JSON_STRING.sub(in_manifest, self.contents[file])
            elif b"\0" not in self.contents[file]:
                self.contents[file] = _ABSOLUTE_INCLUDE.sub(in_source, self.contents[file])
            # A worker has no such CPATH, but looks beside the unit too.
            for folder in unit_folders if include_name else ():
                copy = os.path.join(folder, include_name or "")
                self.contents.setdefault(os.path.abspath(copy), b"#include " + _packed_name(file) + b"\n")
        return module

    def add_config(self, module: str, path: str) -> str:
        def with_model(match: re.Match[bytes]) -> bytes:
            if not (model := _error_model_at(match, path, self._working_folder)):
                return match[0]
            return match[1] + _packed_name(self.add(model)) + match[2][len(match[2].rstrip()) :]

        known = self.add(path)
        if module == DECODER_MODULE:
            self.contents[known] = _ERROR_MODEL.sub(with_model, self.contents[known])
        return known


@dataclass(frozen=True)
class Parcel:
    recipe: Recipe
    """The recipe, whose paths are keys of `files`."""
    files: Mapping[str, bytes]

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
        {name: recipe.path(value) if is_path(value) else value for name, value in (given or {}).items()}
        for given in map(recipe.keywords.get, _FILES_BY_NAME)
    )
    folders = [*map(str, filter(None, [recipe.envelope.folder])), *recipe.paths("module_paths")]
    for name, module, config in _core.module_files(compiled, folders):
        for found, given in (module, modules), (config, configs):
            # The user may name a module by its last component.
            if found and name not in given and os.path.basename(name) not in given:
                given[name] = found
    return modules, configs


def pack(recipe: Recipe, compiled: _core.Program) -> Parcel:
    """The modules of `compiled` need not be loaded."""
    files = _Files(recipe.folder)
    modules, configs = with_files_found(recipe, compiled)
    keywords = {
        **recipe.keywords,
        "module_paths": (),
        "modules": {name: files.add_module(it) if is_path(it) else it for name, it in modules.items()},
        "configs": {name: files.add_config(name, it) if is_path(it) else it for name, it in configs.items()},
    }
    for keyword in keywords.keys() & _LISTS_OF_FILES:
        keywords[keyword] = [files.add(recipe.path(it)) if is_path(it) else it for it in keywords[keyword]]
    envelope = replace(recipe.envelope, folder=None)
    return Parcel(Recipe(envelope, keywords), files.contents)
