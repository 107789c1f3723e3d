"""Rows of a result, for plain Python, pandas and polars."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .record import NANOSECONDS, Json

if TYPE_CHECKING:
    import pandas
    import polars

_BATCH_BYTES = 1 << 16
_BATCH_LINES = 500
_PANDAS_TYPES = {str: "string", int: "Int64", float: "float64", bool: "bool"}


class Column(NamedTuple):
    """A dotted key of the JSON and its type there. A key that ends in `_ns` gives seconds."""

    key: str
    stored: type

    @property
    def name(self) -> str:
        return self.key.removesuffix("_ns").replace(".", "_")

    @property
    def is_time(self) -> bool:
        return self.key.endswith("_ns")

    def of(self, rows: Sequence[Json]) -> list[Any]:
        cells: list[Any] = list(rows)
        for key in self.key.split("."):
            cells = [None if cell is None else cell.get(key) for cell in cells]
        if self.is_time:
            return [None if cell is None else cell / NANOSECONDS for cell in cells]
        return list(map(bool, cells)) if self.stored is bool else cells


class Table:
    """Named columns, read from the result when they are asked for. Times are seconds."""

    def __init__(self, columns: Sequence[Column], rows: Path | Sequence[Json]) -> None:
        self._columns, self._rows = columns, rows

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self._columns)

    def to_dicts(self) -> list[dict[str, Any]]:
        """Each row has every name, with `None` where it has no value."""
        names = self.names
        return [dict(zip(names, row, strict=True)) for row in zip(*self._cells(), strict=True)]

    def to_pandas(self) -> pandas.DataFrame:
        with _extra("pandas"):
            import pandas
        types = ["float64" if it.is_time else _PANDAS_TYPES[it.stored] for it in self._columns]
        cells = zip(self.names, self._cells(), types, strict=True)
        return pandas.DataFrame({name: pandas.Series(it, dtype=kind) for name, it, kind in cells})

    def to_polars(self) -> polars.DataFrame:
        with _extra("polars"):
            import polars
        schema = _polars_schema([(it.key, it.stored) for it in self._columns])
        if isinstance(self._rows, Path):
            # Given a name, polars would take `[` and `*` in it for a pattern.
            with self._rows.open("rb") as lines:
                stored = polars.read_ndjson(lines, schema=schema)
        else:
            stored = polars.DataFrame(self._rows, schema=schema)
        return stored.select(map(_polars_column, self._columns))

    def __repr__(self) -> str:
        return f"Table({', '.join(self.names)})"

    def _cells(self) -> list[list[Any]]:
        cells: list[list[Any]] = [[] for _ in self._columns]
        for rows in _batches(self._rows) if isinstance(self._rows, Path) else [self._rows]:
            for own, column in zip(cells, self._columns, strict=True):
                own += column.of(rows)
        return cells


class PacketTable(Table):
    """It may have millions of rows, which Arrow reads without making a dict of each."""

    _TIMES = ("send", "receive", "delay")
    _FLAGS = ("lost", "duplicate", "corrupted")

    def __init__(self, file: Path, workload: str) -> None:
        times = (Column(f"{name}_ns", int) for name in self._TIMES)
        flags = (Column(name, bool) for name in self._FLAGS)
        super().__init__((Column("workload", str), Column("sequence", int), *times, *flags), file)
        self._file, self._workload = file, workload

    def to_pandas(self) -> pandas.DataFrame:
        with _extra("pandas"):
            import pandas
        if not self._file.stat().st_size:
            return super().to_pandas()
        read = pandas.read_json(self._file, lines=True, engine="pyarrow", dtype_backend="pyarrow")
        read = read.reindex(columns=[column.key for column in self._columns])
        return pandas.DataFrame(
            {
                "workload": pandas.Series(self._workload, read.index, _PANDAS_TYPES[str]),
                "sequence": read["sequence"].astype("Int64"),
                **{it: read[f"{it}_ns"].astype("float64") / NANOSECONDS for it in self._TIMES},
                # A flag is written only where it is true.
                **{it: read[it].notna() for it in self._FLAGS},
            }
        )


class _PlainColumn(Column):
    """Its key is its name, whatever that holds."""

    @property
    def name(self) -> str:
        return self.key

    @property
    def is_time(self) -> bool:
        return False


class TidyTable(Table):
    """The engine's CSV of a set or a sweep. `axes` has each one's values, unless it is numeric."""

    _TEXTS = dict.fromkeys(("metric", "unit", "statistic", "outcome"), str)
    _COUNTS = dict.fromkeys(("runs", "run", "seed"), int)

    def __init__(self, text: str, axes: Sequence[Sequence[str] | None] = ()) -> None:
        import csv

        lines = csv.reader(io.StringIO(text, newline=""))
        names = next(lines)
        kinds: list[type] = [float if it is None else str for it in axes]
        kinds += [{**self._TEXTS, **self._COUNTS}.get(it, float) for it in names[len(axes) :]]
        self._by_column: list[list[Any]] = [[] for _ in names]
        while batch := list(islice(lines, _BATCH_LINES)):
            for own, kind, texts in zip(
                self._by_column, kinds, zip(*batch, strict=True), strict=True
            ):
                # Most columns repeat a few values, which are then held once.
                distinct = {it: kind(it) if it else None for it in set(texts)}
                own += map(distinct.get, texts)
        for own, values in zip(self._by_column, axes, strict=False):
            # The `'` that keeps a value from being a formula is for spreadsheets alone.
            typed = {f"'{it}": it for it in values or ()} | {it: it for it in values or ()}
            own[:] = [typed.get(it, it) for it in own]
        super().__init__(list(map(_PlainColumn, names, kinds)), ())

    def _cells(self) -> list[list[Any]]:
        return self._by_column

    def to_polars(self) -> polars.DataFrame:
        with _extra("polars"):
            import polars
        schema = {it.name: _polars_type(it.stored) for it in self._columns}
        return polars.DataFrame(dict(zip(schema, self._cells(), strict=True)), schema=schema)


def read_lines(file: Path) -> Iterator[Json]:
    return chain.from_iterable(_batches(file))


def _batches(file: Path) -> Iterator[list[Json]]:
    """Parsing many lines as one list is several times as fast as parsing each."""
    with file.open("rb") as lines:
        while batch := lines.readlines(_BATCH_BYTES):
            yield json.loads(b"[%b]" % b",".join(batch))


@contextmanager
def _extra(package: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name == package:
            error.msg = f"to_{package}() needs {package}: pip install {package}"
        raise


def _polars_type(kind: type) -> Any:
    import polars

    types = {str: polars.String, int: polars.Int64, float: polars.Float64, bool: polars.Boolean}
    return types[kind]


def _polars_schema(keys: list[tuple[str, type]]) -> dict[str, Any]:
    import polars

    groups: dict[str, list[tuple[str, type]]] = {}
    for key, kind in keys:
        first, _, rest = key.partition(".")
        groups.setdefault(first, []).append((rest, kind))
    return {
        name: polars.Struct(_polars_schema(inner)) if inner[0][0] else _polars_type(inner[0][1])
        for name, inner in groups.items()
    }


def _polars_column(column: Column) -> polars.Expr:
    import polars

    first, *rest = column.key.split(".")
    cells = polars.col(first)
    for key in rest:
        cells = cells.struct.field(key)
    if column.is_time:
        # Polars multiplies by the reciprocal, which makes 36 ms a little more than 0.036.
        cells = (cells / NANOSECONDS).round(9)
    return (cells.fill_null(False) if column.stored is bool else cells).alias(column.name)
