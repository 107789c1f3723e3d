"""A cached property that a type checker knows to be read-only."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from builtins import property as lazy
else:
    from functools import cached_property as lazy

__all__ = ["lazy"]
