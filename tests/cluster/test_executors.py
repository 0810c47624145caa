import datetime
import decimal
import os
import signal
import subprocess
import sys
from pathlib import Path

import deltalake
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
import lakedex.spark
from lakedex import _executors
from support import assert_same_rows
from support.manual import examples, run_example, trips

LAYOUT = {"key": "id", "precombine": "ts", "partition_by": "part"}


def frame(spark, first, count, ts):
    """Every tenth key comes twice."""
    columns = ["id", "cast(id % 5 AS int) part", "concat('v', id % 100, '-', ts) value", "ts"]
    rows = spark.range(first, first + count, 1, 3).selectExpr("id", f"{ts}L ts")
    return rows.union(rows.where("id % 10 = 0").selectExpr("id", "ts - 1")).selectExpr(*columns)


def collected(df):
    return pa.Table.from_batches(df._collect_as_arrow())


def rows_at(place):
    return lakedex.open(**place).scan().to_arrow()


def counts(commit):
    return commit.inserted, commit.updated, commit.deleted, commit.stale


@pytest.mark.parametrize("setup", ["hudi cow simple", "hudi mor record", "delta mor key", "iceberg mor key"])
def test_writes_and_services_equal_those_of_one_machine(spark, place, tmp_path, setup):
    format_, table_type, index = setup.split()
    alone = {"path": tmp_path / "alone"}
    for df in (frame(spark, 0, 20_000, 10), frame(spark, 15_000, 10_000, 20), frame(spark, 0, 100, 5)):
        kind = LAYOUT | {"format": format_, "table_type": table_type, "index": index}
        assert counts(lakedex.spark.write(df, **place, **kind)) == counts(
            lakedex.write(rows=collected(df), **alone, **kind)
        )
    table = lakedex.open(**place)
    assert table.compact(spark=spark).files_written == (5 if table_type == "mor" else 0)
    assert table.cluster("value", spark=spark).files_written == 5
    table.create_index("i", "value", include="id", spark=spark)
    assert table.scan(["id"], where="value = 'v7-20'").explain().indexes == ["i"]
    assert_same_rows(rows_at(place), rows_at(alone))
    assert table.check().ok
    assert lakedex.spark.read(spark, **place, columns="id", where="value = 'v7-20'").count() == 100


def kill_once(marker):
    """Kills the executor that runs it, with its Python worker, the first time."""

    def kill():
        try:
            Path(marker).touch(exist_ok=False)
        except FileExistsError:
            return
        executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])
        assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
        os.kill(executor, signal.SIGKILL)
        os.kill(os.getpid(), signal.SIGKILL)

    return kill


def test_an_executor_is_killed_after_it_has_written_files(spark, place, tmp_path, monkeypatch):
    lakedex.spark.write(frame(spark, 0, 20_000, 10), **place, **LAYOUT, index="record")
    kill = kill_once(tmp_path / "killed")

    def run_task(task, limits):
        result = lakedex._native.run_task(task, limits, None, 0)
        if b"write files" in task:
            kill()
        return result

    monkeypatch.setattr(_executors, "run_task", run_task)
    batch = frame(spark, 10_000, 20_000, 20)
    lakedex.spark.write(batch, **place)
    assert (tmp_path / "killed").exists()
    for df in (frame(spark, 0, 20_000, 10), batch):
        lakedex.write(tmp_path / "alone", collected(df), **LAYOUT)
    assert_same_rows(rows_at(place), rows_at({"path": tmp_path / "alone"}))
    assert lakedex.open(**place).check().ok


DRIVER_THAT_DIES = """
import os, signal, sys
from pathlib import Path
import lakedex.spark
from lakedex._executors import Executors
from support.spark import base_settings, start_session

run = Executors._run

def run_and_die(self, tasks):
    results = run(self, tasks)
    if b"write files" in tasks[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return results

Executors._run = run_and_die
spark = start_session("local[2]", base_settings(Path(sys.argv[2])))
rows = spark.range(2000).selectExpr("id", "cast(id % 5 AS int) part", "'lost' value", "20L ts")
lakedex.spark.write(rows, sys.argv[1])
"""


