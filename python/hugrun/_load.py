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
    envelope: Envelope, keywords: Mapping[str, Any], *, loads_modules: bool = True
) -> _core.Program:
    """The keywords are those of `load`, checked. Their device may also be one that `_core` made."""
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
    for note in compiled.notes:
        logging.getLogger("hugrun").warning("hugrun: %s", note)
    return compiled


@_options.takes(_options.OF_LOAD)
def load(program: Source, /, **options: Unpack[LoadKeywords]) -> Program:
    """Validates and compiles a program, which can then be run any number of times.

    Raises `Error` if the program is invalid or cannot run.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, or its path.
    """
    keywords = _options.checked("load()", options, _options.OF_LOAD)
    recipe = Recipe(envelope_of(program), keywords)
    return Program(compile_envelope(recipe.envelope, keywords), recipe)


@_options.takes(_options.OF_LOAD, _options.OF_RUN)
def run(program: Source, /, **options: Unpack[Keywords]) -> Result:
    """Runs a program and returns its shots. This is `load` followed by `Program.run`.

    Args:
        program: A Guppy function, a HUGR package, the bytes of a HUGR file, or its path.
    """
    keywords = _options.checked("run()", options, _options.OF_LOAD, _options.OF_RUN)
    loaded = load(program, **_options.only(keywords, _options.OF_LOAD))
    return loaded.run(**_options.only(keywords, _options.OF_RUN))
