"""Rows as lines of text, for the shell."""

import itertools
import json
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

_PIECE_ROWS = 10_000


def printable(text: str) -> str:
    """On one line, with control codes and direction overrides spelled as escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, bool | int | float | str) else str(value)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(max_chunksize=4096):
        yield from zip(*(map(_plain, column.to_pylist()) for column in batch.columns), strict=True)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _aligned(pieces: Iterable[pa.Table], has_header: bool) -> Iterator[str]:
    """A column widens where a later piece needs that."""
    widths: list[int] = []
    for table in pieces:
        rows = [[printable("NULL" if value is None else _text(value)) for value in row] for row in _rows(table)]
        if has_header and not widths:
            rows.insert(0, list(map(printable, table.column_names)))
        needed = [max(map(_width, column)) for column in zip(*rows, strict=True)]
        widths = [max(pair) for pair in itertools.zip_longest(widths, needed, fillvalue=0)]
        kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        is_number = [any(is_kind(type) for is_kind in kinds) for type in table.schema.types]
        for row in rows:
            gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
            cells = zip(row, gaps, is_number, strict=True)
            yield "  ".join(gap + cell if right else cell + gap for cell, gap, right in cells).rstrip(" ")


def _json_lines(pieces: Iterable[pa.Table], has_header: bool) -> Iterator[str]:
    return (_text(dict(zip(table.column_names, row, strict=True))) for table in pieces for row in _rows(table))


def in_pieces(rows: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """At least one."""
    batches: list[pa.RecordBatch] = []
    for batch in rows:
        if sum(map(len, batches)) >= _PIECE_ROWS:
            yield pa.Table.from_batches(batches)
            batches = []
        batches.append(batch)
    yield pa.Table.from_batches(batches, rows.schema)


FORMATS: dict[str, Callable[[Iterable[pa.Table], bool], Iterator[str]]] = {"table": _aligned, "jsonl": _json_lines}
