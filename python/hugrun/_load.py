"""Validating and loading."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from hugrun import _checks, _core, _decoders, _modules, _options, _raised
from hugrun._device import device_of
from hugrun._errors import Diagnostic, Error, diagnostics_of, error_of
from hugrun._keywords import Keywords, LoadKeywords
from hugrun._plugin import Definition, Plugin, registry_of
from hugrun._program import Program
from hugrun._recipe import Recipe
from hugrun._result import Result
from hugrun._source import Envelope, Source, StrPath, envelope_of


def recipe_of(program: Source | Program, keywords: Mapping[str, Any], *, with_lines: bool = False) -> Recipe:
    """Reads or compiles a program. A `Program` keeps those of its own keywords that are not given again."""
    if isinstance(program, Program):
        return Recipe(program._recipe.envelope, {**program._recipe.absolute_keywords(), **keywords})
    return Recipe(envelope_of(program, with_lines), keywords)


def program_of(
    program: Source | Program, keywords: Mapping[str, Any], *, with_lines: bool = False
) -> Program:
    """Loads a program, unless it is loaded already and no keyword changes it."""
    if isinstance(program, Program) and not keywords:
        return program
    recipe = recipe_of(program, keywords, with_lines=with_lines)
    return Program(compile_envelope(recipe.envelope, recipe.keywords), recipe)


def validate(
    program: Source, /, *, extensions: Iterable[Definition] = (), plugins: Iterable[Plugin | StrPath] = ()
) -> list[Diagnostic]:
    """Checks that a program is valid HUGR, and returns its warnings.

    Raises `Error` if it is invalid, with a diagnostic for each independent mistake.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, or its path. The bytes or the
            file may also be an extension's definition.
        extensions: The definitions of extensions that the program does not carry, as JSON files or
            `hugr.ext.Extension` objects.
        plugins: `Plugin` objects or shared libraries. Only their definitions and signatures are used.
    """
    rows = _core.validate(envelope_of(program).data, registry_of(extensions, plugins))
    diagnostics = diagnostics_of(rows)
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise error_of(rows)
    return diagnostics


def compile_envelope(
    envelope: Envelope,
    keywords: Mapping[str, Any],
    *,
    loads_modules: bool = True,
    logged_notes: set[str] | None = None,
) -> _core.Program:
    """The keywords are those of `load`, checked. Their device may also be one that `_core` made.

    A note is logged unless it is among `logged_notes`, to which it is then added.
    """
    options = _core.CompileOptions()
    options.entry = keywords.get("entry", "")
    is_serial = _modules.configure(options.modules, keywords.get("modules"), keywords.get("wasm_limits"))
    folders = [*filter(None, [envelope.folder]), *keywords.get("module_paths", ())]
    options.modules.folders = [_checks.path("a module path", folder) for folder in folders]
    device = keywords.get("device", "auto")
    options.modules.device = device if isinstance(device, _core.Device) else device_of(device)
    options.modules.resident = keywords.get("resident", False)
    options.modules.are_loaded = loads_modules
    _decoders.configure(options.modules, keywords.get("configs"), keywords.get("decoders"))
    with _raised.listening() as raised:
        try:
            registry = registry_of(keywords.get("extensions", ()), keywords.get("plugins", ()))
            compiled = _core.compile(envelope.data, registry, options)
        except Error as error:
            raise error from _raised.cause_of(str(error), raised)
    compiled.is_serial = is_serial
    logged = set() if logged_notes is None else logged_notes
    for note in compiled.notes:
        if note not in logged:
            logged.add(note)
            logging.getLogger("hugrun").warning("hugrun: %s", note)
    return compiled


@_options.takes(_options.OF_LOAD)
def load(program: Source | Program, /, **options: Unpack[LoadKeywords]) -> Program:
    """Validates and compiles a program, which can then be run any number of times.

    Raises `Error` if the program is invalid or cannot run.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
            Wherever it is given, a `Program` keeps the keywords that it was loaded with, unless you give
            them again.
    """
    return program_of(program, _options.checked("load()", options, _options.OF_LOAD))


@_options.takes(_options.OF_LOAD, _options.OF_RUN)
def run(program: Source | Program, /, **options: Unpack[Keywords]) -> Result:
    """Runs a program and returns its shots. This is `load` followed by `Program.run`.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, its path, or a `Program`.
    """
    keywords = _options.checked("run()", options, _options.OF_LOAD, _options.OF_RUN)
    loaded = load(program, **_options.only(keywords, _options.OF_LOAD))
    return loaded.run(**_options.only(keywords, _options.OF_RUN))
