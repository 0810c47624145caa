"""What sets the write indexes apart. What they share is in test_upserts.py."""

import json

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused

BUCKETS = "hoodie.bucket.index.num.buckets"
HASH_FIELD = "hoodie.bucket.index.hash.field"
BOTH_TYPES = pytest.mark.parametrize("table_type", ["cow", "mor"])


def rows(ids, value=0, **more):
    ids = list(ids)
    return pa.table({"id": ids, "value": [value] * len(ids)} | {name: [one] * len(ids) for name, one in more.items()})


def test_the_table_remembers_its_index_until_told_to_switch(path):
    lakedex.write(path, rows([1], part="a"), key="id", partition_by="part", index="global_bloom")
    lakedex.write(path, rows([1], part="b"))
    assert read_rows(path) == [(1, 0, "b")]
    with refused(path, "global_bloom", "simple", "lakedex.index.switch"):
        lakedex.write(path, rows([1], part="c"), options={"hoodie.index.type": "SIMPLE"})
    lakedex.write(path, rows([1], part="c"), index="simple", options={"lakedex.index.switch": True})
    lakedex.write(path, rows([1], part="d"))
    assert read_rows(path, "part") == [("b",), ("c",), ("d",)]


def test_the_bloom_index_prunes_by_range_and_then_by_filter(path):
    for keys in (["a", "c"], ["b1", "b3"], ["x", "z"]):
        lakedex.write(path, rows(keys), key="id", index="bloom", operation="bulk_insert")
    commit = lakedex.write(path, rows(["b3"], 1))
    found = commit.lookup
    assert (found.files_considered, found.files_pruned_by_range, found.files_pruned_by_filter, found.files_read) == (
        3,
        1,
        1,
        1,
    )
    assert {"prepare", "locate", "write", "commit"} <= set(commit.stage_seconds)


def test_the_simple_index_reads_only_the_partitions_touched(path):
    lakedex.write(path, pa.concat_tables(rows([1], part=part) for part in "abc"), key="id", partition_by="part")
    assert lakedex.write(path, rows([1], part="b")).lookup.files_read == 1


@pytest.mark.parametrize(("index", "suffix"), [("simple", ".parquet"), ("bucket", ".log.1_0-0-0")])
def test_only_an_index_that_can_index_logs_inserts_into_them(path, index, suffix):
    lakedex.write(path, rows([1]), key="id", table_type="mor", index=index)
    (piece,) = lakedex.open(path).files()[0].slices
    assert [file.path.endswith(suffix) for file in filter(None, [piece.base, *piece.logs])] == [True]


@pytest.mark.parametrize("index", ["global_simple", "global_bloom"])
def test_a_global_index_finds_keys_that_live_only_in_logs(path, index):
    lakedex.write(
        path,
        rows([1, 2], part="a"),
        key="id",
        partition_by="part",
        table_type="mor",
        index="bucket",
        options={BUCKETS: 1},
    )
    for file in path.glob("a/.0000*"):  # As an external index would have named it.
        file.rename(file.with_name(file.name.replace("0000", "abcd", 1)))
    for commit in path.glob(".hoodie/timeline/*.deltacommit"):
        commit.write_bytes(commit.read_bytes().replace(b"00000000-", b"abcd0000-"))
    (path / ".hoodie/lakedex.properties").unlink()

    commit = lakedex.write(path, pa.concat_tables([rows([1], 5, part="a"), rows([2], 5, part="b")]), index=index)
    assert (commit.updated, commit.inserted) == (2, 0)
    assert read_rows(path) == [(1, 5, "a"), (2, 5, "b")]


def test_a_row_that_stays_takes_typed_and_nested_partition_values(path):
    def row(day, city):
        return pa.table({"id": [1], "day": pa.array([day], pa.date32()), "at": [{"city": city, "n": day}]})

    options = {
        "hoodie.simple.index.update.partition.path": False,
        "hoodie.datasource.write.hive_style_partitioning": True,
        "hoodie.datasource.write.partitionpath.urlencode": True,
    }
    lakedex.write(
        path, row(1, "a/b=c"), key="id", partition_by=["day", "at.city"], index="global_simple", options=options
    )
    lakedex.write(path, row(2, "other"))
    (stored,) = lakedex.open(path).scan().to_arrow().to_pylist()
    assert (str(stored["day"]), stored["at"]) == ("1970-01-02", {"city": "a/b=c", "n": 2})


def test_a_large_merge_on_read_write_logs_rows_unchecked(path):
    lakedex.write(
        path, rows([1, 2], 5), key="id", precombine="value", table_type="mor", index="bucket", options={BUCKETS: 1}
    )
    commit = lakedex.write(path, rows([1, 3], 4), options={"lakedex.mor.check.stored.bytes": 0})
    assert (commit.updated, commit.unchecked, commit.lookup.files_read) == (0, 2, 0)
    assert read_rows(path) == [(1, 5), (2, 5), (3, 4)]


