"""Feeds the items of a Python iterator to the engine, as the lines of a pipe."""

import decimal
import json
import os
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from lakedex._errors import Error

T = TypeVar("T")
FORMATS = ("debezium-json", "jsonl")


def are_events(rows: object, input_format: str | None) -> bool:
    """Whether `rows` gives the lines themselves, and not the paths of their files."""
    if input_format not in FORMATS or isinstance(rows, str | bytes | Mapping) or not isinstance(rows, Iterable):
        return False
    if not isinstance(rows, list | tuple):
        return not hasattr(rows, "__arrow_c_stream__")

    def is_path(item: object) -> bool:
        return isinstance(item, os.PathLike) or (isinstance(item, str) and not item.lstrip().startswith(("{", "null")))

    return not rows or not all(map(is_path, rows))


def _spell(value: object) -> str:
    """JSON in which a Decimal is a number with all of its digits."""
    if isinstance(value, decimal.Decimal) and value.is_finite():
        return str(value)
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{json.dumps(str(name))}:{_spell(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_spell, value)) + "]"
    if isinstance(value, float | decimal.Decimal) and not decimal.Decimal(value).is_finite():
        return f'"{json.dumps(float(value))}"'
    if value is None or isinstance(value, str | int | float):
        return json.dumps(value)
    raise Error(f"an event holds a {type(value).__name__}, which JSON cannot spell. Give the event as it was sent.")


def _to_line(event: Any) -> bytes:
    if isinstance(event, tuple) and len(event) == 2:
        return b"\t".join(map(_to_line, event))
    if not isinstance(event, str | bytes):
        try:
            event = json.dumps(event, allow_nan=False)
        except (TypeError, ValueError):
            event = _spell(event)
    line = event.encode() if isinstance(event, str) else event
    return bytes(line.strip().replace(b"\n", b" "))


def write_events(events: Iterable[Any], write: Callable[[str], T]) -> T:
    """Calls `write` with the path of a pipe, on another thread, so that it commits by time while the iterator waits.
    If the iterator raises, what it has given is committed first."""
    reading, writing = os.pipe()

    def read_pipe() -> T:
        try:
            return write(f"/dev/fd/{reading}")
        finally:
            os.close(reading)

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(read_pipe)
        try:
            for event in events:
                if not _send(writing, _to_line(event) + b"\n"):
                    break
        finally:
            os.close(writing)
        return result.result()


def _send(pipe: int, line: bytes) -> bool:
    """False if the engine has stopped reading."""
    try:
        while line:
            line = line[os.write(pipe, line) :]
    except BrokenPipeError:
        return False
    return True
