"""Implementing an extension in Python."""

import ast
import importlib.util
import inspect
import json
import os
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, Protocol, TypeAlias, runtime_checkable

from hugrun import _checks, _core
from hugrun._raised import Refusal
from hugrun._source import StrPath

Function: TypeAlias = Callable[..., Any]


@runtime_checkable
class Extension(Protocol):
    """A `hugr.ext.Extension`."""

    operations: Any

    def to_json(self) -> str: ...


Definition: TypeAlias = Extension | StrPath
"""An extension's definition, or its JSON file."""


def _read(definition: Definition) -> tuple[bytes, str]:
    """Returns a definition's JSON, and where that came from."""
    if isinstance(definition, str | os.PathLike):
        return Path(definition).read_bytes(), _checks.printable(os.fspath(definition))
    if isinstance(definition, Extension):
        return definition.to_json().encode(), f"the Extension {getattr(definition, 'name', '')}"
    raise TypeError(f"an extension is a path or a hugr.ext.Extension, not {definition!r}")


def _place_of(frame: FrameType) -> str:
    return _checks.printable(f"{frame.f_code.co_filename}, line {frame.f_lineno}")


def _owned_parameters(function: Function) -> list[bool]:
    """Whether each annotation says `@ owned`. Evaluating one loses that, so the source is read."""
    try:
        node = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
        if isinstance(node, ast.FunctionDef):
            parameters = [*node.args.posonlyargs, *node.args.args][inspect.ismethod(function) :]
            texts = [ast.unparse(each.annotation) if each.annotation else "" for each in parameters]
            return [bool(re.search(r"@\s*(\w+\.)*owned\b", text)) for text in texts]
    except (OSError, TypeError, SyntaxError):
        pass
    return []


@dataclass(frozen=True)
class Implementation:
    role: _core.Role
    name: str
    function: Function
    owned: list[bool]
    place: str

    def fit(self, inputs: int, arguments: Sequence[Any]) -> tuple[Function, bool, list[bool]]:
        """For one use: what to call, whether it takes a context, and which inputs it never borrows."""
        function = self.function
        is_constant = self.role == _core.Role.constant
        try:
            context = inspect.signature(function).parameters.get("context")
        except ValueError:
            context = None
        keywords = {"context": None} if context and context.kind is context.KEYWORD_ONLY else {}
        if reason := _checks.cannot_take(function, inputs + is_constant, **keywords):
            raise Refusal("wrong-prototype", f"the function at {self.place} does not fit: {reason}")

        def load(**context: Any) -> Any:
            return function(json.loads(arguments[0]), **context)

        return load if is_constant else function, bool(keywords), (self.owned + [False] * inputs)[:inputs]


