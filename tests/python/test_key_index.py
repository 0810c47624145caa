"""The key index names the files that it covers, so it is right whatever else happens to the table or to itself."""

import random

import deltalake
import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.delta import NO_RETENTION

PLAIN = {"delta.parquet.compression.codec": "uncompressed"}


def keyed(numbers, ts=1):
    ids = [f"{random.Random(number).getrandbits(64):x}" for number in numbers]
    return pa.table(
        {"id": ids, "ts": pa.array([ts] * len(ids), pa.int64()), "part": [number % 3 for number in numbers]}
    )


@pytest.fixture
def table(path):
    lakedex.write(
        path,
        keyed(range(3000)),
        format="delta",
        key="id",
        precombine="ts",
        partition_by="part",
        table_type="mor",
        options=PLAIN,
    )
    return lakedex.open(path)


def outcome(commit):
    return commit.inserted, commit.updated, commit.stale, commit.lookup.files_read


def test_an_upsert_opens_no_data_file(path, table):
    for file in path.rglob("*.parquet"):
        file.write_bytes(b"")
    assert outcome(table.upsert(keyed([1, 2], ts=0))) == (0, 0, 2, 0)
    assert outcome(table.upsert(keyed([1, 2, 5000], ts=2))) == (1, 2, 0, 0)
    assert outcome(table.upsert(keyed([1, 5000], ts=1))) == (0, 0, 2, 0)


def test_the_files_of_another_writer_are_searched_once(path, table):
    deltalake.write_deltalake(path, keyed([4000, 4003], ts=5), mode="append")
    assert outcome(table.upsert(keyed([4000, 7], ts=3))) == (0, 1, 1, 1)
    assert outcome(table.upsert(keyed([4003], ts=6))) == (0, 1, 0, 0)
    table.restore(0)
    assert outcome(table.upsert(keyed([4000, 7], ts=1)))[:3] == (1, 1, 0)
    table.compact()
    lakedex.open(path, options=NO_RETENTION).clean()
    assert outcome(table.upsert(keyed([4000, 7], ts=2))) == (0, 2, 0, 0)
    assert table.check().problems == []


def test_a_scan_by_key_reads_only_its_rows_in_any_version(table):
    table.upsert(keyed([1], ts=2))
    where = f"id IN ('{keyed([1])['id'][0]}', 'absent')"
    for version, ts in [(0, 1), (1, 2)]:
        assert read_rows(table.path, "ts", where=where, as_of=version) == [(ts,)]
    plan = table.scan(where=where, as_of=0).explain()
    assert (plan.indexes, plan.files_read) == (["key"], 1)
    assert table.scan(where=where, use_indexes=False).explain().indexes == []


@pytest.mark.parametrize("place", [0.0, 0.5, 0.993, 0.9999, None])
def test_a_damaged_segment_doubles_no_key_and_is_built_again(path, table, place):
    (segment,) = path.glob("_lakedex/keys/*")
    stored = bytearray(segment.read_bytes())
    if place is not None:
        stored[int(len(stored) * place)] ^= 1
    segment.write_bytes(stored[:1000] if place is None else stored)
    assert outcome(table.upsert(keyed(range(3000), ts=2)))[:3] == (0, 3000, 0)
    assert not segment.exists()
    assert outcome(table.upsert(keyed([1], ts=3))) == (0, 1, 0, 0)


def test_check_finds_a_file_that_was_replaced_behind_the_index(path, table):
    other = path.with_name("other")
    lakedex.write(
        other, keyed([0, 6, 3, *range(9, 3000, 3)]), format="delta", key="id", partition_by="part", options=PLAIN
    )
    (ours,), (theirs,) = (folder.glob("part=0/*") for folder in (path, other))
    ours.write_bytes(theirs.read_bytes())
    assert [problem.kind for problem in table.check().problems] == ["key_index"]
    assert table.check(repair=True).ok
    assert table.check().problems == []


def test_a_stored_null_loses_to_any_precombine_value(path, table):
    deltalake.write_deltalake(path, keyed([4000, 4003], ts=None), mode="append")
    table.upsert(keyed([1]))
    assert outcome(table.upsert(keyed([4000], ts=-5)))[:3] == (0, 1, 0)


def test_the_choice_of_the_index_is_remembered(path):
    lakedex.write(path, keyed([1]), format="delta", key="id", index="key")
    assert outcome(lakedex.open(path).upsert(keyed([1]))) == (0, 1, 0, 0)
    lakedex.write(path, keyed([1]), index="simple")
    lakedex.open(path).upsert(keyed([1]))
    assert outcome(lakedex.open(path).upsert(keyed([1]))) == (0, 1, 0, 1)


def test_a_hudi_table_refuses_it(path):
    with refused(path, "'key'", "'record'"):
        lakedex.write(path, keyed([1]), key="id", index="key")
