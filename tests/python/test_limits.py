"""Work that exceeds the memory limit gives the rows that it would in memory."""

import dataclasses
import os
import random
import re

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from bench.scale import run_command

import lakedex
from support import assert_same_rows, read_rows, refused
from support.upserts import ALL_SETUPS, cases_for, run_case, run_model

SPILL = "lakedex.spill.bytes"
BUCKETS = "hoodie.bucket.index.num.buckets"


def spilling(setup, size):
    return dataclasses.replace(setup, options=setup.options | {SPILL: size})


def numbered(count, ts=0, first=0, parts=3):
    ids = np.arange(first, first + count)
    text = pa.array(ids * 7919 % 1009).cast(pa.string())
    return pa.table({"id": ids, "part": ids % parts, "ts": np.full(count, ts), "text": text})


@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_the_cases_with_every_row_spilled(tmp_path, setup):
    for number, name in enumerate(cases_for(setup)):
        run_case(tmp_path / str(number), spilling(setup, 1), name)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "2"))))
@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_spilled_writes_match_the_model(path, setup, seed):
    run_model(path, spilling(setup, [300, 1500][seed % 2]), seed, steps=15)


@pytest.mark.parametrize("operation", ["insert", "bulk_insert", "upsert", "insert_overwrite", "delete"])
@pytest.mark.parametrize("index", ["simple", "record", "bucket"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_an_operation_counts_and_stores_the_same(tmp_path, operation, index, table_type):
    batch = numbered(6000, ts=1, first=4000 if operation in ("insert", "bulk_insert") else 1000, parts=3)
    batch = batch.take(random.Random(1).sample(range(len(batch)), len(batch)))
    outcomes = []
    for name, limits in {"held": {}, "spilled": {SPILL: 40_000}}.items():
        options = limits | {BUCKETS: 3}
        lakedex.write(tmp_path / name, numbered(4000), key="id", precombine="ts", partition_by="part",
                      table_type=table_type, index=index, options=options)  # fmt: skip
        commit = lakedex.write(tmp_path / name, batch, operation=operation, options=options)
        assert lakedex.open(tmp_path / name, options=options).check().ok
        outcomes.append((commit.inserted, commit.updated, commit.deleted, read_rows(tmp_path / name)))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("form", ["parquet", "csv", "jsonl", "stream"])
def test_each_form_of_input_spills(tmp_path, path, form):
    rows, file = numbered(20_000).drop_columns("text"), tmp_path / f"in.{form}"
    if form == "parquet":
        pq.write_table(rows, file, row_group_size=3000)
    elif form == "csv":
        pyarrow.csv.write_csv(rows, file)
    elif form == "jsonl":
        rows.to_pandas().to_json(file, orient="records", lines=True)
    given = rows.to_reader(max_chunksize=700) if form == "stream" else file
    assert lakedex.write(path, given, key="id", partition_by="part", options={SPILL: 50_000}).inserted == len(rows)
    assert_same_rows(lakedex.open(path).scan().to_arrow(), rows)


def test_generated_keys_land_in_their_buckets(path):
    layout = {"operation": "insert", "partition_by": "part", "index": "bucket"}
    for size in (10**9, 20_000):
        lakedex.write(path, numbered(3000, parts=1), options={BUCKETS: 4, SPILL: size}, **layout)
    assert lakedex.open(path).check().problems == []


def test_a_bad_row_late_in_a_spilled_batch_is_named(path):
    lakedex.write(path, pa.table({"id": ["a"]}), key="id")
    with pytest.raises(lakedex.Error) as caught:
        lakedex.write(path, pa.table({"id": [*map(str, range(5000)), None]}), options={SPILL: 10_000})
    assert sum(map(int, re.match(r"after the first (\d+) rows: row (\d+) has no", str(caught.value)).groups())) == 5001
    assert read_rows(path) == [("a",)]


@pytest.mark.parametrize("order", [{}, {"sort_by": "text"}, {"sort_by": "text,id", "zorder": True}], ids=str)
def test_clustering_spills(path, order):
    for first in range(0, 30_000, 10_000):
        lakedex.write(path, numbered(10_000, first=first), key="id", operation="bulk_insert", table_type="mor")
    lakedex.write(path, numbered(100, ts=1, first=9950))
    before = read_rows(path)
    table = lakedex.open(path, options={SPILL: 20_000})
    assert table.cluster(**order).files_written == 1
    assert read_rows(path) == before
    assert table.check().ok
    if order == {"sort_by": "text"}:
        texts = table.scan(["text"]).to_arrow()["text"].to_pylist()
        assert texts == sorted(texts)


def test_logs_larger_than_the_limit_are_read_and_compacted(path):
    lakedex.write(path, numbered(3000), key="id", precombine="ts", table_type="mor")
    lakedex.write(path, numbered(2000, ts=2))
    lakedex.write(path, numbered(2000, ts=1, first=1000))
    lakedex.open(path).delete(numbered(10, first=1995))
    want = lakedex.open(path).scan().to_arrow()
    table = lakedex.open(path, options={SPILL: 1000})
    assert_same_rows(table.scan().to_arrow(), want)
    table.compact()
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)


def test_a_record_index_is_built_from_spilled_keys(path):
    lakedex.write(path, numbered(20_000), key="id", partition_by="part")
    options = {SPILL: 100_000, "hoodie.metadata.record.index.enable": True}
    assert lakedex.write(path, numbered(10, first=19_995), options=options).inserted == 5
    assert list(path.glob(".hoodie/metadata/record_index/*.hfile"))
    assert lakedex.open(path).check().ok


@pytest.mark.parametrize("index", ["simple", "record", "bucket"])
def test_a_check_in_passes_finds_and_mends_the_same(path, index):
    lakedex.write(path, numbered(6000), key="id", precombine="ts", index=index, options={BUCKETS: 2})
    lakedex.write(path, numbered(500, ts=1, first=100), operation="insert")
    table = lakedex.open(path, options={SPILL: 1})
    in_passes, at_once = table.check(), lakedex.open(path).check()
    assert in_passes.keys_checked == at_once.keys_checked == 6500
    assert sum(p.count for p in in_passes.problems) == sum(p.count for p in at_once.problems) >= 500
    assert table.check(repair=True).ok
    assert read_rows(path, "id", "ts") == [(i, int(100 <= i < 600)) for i in range(6000)]


def test_a_delete_by_filter_spills(path):
    lakedex.write(path, numbered(20_000), key="id", partition_by="part")
    assert lakedex.open(path, options={SPILL: 50_000}).delete(where="id >= 10").deleted == 19_990
    assert read_rows(path, "id") == [(i,) for i in range(10)]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_statements_spill(db, table_type):
    db.sql(f"""SET {SPILL} = 50000;
        CREATE TABLE t USING hudi TBLPROPERTIES (primaryKey = 'id', type = '{table_type}') AS
            SELECT range AS id, 0 AS v FROM range(20000);
        UPDATE t SET v = id WHERE id % 2 = 0;
        DELETE FROM t WHERE id % 3 = 0;
        MERGE INTO t USING (SELECT range * 5 AS id, -1 AS v FROM range(5000)) s ON t.id = s.id
            WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""")
    want = {i: i * (i % 2 == 0) for i in range(20_000) if i % 3} | {i * 5: -1 for i in range(5000)}
    assert read_rows(db.table("t").path) == sorted(want.items())


def test_a_string_column_of_over_2_gb_is_written_from_memory(path):
    """Its rows go to one file, in another order than they come in."""
    values = pa.array([letter * 1_000_000 for letter in "abcdefghij"] * 10)
    ids = np.arange(2200)
    rows = pa.table({"id": ids, "text": pa.chunked_array([values] * 22)})
    lakedex.write(path, pa.table({"id": ids * 7 % 2200, "text": [""] * 2200}), key="id")
    assert lakedex.write(path, rows, memory_limit="100GB").updated == 2200
    seen = {}
    for batch in lakedex.open(path).scan().to_batches():
        seen |= {key.as_py(): text == values[key.as_py() % 10] for key, text in zip(*batch.columns, strict=True)}
    assert seen == dict.fromkeys(range(2200), True)


def test_spilling_leaves_nothing_behind(tmp_path, path):
    folder = tmp_path / "spill"
    options = {SPILL: 10_000, "lakedex.spill.folder": folder}
    with refused(path, str(folder), "lakedex.spill.folder", kind="io"):
        lakedex.write(path, numbered(5000), key="id", options=options)
    folder.mkdir()
    descriptors = len(os.listdir("/proc/self/fd"))
    lakedex.write(path, numbered(5000), key="id", options=options)
    lakedex.open(path, options=options).create_index("i", "text")
    assert (list(folder.iterdir()), len(os.listdir("/proc/self/fd"))) == ([], descriptors)


@pytest.mark.parametrize(
    ("limits", "words"),
    [({"memory_limit": "much"}, "'much'"), ({"memory_limit": 512}, "at least 64MB"), ({"threads": 0}, "threads")],
)
def test_bad_limits_are_refused(path, limits, words):
    with refused(path, words):
        lakedex.write(path, numbered(1), key="id", **limits)


def peak_bytes(*arguments):
    return run_command(*arguments, limit="300MB")[1]


def test_the_command_keeps_to_its_limit(tmp_path, path):
    count, file = 1_500_000, tmp_path / "in.parquet"
    rows = numbered(count, parts=10).append_column("wide", pa.array(["x" * 400]).take(np.zeros(count, np.int32)))
    pq.write_table(rows, file, row_group_size=100_000)
    assert rows.nbytes > 600e6
    assert peak_bytes("write", path, file, "--key", "id", "--partition-by", "part") < 390e6
    assert peak_bytes("write", path, file) < 390e6
    assert peak_bytes("index", "create", path, "i", "--on", "text", "--include", "wide") < 390e6
    assert len(lakedex.open(path).scan(["id"]).to_arrow()) == count


def test_statements_and_partial_updates_keep_to_the_limit(tmp_path, path):
    count, file = 1_000_000, tmp_path / "in.parquet"
    rows = numbered(count, parts=10).append_column("wide", pa.array(["x" * 400]).take(np.zeros(count, np.int32)))
    lakedex.write(path, rows, key="id", partition_by="part")
    pq.write_table(rows.select(["id", "text"]), file, row_group_size=100_000)
    assert peak_bytes("write", path, file, "--partial") < 390e6
    update = f"CREATE TABLE t USING hudi LOCATION '{path}'; UPDATE t SET wide = wide || 'y'"
    assert peak_bytes("sql", "--warehouse", tmp_path / "warehouse", "-e", update) < 500e6
    assert len(lakedex.open(path).scan(["id"], where=f"wide = '{'x' * 400}y'").to_arrow()) == count


def test_one_hot_key_keeps_to_the_limit(tmp_path, path):
    count, file = 2_000_000, tmp_path / "in.parquet"
    wide = pa.array(["x" * 300]).take(np.zeros(count, np.int32))
    pq.write_table(pa.table({"id": np.zeros(count, np.int64), "ts": np.arange(count) % 999_999, "wide": wide}), file,
                   row_group_size=100_000)  # fmt: skip
    assert peak_bytes("write", path, file, "--key", "id", "--precombine", "ts") < 390e6
    assert read_rows(path, "id", "ts") == [(0, 999_998)]