class Plugin:
    """Implements an extension's types, ops and constants in Python, or functions that a program declares.

    Register Python functions with its decorators, and pass it to `load` or `run` in `plugins`. Each function
    takes the op's inputs. If it has a keyword-only parameter named `context`, it also gets a `Context`. It is
    called for each shot, and may be called again if that shot is run again.

    Args:
        extension: The extension's definition, as a `hugr.ext.Extension` or a JSON file. A plugin that only
            supplies functions or symbols needs none.
        tags: The tags that `Context.output` may use.
    """

    def __init__(self, extension: Definition | None = None, /, *, tags: Iterable[str] = ()) -> None:
        self._origin = f"the Plugin at {_place_of(sys._getframe(1))}"
        self._tags = [_checks.text("a tag", tag) for tag in _checks.several("tags", tags)]
        self._types: list[tuple[str, Function | None]] = []
        self._implementations: list[Implementation] = []
        self._json: str | None = None
        if extension is not None:
            text, origin = _read(extension)
            _core.Registry().define(text, origin)
            self._json = text.decode("utf-8-sig")

    def type(self, name: str, /, *, clean_up: Function | None = None) -> Any:
        """Implements a type of the extension, whose values are then any Python objects but None.

        If Guppy is installed, it returns the type for use in Guppy programs.

        Args:
            name: The type's name in the extension.
            clean_up: A function to call with each value that the program drops, or still holds when its shot
                ends.
        """
        qualified, _ = self._member("types", name)
        if clean_up is not None and not callable(clean_up):
            raise TypeError(f"clean_up must be a function, not {clean_up!r}")
        self._types.append((qualified, clean_up))
        if not importlib.util.find_spec("guppylang"):
            return None
        from hugrun._plugin_guppy import declare_type

        return declare_type(self._json or "", name)

    def op(self, function_or_name: Function | str, /) -> Any:
        """A decorator that implements an op: the one with the function's name, or use `@op(name)`.

        If Guppy is installed, the result is a Guppy function, whose signature comes from the annotations.
        """
        if isinstance(function_or_name, str):
            return lambda function: self._op(function_or_name, function, sys._getframe(1))
        return self._op(getattr(function_or_name, "__name__", ""), function_or_name, sys._getframe(1))

    def function(self, function_or_name: Function | str, /) -> Any:
        """A decorator that supplies the body of a function which the program only declares."""
        return self._decorate(_core.Role.function, function_or_name)

    def symbol(self, function_or_name: Function | str, /) -> Any:
        """A decorator for a function without inputs that returns the value of an external symbol."""
        return self._decorate(_core.Role.symbol, function_or_name)

    def constant(self, function_or_name: Function | str, /) -> Any:
        """A decorator for a function that takes a custom constant's parsed JSON and returns its value."""
        return self._decorate(_core.Role.constant, function_or_name)

    def _member(self, section: str, name: str) -> tuple[str, Any]:
        if self._json is None:
            raise ValueError(f"this Plugin has no extension to define {name}")
        extension = json.loads(self._json)
        what = f"a name in the {section} of {extension['name']}"
        return f"{extension['name']}.{name}", _checks.one_of(what, name, extension[section])

    def _op(self, name: str, function: Function, frame: FrameType) -> Any:
        qualified, definition = self._member("operations", name)
        inputs = definition["signature"]["body"]["input"] if definition.get("signature") else None
        is_known = inputs is not None and not any(each.get("t") == "R" for each in inputs)
        self._add(_core.Role.op, qualified, function, frame, len(inputs or ()) if is_known else None)
        if not importlib.util.find_spec("guppylang"):
            return function
        from hugrun._plugin_guppy import declare_op

        return declare_op(self._json or "", name, function, frame)

    def _decorate(self, role: _core.Role, function_or_name: Function | str) -> Any:
        inputs = None if role == _core.Role.function else 0
        if isinstance(function_or_name, str):
            return lambda function: self._add(role, function_or_name, function, sys._getframe(1), inputs)
        name = getattr(function_or_name, "__name__", "")
        return self._add(role, name, function_or_name, sys._getframe(2), inputs)

    def _add(
        self, role: _core.Role, name: str, function: Function, frame: FrameType, inputs: int | None
    ) -> Any:
        if not callable(function):
            raise TypeError(f"the {role.name} {name} needs a function, not {function!r}")
        added = Implementation(role, name, function, _owned_parameters(function), _place_of(frame))
        for known in self._implementations:
            if (known.role, known.name) == (role, name):
                raise ValueError(
                    f"the {role.name} {name} is registered at {known.place}, and again at {added.place}"
                )
        try:
            if inputs is not None:
                added.fit(inputs, ())
        except Refusal as refusal:
            raise TypeError(
                f"the {role.name} {name} has {inputs} input{'s' * (inputs != 1)}, and {refusal}"
            ) from None
        self._implementations.append(added)
        return function


def add_to_registry(registry: _core.Registry, plugin: Plugin) -> None:
    definitions = [] if plugin._json is None else [plugin._json]
    registry.add_plugin(plugin._origin, definitions, plugin._tags, plugin._types, plugin._implementations)


def registry_of(extensions: Iterable[Definition], plugins: Iterable[Plugin | StrPath]) -> _core.Registry:
    registry = _core.Registry()
    for extension in _checks.several("extensions", extensions):
        registry.define(*_read(extension))
    for plugin in _checks.several("plugins", plugins):
        if isinstance(plugin, Plugin):
            add_to_registry(registry, plugin)
        elif isinstance(plugin, str | os.PathLike):
            registry.load_plugin(os.fspath(plugin))
        else:
            raise TypeError(f"a plugin is a hugrun.Plugin or a library's path, not {plugin!r}")
    return registry
