"""Work that exceeds the memory limit gives the rows that it would in memory."""

import dataclasses
import os
import random
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.upserts import SETUPS, cases_for, run_case, run_model

SPILL = "lakedex.spill.bytes"


def spilling(setup, size):
    return dataclasses.replace(setup, options=setup.options | {SPILL: size})


def numbered(count, ts=0, first=0, parts=3):
    ids = np.arange(first, first + count)
    text = pa.array(ids * 7919 % 1009).cast(pa.string())
    return pa.table({"id": ids, "part": ids % parts, "ts": np.full(count, ts), "text": text})


@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_the_cases_with_every_row_spilled(tmp_path, setup):
    for number, name in enumerate(cases_for(setup)):
        run_case(tmp_path / str(number), spilling(setup, 1), name)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "2"))))
@pytest.mark.parametrize("setup", SETUPS, ids=str)
def test_spilled_writes_match_a_plain_map(path, setup, seed):
    run_model(path, spilling(setup, [300, 1500][seed % 2]), seed, steps=15)


@pytest.mark.parametrize("operation", ["insert", "bulk_insert", "upsert", "insert_overwrite", "delete"])
@pytest.mark.parametrize("index", ["simple", "record", "bucket"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_an_operation_counts_and_stores_the_same(tmp_path, operation, index, table_type):
    batch = numbered(6000, ts=1, first=4000 if operation in ("insert", "bulk_insert") else 1000, parts=3)
    batch = batch.take(random.Random(1).sample(range(len(batch)), len(batch)))
    outcomes = []
    for name, limits in {"held": {}, "spilled": {SPILL: 40_000}}.items():
        options = limits | {"hoodie.bucket.index.num.buckets": 3}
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


def test_a_bad_row_late_in_a_spilled_batch_is_named(path):
    lakedex.write(path, pa.table({"id": ["a"]}), key="id")
    with refused(path, "row 5001"):
        lakedex.write(path, pa.table({"id": [*map(str, range(5000)), None]}), options={SPILL: 10_000})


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
    """Of the command. A process's own figure would count the parent that it was forked from."""
    measure = "import resource as r, subprocess, sys; subprocess.check_call(sys.argv[1:], stdout=2); print(r.getrusage(-1)[2])"
    command = [sys.executable, "-c", measure, os.path.join(os.path.dirname(sys.executable), "lakedex"), *arguments]
    return 1024 * int(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def test_the_command_keeps_to_its_limit(tmp_path, path):
    count, file = 1_500_000, tmp_path / "in.parquet"
    rows = numbered(count, parts=10).append_column("wide", pa.array(["x" * 400]).take(np.zeros(count, np.int32)))
    pq.write_table(rows, file, row_group_size=100_000)
    limit = ["--memory-limit", "300MB"]
    assert rows.nbytes > 600e6
    assert peak_bytes("write", path, file, "--key", "id", "--partition-by", "part", *limit) < 390e6
    assert peak_bytes("write", path, file, *limit) < 390e6
    assert peak_bytes("index", "create", path, "i", "--on", "text", "--include", "wide", *limit) < 390e6
    assert len(lakedex.open(path).scan(["id"]).to_arrow()) == count
