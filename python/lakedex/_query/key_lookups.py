"""Runs the small side of a join or of an IN first, so that the scan of the large side can look its keys up."""

from collections.abc import Mapping

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from lakedex._query.one_table import reads_rows_of_one_table
from lakedex._query.scopes import Column, Condition, Member, Relation, Scope
from lakedex._query.tables import TableUse
from lakedex._query.tree import Node, Session, of_type, replace, walk

_MOST_KEYS = 100_000
_FEW_KEYS = 1000
_LEAST_ROWS_PER_KEY = 500  # More keys than that touch every page of the table and of its indexes.
# A side that is this many times smaller is worth a second read even if no index can use its keys.
SMALLER = 20
# Keys that leave a larger share of the rows cost more to test than they save.
_MOST_SHARE = 0.3
_SAMPLE_ROWS = 2048
_KEY_TYPES = {
    "VARCHAR",
    "DATE",
    *(sign + size for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")),
}
_FREE_FUNCTIONS = {"range", "generate_series", "unnest"}


def _as_keys(values: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | None:
    """None unless DuckDB compares the two types as Arrow does."""
    is_text = values.type in (pa.string(), pa.large_string(), pa.string_view())
    if pa.types.is_integer(kind) and pa.types.is_integer(values.type):
        # A number beyond the column's type comes out as another, whose rows the join then drops.
        return pc.unique(values.cast(kind, safe=False)).drop_null()
    return (
        pc.unique(values.cast(kind)).drop_null()
        if (kind == pa.string() and is_text) or kind == values.type == pa.date32()
        else None
    )


class KeyLookups:
    """`relations` go by the ids of their nodes in `query`. With `assumes_indexes`, any column counts as indexed."""

    def __init__(self, session: Session, query: Node, relations: Mapping[int, Relation], assumes_indexes: bool) -> None:
        self._session = session
        self._relations = relations
        self._assumes_indexes = assumes_indexes
        self._planned: set[int] = set()
        self._known: dict[tuple[Member, str], pa.ChunkedArray | None] = {}
        self._stored: dict[Member, str | None] = {}
        self._outer: dict[int, Scope] = {}
        self._replaced: dict[int, list[Node]] = {}  # They stay alive, or other nodes could get their ids.
        self.expected_rows: dict[int, int] = {}
        self._ctes = query["cte_map"]
        maps = [node["cte_map"] for node in walk(query) if node.get("cte_map", {}).get("map")]
        self._cte_names = {entry["key"].lower() for found in maps for entry in found["map"]}
        uses = [
            name for node in of_type(query, "BASE_TABLE") if (name := node["table_name"].lower()) in self._cte_names
        ]
        # The uses of a WITH must all see the same rows, and running one of them apart could change that.
        self._may_run_ctes = len(uses) == len(set(uses)) and all(found is self._ctes for found in maps)

    def plan(self, tree: Node) -> None:
        for query in of_type(tree, "SELECT_NODE"):
            if id(query) not in self._planned and not query["sample"] and not query["qualify"]:
                self._planned.add(id(query))
                self._plan_scope(query)

    def has_stored(self, table: Node) -> bool:
        return id(table) in self._replaced

    def _plan_scope(self, query: Node) -> None:
        scope = Scope(query, self._relations, self._bind, self._outer.get(id(query)))
        pairs = scope.equalities()
        for condition in scope.conditions:
            node = condition.node
            if (
                node.get("subquery_type") == "ANY"
                and node["comparison_type"] == "COMPARE_EQUAL"
                and not condition.owner
            ):
                target = scope.resolve(node["child"], condition)
                if target and target.scope is scope and target.member.is_kept:
                    pairs.append((target, self._listed_column(scope, node["subquery"])))
        uses = [
            (use, target, source) for target, source in pairs if isinstance(use := target.member.relation, TableUse)
        ]
        for use, target, source in sorted(uses, key=lambda entry: entry[0].rows):
            self._narrow(use, target, source)
        for node in _subqueries(query["where_clause"]):
            self._outer[id(node["subquery"]["node"])] = scope

    def _listed_column(self, scope: Scope, subquery: Node) -> Column:
        """That of an IN. One that is simply a table's column need not be stored."""
        query = subquery["node"]
        if reads_rows_of_one_table(query) and not query["modifiers"] and not query["where_clause"]:
            inner = Scope(query, self._relations, lambda table: None, None)
            item, *others = query["select_list"]
            column = None if others else inner.resolve(item, Condition(item, inner.members))
            if column and column.member.relation is not None:
                return column
        table = self._session.pattern("FROM (SELECT 1)")["from_table"] | {"subquery": subquery}
        return Column(scope, Member(table, None, True, ""), "")

    def _narrow(self, use: TableUse, target: Column, source: Column) -> None:
        field = use.fields[target.name]
        rows = self._rows_read_by(source.member.node, unknown=use.rows)
        if rows > use.rows or not (pa.types.is_integer(field.type) or field.type in (pa.string(), pa.date32())):
            return
        # The keys that are left of a tiny table may narrow a large one in turn.
        is_cheap = rows * SMALLER <= use.rows if use.rows > _FEW_KEYS else len(self._relations) > 2
        if not (is_cheap or self._assumes_indexes or use.table.finds_rows_by(field.name)):
            return
        if (source.member, source.name) not in self._known:
            self._known[source.member, source.name] = self._values(
                source, min(_MOST_KEYS, max(use.rows // _LEAST_ROWS_PER_KEY, _FEW_KEYS))
            )
        values = self._known[source.member, source.name]
        keys = None if values is None else _as_keys(values, field.type)
        if keys is None:
            return
        share = 0.0
        # With only two tables there is no order of joins to get wrong, and a few keys cost little to test.
        if len(keys) > _FEW_KEYS or len(self._relations) > 2:
            share = pc.mean(pc.is_in(use.table.sample(field.name, _SAMPLE_ROWS), keys)).as_py() or 0
        if share > _MOST_SHARE:
            return
        use.keys.append((field.name, keys.sort()))
        use.table.notes.append(f"look up {len(keys)} values of {field.name}")
        self.expected_rows[id(use)] = min(
            self.expected_rows.get(id(use), use.rows), max(int(share * use.rows), len(keys))
        )

    def _rows_read_by(self, table: Node, unknown: int) -> int:
        rows = 0
        for node in walk([table, self._ctes if self._has_cte(table) else None]):
            if id(node) in self._relations:
                rows += self._relations[id(node)].rows
            elif node.get("type") == "BASE_TABLE" and not node["table_name"].startswith("_lakedex_"):
                rows += 0 if node["table_name"].lower() in self._cte_names else unknown
            elif node.get("type") == "TABLE_FUNCTION" and node["function"]["function_name"] not in _FREE_FUNCTIONS:
                rows += unknown
        return rows

    def _has_cte(self, table: Node) -> bool:
        return bool(self._cte_names) and any(
            node["table_name"].lower() in self._cte_names for node in of_type(table, "BASE_TABLE")
        )

    def _select(self, pattern: str, table: Node) -> Node:
        return (
            self._session.pattern(pattern)
            | {"from_table": table}
            | ({"cte_map": self._ctes} if self._has_cte(table) else {})
        )

    def _bind(self, table: Node) -> set[str] | None:
        if table["type"] == "EMPTY" or (self._has_cte(table) and not self._may_run_ctes):
            return None
        query = self._select("FROM t", table)
        try:
            return {name.lower() for name in self._session.relation(self._session.text(query), query).columns}
        except duckdb.BinderException:  # It needs the columns of another table.
            return None

    def _values(self, source: Column, most: int) -> pa.ChunkedArray | None:
        """At least those in the rows that count; None if they are too many."""
        member, relation = source.member, source.member.relation
        if relation is None:
            return self._stored_values(source, most)
        filters = [
            condition.node
            for condition in source.scope.conditions
            if not condition.owner
            and not of_type(condition.node, "SUBQUERY")
            and not of_type(condition.node, "STAR")
            and all(
                (column := source.scope.resolve(node, condition)) and column.member is member
                for node in of_type(condition.node, "COLUMN_REF")
            )
            and self._session.is_plain(condition.node)
        ]
        if not filters and relation.rows <= most:
            return relation.column(relation.fields[source.name].name)
        if not filters and not (isinstance(relation, TableUse) and relation.keys):
            return None
        query = self._select("SELECT c FROM t WHERE true AND true", member.node)
        query["select_list"][0]["column_names"] = [source.name]
        query["where_clause"]["children"] += filters
        return self._fetch(f"FROM ({self._session.text(query)}) LIMIT {most + 1}", query, most)

    def _fetch(self, sql: str, tree: Node, most: int, column: str = "") -> pa.ChunkedArray | None:
        result = self._session.relation(sql, tree)
        columns = [(name.lower(), str(kind)) for name, kind, *_ in result.description]
        rows = result.to_arrow_table()
        place = next((place for place, (name, _) in enumerate(columns) if column in (name, "")), None)
        return rows[place] if place is not None and columns[place][1] in _KEY_TYPES and len(rows) <= most else None

    def _stored_values(self, source: Column, most: int) -> pa.ChunkedArray | None:
        member = source.member
        if member not in self._stored:
            self._stored[member] = self._store(member, most, is_in_list=not source.name)
        name = self._stored[member]
        return self._fetch(f"FROM {name}", {}, _MOST_KEYS, source.name) if name else None

    def _store(self, member: Member, most: int, is_in_list: bool) -> str | None:
        """A query need not give the same rows twice, so the ones that it gave take its place."""
        table = member.node
        if table["type"] not in ("BASE_TABLE", "SUBQUERY", "TABLE_FUNCTION") or (
            self._has_cte(table) and not self._may_run_ctes
        ):
            return None
        if self._has_cte(table):
            self.plan(self._ctes)
        self.plan(table)
        name, query = self._session.new_name(), self._select("FROM t", table)
        sql = self._session.exact_text(query)
        if sql is None:
            return None
        try:
            self._session.relation(f"CREATE TEMP TABLE {name} AS FROM ({sql}) LIMIT {most + 1}", query)
        except duckdb.BinderException:  # It needs the columns of another table.
            return None
        if self._session.cursor.execute(f"SELECT count(*) FROM {name}").fetchall()[0][0] > most:
            return None
        self._replaced[id(table)] = walk(table)
        if is_in_list:
            table["subquery"]["node"] = self._select("FROM t", self._session.table_named(name))
        else:
            replace(table, self._session.table_named(name, member.alias))
        return name


def _subqueries(expression: object) -> list[Node]:
    """Those that are not within another."""
    if isinstance(expression, dict) and expression.get("class") == "SUBQUERY":
        return [expression]
    children = (
        expression.values() if isinstance(expression, dict) else expression if isinstance(expression, list) else ()
    )
    return [node for child in children for node in _subqueries(child)]
