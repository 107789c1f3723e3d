"""Frozen views of stored JSON, whose attributes are converted when they are first read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Never, Self, TypeVar, overload

from .lazy import lazy

Json = Mapping[str, Any]
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
R = TypeVar("R", bound="Record")

NANOSECONDS = 1e9


class Frozen:
    """Refuses assignment. `lazy` and `Field` write to `__dict__` directly."""

    # A type checker that saw these would accept an assignment to any name.
    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"cannot set {name!r}: a {type(self).__name__} is frozen")

        def __delattr__(self, name: str) -> None:
            raise AttributeError(f"cannot delete {name!r}: a {type(self).__name__} is frozen")


class Record(Frozen):
    """A JSON object of a result. `path` is the result that it is part of."""

    _shown: ClassVar[tuple[str, ...]] = ()
    """The attributes in its repr; by default, all."""
    _data: Json
    _path: Path

    def __init__(self, data: Json, path: Path = Path()) -> None:
        vars(self).update(_data=data, _path=path)

    @lazy
    def raw(self) -> dict[str, Any]:
        """A copy of the JSON as stored, with times in nanoseconds."""
        from copy import deepcopy

        return deepcopy(dict(self._data))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._data == other._data

    def __hash__(self) -> int:
        return hash(
            frozenset(it for it in self._data.items() if not isinstance(it[1], dict | list))
        )

    def __repr__(self) -> str:
        members = {name: it for kind in type(self).mro()[::-1] for name, it in vars(kind).items()}
        names = self._shown or [name for name, it in members.items() if isinstance(it, Field)]
        shown = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({shown})"


class Field(Generic[T_co]):
    """An attribute of a `Record`: the value under a dotted `key`, converted by `read`.

    In `key`, `{}` stands for the attribute's name. A key that is left out or null reads as `empty`.
    """

    def __init__(self, read: Callable[[Any, Path], T_co], key: str, empty: object = None) -> None:
        self._read, self._key, self._empty = read, key, empty

    def __set_name__(self, owner: type, name: str) -> None:
        self._name, self._keys = name, self._key.format(name).split(".")

    @overload
    def __get__(self, record: None, owner: type) -> Self: ...
    @overload
    def __get__(self, record: Record, owner: type) -> T_co: ...
    def __get__(self, record: Record | None, owner: type) -> Self | T_co:
        if record is None:
            return self
        stored = dig(record._data, self._keys)
        value = self._read(self._empty if stored is None else stored, record._path)
        vars(record)[self._name] = value
        return value

    if TYPE_CHECKING:

        def __set__(self, record: Record, value: Never) -> None: ...

    def or_none(self) -> Field[T_co | None]:
        read = self._read
        return Field(lambda it, path: None if it is None else read(it, path), self._key)


class Named(Mapping[str, T_co]):
    """A read-only mapping whose `KeyError` suggests what may have been meant."""

    def __init__(self, what: str, items: Mapping[str, T_co]) -> None:
        self._what, self._items = what, items

    def __getitem__(self, name: str) -> T_co:
        if name in self._items:
            return self._items[name]
        from difflib import get_close_matches

        known = list(self._items)
        close = get_close_matches(str(name), known)
        if close:
            hint = f"did you mean {' or '.join(map(repr, close))}?"
        else:
            more = ", ..." if len(known) > 20 else ""
            hint = f"there are: {', '.join(known[:20]) or 'none'}{more}"
        raise KeyError(f"no {self._what} {name!r}; {hint}")

    if not TYPE_CHECKING:

        def get(self, name: str, default: object = None) -> object:
            """The inherited one would search all names for a suggestion, and then drop it."""
            return self._items.get(name, default)

    def __contains__(self, name: object) -> bool:
        return name in self._items

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


def dig(value: Any, keys: list[str]) -> Any:
    for key in keys:
        if value is None:
            break
        value = value.get(key)
    return value


def plain(kind: Callable[[Any], T], key: str = "{}", empty: T | None = None) -> Field[T]:
    return Field(lambda it, _: kind(it), key, empty)


def count(key: str = "{}") -> Field[int]:
    return plain(int, key, 0)


def text(key: str = "{}") -> Field[str]:
    return plain(str, key, "")


def seconds(key: str = "{}_ns") -> Field[float]:
    return Field(lambda it, _: it / NANOSECONDS, key)


def seconds_of_ms(key: str = "{}_ms") -> Field[float]:
    return Field(lambda it, _: it / 1e3, key)


def file(key: str = "{}") -> Field[Path]:
    return Field(lambda name, folder: folder / name, key)


def values(kind: Callable[[Any], T], key: str = "{}") -> Field[tuple[T, ...]]:
    return Field(lambda items, _: tuple(map(kind, items)), key, ())


def table(kind: Callable[[Any], T], what: str, key: str = "{}") -> Field[Mapping[str, T]]:
    return Field(lambda it, _: Named(what, {name: kind(it[name]) for name in it}), key, {})


def one(kind: type[R], key: str = "{}") -> Field[R]:
    return Field(kind, key)


def many(kind: type[R], key: str = "{}") -> Field[tuple[R, ...]]:
    return Field(lambda items, path: tuple(kind(it, path) for it in items), key, ())


def named(kind: type[R], what: str, by: str = "id", key: str = "{}") -> Field[Mapping[str, R]]:
    return Field(lambda items, path: Named(what, {it[by]: kind(it, path) for it in items}), key, ())
