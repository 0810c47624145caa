"""The release of Hudi that LAKEDEX_HUDI names hands a table of its own version to lakedex, and takes it back."""

from datetime import UTC, datetime

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows
from support.spark import TABLE_VERSION

pytestmark = pytest.mark.filterwarnings("ignore:ignored options")

WRITE = "hoodie.datasource.write."
# A Spark job's options, which lakedex takes as they are.
JOB = {
    "hoodie.write.table.version": str(TABLE_VERSION),
    WRITE + "recordkey.field": "id",
    WRITE + "precombine.field": "ts",
    WRITE + "partitionpath.field": "part",
    "hoodie.compact.inline": "false",
    "hoodie.clean.automatic": "false",
}
MERGE_ON_READ = {WRITE + "table.type": "MERGE_ON_READ"}
RECORD_INDEX = {
    "hoodie.index.type": "RECORD_INDEX",
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.metadata.record.index.min.filegroup.count": "2",
    "hoodie.metadata.record.index.max.filegroup.count": "2",
    "hoodie.metadata.compact.max.delta.commits": "3",
}
SHORT_HISTORY = {"hoodie.cleaner.commits.retained": "1", "hoodie.keep.min.commits": "3", "hoodie.keep.max.commits": "4"}


class Turns:
    """Gives the same changes to a table, by either writer, and to a plain map."""

    def __init__(self, hudi, path, options):
        self.hudi, self.path, self.options = hudi, path, options
        self.schema = pa.schema({"id": pa.string(), "ts": pa.int64(), "part": pa.string(), "n": pa.int32()})
        self.rows = {}
        self.ts = 0

    def table(self, options=None):
        return lakedex.open(self.path, options=self.options | (options or {}))

    def batch(self, ids):
        self.ts += 1
        rows = [{"id": f"k{i}", "ts": self.ts, "part": "abc"[i % 3], "n": i, "added": "new"} for i in ids]
        return pa.Table.from_pylist(rows, self.schema)

    def remembered(self, ids):
        batch = self.batch(ids)
        self.rows |= {row["id"]: row for row in batch.to_pylist()}
        return batch

    def ours(self, ids, options=None):
        return lakedex.write(self.path, self.remembered(ids), options=self.options | (options or {}))

    def sparks(self, ids, options=None):
        self.hudi.write(self.path, self.remembered(ids), self.options | (options or {}))

    def assert_agreement(self):
        theirs = self.hudi.read(self.path, {"hoodie.metadata.enable": "true"})
        assert_same_rows(theirs, pa.Table.from_pylist(list(self.rows.values()), self.schema))
        assert_same_rows(self.table().scan(meta=True).to_arrow(), theirs)
        assert self.table().check().problems == []


def run_every_service(turns):
    table = turns.table()
    turns.ours(range(20, 60), {"hoodie.parquet.small.file.limit": "0"})
    table.delete(turns.batch([1, 2]))
    del turns.rows["k1"], turns.rows["k2"]
    turns.schema = turns.schema.set(3, pa.field("n", pa.int64())).append(pa.field("added", pa.string()))
    turns.ours(range(10, 30))
    table.compact()
    # SERVICES
    for i in range(4):
        turns.ours([3, 4, 5, 70 + i])
    table.compact()
    assert turns.table(SHORT_HISTORY).clean().files_deleted > 0
    # ARCHIVE
    turns.ours([1, 3, 4, 5, 80])


