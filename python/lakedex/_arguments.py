"""Turns what Python callers pass into the plain values that the native module takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, Protocol, TypeAlias

import pyarrow as pa

from lakedex import _native
from lakedex._errors import Error
from lakedex._frames import from_frame


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Path = str | os.PathLike[str]
Rows = ArrowStream | Path | Sequence[Path]
ColumnType: TypeAlias = str | pa.DataType
Txn = tuple[str, int]
Names = str | Iterable[str]
Options = Mapping[str, str | bool | int | float | os.PathLike[str]]


def to_path(path: Path) -> str:
    if not isinstance(path, str | os.PathLike):
        raise Error(f"a path must be str or os.PathLike, not {type(path).__name__}")
    return os.fsdecode(path)


def to_names(names: Names | None, argument: str) -> list[str]:
    """Column names, from a list of them or from text such as "a,b"."""
    if names is None:
        return []
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    listed = list(names) if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise Error(f"{argument} must be a column name or a list of them, not {names!r}")
    return listed


def to_mapping(by_column: object, argument: str) -> dict[str, Any]:
    if by_column is not None and not isinstance(by_column, Mapping):
        raise Error(f"{argument} must be a dict by column name, not {type(by_column).__name__}")
    return {str(name): value for name, value in (by_column or {}).items()}


def to_type(type_: ColumnType) -> object:
    """SQL's name for it, or the capsule of an Arrow type."""
    if not isinstance(type_, str) and not hasattr(type_, "__arrow_c_schema__"):
        raise Error(f'a type is an Arrow type or a name such as "bigint", not {type_!r}')
    return type_ if isinstance(type_, str) else type_.__arrow_c_schema__()


def to_options(options: Options | None, storage_options: Options | None = None) -> dict[str, str]:
    """Values as Spark would spell them."""
    for_storage = {
        f"lakedex.storage.{name}": value for name, value in (storage_options or {}).items() if value is not None
    }
    spelled = {}
    for name, value in {**(options or {}), **for_storage}.items():
        if not isinstance(name, str) or not isinstance(value, str | int | float | os.PathLike):
            raise Error(f"option {name!r} is a {type(value).__name__}; give text, a number or a bool")
        if isinstance(value, os.PathLike):
            spelled[name] = to_path(value)
        else:
            spelled[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return spelled


def limit_options(memory_limit: str | int | None, threads: int | None) -> dict[str, str]:
    limits = {"lakedex.memory.limit": memory_limit, "lakedex.threads": threads}
    return {name: str(value) for name, value in limits.items() if value is not None}


def key_options(key: Names | None, precombine: Names | None = None) -> dict[str, str]:
    names = {"recordkey": to_names(key, "key"), "precombine": to_names(precombine, "precombine")}
    return {f"hoodie.datasource.write.{role}.field": ",".join(columns) for role, columns in names.items() if columns}


def change_options(txn: Txn | None, partial: bool = False, metadata: Options | None = None) -> dict[str, str]:
    if metadata is not None and not isinstance(metadata, Mapping):
        raise Error(f"metadata must be a dict of texts, not {type(metadata).__name__}")
    options = to_options({f"lakedex.commit.metadata.{name}": value for name, value in (metadata or {}).items()})
    options |= {"lakedex.write.partial": "true"} if partial else {}
    match txn:
        case None:
            return options
        case (str(app), Integral() as number):
            return options | {"lakedex.txn.app": app, "lakedex.txn.number": str(number)}
    raise Error(f"txn must be an app's name and a whole number, not {txn!r}")


def to_rows(rows: Any, input_format: str | None = None) -> object:
    """An Arrow stream's capsule, rows on workers, or a list of paths and their format."""
    if isinstance(rows, _native.WorkerRows):
        return rows
    if isinstance(rows, str | os.PathLike):
        rows = [rows]
    if isinstance(rows, list | tuple) and all(isinstance(path, str | os.PathLike) for path in rows):
        return [to_path(path) for path in rows], str(input_format or "")
    if input_format:
        raise Error("input_format is for the paths of files or pipes")
    rows = from_frame(rows)
    if not hasattr(rows, "__arrow_c_stream__"):
        raise Error(
            f"cannot write a {type(rows).__name__}: rows must have __arrow_c_stream__, as Arrow tables and data frames "
            "do, or be the path of a file. pyarrow.table() and pyarrow.Table.from_pylist() convert plain Python data."
        )
    try:
        return rows.__arrow_c_stream__()
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise Error(f"cannot convert the rows to Arrow: {error}") from error
