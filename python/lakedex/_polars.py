"""A table as a source for Polars. The scan takes what it understands of a filter, and Polars applies all of it."""

import io
import json
import operator
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from polars.io.plugins import register_io_source

from lakedex._scan import Scan

_COMPARISONS = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtEq": operator.le,
    "Gt": operator.gt,
    "GtEq": operator.ge,
}
_MIRRORED = {"Lt": "Gt", "LtEq": "GtEq", "Gt": "Lt", "GtEq": "LtEq"}


def lazy_frame(schema: pa.Schema, scan: Callable[..., Scan]) -> pl.LazyFrame:
    types = pl.DataFrame(schema.empty_table()).schema

    def read(
        columns: list[str] | None, predicate: pl.Expr | None, rows: int | None, size: int | None
    ) -> Iterator[pl.DataFrame]:
        wanted = schema.names if columns is None else columns
        tested = [] if predicate is None else predicate.meta.root_names()
        # Polars takes so many rows first, and filters those.
        where = None if predicate is None or rows is not None else _Filter(types).of(predicate)
        for batch in scan(list(dict.fromkeys([*wanted, *tested])), where=where, limit=rows).to_batches():
            frame = pl.from_arrow(batch, rechunk=False)
            yield (frame if predicate is None else frame.filter(predicate)).select(wanted)

    return register_io_source(read, schema=types)


class _Filter:
    """Each method gives a filter that passes at least the rows that Polars would, or None for all rows."""

    def __init__(self, types: pl.Schema) -> None:
        self._types = types

    def of(self, predicate: pl.Expr) -> pc.Expression | None:
        try:
            return self._term(json.loads(predicate.meta.serialize(format="json")))
        except (pl.exceptions.PolarsError, pa.ArrowException, LookupError, TypeError, ValueError):
            return None  # Polars does not promise the form of its trees.

    def _term(self, node: Any) -> pc.Expression | None:
        match node:
            case {"BinaryExpr": {"op": "And" | "LogicalAnd", "left": left, "right": right}}:
                one, other = self._term(left), self._term(right)
                return other if one is None else one if other is None else one & other
            case {"BinaryExpr": {"op": "Or" | "LogicalOr", "left": left, "right": right}}:
                one, other = self._term(left), self._term(right)
                return None if one is None or other is None else one | other
            case {"BinaryExpr": {"op": str(name), "left": {"Literal": _} as left, "right": right}} if (
                name in _COMPARISONS
            ):
                return self._compare(right, _MIRRORED.get(name, name), left)
            case {"BinaryExpr": {"op": str(name), "left": left, "right": right}} if name in _COMPARISONS:
                return self._compare(left, name, right)
            case {"Function": {"input": [column, low, high], "function": {"Boolean": {"IsBetween": _}}}}:
                one, other = self._compare(column, "GtEq", low), self._compare(column, "LtEq", high)
                return None if one is None or other is None else one & other
            case {"Function": {"input": [column, values], "function": {"Boolean": {"IsIn": {"nulls_equal": False}}}}}:
                return self._test(column, values, lambda field, listed: field.isin(listed.drop_null()))
            case {"Function": {"input": [column, start], "function": {"StringExpr": "StartsWith"}}}:
                return self._test(column, start, lambda field, text: pc.starts_with(field, text[0].as_py()))
            case {"Function": {"input": [{"Column": name}], "function": {"Boolean": "IsNull" | "IsNotNull" as test}}}:
                return pc.field(name).is_null() if test == "IsNull" else pc.field(name).is_valid()
            case {"Column": name} if self._types[name] == pl.Boolean:
                return pc.field(name)
        return None

    def _compare(self, column: Any, name: str, value: Any) -> pc.Expression | None:
        return self._test(
            column, value, lambda field, values: _COMPARISONS[name](field, values[0]) if len(values) == 1 else None
        )

    def _test(
        self, column: Any, literal: Any, make: Callable[[pc.Expression, pa.Array], pc.Expression | None]
    ) -> pc.Expression | None:
        name = self._column(column)
        if name is None or "Literal" not in literal:
            return None
        values = pl.select(pl.Expr.deserialize(io.StringIO(json.dumps(literal)), format="json")).to_series()
        values = values.explode() if values.dtype == pl.List else values
        kind = self._types[name]
        fits = (
            kind == values.dtype
            or (kind.is_integer() and values.dtype.is_integer())
            or (kind.is_decimal() and values.dtype.is_decimal())
        )
        if (
            not fits
            or kind.is_nested()
            or kind in (pl.Categorical, pl.Enum, pl.Time, pl.Duration)
            or (kind.is_float() and values.is_nan().any())
        ):
            return None
        given = values.to_arrow(compat_level=pl.CompatLevel.oldest())
        test = make(pc.field(name), given.cast(pa.string()) if kind == pl.String else given)
        # To Polars NaN is above all numbers, and to Arrow it is above none.
        return test | pc.field(name).is_nan() if test is not None and kind.is_float() else test

    def _column(self, node: Any) -> str | None:
        match node:
            case {"Column": str(name)}:
                return name
            case {"Cast": {"expr": {"Column": str(name)}, "dtype": {"Literal": {"Decimal": [38, scale]}}}}:
                return name if self._types[name].is_decimal() and self._types[name].scale <= scale else None
        return None
