"""Queries of one table that need few of its rows, or none: count(*), LIMIT, and ORDER BY with LIMIT."""

import datetime
import functools
import operator
import re
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from lakedex._query.tables import Cut, TableUse
from lakedex._query.tree import Node, Session, of_type, walk

_MOST_ROWS = 100_000
_WIDENING = 64
_COMPARISONS = {
    "COMPARE_EQUAL": operator.eq,
    "COMPARE_NOTEQUAL": operator.ne,
    "COMPARE_LESSTHAN": operator.lt,
    "COMPARE_GREATERTHAN": operator.gt,
    "COMPARE_LESSTHANOREQUALTO": operator.le,
    "COMPARE_GREATERTHANOREQUALTO": operator.ge,
}


class _TooHardError(Exception):
    pass


def reads_rows_of_one_table(query: Node) -> bool:
    """Whether all that it does before its select list is to filter the table's rows."""
    if query["type"] != "SELECT_NODE" or query["cte_map"]["map"] or query["aggregate_handling"] != "STANDARD_HANDLING":
        return False
    table = query["from_table"]
    if table["type"] != "BASE_TABLE" or table["sample"] or table["column_name_alias"] or table["at_clause"]:
        return False
    clauses = (query[name] for name in ("group_expressions", "group_sets", "having", "sample", "qualify"))
    return not any(clauses) and not of_type(query, "SUBQUERY")


class OneTable:
    def __init__(self, session: Session, query: Node, use: TableUse) -> None:
        self._session = session
        self._query = query
        self._use = use

    def count(self) -> pa.Table | None:
        """The result, if the query is a count(*) whose filter, if any, means the same to us as to DuckDB."""
        item, *others = self._query["select_list"]
        if (
            others
            or self._query["modifiers"]
            or item.get("function_name") != "count_star"
            or item["class"] != "FUNCTION"
        ):
            return None
        if item["filter"] or item["export_state"] or item["arguments"] or item["schema"]:
            return None
        try:
            where = self._query["where_clause"] and self._filter(self._query["where_clause"])
        except _TooHardError:
            return None
        rows = self._use.count_rows(where)
        self._use.table.notes.append("count the rows by metadata, where that is exact")
        return pa.table({item["alias"] or "count_star()": pa.array([rows], pa.int64())})

    def limited(self, run: Callable[[], pa.Table]) -> pa.Table | None:
        """The result, if some of the table's first rows make it. A result that comes out full is the right one."""
        limit, cuts = self._cuts()
        for self._use.cut in cuts:
            self._use.table.scans.clear()
            rows = run()
            if len(rows) == limit or not self._use.was_cut:
                self._note(self._use.cut)
                return rows
        self._use.cut = None
        self._use.table.scans.clear()
        return None

    def _note(self, cut: Cut | None) -> None:
        if cut and cut.column is None:
            self._use.table.notes.append(f"stop after {cut.rows} rows")
        elif cut and self._use.was_cut:
            self._use.table.notes.append(f"read only the rows that lead in the order of {cut.column}")

    def _cuts(self) -> tuple[object, list[Cut]]:
        kinds = [modifier["type"] for modifier in self._query["modifiers"]]
        if kinds not in (["LIMIT_MODIFIER"], ["ORDER_MODIFIER", "LIMIT_MODIFIER"]):
            return None, []
        *ordering, last = self._query["modifiers"]
        limit = self._session.constant(last["limit"])
        offset = self._session.constant(last["offset"]) if last["offset"] else 0
        if type(limit) is not int or type(offset) is not int or last["limit_type"] != "ROW_COUNT":
            return None, []
        rows = limit + offset
        if not 0 < limit <= rows <= _MOST_ROWS or not self._session.is_plain([self._query["select_list"], ordering]):
            return None, []
        if not ordering:
            return limit, [Cut(rows)]
        order = ordering[0]["orders"][0]
        field = self._field(order["expression"])
        if field is None or not _sorts_alike(field.type) or self._may_name_a_result(field.name):
            return None, []
        first = rows * (_WIDENING if self._query["where_clause"] else 2)
        how = (field.name, order["type"] == "DESCENDING", order["null_order"] == "NULLS FIRST")
        return limit, [Cut(count, *how) for count in (first, first * _WIDENING) if count <= 2 * _MOST_ROWS]

    def _may_name_a_result(self, name: str) -> bool:
        """ORDER BY looks among the columns of the result first."""
        return any(
            node["alias"].lower() == name.lower()
            or (
                node["class"] == "STAR"
                and (
                    node["columns"]
                    or node["replace_list"]
                    or node["rename_list"]
                    or node["relation_name"].lower() in self._use.fields
                )
            )
            or (
                node["class"] == "COLUMN_REF"
                and node["column_names"][-1].lower() == name.lower()
                and self._field(node) is None
            )
            or (node["class"] == "OPERATOR" and node["type"] == "STRUCT_EXTRACT")
            for node in walk(self._query["select_list"])
            if "class" in node
        )

    def _field(self, node: Node) -> pa.Field | None:
        if node["class"] != "COLUMN_REF":
            return None
        *qualifier, name = (part.lower() for part in node["column_names"])
        table = self._query["from_table"]
        return (
            self._use.fields.get(name) if qualifier in ([], [(table["alias"] or table["table_name"]).lower()]) else None
        )

    def _filter(self, node: Node) -> pc.Expression:
        kind = node["type"]
        if kind in ("CONJUNCTION_AND", "CONJUNCTION_OR"):
            join = operator.and_ if kind == "CONJUNCTION_AND" else operator.or_
            return functools.reduce(join, map(self._filter, node["children"]))
        column, *values = (
            node.get("children")
            or [node.get(name) for name in ("left", "right", "input", "lower", "upper") if name in node]
            or [node]
        )
        field = self._field(column)
        if field is None or kind not in (*_COMPARISONS, "COMPARE_BETWEEN", "COMPARE_IN"):
            raise _TooHardError
        name, scalars = pc.field(field.name), [self._value(value, field.type) for value in values]
        if kind == "COMPARE_IN":
            return name.isin(pa.array(scalars, field.type))
        return (
            (name >= scalars[0]) & (name <= scalars[1])
            if kind == "COMPARE_BETWEEN"
            else _COMPARISONS[kind](name, scalars[0])
        )

    def _value(self, node: Node, kind: pa.DataType) -> Any:
        is_date = node["class"] == "CAST" and node["type_expr"].get("type_name", "").lower() == "date"
        value = self._session.constant(node["child"] if is_date and kind == pa.date32() else node)
        try:
            if kind == pa.date32() and isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
                value = datetime.date.fromisoformat(value)
            if type(value) is (
                int if pa.types.is_integer(kind) else {pa.string(): str, pa.date32(): datetime.date}.get(kind)
            ):
                return pa.scalar(value, kind)
        except (ValueError, OverflowError):
            pass
        raise _TooHardError


def _sorts_alike(kind: pa.DataType) -> bool:
    """DuckDB cuts some times to microseconds."""
    if pa.types.is_timestamp(kind):
        return bool(kind.unit != "ns")
    tests = (pa.types.is_integer, pa.types.is_decimal128, pa.types.is_date32, pa.types.is_string)
    return kind in (pa.float32(), pa.float64()) or any(test(kind) for test in tests)
