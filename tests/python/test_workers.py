"""The engine's side of many machines, with every task run twice. tests/cluster has the same on real Spark."""

import os

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.upserts import ALL_SETUPS, Setup, cases_for, run_case, run_model
from support.workers import in_parts, run_twice, workers


class OnWorkers(Setup):
    def hand_over(self, batch):
        return in_parts(batch)


def numbered(first, count, value="a"):
    ids = range(first, first + count)
    return pa.table({"id": list(ids), "part": [i % 4 for i in ids], "value": [f"{value}{i % 50}" for i in ids]})


@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_the_cases(tmp_path, setup):
    with workers():
        for number, name in enumerate(cases_for(setup)):
            run_case(tmp_path / str(number), OnWorkers(**vars(setup)), name)


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "1"))))
@pytest.mark.parametrize("setup", ALL_SETUPS, ids=str)
def test_matches_the_model(path, setup, seed):
    with workers(slots=[7, 2][seed % 2]):
        run_model(path, OnWorkers(**vars(setup)), seed, steps=15)
    assert list(path.glob(".hoodie/.temp/*")) + list(path.glob("_lakedex/scratch/*")) == []


def test_a_compaction_is_shared_out(path):
    for value in "ab":
        lakedex.write(path, numbered(0, 2000, value), key="id", partition_by="part", table_type="mor")
    before, tasks = read_rows(path), []
    with workers(slots=4, run=lambda task: tasks.append(task) or run_twice(task)):
        lakedex.open(path).compact()
    assert (len(tasks), read_rows(path)) == (4, before)


@pytest.mark.parametrize("kind", ["covering", "zorder", "locator", "skipping", "compact", "bitmap"])
def test_an_index_is_built_and_refreshed(path, kind):
    lakedex.write(path, numbered(0, 2000), key="id", partition_by="part")
    table = lakedex.open(path)
    with workers():
        table.create_index("i", "value", kind=kind)
    lakedex.write(path, numbered(1900, 300, "b"))
    with workers():
        table.refresh_index("i")
    scan = {"where": "value IN ('a7', 'b7')"}
    assert table.scan(**scan, use_indexes="i").explain().indexes == ["i"]
    assert read_rows(path, **scan, use_indexes="i") == read_rows(path, **scan, use_indexes=False)


@pytest.mark.parametrize("index", ["simple", "record"])
def test_a_failure_at_any_task_leaves_the_table_as_it_was(path, index):
    lakedex.write(path, numbered(0, 200), key="id", partition_by="part", index=index)
    before, left = read_rows(path), 0

    def run(task):
        nonlocal left
        if (left := left - 1) < 0:
            raise OSError("the executor is lost")
        return run_twice(task)

    for budget in range(100):
        left = budget
        try:
            with workers(run=run):
                lakedex.write(path, in_parts(numbered(100, 200, "b")))
            break
        except lakedex.Error as error:
            assert "the executor is lost" in str(error)
            assert read_rows(path) == before
    assert budget > 3
    assert len(read_rows(path)) == 300
    assert lakedex.open(path).check().ok


def test_a_task_that_outlives_its_write_leaves_no_file(path):
    lakedex.write(path, numbered(0, 200), key="id", partition_by="part")
    seen = []
    with workers(run=lambda task: seen.append(task) or run_twice(task)):
        lakedex.write(path, in_parts(numbered(100, 200, "b")))
    before = sorted(path.rglob("*"))
    for task in seen:
        run_twice(task)
    assert seen
    assert sorted(path.rglob("*")) == before


def test_a_bad_row_names_its_part(path):
    lakedex.write(path, pa.table({"id": ["a"]}), key="id")
    before = read_rows(path)
    with pytest.raises(lakedex.Error, match=r"part 1 .*row 2") as caught, workers():
        lakedex.write(path, in_parts(pa.table({"id": ["b", "c", "d", None, "e"]})))
    assert (caught.value.kind, read_rows(path)) == ("invalid_argument", before)


def test_parts_of_a_scan_make_up_the_whole(path):
    lakedex.write(path, numbered(0, 200), key="id", partition_by="part", table_type="mor")
    lakedex.write(path, numbered(150, 100, "b"))
    table, want = lakedex.open(path), read_rows(path)
    version, parts = table.scan()._native.parts()
    lakedex.write(path, numbered(0, 10, "c"))
    pieces = [table._scan(None, None, version, True, parts={name}).to_arrow() for name in parts]
    assert len(pieces) == len(table.files()) > 1
    assert sorted(tuple(row.values()) for row in pa.concat_tables(pieces).to_pylist()) == want
    with refused(path, "no longer has", kind="conflict"):
        table._scan(None, None, None, True, parts=set(parts))
