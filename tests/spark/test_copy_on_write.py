"""Spark and lakedex take turns on one copy-on-write table."""

import random

import pyarrow as pa
import pyarrow.parquet as pq

import lakedex
from support import assert_same_rows
from support.types import all_types


def trips(ids, ts, note):
    ids = list(ids)
    return pa.table(
        {
            "id": [f"trip-{i:05}" for i in ids],
            "ts": [ts] * len(ids),
            "city": [("lisbon", "osaka")[i % 2] for i in ids],
            "fare": [None if i % 7 == 0 else i + ts / 4 for i in ids],
            "note": [note] * len(ids),
        }
    )


def test_turns_with_sparks_simple_and_bloom_indexes(hudi, path):
    model = {}

    def remember(rows):
        model.update((row["id"], row) for row in rows.to_pylist())
        return rows

    def expect_both_read_the_model():
        theirs = hudi.read(path)
        assert_same_rows(theirs, pa.Table.from_pylist(list(model.values())))
        assert_same_rows(lakedex.open(path).scan(meta=True).to_arrow(), theirs)

    small_pages = {"lakedex.parquet.page.rows": 100, "lakedex.parquet.row.group.rows": 700}
    lakedex.write(
        path,
        remember(trips(range(3000), 1, "ours")),
        key="id",
        precombine="ts",
        partition_by="city",
        options=small_pages,
    )
    table = lakedex.open(path, options=small_pages)
    table.upsert(remember(trips([*range(0, 3000, 501), 3000, 3001], 2, "spliced")))
    table.delete(trips([model.pop(f"trip-{i:05}") and i for i in (0, 777)], 0, ""))
    expect_both_read_the_model()

    # Spark skips pages by their index, so a wrong bound or offset in a spliced file would lose rows here.
    found = (
        hudi.spark.read.format("hudi").load(str(path)).where("fare = 1503.5 OR id = 'trip-02999' OR id = 'trip-03001'")
    )
    assert sorted(row.id for row in found.collect()) == ["trip-01503", "trip-02999", "trip-03001"]

    # Without the metadata table, the bloom index has only our footers to go by: first a spliced one of ours, later one
    # of Spark's that we extended.
    bloom = {"hoodie.index.type": "BLOOM", "hoodie.metadata.enable": "false"}
    for ts, options in [(3, bloom), (5, bloom), (7, {"hoodie.index.type": "SIMPLE"})]:
        ours_last_turn = (ts - 2) * 10_000
        keys = [1, 2, 3000, 3001, ours_last_turn, ours_last_turn + 1, ts * 10_000 + 5]
        hudi.write(path, remember(trips(keys, ts, "theirs")), options)
        commit = table.upsert(
            remember(trips([2, 1501, ts * 10_000 + 5, ts * 10_000, ts * 10_000 + 1], ts + 1, "ours again"))
        )
        assert (commit.updated, commit.inserted, commit.files_spliced) == (3, 2, 2)
        assert commit.bytes_copied > 0
    expect_both_read_the_model()


def test_gaps_before_large_copied_chunks(hudi, path):
    rng = random.Random(1)
    ids = [f"{rng.getrandbits(128):032x}" for _ in range(60_000)]
    lakedex.write(
        path, pa.table({"id": ids, "n": [0] * 60_000}), key="id", options={"lakedex.parquet.row.group.rows": 20_000}
    )
    lakedex.write(path, pa.table({"id": ids[:1], "n": [1]}))
    (group,) = lakedex.open(path).files()
    chunks = pq.read_metadata(path / group.slices[-1].base.path).row_group(1)
    assert (
        chunks.column(2).data_page_offset > chunks.column(1).data_page_offset + chunks.column(1).total_compressed_size
    )

    hudi.write(path, pa.table({"id": ids[1:2], "n": [1]}))
    expected = pa.table({"id": ids, "n": [1, 1] + [0] * 59_998})
    assert_same_rows(hudi.read(path), expected)
    assert_same_rows(
        hudi.to_arrow(hudi.spark.read.parquet(str(path / group.slices[-1].base.path)).select("id")),
        expected.select(["id"]),
    )


def test_every_type_in_both_directions(hudi, path):
    first, stored = all_types([1, 2, 3, 4])
    lakedex.write(path, first, key="id")
    assert_same_rows(hudi.read(path), stored)

    _, theirs = all_types([1, 5], first=2)
    hudi.write(path, theirs, {"hoodie.metadata.enable": "false"})
    assert "parquet-mr" in pq.read_metadata(max(path.glob("*.parquet"), key=lambda file: file.name[-25:])).created_by
    changes, ours = all_types([3, 6])
    assert lakedex.write(path, changes).files_spliced == 1

    want = pa.concat_tables([stored.take([1, 3]), theirs, ours])
    assert_same_rows(hudi.read(path), want)
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