@pytest.mark.parametrize(
    ("creator", "options"), [("sparks", MERGE_ON_READ), ("ours", {})], ids=["spark's mor", "lakedex's cow"]
)
def test_spark_goes_on_after_every_service(hudi, path, creator, options):
    turns = Turns(hudi, path, JOB | RECORD_INDEX | options)
    getattr(turns, creator)(range(30))
    run_every_service(turns)
    turns.assert_agreement()

    last = turns.table().history()[-1].instant
    compacts = {"hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "1"} if options else {}
    turns.sparks(range(0, 100, 2), SHORT_HISTORY | compacts | {"hoodie.clean.automatic": "true"})
    done = {entry.operation for entry in turns.table().history() if entry.instant > last}
    assert done == {"upsert", "clean"} | ({"compact"} if options else set())

    stored = set(turns.rows)
    commit = turns.ours(range(0, 110, 5))
    assert (commit.lookup.files_read, commit.inserted) == (0, len(set(turns.rows) - stored))
    turns.assert_agreement()
    assert f"hoodie.table.version={TABLE_VERSION}" in (path / ".hoodie/hoodie.properties").read_text()


def generator(name):
    return {WRITE + "keygenerator.class": f"org.apache.hudi.keygen.{name}KeyGenerator"}


TIMES = {
    "hoodie.keygen.timebased.timestamp.type": "DATE_STRING",
    "hoodie.keygen.timebased.input.dateformat": "yyyy-MM-dd'T'HH:mm:ssZ",
    "hoodie.keygen.timebased.output.dateformat": "xxxx-'W'ww_EEE-HH",
    "hoodie.keygen.timebased.timezone": "America/New_York",
}
KINDS = {
    "no meta fields": {"hoodie.populate.meta.fields": "false"},
    "custom generator": generator("Custom") | TIMES | {WRITE + "partitionpath.field": "part:SIMPLE,when:TIMESTAMP"},
    "timestamps as text, in buckets": {
        WRITE + "recordkey.field": "id,at",
        WRITE + "keygenerator.consistent.logical.timestamp.enabled": "true",
        "hoodie.index.type": "BUCKET",
        "hoodie.bucket.index.num.buckets": "3",
    },
}


def events(ids, ts, fare):
    return pa.table(
        {
            "id": [f"urn:{i},x" for i in ids],
            "ts": [ts] * len(ids),
            "part": ["a"] * len(ids),
            "when": [f"2021-0{1 + i % 2 * 6}-03T04:05:06Z" for i in ids],
            "at": [datetime(2024, 3, 1, 0, 0, i, i * 10_000, UTC) for i in ids],
            "fare": pa.repeat(fare, len(ids)),
        }
    )


@pytest.mark.parametrize("kind", KINDS)
def test_both_spell_keys_and_widen_alike(hudi, path, kind):
    options = JOB | MERGE_ON_READ | KINDS[kind] | {"hoodie.metadata.enable": "false"}
    hudi.write(path, events(range(10), 1, pa.scalar(1.1, pa.float32())), options)
    ours = events(range(3, 14), 2, pa.scalar(2.2))
    commit = lakedex.write(path, ours, options=options)
    assert (commit.updated, commit.inserted) == (7, 4)
    lakedex.open(path, options=options).delete(ours[:1])
    hudi.write(path, theirs := events(range(9, 12), 3, pa.scalar(3.3)), options)

    want = pa.concat_tables([events(range(3), 1, pa.scalar(1.1)), ours[1:6], theirs, ours[9:]])
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
    # The newer reader of Hudi 1.0 fails on logs without meta fields, its own too.
    reader = {"hoodie.file.group.reader.enabled": "false"} if (TABLE_VERSION, kind) == (8, "no meta fields") else {}
    assert_same_rows(hudi.read(path, reader), want.drop_columns("when"))  # Spark may take it from the folder's name.


def test_the_later_commit_wins_whatever_the_logs_hold(hudi, path):
    payload = {WRITE + "payload.class": "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"}
    for ts in (9, 8, 7):
        lakedex.write(path, latest := events([1], ts, 0.5), options=JOB | MERGE_ON_READ | payload)
    assert_same_rows(hudi.read(path), latest)


def test_generated_keys(hudi, path):
    options = {"hoodie.metadata.enable": "false"}
    hudi.write(path, events([1, 2], 1, 0.5), options, operation="insert")
    table = lakedex.open(path)
    table.insert(events([2, 3], 1, 0.5))
    table.delete(where="id = 'urn:1,x'")
    assert_same_rows(hudi.read(path), events([2, 2, 3], 1, 0.5))
