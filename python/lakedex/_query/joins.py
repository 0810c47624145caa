"""Plans a query of several tables: merges, lookups of keys, and the tables' sizes for DuckDB's own planner."""

import json
from collections.abc import Mapping

import pyarrow.dataset as ds

from lakedex._query.key_lookups import KeyLookups
from lakedex._query.merge_join import merge_join
from lakedex._query.scopes import Relation
from lakedex._query.tables import Frame, OpenTable, TableUse
from lakedex._query.tree import Node, Session, of_type, replace, walk

# DuckDB takes every Arrow table for a single row, which is near enough for one of this size.
_FEW_ROWS = 2000

# DuckDB expects as many rows and distinct values as the range has, and gets none, since the table e is empty.
_SIZED = "FROM (FROM t UNION ALL SELECT CASE WHEN r.range IS NOT NULL THEN COLUMNS(e.*) END FROM range(1) r, e)"

Tables = Mapping[tuple[str, str], OpenTable | Frame]


def name_of(table: Node) -> tuple[str, str]:
    return table["schema_name"].lower(), table["table_name"].lower()


def may_rewrite(query: Node, tables: Tables) -> bool:
    """Whether it joins a table of ours, and other names for its tables would leave its meaning as it is."""
    nodes = walk(query)
    if not any(
        node.get("type") in ("JOIN", "SUBQUERY") and (node["type"] == "JOIN" or "class" in node) for node in nodes
    ):
        return False
    for node in nodes:
        # A column without an alias is named after its text.
        is_named_by_text = any(not item["alias"] and of_type(item, "SUBQUERY") for item in node.get("select_list", ()))
        hides_a_table = any(("", entry["key"].lower()) in tables for entry in node.get("cte_map", {}).get("map", ()))
        if (
            is_named_by_text
            or hides_a_table
            or node.get("type") in ("COLLATE", "RECURSIVE_CTE_NODE", "PIVOT")
            or node.get("at_clause")
            or node.get("collation")
        ):
            return False
    return any(isinstance(table, OpenTable) for table in tables.values())


def plan_joins(session: Session, original: Node, tables: Tables, assumes_indexes: bool) -> str | None:
    """The query to run in place of the original, whose tables it registers; None if that cannot be spelt."""
    query = json.loads(json.dumps(original))
    relations: dict[int, Relation] = {}
    nodes = [node for node in of_type(query, "BASE_TABLE") if name_of(node) in tables and not node["catalog_name"]]
    for node in nodes:
        table, name = tables[name_of(node)], session.new_name()
        relations[id(node)] = relation = table if isinstance(table, Frame) else TableUse(table)
        session.cursor.register(name, relation.source if isinstance(relation, Frame) else relation)
        kept = {"sample": node["sample"], "column_name_alias": node["column_name_alias"]}
        node.update(session.table_named(name, node["alias"] or node["table_name"]) | kept)
    if merge_join(session, query, relations):
        return session.exact_text(query)
    lookups = KeyLookups(session, query, relations, assumes_indexes)
    lookups.plan(query)
    for node in of_type(query, "BASE_TABLE"):
        if (used := relations.get(id(node))) is not None and not lookups.has_stored(node):
            _state_size(session, node, used, lookups.expected_rows.get(id(used), used.rows))
    return session.exact_text(query)


def _state_size(session: Session, node: Node, relation: Relation, rows: int) -> None:
    if rows <= _FEW_ROWS:
        return
    empty = session.new_name()
    session.cursor.register(empty, ds.dataset(relation.schema.empty_table()))
    sized = session.pattern(_SIZED)["from_table"]
    real, nothing = sized["subquery"]["node"]["children"]
    real["from_table"] = session.table_named(node["table_name"])
    nothing["from_table"]["right"] = session.table_named(empty, "e")
    of_type(nothing["from_table"], "VALUE_CONSTANT")[0]["literal"]["text"] = str(rows)
    replace(node, sized | {name: node[name] for name in ("alias", "sample", "column_name_alias")})
