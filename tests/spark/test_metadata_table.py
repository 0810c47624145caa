"""Spark uses the metadata table that lakedex writes, and lakedex the one that Spark has written to."""

import pyarrow as pa
import pytest

import lakedex

SPARK_INDEXES = {
    "record": {
        "hoodie.index.type": "GLOBAL_RECORD_LEVEL_INDEX",
        "hoodie.metadata.global.record.level.index.enable": "true",
    },
    "partitioned_record": {
        "hoodie.index.type": "RECORD_LEVEL_INDEX",
        "hoodie.metadata.record.level.index.enable": "true",
        # With partition statistics, Hudi 1.2.0 fails its second write under this index, even on a table of its own.
        "hoodie.metadata.index.column.stats.enable": "false",
    },
}
REGIONS = ["north-east", "south_west"]
OFTEN = {"hoodie.metadata.compact.max.delta.commits": "3"}


def make_rows(ids, ts, deleted=()):
    return pa.table(
        {
            "id": [f"key-{i}" for i in ids],
            "ts": [ts] * len(ids),
            "region": [REGIONS[i % 2] for i in ids],
            "_hoodie_is_deleted": [i in deleted for i in ids],
        }
    )


def pairs(rows):
    return sorted(zip(rows["id"].to_pylist(), rows["ts"].to_pylist(), strict=True))


class Turns:
    """Gives the same upserts to a table, by either writer, and to a plain map."""

    def __init__(self, hudi, path, index, table_type):
        self.hudi, self.path, self.index, self.table_type = hudi, path, index, table_type
        self.expected = {}
        self.ts = 0

    def next_rows(self, ids, deleted):
        self.ts += 1
        self.expected |= {f"key-{i}": self.ts for i in ids}
        for i in deleted:
            del self.expected[f"key-{i}"]
        return make_rows(ids, self.ts, deleted)

    def lakedex(self, ids, deleted=(), options=None):
        settings = {"key": "id", "precombine": "ts", "partition_by": "region", "table_type": self.table_type}
        rows = self.next_rows(ids, deleted)
        return lakedex.write(self.path, rows, index=self.index, options=options, **settings)

    def spark(self, ids, deleted=(), options=None):
        self.hudi.write(self.path, self.next_rows(ids, deleted), SPARK_INDEXES[self.index] | (options or {}))

    def assert_agreement(self):
        assert pairs(lakedex.open(self.path).scan().to_arrow()) == sorted(self.expected.items())
        assert pairs(self.hudi.read(self.path)) == sorted(self.expected.items())
        assert lakedex.open(self.path).check().problems == []

    def assert_spark_accepts_the_file_list(self):
        sql = self.hudi.spark.sql
        name = f"{self.index}_{self.table_type}"
        sql(f"create table if not exists {name} using hudi location '{self.path}'")
        files = sql(f"call validate_metadata_table_files(table => '{name}', verbose => true)").collect()
        assert {file.partition for file in files} == set(REGIONS)
        assert all(f.is_present_in_fs and f.is_present_in_metadata and f.fs_size == f.metadata_size for f in files)


def index_files(path, pattern="*"):
    return set((path / ".hoodie/metadata/record_index").glob(pattern))


@pytest.mark.parametrize(
    ("index", "table_type"), [(index, table_type) for index in SPARK_INDEXES for table_type in ["cow", "mor"]]
)
def test_writers_take_turns(hudi, path, index, table_type):
    turns = Turns(hudi, path, index, table_type)
    tidy = OFTEN | {"hoodie.clean.commits.retained": 1, "hoodie.compact.inline.max.delta.commits": 3}
    turns.lakedex(range(4000), options=tidy)
    first_logs = index_files(path, "*.log.*")
    for step in range(8):
        turns.lakedex([step, 100 + step, 5000 + step], deleted=[100 + step], options=tidy)
    turns.lakedex(range(6000, 9000))
    assert index_files(path, "*.hfile")
    assert not first_logs & index_files(path)
    assert "clean" in [entry.action for entry in lakedex.open(path).history()]
    turns.assert_spark_accepts_the_file_list()

    # Keys in base files and in logs, deleted keys that come back, and new ones. On one table type Spark then compacts.
    ours = index_files(path)
    dead = lakedex.write(path, make_rows([9604, 9605], 99), options={"hoodie.table.services.enabled": False}).instant
    next((path / ".hoodie/timeline").glob(f"{dead}_*")).unlink()  # Spark is to roll it back.
    compacts = {"hoodie.metadata.compact.max.delta.commits": "1"} if table_type == "cow" else {}
    turns.spark([*range(0, 9500, 7), 101, 5007, 3], deleted=[3, 14], options=compacts)
    assert ours < index_files(path)
    assert bool(index_files(path, "*.hfile") - ours) == bool(compacts)

    before = set(turns.expected)
    ids = [*range(0, 9800, 3), 14, 101]
    commit = turns.lakedex(ids, deleted=[21], options={"hoodie.metadata.compact.max.delta.commits": 1})
    assert commit.lookup.files_read == 0
    assert commit.inserted == len({f"key-{i}" for i in ids} - before)
    turns.assert_agreement()
    turns.assert_spark_accepts_the_file_list()


@pytest.mark.parametrize("index", SPARK_INDEXES)
def test_spark_really_asks_our_index(hudi, path, index):
    """With one entry taken out of the index, Spark doubles that key and no other."""
    turns = Turns(hudi, path, index, "cow")
    turns.lakedex(range(10))
    before = index_files(path)
    turns.lakedex([10])
    (log,) = index_files(path) - before
    log.unlink()
    turns.spark(range(11), options={"hoodie.parquet.small.file.limit": "0"})

    table = lakedex.open(path)
    assert pairs(table.scan().to_arrow()) == sorted([*turns.expected.items(), ("key-10", 2)])
    assert "doubled_key" in [problem.kind for problem in table.check(repair=True).problems]
    turns.assert_agreement()
