"""Fills a function's arguments by name."""

from __future__ import annotations

from types import FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

__all__ = ["parametrize"]

_TAKES_KEYWORDS = 0x08  # `inspect.CO_VARKEYWORDS`; that module is slow to import.


class Parametrized:
    """A function of the script that is a parameter: it is called for each section that takes it."""

    def __init__(self, function: Callable[..., object], values: Mapping[str, object]) -> None:
        self.function = function
        self.values = values

    def __call__(self, **values: object) -> object:
        return self.function(**{**self.values, **values})


def parametrize(function: Callable[..., object] | None = None, /, **values: object) -> Any:
    """Makes a function a script parameter, called with `values` and, if it takes one, `section`."""
    if function is None:
        return lambda function: Parametrized(function, values)
    return Parametrized(function, values)


def call(
    function: Callable[..., object],
    parameters: Mapping[str, object],
    reserved: Mapping[str, Callable[[], object]],
) -> Any:
    """Calls `function`. A `reserved` value wins, and is made only for an argument of its name."""
    names, takes_keywords = _signature(function)
    arguments = {name: reserved[name]() for name in names if name in reserved}
    for name in parameters if takes_keywords else names:
        if name not in arguments and name in parameters:
            arguments[name] = _evaluate(parameters[name], reserved)
    return function(**arguments)


def _evaluate(value: object, reserved: Mapping[str, Callable[[], object]]) -> object:
    if isinstance(value, Parametrized) and "section" in _signature(value.function)[0]:
        return value(section=reserved["section"]())
    return value() if callable(value) else value


def _signature(function: Callable[..., object]) -> tuple[tuple[str, ...], bool]:
    """The names of the arguments, and whether there is a `**`."""
    bound = isinstance(function, MethodType)
    plain = function.__func__ if isinstance(function, MethodType) else function
    if isinstance(plain, FunctionType):
        code = plain.__code__
        takes_keywords = bool(code.co_flags & _TAKES_KEYWORDS)
        if not (takes_keywords and hasattr(plain, "__wrapped__")):
            count = code.co_argcount + code.co_kwonlyargcount
            return code.co_varnames[bound:count], takes_keywords

    from inspect import signature

    arguments = signature(function).parameters.values()
    names = (a.name for a in arguments if a.kind in (a.POSITIONAL_OR_KEYWORD, a.KEYWORD_ONLY))
    return tuple(names), any(a.kind == a.VAR_KEYWORD for a in arguments)
