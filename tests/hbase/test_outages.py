"""Regions that split and move, and servers that are down or silent."""

import os
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.jvm import free_ports

PORT = "hoodie.index.hbase.zkport"
QUORUM = "hoodie.index.hbase.zkquorum"


def write(path, options, count=10, value=0):
    rows = pa.table({"id": [f"{i * 7919 % 100_000:05}" for i in range(count)], "value": [value] * count})
    return lakedex.write(path, rows, key="id", index="hbase", options=options)


def test_writes_go_on_while_regions_split(hbase, path):
    hbase.run("create", "splitting", "_s", "25", "50", "75")
    options = hbase.options("splitting") | {"hoodie.index.hbase.get.batch.size": 20}
    assert write(path, options, 5000).inserted == 5000
    with ThreadPoolExecutor(1) as pool:
        splits = pool.submit(lambda: [hbase.run("split", "splitting", point) for point in ("1", "3", "6", "9")])
        count = 5000
        while not splits.done():
            commit = write(path, options, count + 100)
            assert (commit.updated, commit.inserted) == (count, 100)
            count += 100
        splits.result()
    assert hbase.run("regions", "splitting") == ["8"]
    assert write(path, options, count).updated == count == len(hbase.rows("splitting"))


def test_a_write_waits_for_a_region_that_is_between_servers(hbase, path, options):
    write(path, options)
    hbase.run("unassign", "keys")
    comeback = threading.Timer(2, hbase.run, ["assign", "keys"])
    try:
        with refused(path, "'keys'", "NotServingRegion", kind="io"):
            write(path, options | {"lakedex.index.hbase.retries": 1}, value=1)
    finally:
        comeback.start()
    assert write(path, options, value=2).updated == 10
    comeback.join()


def test_a_quorum_may_have_a_dead_member(path, options):
    assert write(path, options | {QUORUM: f"127.0.0.1:{free_ports(1)[0]}, 127.0.0.1"}).inserted == 10


@pytest.mark.parametrize("operation", ["upsert", "insert", "delete"])
def test_with_the_server_down_nothing_is_committed(path, options, operation):
    write(path, options)
    (closed,) = free_ports(1)
    with refused(path, "HBase", f"127.0.0.1:{closed}", "refused", kind="io"):
        write(path, options | {PORT: closed, "hoodie.datasource.write.operation": operation}, value=1)


def test_a_silent_server_times_out(hbase, path, options):
    write(path, options)
    impatient = options | {"hoodie.index.hbase.zk.connection_timeout_ms": 200}
    hbase.server.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, hbase.server.pid, os.WSTOPPED)
    try:
        with refused(path, "no answer in 200 ms", kind="io"):
            write(path, impatient, value=1)
    finally:
        hbase.server.send_signal(signal.SIGCONT)
    assert read_rows(path, "value") == [(0,)] * 10


def test_a_port_with_another_protocol(path, options):
    def answer(listener):
        with listener.accept()[0] as client:
            client.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            client.recv(100)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        pool.submit(answer, listener)
        with pytest.raises(lakedex.Error, match="another protocol"):
            write(path, options | {PORT: listener.getsockname()[1]})


def test_settings_that_are_missing_or_wrong(hbase, path, options):
    with refused(path, QUORUM):
        write(path, {"hoodie.index.hbase.table": "keys"})
    with refused(path, "65535"):
        write(path, options | {PORT: 70_000})
    with refused(path, "kerberos", kind="unsupported"):
        write(path, options | {"hoodie.index.hbase.security.authentication": "kerberos"})
    write(path, options)
    with refused(path, "create 'absent', '_s'", kind="not_found"):
        write(path, hbase.options("absent"))
    with refused(path, "zknode.path", kind="io"):
        write(path, options | {"hoodie.index.hbase.zknode.path": "/elsewhere"})
    hbase.run("create", "other_family", "f", "m")
    with refused(path, "NoSuchColumnFamily", kind="io"):
        write(path, hbase.options("other_family"))
