"""Spark and lakedex write one table at the same time."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, read_rows
from support.frozen import FROZEN_ROWS, frozen_write

SHARING = {
    "hoodie.write.concurrency.mode": "optimistic_concurrency_control",
    "hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider",
    "hoodie.clean.failed.writes.policy": "LAZY",
    "hoodie.write.lock.client.wait_time_ms_between_retry": "100",
    "hoodie.write.lock.client.num_retries": "600",
}


def rows(keys, part, writer):
    return pa.table({"id": keys, "part": [part] * len(keys), "writer": [writer] * len(keys)})


def wait_until(condition, spark_write):
    while not condition():
        assert not spark_write.done(), spark_write.result()
        time.sleep(0.01)


@pytest.mark.parametrize("has_metadata_table", [False, True])
def test_neither_loses_a_row_nor_doubles_a_key(hudi, path, has_metadata_table):
    """Both add key 5, while lakedex also keeps changing a partition of its own."""
    options = SHARING | {"hoodie.metadata.enable": str(has_metadata_table).lower()}
    lakedex.write(path, rows([1], "ours", "lakedex"), key="id", partition_by="part")
    table = lakedex.open(path, options={"hoodie.write.lock.wait_time_ms": 300_000, "lakedex.write.unlock.bytes": 0})
    with ThreadPoolExecutor(1) as pool:
        spark_write = pool.submit(hudi.write, path, rows([5, 6], "shared", "spark"), options)
        wait_until(lambda: os.listdir(path / ".hoodie/.heartbeat"), spark_write)
        wait_until(lambda: len(list(path.glob(".hoodie/timeline/*.commit.requested"))) == 2, spark_write)
        table.upsert(rows([1], "ours", "lakedex again"))
        assert has_metadata_table or len(table.history()) == 2, "an update does not wait for Spark"
        table.upsert(rows([5], "shared", "lakedex"))
        spark_write.result()
    assert read_rows(path, "id", "writer") == [(1, "lakedex again"), (5, "lakedex"), (6, "spark")]
    assert [entry.operation for entry in table.history()] == ["upsert"] * 4
    assert_same_rows(hudi.read(path), table.scan().to_arrow())
    assert table.check().problems == []


def test_spark_leaves_our_live_write_alone(hudi, path, tmp_path):
    options = SHARING | {"hoodie.metadata.enable": "false"}
    with frozen_write(path, tmp_path) as writer:
        (pending,) = os.listdir(path / ".hoodie/.heartbeat")
        hudi.write(path, pa.table({"id": [1], "ts": [1], "part": ["b"]}), options)
        assert (path / f".hoodie/timeline/{pending}.inflight").exists()
        writer.send_signal(signal.SIGCONT)
        assert writer.wait() == 0
    table = lakedex.open(path)
    assert [entry.operation for entry in table.history()] == ["upsert"] * 3
    assert (
        hudi.spark.read.format("hudi").load(str(path)).count() == len(table.scan(["id"]).to_arrow()) == FROZEN_ROWS + 2
    )


def test_spark_waits_for_our_lock_file(hudi, path, tmp_path):
    with frozen_write(path, tmp_path, keeps_lock=True) as writer, ThreadPoolExecutor(1) as pool:
        impatient = SHARING | {"hoodie.metadata.enable": "false", "hoodie.write.lock.client.num_retries": "2"}
        spark_write = pool.submit(hudi.write, path, pa.table({"id": [1], "ts": [1], "part": ["b"]}), impatient)
        assert "Unable to acquire the lock" in str(spark_write.exception())
        writer.send_signal(signal.SIGCONT)
        assert writer.wait() == 0
    assert len(read_rows(path, "id")) == FROZEN_ROWS + 1
