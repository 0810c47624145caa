"""Writers that share a table, and what another program's lock files and heartbeats do to ours."""

import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.frozen import frozen_write

IMPATIENT = {"hoodie.write.lock.wait_time_ms": 50}
SPARKS_INSTANT = "21000101000000000"


def put(path, key, ts=1, part="a", **arguments):
    rows = pa.table({"id": [key], "ts": [ts], "part": [part]})
    return lakedex.write(path, rows, key="id", precombine="ts", partition_by="part", **arguments)


@pytest.mark.parametrize("exists", [True, False], ids=["table", "no table yet"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_p15_processes_that_add_the_same_key_leave_one_row(path, cli, table_type, exists):
    if exists:
        put(path, 0, table_type=table_type)
    flags = ["--format", "csv", "--key", "id", "--precombine", "ts", "--partition-by", "part", "--type", table_type]
    flags += ["-o", "lakedex.write.unlock.bytes=0", "-o", "hoodie.parquet.small.file.limit=0"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda ts: cli("write", path, "-", *flags, stdin=f"id,ts,part\n5,{ts},a\n"), range(4)))
    assert read_rows(path, "id", "ts", where="id = 5") == [(5, 3)]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_p16_a_file_that_lands_after_its_rollback_never_counts(path, tmp_path, table_type):
    options = {"hoodie.keep.min.commits": 3, "hoodie.keep.max.commits": 4, "hoodie.clean.commits.retained": 1}
    put(path, 1, table_type=table_type)
    dead = put(path, 2, options={"hoodie.parquet.small.file.limit": 0}).instant
    (late,) = path.glob(f"a/*{dead}*")
    shutil.move(late, tmp_path / "late")
    next(path.glob(f".hoodie/timeline/{dead}_*")).unlink()
    put(path, 1, options=options)
    shutil.move(tmp_path / "late", late)
    for ts in range(2, 16):
        put(path, 1, ts, options=options)
        assert read_rows(path, "id") == [(1,)]
    assert list(path.glob(".hoodie/timeline/*.rollback*")) == []


@pytest.fixture
def frozen_writer(path, tmp_path):
    with frozen_write(path, tmp_path) as writer:
        yield writer


def operations(path):
    return [entry.operation for entry in lakedex.open(path).history()]


def test_a_writer_in_another_partition_is_neither_held_up_nor_in_the_way(path, frozen_writer):
    (pending,) = os.listdir(path / ".hoodie/.heartbeat")
    put(path, 5, part="b", options={"hoodie.write.lock.wait_time_ms": 5000})
    frozen_writer.send_signal(signal.SIGCONT)
    assert frozen_writer.wait() == 0
    assert read_rows(path, where="id = 5") == [(5, 1, "b"), (5, 2, "a")]
    assert pending in [entry.instant for entry in lakedex.open(path).history()]


def test_p15_the_loser_tries_again_by_itself(path, frozen_writer):
    (pending,) = os.listdir(path / ".hoodie/.heartbeat")
    put(path, 5, ts=3, options={"hoodie.parquet.small.file.limit": 0})
    frozen_writer.send_signal(signal.SIGCONT)
    assert frozen_writer.wait() == 0
    assert read_rows(path, where="id IN (5, 6)") == [(5, 3, "a"), (6, 2, "a")]
    assert list(path.rglob(f"*{pending}*")) == []


def test_a_killed_writer_is_rolled_back_at_once(path, frozen_writer):
    frozen_writer.kill()
    frozen_writer.wait()
    put(path, 1, options=IMPATIENT)
    assert (read_rows(path, "id"), operations(path)) == ([(0,), (1,)], ["upsert", "rollback", "upsert"])
    assert os.listdir(path / ".hoodie/.heartbeat") == []


def test_sparks_lock_file_is_honoured_until_it_is_old(path):
    put(path, 0)
    (path / ".hoodie/lock").touch()
    with refused(path, "another program holds", ".hoodie/lock", kind="conflict"):
        put(path, 1, options=IMPATIENT)
    os.utime(path / ".hoodie/lock", (0, time.time() - 400))
    (path / ".hoodie/.heartbeat" / SPARKS_INSTANT).touch()
    with refused(path, "another program holds", kind="conflict"):
        put(path, 1, options=IMPATIENT)
    (path / ".hoodie/.heartbeat" / SPARKS_INSTANT).unlink()
    put(path, 1, options=IMPATIENT)
    assert not (path / ".hoodie/lock").exists()


def test_new_keys_wait_for_a_write_that_spark_is_running(path):
    put(path, 0)
    sparks = [
        path / f".hoodie/timeline/{SPARKS_INSTANT}.commit.requested",
        path / ".hoodie/.heartbeat" / SPARKS_INSTANT,
    ]
    for file in sparks:
        file.touch()
    with refused(path, "Spark is still running", kind="conflict"):
        put(path, 1, options=IMPATIENT)
    put(path, 0, ts=2, options=IMPATIENT)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(put, path, 1)
        time.sleep(0.2)
        assert not waiting.done()
        for file in sparks:
            file.unlink()
        waiting.result()
    assert read_rows(path, "id", "ts") == [(0, 2), (1, 1)]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hoodie.write.lock.provider", "org.apache.hudi.client.transaction.lock.ZookeeperBasedLockProvider"),
        ("hoodie.write.concurrency.mode", "NON_BLOCKING_CONCURRENCY_CONTROL"),
    ],
)
def test_a_lock_that_we_cannot_take_is_refused(path, name, value):
    put(path, 0)
    with refused(path, value, kind="unsupported"):
        put(path, 1, options={name: value})