@BOTH_TYPES
@pytest.mark.parametrize("index", ["simple", "global_bloom", "record"])
@pytest.mark.parametrize("was_updated", [False, True])
def test_an_upsert_with_a_new_key_reaches_both_copies_of_an_old_one(path, table_type, index, was_updated):
    lakedex.write(path, rows([1, 1, 2]), key="id", operation="bulk_insert", table_type=table_type, index=index)
    if was_updated:
        lakedex.write(path, rows([2]))
    lakedex.write(path, rows([1, 3], 1))
    assert read_rows(path) == [(1, 1), (1, 1), (2, 0), (3, 1)]


@BOTH_TYPES
def test_separators_inside_key_values(path, table_type):
    def batch(value, pairs=(("x,y", "10:30"), ("z", ":::"))):
        return pa.Table.from_pylist([{"a": a, "b": b, "v": value} for a, b in pairs])

    lakedex.write(
        path, batch(1), key=["a", "b"], table_type=table_type, index="bucket", options={BUCKETS: 4, HASH_FIELD: "b"}
    )
    lakedex.write(path, batch(3))
    # Hudi reads the first key as a = "x,y", b = "10:30". Java hashes ["10:30"] to 46739895 and [":::"] to 57625.
    stored = read_rows(path, "b", "v", "_hoodie_file_name", meta=True)
    assert [(b, v, int(name[:8])) for b, v, name in stored] == [("10:30", 3, 46739895 % 4), (":::", 3, 57625 % 4)]
    with refused(path, "'a'", "row 1"):
        lakedex.write(path, batch(1, [("1,b:2", "3"), ("1", "2,b:3")]))


@BOTH_TYPES
@pytest.mark.parametrize("remembered", [True, False])
def test_the_bucket_count_cannot_change(path, table_type, remembered):
    lakedex.write(path, rows(range(1, 6)), key="id", table_type=table_type, index="bucket", options={BUCKETS: 1})
    if not remembered:  # As if Spark had written it.
        (path / ".hoodie/lakedex.properties").unlink()
    with refused(path, BUCKETS):
        lakedex.write(path, rows(range(1, 6), 1), index="bucket", options={BUCKETS: 2})
    assert len(read_rows(path)) == 5


@pytest.mark.parametrize("name", ["v9_mor_bucket", "v9_mor_consistent_bucket"])
def test_sparks_files_show_its_buckets(golden, name):
    path = golden(name) / "table"
    before = lakedex.open(path).scan().to_arrow()
    with refused(path, "buckets", "hoodie.index.type"):
        lakedex.write(path, before, index="simple")
    commit = lakedex.write(path, before)
    assert (commit.updated, commit.inserted) == (len(before), 0)
    assert f"lakedex.index={name.removeprefix('v9_mor_')}\n" in (path / ".hoodie/lakedex.properties").read_text()


@pytest.mark.parametrize("index", ["bucket", "consistent_bucket"])
def test_buckets_cannot_be_laid_over_other_files(path, index):
    lakedex.write(path, rows([1]), key="id", table_type="mor")
    with refused(path, "written with"):
        lakedex.write(path, rows([1]), index=index)


def test_consistent_buckets_need_merge_on_read(path):
    with refused(path, "merge-on-read"):
        lakedex.write(path, rows([1]), key="id", index="consistent_bucket")


def test_buckets_split_when_large_and_merge_when_small(path):
    def resize(options):
        result = lakedex.open(path, options=options).cluster()
        ring = json.loads(max(path.glob(".hoodie/.bucket_index/*/*.hashing_meta")).read_text())
        assert {node["fileIdPrefix"] + "-0" for node in ring["nodes"]} == {group.file_id for group in table.files()}
        assert table.upsert(rows(range(500))).updated == 500
        return result.files_written, len(ring["nodes"])

    lakedex.write(path, rows(range(500)), key="id", table_type="mor", index="consistent_bucket", options={BUCKETS: 2})
    table = lakedex.open(path)
    assert resize({}) == (0, 2)
    assert resize({"hoodie.parquet.max.file.size": 100}) == (4, 4)
    assert resize({"hoodie.parquet.max.file.size": 100, "hoodie.bucket.index.max.num.buckets": 5}) == (2, 5)
    assert resize({}) == (1, 2)
    assert read_rows(path, "id") == [(key,) for key in range(500)]


def test_a_record_index_is_not_built_over_a_key_in_two_partitions(path):
    lakedex.write(path, pa.concat_tables(rows([7], part=part) for part in "ab"), key="id", partition_by="part")
    with pytest.raises(lakedex.Error, match="'7' is in two file groups"):
        lakedex.write(path, rows([8], part="a"), index="record")
    lakedex.write(path, rows([7], 1, part="b"))
    assert read_rows(path, where="id >= 7") == [(7, 0, "a"), (7, 1, "b")]
    assert lakedex.open(path).check().ok
