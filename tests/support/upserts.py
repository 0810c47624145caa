"""What every write index must do: the cases in upsert.cases, and a random comparison with a list of rows."""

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
HUDIS_UPKEEP = ("hoodie.compact", "hoodie.clean", "lakedex.mor", "hoodie.metadata")
DELTA_FEATURES = {
    "delta.enableChangeDataFeed": "true",
    "delta.enableRowTracking": "true",
    "delta.enableInCommitTimestamps": "true",
    "delta.columnMapping.mode": "id",
    "delta.checkpointPolicy": "v2",
    "delta.checkpointInterval": "3",
    "delta.checkpoint.writeStatsAsStruct": "true",
    "delta.checkpoint.writeStatsAsJson": "false",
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
    format: str = "hudi"

    def __str__(self):
        if self.format != "hudi":
            return f"{self.format}-{self.index}-{self.table_type}" + "-featured" * bool(self.options)
        version = self.options.get(VERSION)
        return f"{self.index}-{self.table_type}" + (f"-v{version}" if version else "")

    @property
    def is_global(self):
        return self.index in MOVE_OPTIONS or self.format != "hudi"

    @property
    def can_stay(self):
        """Whether an option keeps a row from following its partition value."""
        return self.format == "hudi"

    @property
    def merges_inserts(self):
        """A log merges rows by key, so there an insert cannot store a key twice."""
        return self.index.endswith("bucket") and self.table_type == "mor"

    def settings(self, moves=True, options=None):
        settings = self.options | (options or {})
        if self.format != "hudi":
            settings = {name: value for name, value in settings.items() if not name.startswith(HUDIS_UPKEEP)}
        if self.is_global and self.can_stay:
            settings[MOVE_OPTIONS[self.index]] = moves
        if self.index.endswith("bucket"):
            settings["hoodie.bucket.index.num.buckets"] = 2
        return settings

    def sql(self, path, statement, moves=True, options=None):
        """Runs a statement in which the table is `t`, and gives its counts."""
        with lakedex.connect(path.with_name(f"{path.name}-warehouse"), options=self.settings(moves, options)) as db:
            return db.sql(
                f"CREATE TABLE IF NOT EXISTS t USING {self.format} LOCATION '{path}'; {statement}"
            ).to_pylist()[0]

    def write(self, path, operation, rows, moves=True, options=None):
        settings = self.settings(moves, options)
        if not path.exists():  # The table does not store the marker column.
            lakedex.write(
                path,
                SCHEMA.empty_table(),
                key="id",
                precombine="ts",
                partition_by="part",
                format=self.format,
                table_type=self.table_type,
                index=self.index,
                options=settings,
            )
        return lakedex.write(path, self.hand_over(to_batch(rows)), operation=operation, options=settings)

    def hand_over(self, batch):
        return batch


SETUPS = [
    Setup(index, table_type)
    for index in EMBEDDED_INDEXES
    for table_type in ("cow", "mor")
    if (index, table_type) != ("consistent_bucket", "cow")
]
DELTA_SETUPS = [
    Setup("simple", "cow", format="delta"),
    Setup("key", "mor", format="delta"),
    Setup("key", "cow", DELTA_FEATURES, "delta"),
    Setup("simple", "mor", DELTA_FEATURES, "delta"),
]
ICEBERG_SETUPS = [
    Setup("simple", "cow", format="iceberg"),
    Setup("key", "mor", format="iceberg"),
    Setup("key", "cow", {"format-version": "3"}, "iceberg"),
    Setup("simple", "mor", {"format-version": "3"}, "iceberg"),
]
FILE_SETUPS = DELTA_SETUPS + ICEBERG_SETUPS
ALL_SETUPS = SETUPS + FILE_SETUPS


def assert_holds(path, rows):
    """The table has these rows; in Hudi, each under its own key and in the folder that its values name."""
    if lakedex.open(path).format != "hudi":
        assert read_rows(path, *SCHEMA.names) == sorted(rows)
        return
    stored = read_rows(path, *SCHEMA.names, "_hoodie_record_key", "_hoodie_partition_path", meta=True)
    assert stored == sorted((*row, *row[:2]) for row in rows)


def load_cases():
    text = Path(__file__).with_name("upsert.cases").read_text()
    blocks = [block.strip().splitlines() for block in text.split("\ncase ")[1:]]
    return {name: steps for name, *steps in blocks}


CASES = load_cases()


def cases_for(setup):
    others = ["local:" if setup.is_global else "global:", *["twice:"] * setup.merges_inserts]
    return [
        name
        for name in CASES
        if not any(mark in name for mark in others) and (setup.can_stay or "stay" not in CASES[name])
    ]


def parse_row(text):
    return tuple(int(value) if column == 2 else value for column, value in enumerate(text.split(",")))


def run_step(path, setup, verb, text, moves):
    """Gives the counts of the commit."""
    if verb in ("UPDATE", "DELETE", "MERGE"):
        return setup.sql(path, f"{verb} {text}", moves)
    if verb in ("delete_where", "purge"):
        commit = lakedex.open(path, options=setup.settings(moves)).delete(where=text, purge=verb == "purge")
    else:
        commit = setup.write(path, verb, [parse_row(row) for row in text.split()], moves)
    return {outcome: getattr(commit, outcome) for outcome in OUTCOMES}


def run_case(path, setup, name):
    moves = "stay" not in CASES[name]
    expected = None
    for step in CASES[name]:
        words, _, counts = step.partition("=>")
        verb, _, text = words.partition(" ")
        if verb == "expect":
            assert_holds(path, expected := [parse_row(row) for row in text.split()])
        elif verb == "compact":
            lakedex.open(path).compact()
        elif verb != "stay":
            got = run_step(path, setup, verb, text, moves)
            assert {f"{outcome}={count}" for outcome, count in got.items() if count} == set(counts.split()), step
    lakedex.open(path).compact()
    assert_holds(path, expected)


class Model:
    """A table as a list of rows, in which a key may repeat."""

    def __init__(self, setup, moves):
        self.identity = (lambda row: row[0]) if setup.is_global else (lambda row: row[:2])
        self.merges_inserts = setup.merges_inserts
        self.moves = moves
        self.rows = []
        self.deleted_at = {}

    def copies_of(self, row):
        return [old for old in self.rows if self.identity(old) == self.identity(row)]

    def apply(self, operation, batch):
        if "insert" in operation and not self.merges_inserts:
            self.rows += batch
            return
        winners = {}
        for row in batch:
            if operation == "delete" or row[2] >= winners.get(self.identity(row), row)[2]:
                winners[self.identity(row)] = row
        for row in winners.values():
            copies = self.copies_of(row)
            beaten = [old for old in copies if operation == "delete" or row[2] >= old[2]]
            self.rows = [old for old in self.rows if old not in beaten]
            deleted_at = self.deleted_at.get(self.identity(row), row[2])
            if operation == "upsert" and row[3] == "DEL":
                self.deleted_at[self.identity(row)] = max(deleted_at, row[2])
            if operation == "upsert" and not copies and row[2] < deleted_at:
                continue
            if operation != "delete" and row[3] != "DEL":
                in_place = [(row[0], old[1], *row[2:]) for old in beaten if old[1] == row[1] or not self.moves]
                self.rows += in_place or ([row] if beaten or not copies else [])

    def merge(self, source):
        """As `merge_statement` does."""
        new = [row for row in source if not self.copies_of(row) and row[3] != "DEL"]
        changes = {self.identity(row): row for row in source}
        pairs = [(old, changes.get(self.identity(old), old)) for old in self.rows]
        changed = [old if row[2] < old[2] else (*old[:2], *row[2:]) for old, row in pairs]
        self.rows = [row for row in changed if row[3] != "DEL"] + new


def merge_statement(setup, source):
    on = "t.id = s.id" if setup.is_global else "t.id = s.id AND t.part = s.part"
    return f"""MERGE INTO t USING (VALUES {", ".join(map(repr, source))}) s(id, part, ts, value) ON {on}
        WHEN NOT MATCHED AND s.value != 'DEL' THEN INSERT *
        WHEN MATCHED AND s.ts >= t.ts AND s.value = 'DEL' THEN DELETE
        WHEN MATCHED AND s.ts >= t.ts THEN UPDATE SET ts = s.ts, value = s.value"""


def change_matches(path, setup, model, operation, ts, options):
    """Changes the rows of one `ts`, which tells apart most copies of a key."""
    if operation == "UPDATE":
        setup.sql(path, f"UPDATE t SET value = value || '+' WHERE ts = {ts}", model.moves, options)
        model.rows = [(*row[:3], row[3] + "+" * (row[2] == ts)) for row in model.rows]
        return
    if operation == "DELETE":
        setup.sql(path, f"DELETE FROM t WHERE ts = {ts}", model.moves, options)
    else:
        table = lakedex.open(path, options=setup.settings(model.moves, options))
        table.delete(where=f"ts = {ts}", purge=operation == "purge")
    model.rows = [row for row in model.rows if row[2] != ts]


def run_model(path, setup, seed, steps=25):
    rng = random.Random(seed)
    model = Model(setup, moves=rng.random() < 0.7 or not setup.can_stay)
    layout = {
        "hoodie.parquet.small.file.limit": rng.choice([0, 10**8]),
        "hoodie.copyonwrite.insert.auto.split": False,
        "hoodie.copyonwrite.insert.split.size": rng.choice([4, 1000]),
        "hoodie.compact.inline.max.delta.commits": rng.choice([3, 100]),
        "hoodie.clean.commits.retained": rng.choice([1, 10]),
        "lakedex.parquet.page.rows": 3,
        "lakedex.parquet.row.group.rows": 7,
    }
    writes = ["upsert"] * 7 + ["delete", "insert", "bulk_insert"]
    by_filter = ["delete_where", "purge", "UPDATE", "DELETE"]
    for step in range(steps):
        operation = rng.choice(writes + by_filter + ["MERGE"] * 2 if step else writes)
        values = [f"v{step}"] * 6 + ["DEL"] * (operation in ("upsert", "MERGE") and rng.random() < 0.4)
        batch = [
            (f"k{rng.randrange(40)}", rng.choice("abc"), rng.randrange(8), rng.choice(values))
            for _ in range(rng.choice([1, 5, 30]))
        ]
        distinct = list({model.identity(row): row for row in batch}.values())
        options = layout | {"lakedex.mor.check.stored.bytes": rng.choice([0, 10**9])}
        if operation in by_filter:
            change_matches(path, setup, model, operation, rng.randrange(8), options)
        elif operation == "MERGE":
            setup.sql(path, merge_statement(setup, distinct), model.moves, options)
            model.merge(distinct)
        else:
            if "insert" in operation and rng.random() < 0.5:  # An index works otherwise until a key repeats.
                batch = [row for row in distinct if not model.copies_of(row)]
            try:
                setup.write(path, operation, batch, model.moves, options)
                model.apply(operation, batch)
            except lakedex.Error as error:  # A record index refuses an insert that puts a key in two file groups.
                if "one place for each key" not in str(error) or "insert" not in operation or batch == distinct:
                    raise
        if setup.index == "consistent_bucket" and rng.random() < 0.3:
            limits = {
                "hoodie.parquet.max.file.size": rng.choice([100, 10**8]),
                "hoodie.bucket.index.min.num.buckets": 1,
            }
            lakedex.open(path, options=limits).cluster()
        assert_holds(path, model.rows)
        key = batch[0][0] if batch else ""
        assert read_rows(path, *SCHEMA.names, where=f"id = '{key}'") == sorted(
            row for row in model.rows if row[0] == key
        )
    keys_repeat = len(set(map(model.identity, model.rows))) < len(model.rows)
    assert {problem.kind for problem in lakedex.open(path).check().problems} == (
        {"doubled_key"} if keys_repeat else set()
    )
