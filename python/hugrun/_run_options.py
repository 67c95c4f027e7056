"""From the keywords of `Program.run` to the runtime's options."""

from collections.abc import Callable, Mapping
from typing import Any

from hugrun import _checks, _core, _expectations
from hugrun._errors import Error
from hugrun._options import ROWS, checked_value
from hugrun._recipe import Recipe
from hugrun._shot_arguments import ByShot


def _arguments(recipe: Recipe, args: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Returns the arguments that all shots share, as text."""
    names = recipe.parameters
    if missing := [name for name in names if name not in args]:
        raise ValueError(f"the argument {missing[0]} is missing; the program takes {', '.join(names)}")
    return [
        (recipe.name_in_program(name), _checks.argument(name, value))
        for name, value in args.items()
        if not isinstance(value, ByShot)
    ]


_CONVERTERS: Mapping[str, Callable[[Recipe, Any], Any]] = {
    "args": _arguments,
    "expect": lambda _, expect: _expectations.as_texts(expect),
}
"""For each option that has a Python type of its own, what turns its value into the type of its row."""


def set_option(options: _core.RunOptions, keyword: str, value: Any) -> None:
    """Checks and stores the value of an option that needs no converter."""
    _store(options, ROWS[keyword], checked_value(ROWS[keyword], value))


def _store(options: _core.RunOptions, row: _core.Option, value: Any) -> None:
    if row.type == "choice":
        value = row.names.index(value)
    elif row.type == "probabilities":
        value = [(row.names.index(name), probability) for name, probability in value.items()]
    try:
        row.store(options, value)
    except Error as error:
        raise ValueError(f"{row.keyword}: {error.diagnostics[0].message}") from None


def run_options(recipe: Recipe, **keywords: Any) -> _core.RunOptions:
    """Makes the options of a run. Keywords that the package reads itself, such as `timeout`, are ignored."""
    given: dict[str, Any] = {"seed": 0, "args": {}, "device": recipe.device}
    given |= {keyword: value for keyword, value in keywords.items() if value is not None}
    options = _core.RunOptions()
    for keyword in sorted(given, key=list(ROWS).index):
        if (row := ROWS[keyword]).is_stored:
            value = checked_value(row, given[keyword])
            _store(options, row, _CONVERTERS[keyword](recipe, value) if keyword in _CONVERTERS else value)
    for name, value in given["args"].items():
        if isinstance(value, ByShot):
            options.set_rows(recipe.name_in_program(name), value.rows)
    return options


def raise_if_misused(recipe: Recipe, error: Error) -> None:
    """Raises `ValueError` if the runtime found fault with an option."""
    if not error.diagnostics or error.diagnostics[0].code != "invalid-option":
        return
    message = error.diagnostics[0].message
    for position, name in reversed(list(enumerate(recipe.parameters))):
        for before, after in ("the argument ", ""), ("takes ", ":"), (", ", ":"):
            message = message.replace(f"{before}{position}{after}", f"{before}{name}{after}")
    raise ValueError(message) from None
