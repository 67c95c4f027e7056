"""Checks of what users give, which name the option that is wrong."""

import inspect
import json
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def integer(name: str, value: Any) -> int:
    """Returns the value as an int. A float such as 1e6 will do, if it has no fraction."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not is_number or not abs(value) < math.inf or (number := int(value)) != value:
        raise TypeError(f"{name} must be an integer, not {value!r}")
    return number


def whole(name: str, value: Any, least: int = 0, most: int = 2**64 - 1) -> int:
    if not least <= (number := integer(name, value)) <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {value}")
    return number


def real(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def probability(name: str, value: Any) -> float:
    if not 0 <= (number := real(name, value)) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value}")
    return number


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {value!r}")
    return value


def path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {value!r}")
    return os.path.abspath(value)


def one_of(name: str, value: Any, choices: Mapping[str, T]) -> T:
    """Returns the choice of that name."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return choices[value]


def several(name: str, values: Iterable[T]) -> list[T]:
    """A lone string would otherwise be taken letter by letter."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, not {values!r}")
    return list(values)


def by_name(name: str, values: Mapping[str, T] | None) -> Mapping[str, T]:
    if values is not None and not isinstance(values, Mapping):
        raise TypeError(f"{name} must be a dict, not {values!r}")
    return values or {}


def argument(name: str, value: object) -> str:
    """As JSON, which the runtime checks against the argument's type."""

    def plain(item: Any) -> object:
        if hasattr(item, "tolist"):
            item = item.tolist()
        if isinstance(item, list | tuple | range):
            # An optimiser gives a long list of finite floats at each step.
            if set(map(type, item)) == {float} and math.isfinite(sum(item)):
                return item
            return [plain(element) for element in item]
        if not isinstance(item, int | float):
            raise TypeError(
                f"the argument {name} must be a bool, an int, a float or a list of them, not {value!r}"
            )
        return item if isinstance(item, int) or math.isfinite(item) else json.dumps(item)

    return json.dumps(plain(value))


def printable(text: str) -> str:
    """For `_core`'s messages, which are UTF-8 and end at a null."""
    return text.encode(errors="backslashreplace").decode().replace("\0", r"\x00")


def cannot_take(function: Callable[..., Any], count: int, **keywords: Any) -> str | None:
    """Why a function cannot be called with so many arguments. Some built-in ones do not say."""
    try:
        inspect.signature(function).bind(*range(count), **keywords)
    except TypeError as error:
        return str(error)
    except ValueError:
        pass
    return None


def tags(name: str, given: str | Iterable[str]) -> list[str]:
    """Takes one tag, or several."""
    listed = [given] if isinstance(given, str) else several(name, given)
    return [text(f"a tag in {name}", tag) for tag in listed]
