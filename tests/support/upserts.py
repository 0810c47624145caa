"""What every write index must do: the cases in upsert.cases, and a random comparison with a plain map."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

import lakedex
from support import read_rows

SCHEMA = pa.schema({"id": pa.string(), "part": pa.string(), "ts": pa.int64(), "value": pa.string()})
VERSION = "hoodie.write.table.version"
OUTCOMES = ("inserted", "updated", "deleted", "stale")
MOVE_OPTIONS = {
    "global_simple": "hoodie.simple.index.update.partition.path",
    "global_bloom": "hoodie.bloom.index.update.partition.path",
    "record": "hoodie.record.index.update.partition.path",
    "hbase": "hoodie.hbase.index.update.partition.path",
}
EMBEDDED_INDEXES = [
    "simple",
    "global_simple",
    "bloom",
    "global_bloom",
    "bucket",
    "consistent_bucket",
    "record",
    "partitioned_record",
]


def to_batch(rows):
    """Rows are (id, part, ts, value), or (id, part) for the delete operation."""
    batch = pa.Table.from_pylist([dict(zip(SCHEMA.names, row, strict=False)) for row in rows], SCHEMA)
    return batch.append_column("_hoodie_is_deleted", pa.array([row[-1] == "DEL" for row in rows], pa.bool_()))


@dataclass
class Setup:
    index: str
    table_type: str
    options: dict = field(default_factory=dict)

    def __str__(self):
        version = self.options.get(VERSION)
        return f"{self.index}-{self.table_type}" + (f"-v{version}" if version else "")

    @property
    def is_global(self):
        return self.index in MOVE_OPTIONS

    def write(self, path, operation, rows, moves=True, options=None):
        settings = self.options | (options or {})
        if self.is_global:
            settings[MOVE_OPTIONS[self.index]] = moves
        if self.index.endswith("bucket"):
            settings["hoodie.bucket.index.num.buckets"] = 2
        if not path.exists():  # The table does not store the marker column.
            lakedex.write(path, SCHEMA.empty_table(), key="id", precombine="ts", partition_by="part",
                          table_type=self.table_type, index=self.index, options=settings)  # fmt: skip
        return lakedex.write(path, self.hand_over(to_batch(rows)), operation=operation, options=settings)

    def hand_over(self, batch):
        return batch


SETUPS = [
    Setup(index, table_type)
    for index in EMBEDDED_INDEXES
    for table_type in ("cow", "mor")
    if (index, table_type) != ("consistent_bucket", "cow")
]


def assert_holds(path, rows):
    """The table has these rows, each under its own key and in the folder that its values name."""
    stored = read_rows(path, *SCHEMA.names, "_hoodie_record_key", "_hoodie_partition_path", meta=True)
    assert stored == sorted((*row, *row[:2]) for row in rows)


def load_cases():
    text = Path(__file__).with_name("upsert.cases").read_text()
    blocks = [block.strip().splitlines() for block in text.split("\ncase ")[1:]]
    return {name: steps for name, *steps in blocks}


CASES = load_cases()


def cases_for(setup):
    return [name for name in CASES if not name.startswith("local:" if setup.is_global else "global:")]


def parse_row(text):
    return tuple(int(value) if column == 2 else value for column, value in enumerate(text.split(",")))


def run_case(path, setup, name):
    moves = "stay" not in CASES[name]
    expected = None
    for step in CASES[name]:
        words, _, counts = step.partition("=>")
        verb, *rows = words.split()
        rows = [parse_row(row) for row in rows]
        if verb == "expect":
            assert_holds(path, expected := rows)
        elif verb == "compact":
            lakedex.open(path).compact()
        elif verb != "stay":
            commit = setup.write(path, verb, rows, moves)
            got = {f"{outcome}={getattr(commit, outcome)}" for outcome in OUTCOMES if getattr(commit, outcome)}
            assert got == set(counts.split()), step
    lakedex.open(path).compact()
    assert_holds(path, expected)


class Model:
    """A table as a map."""

    def __init__(self, is_global, moves):
        self.identity = (lambda row: row[0]) if is_global else (lambda row: row[:2])
        self.moves = moves
        self.rows = {}

    def apply(self, operation, batch):
        winners = {}
        for row in batch:
            if operation == "delete" or row[2] >= winners.get(self.identity(row), row)[2]:
                winners[self.identity(row)] = row
        for key, row in winners.items():
            old = self.rows.get(key, row)
            if operation == "delete" or (row[3] == "DEL" and row[2] >= old[2]):
                self.rows.pop(key, None)
            elif row[2] >= old[2]:
                self.rows[key] = row if self.moves else (row[0], old[1], *row[2:])


def run_model(path, setup, seed, steps=25):
    rng = random.Random(seed)
    model = Model(setup.is_global, moves=rng.random() < 0.7)
    options = {
        "hoodie.parquet.small.file.limit": rng.choice([0, 10**8]),
        "hoodie.copyonwrite.insert.auto.split": False,
        "hoodie.copyonwrite.insert.split.size": rng.choice([4, 1000]),
        "hoodie.compact.inline.max.delta.commits": rng.choice([3, 100]),
        "hoodie.clean.commits.retained": rng.choice([1, 10]),
        "lakedex.parquet.page.rows": 3,
        "lakedex.parquet.row.group.rows": 7,
    }
    for step in range(steps):
        operation = rng.choice(["upsert"] * 5 + ["delete", "insert", "bulk_insert"])
        values = [f"v{step}"] * 6 + ["DEL"] * (operation == "upsert" and rng.random() < 0.4)
        batch = [
            (f"k{rng.randrange(40)}", rng.choice("abc"), rng.randrange(8), rng.choice(values))
            for _ in range(rng.choice([1, 5, 30]))
        ]
        if "insert" in operation:  # It does not look keys up, so give it new ones.
            batch = list({model.identity(row): row for row in batch if model.identity(row) not in model.rows}.values())
        unchecked = {"lakedex.mor.check.stored.bytes": rng.choice([0, 10**9])}
        setup.write(path, operation, batch, model.moves, options | unchecked)
        model.apply(operation, batch)
        if setup.index == "consistent_bucket" and rng.random() < 0.3:
            limits = {
                "hoodie.parquet.max.file.size": rng.choice([100, 10**8]),
                "hoodie.bucket.index.min.num.buckets": 1,
            }
            lakedex.open(path, options=limits).cluster()
        assert_holds(path, model.rows.values())
