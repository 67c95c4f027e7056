"""The table of options, from which the package's functions take their keywords.

The rows are in runtime/program/options.cpp. This module checks keywords against them, and `_run_options`
hands the values to the runtime. Type checkers see the keywords through `_keywords`, which is generated.
"""

import difflib
import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, TypeVar

from hugrun import _checks, _core, _noise_model

F = TypeVar("F", bound=Callable[..., Any])

Rows: TypeAlias = Mapping[str, _core.Option]

Function: TypeAlias = str | Callable[..., Any]
"""A function that takes options, or its name if it has no keywords besides them."""

ROWS: Rows = {row.keyword: row for row in _core.all_options()}


def rows_about(*topics: str) -> Rows:
    return {keyword: row for keyword, row in ROWS.items() if row.topic in topics}


OF_LOAD = rows_about("entry", "modules", "device", "extensions")
OF_RUN = rows_about("shots", "arguments", "simulation", "noise", "outputs", "work", "time")
OF_EXPERIMENT = rows_about("arguments", "noise")
"""The options of a run that the analyses of a program take too."""


def default_of(row: _core.Option) -> Any:
    """Returns the keyword's default. Giving None for any keyword is the same as leaving it out."""
    if row.default_text is not None:
        return json.loads(row.default_text) if row.type in ("whole", "real") else row.default_text
    return False if row.type == "switch" and not row.python_type else None


def _in_range(row: _core.Option, number: float) -> float:
    if not row.accepts(number):
        raise ValueError(f"{row.keyword} must be {row.range}, not {number}")
    return number


def _probabilities(row: _core.Option, given: Any) -> dict[str, float]:
    advice = "a model of the hardware, such as 'helios', goes in noise_model"
    if not isinstance(given, Mapping):
        raise TypeError(f"{row.keyword} must be a dict such as {{'p_2q': 0.001}}, not {given!r}; {advice}")
    for name in given:
        if name not in row.names:
            known = ", ".join(map(repr, row.names))
            raise ValueError(f"a name in {row.keyword} must be one of {known}, not {name!r}; {advice}")
    return {name: _checks.probability(f"the {row.keyword} {name}", value) for name, value in given.items()}


def checked_value(row: _core.Option, value: Any) -> Any:
    """Returns a keyword's value in a form that can be read twice, or raises `TypeError` or `ValueError`.

    Of a row with a Python type of its own, only the outer list or dict is checked here.
    """
    name = row.keyword
    match row.type:
        case "whole":
            return _in_range(row, _checks.integer(name, value))
        case "real":
            return _in_range(row, _checks.real(name, value))
        case "choice":
            is_known = isinstance(value, str) and value.lower() in row.names
            return _checks.one_of(name, value.lower() if is_known else value, {n: n for n in row.names})
        case "switch":
            return bool(value)
        case "text" if row.python_type == "NoiseModel":
            return _noise_model.json_of(value)
        case "text":
            return value if row.python_type else _checks.text(name, value)
        case "texts":
            return _checks.several(name, value) if row.python_type else _checks.tags(name, value)
        case "wholes":
            return [_checks.whole(f"each of {name}", item) for item in _checks.several(name, value)]
        case "probabilities":
            return _probabilities(row, value)
        case _:
            return _checks.by_name(name, value)


def _unknown_keyword(function: Function, keyword: str, rows: Rows) -> TypeError:
    name, own = function, []
    if callable(function):
        name = f"{function.__name__}()"
        parameters = inspect.signature(function).parameters.values()
        own = [it.name for it in parameters if it.kind in (it.POSITIONAL_OR_KEYWORD, it.KEYWORD_ONLY)]
    known = list(dict.fromkeys([*own, *rows]))
    guess = "".join(f" (did you mean {close!r}?)" for close in difflib.get_close_matches(keyword, known, 1))
    return TypeError(f"{name} has no option {keyword!r}{guess}; it has {', '.join(known)}")


def checked(function: Function, given: Mapping[str, Any], *taken: Rows) -> dict[str, Any]:
    """Checks the keywords that a function was given against the rows that it takes, and drops the Nones."""
    rows = {keyword: row for each in taken for keyword, row in each.items()}
    if unknown := given.keys() - rows.keys():
        raise _unknown_keyword(function, min(unknown), rows)
    return {name: checked_value(rows[name], value) for name, value in given.items() if value is not None}


def only(keywords: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: keywords[name] for name in names if name in keywords}


def takes(*taken: Rows) -> Callable[[F], F]:
    """Shows the options in `help` and in notebooks, in place of the function's `**options`."""

    def decorate(function: F) -> F:
        rows = [row for each in taken for row in each.values()]
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        added = (
            inspect.Parameter(row.keyword, inspect.Parameter.KEYWORD_ONLY, default=default_of(row))
            for row in rows
        )
        function.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        lines = "\n".join(f"    {row.keyword}: {row.help}" for row in rows)
        function.__doc__ = f"{inspect.getdoc(function)}\n\nKeyword Args:\n{lines}"
        return function

    return decorate
