"""Joins two tables by merging their covering indexes."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from lakedex._query.key_lookups import SMALLER
from lakedex._query.scopes import Relation, Scope
from lakedex._query.tables import TableUse
from lakedex._query.tree import Node, Session, of_type, walk
from lakedex._scan import import_stream

_LEAST_COVERAGE = 0.9


def _named_columns(query: Node, uses: Mapping[str, TableUse]) -> dict[str, set[str]] | None:
    """By alias, all that the query may mean; None if it may need whole rows."""
    named: dict[str, set[str]] = {alias: set() for alias in uses}
    if any(node.get("class") in ("STAR", "SUBQUERY", "POSITIONAL_REFERENCE") for node in walk(query)):
        return None
    for node in of_type(query, "COLUMN_REF"):
        first, *rest = (part.lower() for part in node["column_names"])
        if first in uses and not rest:
            return None
        for alias, name in [(first, rest[0])] if first in uses else [(alias, first) for alias in uses]:
            if name in uses[alias].fields:
                named[alias].add(uses[alias].fields[name].name)
    return named


def _covering(use: TableUse, order: list[str], columns: set[str]) -> dict[str, Any] | None:
    """The one that the engine will take."""
    fitting = [
        index
        for index in use.table.indexes
        if index["kind"] in ("covering", "locator")
        and index["columns"][: len(order)] == order
        and columns <= {*index["columns"], *index["include"]}
    ]
    best = max(fitting, key=lambda index: len(index["columns"]) + len(index["include"]), default=None)
    return best if best and use.table.coverage(best["name"]) >= _LEAST_COVERAGE else None


def merge_join(session: Session, query: Node, relations: Mapping[int, Relation]) -> bool:
    """If the query is an inner join of all the rows of two such tables, puts the merged rows in its place."""
    join = query.get("from_table", {})
    if len(relations) != 2 or join.get("join_type") != "INNER" or query["where_clause"] or query["sample"]:
        return False
    scope = Scope(query, relations, lambda table: None, None)
    uses = {member.alias.lower(): member.relation for member in scope.members if isinstance(member.relation, TableUse)}
    if len(scope.members) != 2 or len(uses) != 2 or any(alias in use.fields for alias in uses for use in uses.values()):
        return False
    left, right = uses.values()
    if min(left.rows, right.rows) * SMALLER <= max(left.rows, right.rows):
        return False
    pairs = [
        (left.fields[ours.name], right.fields[theirs.name])
        for ours, theirs in scope.equalities()
        if ours.member is scope.members[0]
    ]
    other_key = {
        ours.name: theirs.name for ours, theirs in pairs if ours.type == theirs.type and _is_key_type(ours.type)
    }
    named = _named_columns(query, uses)
    if not other_key or len(other_key) != len(scope.conditions) + len(join["using_columns"]) or named is None:
        return False
    left_columns, right_columns = named.values()
    for index in left.table.indexes:
        on = index["columns"][: len(other_key)]
        other_on = [other_key.get(name, "") for name in on]
        chosen = _covering(left, on, left_columns), _covering(right, other_on, right_columns)
        if set(on) != set(other_key) or not chosen[0] or not chosen[1]:
            continue
        others = sorted(left_columns - set(on)), sorted(right_columns - set(other_on))
        merged = import_stream(left.table.native.join(right.table.native, on, other_on, others).stream())
        places = [
            dict(zip([*on, *others[0]], range(len(merged.schema)), strict=False)),
            dict(
                zip(
                    [*other_on, *others[1]],
                    [*range(len(on)), *range(len(on) + len(others[0]), len(merged.schema))],
                    strict=True,
                )
            ),
        ]
        name = session.new_name()
        session.cursor.register(name, _as_joined(merged, dict(zip(uses, places, strict=True)), join["using_columns"]))
        query["from_table"] = session.table_named(name)
        left.table.notes.append(f"merge the index {chosen[0]['name']} with {chosen[1]['name']} of {right.table.name}")
        return True
    return False


def _is_key_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_decimal128(kind) or kind in (pa.string(), pa.date32()))


def _as_joined(
    merged: pa.RecordBatchReader, places: dict[str, dict[str, int]], using: list[str]
) -> pa.RecordBatchReader:
    """Each alias becomes a struct of its table's columns, and a name that only one table has stands alone too."""
    lower = [name.lower() for columns in places.values() for name in columns]
    shared = {name.lower() for name in using}
    bare = {
        name.lower(): (name, place)
        for columns in reversed(places.values())
        for name, place in columns.items()
        if lower.count(name.lower()) == 1 or name.lower() in shared
    }

    def shape(batch: pa.RecordBatch) -> pa.RecordBatch:
        structs = {
            alias: pa.StructArray.from_arrays([batch[place] for place in columns.values()], list(columns))
            for alias, columns in places.items()
        }
        return pa.record_batch(structs | {name: batch[place] for name, place in bare.values()})

    return pa.RecordBatchReader.from_batches(
        shape(pa.RecordBatch.from_pylist([], merged.schema)).schema, map(shape, merged)
    )
