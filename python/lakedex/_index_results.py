"""What the calls on secondary indexes return."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class IndexInfo:
    """An index, as it stands to the newest version of its table.

    `state` is "active", "dropped" or "unusable", in which case `problem` says why. `coverage` is the share of the
    table's bytes in covered files; queries scan the `files_uncovered`. `files_spliced` are covered through an earlier
    version of themselves, and `files_removed` are of use only to earlier versions of the table.
    """

    name: str
    kind: str
    columns: list[str]
    include: list[str]
    state: str
    size_bytes: int
    coverage: float
    problem: str = field(repr=False)
    properties: dict[str, str] = field(repr=False)
    location: str = field(repr=False)
    refreshed_version: str = field(repr=False)
    segments: int = field(repr=False)
    files_covered: int = field(repr=False)
    files_spliced: int = field(repr=False)
    files_uncovered: int = field(repr=False)
    files_removed: int = field(repr=False)


@dataclass(frozen=True)
class IndexAdvice:
    """An index that would speed up the `queries` at these places in the list. The figures are estimates."""

    name: str
    kind: str
    columns: list[str]
    include: list[str]
    size_bytes: int
    speedup: float
    queries: list[int]
