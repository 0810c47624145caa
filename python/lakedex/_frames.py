"""Moves rows between data frames and Arrow, with no value changed."""

import datetime
import sys
from collections.abc import Iterable
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakedex._errors import Error

# pyarrow converts a column by the kind of its first value, and would make a date of a datetime or of a number.
_KINDS = {
    "bool": bool,
    "int": Integral,
    "float": Real,
    "datetime": datetime.datetime,
    "bytes": (bytes, bytearray, memoryview),
    "str": str,
    "dict": dict,
    "list": (list, tuple, set, frozenset),
}
_FAIR_MIXES = [{"int", "float"}, {"int", "Decimal"}]


def from_frame(rows: Any) -> Any:
    """A pandas or Polars frame as an Arrow stream. Anything else is given back as it is."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(rows, pandas.DataFrame):
        return _from_pandas(rows, pandas)
    if polars and isinstance(rows, polars.DataFrame | polars.LazyFrame):
        try:
            return _from_polars(rows, polars)
        except polars.exceptions.PolarsError as error:
            raise Error(f"cannot compute the rows: {error}") from error
    return rows


def to_pandas(rows: pa.Table, arguments: dict[str, Any]) -> Any:
    """A column that NumPy's types would change gets one of pandas' own, unless the arguments choose the types."""
    import pandas

    if arguments.keys() & {"types_mapper", "integer_object_nulls", "maps_as_pydicts"}:
        return rows.to_pandas(**arguments)
    exact = {place: dtype for place, column in enumerate(rows.columns) if (dtype := _exact_dtype(column, pandas))}
    frame = rows.select([place for place in range(rows.num_columns) if place not in exact]).to_pandas(**arguments)
    for place, dtype in exact.items():
        frame.insert(place, rows.column_names[place], dtype.__from_arrow__(rows[place]), allow_duplicates=True)
    return frame


def _exact_dtype(column: pa.ChunkedArray, pandas: Any) -> Any:
    kind = column.type
    if pa.types.is_integer(kind) and column.null_count:
        return pandas.api.types.pandas_dtype(str(kind).replace("uint", "UInt").replace("int", "Int"))
    has_nan = kind in (pa.float32(), pa.float64()) and pc.any(pc.is_nan(column)).as_py()
    return pandas.ArrowDtype(kind) if has_nan or pa.types.is_nested(kind) else None


def _from_pandas(frame: Any, pandas: Any) -> pa.Table:
    """The named levels of the index are columns, and the others are row numbers."""
    levels = [(name, frame.index.get_level_values(level)) for level, name in enumerate(frame.index.names)]
    named = [*frame.items(), *((name, values) for name, values in levels if name is not None and name not in frame)]
    columns = []
    for name, values in named:
        if isinstance(values.dtype, pandas.PeriodDtype):
            raise Error(f"column '{name}' holds periods. Convert them, as with .dt.to_timestamp() or .astype(str).")
        if values.dtype == object and pandas.api.types.infer_dtype(values) != "string":
            columns.append(_from_objects(name, values.to_numpy(na_value=None).tolist()))
        else:
            columns.append(_to_array(name, values))
    return pa.table(columns, names=[str(name) for name, _ in named])


def _from_polars(frame: Any, polars: Any) -> Any:
    """Polars would export the addresses of Python objects."""
    objects = [name for name, dtype in frame.collect_schema().items() if dtype == polars.Object]
    if not objects:
        return frame.collect_batches() if isinstance(frame, polars.LazyFrame) else frame
    columns = frame.lazy().collect().iter_columns()
    return pa.table(
        {c.name: _from_objects(c.name, c.to_list()) if c.name in objects else c.to_arrow() for c in columns}
    )


def _from_objects(name: str, values: list[Any]) -> Any:
    kinds = _check_kinds(name, values)
    if kinds == {"int"} and any(value is not None and not -(2**63) <= value < 2**63 for value in values):
        values = [value if value is None else Decimal(int(value)) for value in values]
    if kinds == {"UUID"}:  # An old pyarrow does not know them.
        return pa.array([None if value is None else value.bytes for value in values], pa.uuid())
    return _to_array(name, values)


def _to_array(name: str, values: Any) -> Any:
    try:
        return pa.array(values, from_pandas=not isinstance(values, list))
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise Error(f"cannot convert column '{name}' to Arrow: {error}. Give its values one plain type.") from error


def _kind(cls: type) -> str:
    by_name = {"ndarray": "list"}.get(cls.__name__, cls.__name__)
    return next((kind for kind, classes in _KINDS.items() if issubclass(cls, classes)), by_name)  # type: ignore[arg-type]


def _check_kinds(name: str, given: Iterable[Any]) -> set[str]:
    """The kinds of the values. Raises if, at any depth, no Arrow type holds them all as they are."""
    values = [value for value in given if value is not None]
    kinds = {_kind(cls) for cls in set(map(type, values))}
    if kinds == {"datetime"}:
        kinds = {"datetime with a zone" if value.tzinfo else "datetime" for value in values}
        if any(getattr(value, "nanosecond", 0) for value in values):
            raise Error(f"column '{name}' has a time that is finer than a microsecond. Round it.")
    if len(kinds) > 1 and kinds not in _FAIR_MIXES:
        raise Error(f"column '{name}' mixes {' and '.join(sorted(kinds))} values. Give them one type.")
    if kinds == {"list"}:
        untyped = (value for value in values if getattr(value, "dtype", "O") == "O")
        _check_kinds(name, (item for value in untyped for item in value))
    if kinds == {"dict"}:
        for key in {key for value in values for key in value}:
            _check_kinds(f"{name}.{key}", (value.get(key) for value in values))
    return kinds
