"""DuckDB's syntax tree, in the form of json_serialize_sql."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

Node = dict[str, Any]

_PLAIN_CLASSES = {"BETWEEN", "CASE", "CAST", "COLUMN_REF", "COMPARISON", "CONJUNCTION", "CONSTANT", "OPERATOR"}


def walk(tree: Any) -> list[Node]:
    """Every node, each before its children."""
    nodes, pending = [], [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            nodes.append(item)
            item = list(item.values())
        pending.extend(child for child in reversed(item or ()) if isinstance(child, dict | list))
    return nodes


def of_type(tree: Any, kind: str) -> list[Node]:
    return [node for node in walk(tree) if node.get("type") == kind]


def conjuncts(condition: Node | None) -> Iterator[Node]:
    if condition and condition["type"] == "CONJUNCTION_AND":
        for child in condition["children"]:
            yield from conjuncts(child)
    elif condition:
        yield condition


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def replace(node: Node, other: Node) -> None:
    node.clear()
    node.update(other)


def _without_places(tree: Any) -> Any:
    if isinstance(tree, list):
        return [_without_places(item) for item in tree]
    if not isinstance(tree, dict):
        return tree
    # Each time that VALUES is spelt and read, it gains another SELECT around it.
    inner = (
        tree["subquery"]["node"].get("from_table", {})
        if tree.get("alias") == "valueslist" and "subquery" in tree
        else {}
    )
    if inner.get("type") == "EXPRESSION_LIST":
        return _without_places(inner)
    return {name: _without_places(item) for name, item in tree.items() if not name.startswith(("query_loc", "named_p"))}


class Session:
    """A cursor of DuckDB's, and the values of the script's parameters."""

    _patterns: ClassVar[dict[str, str]] = {}
    _scalar_functions: ClassVar[set[str]] = set()

    def __init__(self, cursor: Any, parameters: Mapping[str, object]) -> None:
        self.cursor = cursor
        self.parameters = parameters
        self._names = 0

    def new_name(self) -> str:
        self._names += 1
        return f"_lakedex_{self._names}"

    def parse(self, sql: str) -> Any:
        return json.loads(self.cursor.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()[0][0])

    def pattern(self, sql: str) -> Node:
        """The node of a query of ours, for the caller to fill in."""
        if sql not in self._patterns:
            self._patterns[sql] = json.dumps(self.parse(sql)["statements"][0]["node"])
        return dict(json.loads(self._patterns[sql]))

    def table_named(self, name: str, alias: str = "") -> Node:
        node: Node = self.pattern("FROM t")["from_table"]
        return node | {"table_name": name, "qualified_name": {"path": [name]}, "alias": alias}

    def text(self, node: Node) -> str:
        tree = json.dumps({"error": False, "statements": [{"node": node, "named_param_map": []}]})
        return str(self.cursor.execute("SELECT json_deserialize_sql(?)", [tree]).fetchall()[0][0])

    def exact_text(self, node: Node) -> str | None:
        """None unless the text reads back as that very tree."""
        sql = self.text(node)
        again = self.parse(sql)
        return (
            sql
            if not again["error"] and _without_places(again["statements"][0]["node"]) == _without_places(node)
            else None
        )

    def relation(self, sql: str, tree: Any) -> Any:
        """DuckDB takes the values of just those parameters that the tree has."""
        names = {node["identifier"].lower() for node in of_type(tree, "VALUE_PARAMETER")} if self.parameters else ()
        return self.cursor.sql(sql, params={name: self.parameters[name] for name in names if name in self.parameters})

    def constant(self, node: Node | None) -> object:
        """That of a whole number, a text or a parameter; None for any other expression."""
        if node and node["class"] == "PARAMETER":
            return self.parameters.get(node["identifier"].lower())
        literal = (node or {}).get("literal", {})
        if literal.get("kind") == "INTEGER" and literal["text"].removeprefix("-").isdigit():
            return int(literal["text"])
        return literal["text"] if literal.get("kind") == "STRING" else None

    def is_plain(self, expression: Any) -> bool:
        """Whether it has one value for each row, which depends on that row alone."""
        for node in walk(expression):
            kind = node.get("class")
            if kind == "FUNCTION" and not node["is_operator"]:
                if node["function_name"].lower() not in self._functions():
                    return False
            elif kind not in {None, "FUNCTION", "PARAMETER", "STAR", "TYPE", *_PLAIN_CLASSES}:
                return False
        return True

    def _functions(self) -> set[str]:
        if not self._scalar_functions:
            found = self.cursor.execute(
                "SELECT function_name FROM duckdb_functions() WHERE function_type <> 'table' GROUP BY ALL "
                "HAVING bool_and(function_type = 'scalar' AND stability = 'CONSISTENT')"
            )
            self._scalar_functions.update(name for (name,) in found.fetchall())
        return self._scalar_functions
