"""Which table each name in a SELECT means, and which conditions its rows must meet."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PurePath

from lakedex._query.tables import Frame, TableUse
from lakedex._query.tree import Node, conjuncts

Relation = Frame | TableUse


@dataclass(eq=False)
class Member:
    """One table of a FROM clause. If it `is_kept`, every row of the join has one of its rows."""

    node: Node
    relation: Relation | None
    is_kept: bool
    alias: str


@dataclass(frozen=True)
class Column:
    scope: "Scope"
    member: Member
    name: str  # It is in lower case.


@dataclass(frozen=True)
class Condition:
    """One of a WHERE or an ON. That of a LEFT, SEMI or ANTI join filters only its right side, the `owner`."""

    node: Node
    visible: list[Member]
    owner: Member | None = None
    is_where: bool = False


def alias_of(table: Node) -> str:
    if table["alias"] or table["type"] not in ("BASE_TABLE", "TABLE_FUNCTION"):
        return str(table["alias"])
    return str(
        table["function"]["function_name"] if "function" in table else PurePath(table["table_name"]).name.split(".")[0]
    )


class Scope:
    """`outer` is the scope in whose WHERE this one is. `bind` gives a table's columns in lower case, or None."""

    def __init__(
        self,
        query: Node,
        relations: Mapping[int, Relation],
        bind: Callable[[Node], set[str] | None],
        outer: "Scope | None",
    ) -> None:
        self._query = query
        self._relations = relations
        self._bind = bind
        self._outer = outer
        self._columns: dict[Member, set[str] | None] = {}
        self.conditions: list[Condition] = []
        self._using: list[tuple[str, list[Member], list[Member], Member | None]] = []
        self.members = self._flatten(query["from_table"])
        self.conditions += [Condition(node, self.members, is_where=True) for node in conjuncts(query["where_clause"])]

    def equalities(self) -> list[tuple[Column, Column]]:
        """Pairs of a column whose rows count only if they have a value of the other column, and that other."""
        pairs = [(self._find(name, left), self._find(name, right), owner) for name, left, right, owner in self._using]
        for condition in self.conditions:
            if condition.node["type"] == "COMPARE_EQUAL" and all(
                condition.node[side]["class"] == "COLUMN_REF" for side in ("left", "right")
            ):
                pairs.append(
                    (
                        self.resolve(condition.node["left"], condition),
                        self.resolve(condition.node["right"], condition),
                        condition.owner,
                    )
                )
        return [
            (target, source)
            for one, other, owner in pairs
            if one and other and one.member is not other.member
            for target, source in ((one, other), (other, one))
            if target.scope is self
            and source.member.is_kept
            and (target.member is owner if owner else target.member.is_kept)
        ]

    def resolve(self, node: Node, condition: Condition) -> Column | None:
        """None if it is no plain column, or if there is any doubt."""
        *qualifier, name = (part.lower() for part in node.get("column_names", [""]))
        if node["class"] != "COLUMN_REF" or len(qualifier) > 1:
            return None
        named = [member for member in condition.visible if [member.alias.lower()] == qualifier]
        if named:
            is_there = len(named) == 1 and (named[0].relation is None or name in named[0].relation.fields)
            return Column(self, named[0], name) if is_there else None
        found = None if qualifier else self._find(name, condition.visible)
        if found or not self._outer or not condition.is_where or not self._lacks((*qualifier, name)[0]):
            return found
        return self._outer.resolve(node, Condition(node, self._outer.members))

    def _find(self, name: str, members: list[Member]) -> Column | None:
        """Were another table to have the name too, DuckDB would refuse the query. So most need not be bound."""
        having = [member for member in members if member.relation is not None and name in member.relation.fields]
        having = having or [member for member in members if name in (self._columns_of(member) or ())]
        return Column(self, having[0], name) if len(having) == 1 else None

    def _lacks(self, name: str) -> bool:
        if any(item["alias"].lower() == name for item in self._query["select_list"]):
            return False
        return all(
            member.alias.lower() != name and name not in (self._columns_of(member) or {name}) for member in self.members
        )

    def _columns_of(self, member: Member) -> set[str] | None:
        if member not in self._columns:
            is_join = member.node["type"] == "JOIN"
            self._columns[member] = (
                set(member.relation.fields)
                if member.relation is not None
                else None
                if is_join
                else self._bind(member.node)
            )
        return self._columns[member]

    def _member(self, table: Node, is_kept: bool) -> Member:
        is_whole = not table["sample"] and not table.get("column_name_alias")
        return Member(table, self._relations.get(id(table)) if is_whole else None, is_kept, alias_of(table))

    def _flatten(self, table: Node) -> list[Member]:
        is_join = (
            table["type"] == "JOIN"
            and table["ref_type"] in ("REGULAR", "CROSS")
            and not table["alias"]
            and not table["sample"]
        )
        if not is_join or table["join_type"] not in ("INNER", "LEFT", "SEMI", "ANTI"):
            return [self._member(table, is_kept=True)]
        left = self._flatten(table["left"])
        owner = None if table["join_type"] == "INNER" else self._member(table["right"], is_kept=False)
        right = [owner] if owner else self._flatten(table["right"])
        self.conditions += [Condition(node, left + right, owner) for node in conjuncts(table["condition"])]
        self._using += [(name.lower(), left, right, owner) for name in table["using_columns"]]
        return left if table["join_type"] in ("SEMI", "ANTI") else left + right
