"""What decorators say about a class or a method. It is kept on the thing itself, and inherited."""

from __future__ import annotations

from types import MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Target = TypeVar("Target")


def set_mark(target: Target, name: str, value: object) -> Target:
    """`target` is a class, a function, a bound method, or a section under way."""
    setattr(target.__func__ if isinstance(target, MethodType) else target, f"_aetest_{name}", value)
    return target


def get_mark(target: object, name: str) -> Any:
    return getattr(target, f"_aetest_{name}", None)