def test_a_driver_that_dies_leaves_the_table_as_it_was(spark, path, tmp_path):
    lakedex.spark.write(frame(spark, 0, 1000, 10), path, **LAYOUT)
    before, files = rows_at({"path": path}), set(path.glob("*/*.parquet"))
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    driver = subprocess.run([sys.executable, "-c", DRIVER_THAT_DIES, path, tmp_path], env=environment, check=False)
    assert driver.returncode == -signal.SIGKILL
    strays = set(path.glob("*/*.parquet")) - files
    assert len(strays) == 5
    assert_same_rows(rows_at({"path": path}), before)
    assert lakedex.spark.write(frame(spark, 0, 10, 30), path).updated == 10
    assert not any(file.exists() for file in strays)
    assert list(path.glob(".hoodie/.temp/*")) == []


def test_the_cluster_listens_on_loopback_alone(spark):
    spark.range(10).count()
    jvm = str(spark.sparkContext._gateway.proc.pid)
    executors = [
        pid for task in Path("/proc", jvm, "task").iterdir() for pid in (task / "children").read_text().split()
    ]
    assert len(executors) >= 2
    ours = {
        os.path.realpath(fd).rpartition("/")[2]
        for pid in (jvm, *executors)
        for fd in Path("/proc", pid, "fd").iterdir()
    }
    sockets = [line.split() for file in Path("/proc/net").glob("tcp*") for line in file.read_text().splitlines()[1:]]
    hosts = {
        fields[1].partition(":")[0][-8:] for fields in sockets if fields[3] == "0A" and f"socket:[{fields[9]}]" in ours
    }
    assert hosts == {"0100007F"}


@pytest.mark.parametrize("example", examples("spark"), ids=str)
def test_an_example_of_the_manual(spark, tmp_path, example):
    run_example(example, tmp_path, spark=spark, df=spark.createDataFrame(trips(range(100), 1).to_pylist()))


def test_a_failing_dataframe_changes_nothing(spark, path):
    lakedex.spark.write(frame(spark, 0, 100, 10), path, **LAYOUT)
    with pytest.raises(lakedex.Error, match="no such row") as caught:
        lakedex.spark.write(frame(spark, 0, 100, 20).where("id < 90 OR raise_error('no such row') IS NULL"), path)
    assert caught.value.__cause__ is not None
    assert len(lakedex.open(path).history()) == 1


def test_types_go_there_and_back(spark, path):
    types = "id long, at timestamp, day date, price decimal(10,2), raw binary, "
    types += "tags array<string>, s struct<a:int>, m map<string,double>"
    row = (
        datetime.datetime(2026, 1, 2, 3),
        datetime.date(2026, 1, 2),
        decimal.Decimal("1.25"),
        b"\0",
        ["x", None],
        (1,),
        {"k": 0.5},
    )
    df = spark.createDataFrame([(1, *row), (2, *[None] * len(row))], types)
    lakedex.spark.write(df, path, key="id")
    back = lakedex.spark.read(spark, path)
    assert (back.dtypes, back.orderBy("id").collect()) == (df.dtypes, df.collect())


@pytest.mark.parametrize("source", ["delta", "files"])
def test_reads_other_sources_as_they_were(spark, path, source):
    def add(number):
        rows = pa.table({"id": pa.array(range(number * 100, number * 100 + 100), pa.uint32()), "n": [number] * 100})
        if source == "delta":
            return deltalake.write_deltalake(path, rows, mode="append")
        path.mkdir(exist_ok=True)
        return pq.write_table(rows, path / f"{number}.parquet")

    for number in range(4):
        add(number)
    lakedex.open(path).create_index("i", "id", include="n", spark=spark)
    df = lakedex.spark.read(spark, path, where="id IN (5, 305, 405)", use_indexes="i")
    add(4)
    assert sorted(map(tuple, df.collect())) == [(5, 0), (305, 3)]
    assert lakedex.spark.read(spark, path, where="id > 1000").count() == 0
