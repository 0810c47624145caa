"""Changing the rows and the columns of a table."""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from lakedex._arguments import (
    ColumnType,
    Names,
    Options,
    Rows,
    Txn,
    change_options,
    key_options,
    to_mapping,
    to_names,
    to_rows,
    to_type,
)
from lakedex._errors import Error
from lakedex._filters import Where, to_where
from lakedex._messages import LOG, warn
from lakedex._native import Table as NativeTable
from lakedex._query.engine import Engine, Script
from lakedex._results import Commit, to_commit


def committed(fields: dict[str, Any]) -> Commit:
    commit = to_commit(fields)
    LOG.info("%r", commit)
    warn(commit.warnings)
    return commit


class Changes:
    """The part of `Table` that commits. `metadata` is as for `write`. With `dry_run`, a call only counts the rows."""

    _native: NativeTable

    def _with(self, options: dict[str, str]) -> NativeTable:
        return self._native.with_options(options) if options else self._native

    def upsert(
        self,
        rows: Rows,
        *,
        key: Names | None = None,
        precombine: Names | None = None,
        partial: bool = False,
        txn: Txn | None = None,
        metadata: Options | None = None,
    ) -> Commit:
        """Replaces the rows whose keys the table holds, and adds the others. The keywords are as for `write`.

        Only a table that records no key needs `key` and `precombine`.
        """
        table = self._with(key_options(key, precombine) | change_options(txn, partial, metadata))
        return committed(table.upsert(to_rows(rows)))

    def insert(self, rows: Rows, *, txn: Txn | None = None, metadata: Options | None = None) -> Commit:
        """Adds the rows without looking their keys up, so a key may end up stored twice."""
        return committed(self._with(change_options(txn, metadata=metadata)).insert(to_rows(rows)))

    def update(
        self,
        values: Mapping[str, str | int | float | bool | None],
        *,
        where: Where | None = None,
        dry_run: bool = False,
        metadata: Options | None = None,
    ) -> Commit:
        """Sets columns of the rows that match, or of all rows.

        Args:
            values: By column, a SQL expression of the row's present values, such as "fare * 2" or "'Oslo'"; or a
                number, a bool or None.
            where: A filter as for `scan`. It runs under the table's lock, so no write intervenes.
        """
        sql = {name: _to_sql(name, value) for name, value in to_mapping(values, "values").items()}
        table = self._with(change_options(None, metadata=metadata))
        with contextlib.closing(Engine(None)) as engine:
            run = functools.partial(engine.run, Script())
            try:
                return committed(table.update(sql, None if where is None else to_where(where), run, bool(dry_run)))
            except Error as error:
                if "Referenced column" not in str(error):
                    raise
                cause = str(error).splitlines()[0].split(" in FROM clause")[0]
                raise Error(f"{cause}. A new value is SQL, so text needs single quotes, as in \"'Oslo'\".") from None

    def overwrite(
        self,
        rows: Rows,
        *,
        where: Where | None = None,
        whole_table: bool = False,
        dry_run: bool = False,
        metadata: Options | None = None,
    ) -> Commit:
        """Replaces each partition that `rows` has a row for; or, with `whole_table`, all of them.

        With `where`, it replaces just the rows that match that filter, as each of `rows` must.
        """
        table = self._with(change_options(None, metadata=metadata))
        if where is None:
            return committed(table.overwrite(to_rows(rows), bool(whole_table), bool(dry_run)))
        if whole_table:
            raise Error("overwrite takes either where or whole_table")
        return committed(table.overwrite_where(to_rows(rows), to_where(where), bool(dry_run)))

    def delete(
        self,
        keys: Rows | None = None,
        *,
        key: Names | None = None,
        where: Where | None = None,
        purge: bool = False,
        dry_run: bool = False,
        metadata: Options | None = None,
    ) -> Commit:
        """Removes rows whatever their precombine value.

        Args:
            keys: Rows that need the key and partition columns only.
            key: The key columns, if the table records none.
            where: In place of `keys`, a filter as for `scan`. It runs under the table's lock, so no write intervenes.
            purge: With `where`, also removes every trace of the rows from the table's files. That takes all earlier
                versions and savepoints with it, even if no row matches; the result's `erasure` tells what went.
            dry_run: Changes nothing, counts the rows, and tells what a purge would cost.
        """
        if (keys is None) == (where is None):
            raise Error("delete takes either keys or where")
        if purge and where is None:
            raise Error("purge needs where")
        table = self._with(key_options(key if where is None else None) | change_options(None, metadata=metadata))
        if where is None:
            return committed(table.delete(to_rows(keys), bool(dry_run)))
        return committed((table.erase if purge else table.delete_where)(to_where(where), bool(dry_run)))

    def delete_partitions(self, partitions: Names, *, dry_run: bool = False, metadata: Options | None = None) -> Commit:
        """Removes whole partitions, named by their folders as `files` gives them. In a name, * stands for any text."""
        table = self._with(change_options(None, metadata=metadata))
        return committed(table.delete_partitions(to_names(partitions, "partitions"), bool(dry_run)))

    def alter(
        self,
        *,
        add: Mapping[str, ColumnType] | pa.Schema | None = None,
        rename: Mapping[str, str] | None = None,
        drop: Names | None = None,
        types: Mapping[str, ColumnType] | None = None,
        fill: Mapping[str, object] | None = None,
    ) -> Commit:
        """Changes the top-level columns in one commit. They go by the names that they have before it.

        Args:
            add: The types of new columns, as Arrow's or by their names in SQL, such as "bigint".
            rename: The new name for each old one.
            drop: Columns to remove.
            types: New types for columns. Every stored value must fit exactly.
            fill: For new columns, the value that the stored rows get in place of null.
        """
        if isinstance(add, pa.Schema):
            add = dict(zip(add.names, add.types, strict=True))
        new, values = to_mapping(add, "add"), to_mapping(fill, "fill")
        if strays := values.keys() - new.keys():
            raise Error(f"fill is for the columns in add, and names {min(strays)!r}")
        texts = {name: None if value is None else str(value) for name, value in values.items()}
        added = [(name, to_type(type_), texts.get(name)) for name, type_ in new.items()]
        renamed = {old: str(name) for old, name in to_mapping(rename, "rename").items()}
        retyped = {name: to_type(type_) for name, type_ in to_mapping(types, "types").items()}
        return committed(self._native.alter(added, renamed, to_names(drop, "drop"), retyped))


def _to_sql(column: str, value: object) -> str:
    if value is None or isinstance(value, str | int):
        return "NULL" if value is None else str(value)
    if isinstance(value, float):
        return f"CAST('{float(value)!r}' AS DOUBLE)"
    raise Error(f"the value for {column!r} is a {type(value).__name__}. Give SQL, such as \"DATE '2026-01-02'\".")
