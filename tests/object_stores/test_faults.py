"""S3 that is slow to answer, refuses, or drops connections; and writers that race or die on it."""

import json
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from bench.s3 import Answer

import lakedex
from support.frozen import COMMAND
from support.s3_faults import FAULTS, INSIDE_A_200, SLOW_DOWN, fail_each_once

LOCK = ".hoodie/.locks/table_lock.json"


def row(key, value):
    return pa.table({"id": [key], "value": [value]})


def publishes_commit(request):
    return request.method == "PUT" and request.path.endswith(".commit")


@pytest.mark.parametrize("fault", FAULTS)
def test_every_request_may_fail_once(s3, fault):
    s3.proxy.meddle = fail_each_once(FAULTS[fault])
    rows = pa.table({"id": range(900), "value": [os.urandom(10_000) for _ in range(900)]})
    s3.write(rows, key="id")
    s3.write(row(1, b"new"))
    assert s3.open().scan(where="id < 2").to_arrow()["value"].to_pylist() == [rows["value"][0].as_py(), b"new"]
    assert [entry.operation for entry in s3.open().history()] == ["upsert", "upsert"]
    assert any("uploadId" in request.path for request in s3.proxy.requests)


@pytest.mark.parametrize("body", INSIDE_A_200)
def test_a_200_without_a_result_is_a_fault(s3, body):
    failed = set()

    def meddle(request, forward):
        call = (request.method, request.path)
        is_judged = request.method in ("PUT", "POST") or "list-type" in request.path
        if call in failed or not is_judged:
            return forward()
        failed.add(call)
        return Answer(200, INSIDE_A_200[body], {})

    s3.proxy.meddle = meddle
    value = os.urandom(9 << 20)
    s3.write(row(1, value), key="id")
    assert s3.rows() == [(1, value)]
    assert any(method == "POST" and "uploadId" in path for method, path in failed)


@pytest.mark.parametrize(
    ("status", "code"), [(200, "InvalidPart"), (400, "InvalidPart"), (403, "AccessDenied"), (501, "NotImplemented")]
)
def test_a_lasting_refusal_is_not_tried_again(s3, status, code):
    def completes(request):
        return request.method == "POST" and "uploadId" in request.path

    refusal = Answer(status, f"<Error><Code>{code}</Code></Error>".encode(), {})
    s3.proxy.meddle = lambda request, forward: refusal if completes(request) else forward()
    with pytest.raises(lakedex.Error, match=code):
        s3.write(row(1, os.urandom(9 << 20)), key="id")
    assert sum(map(completes, s3.proxy.requests)) == 1
    assert [name for name in s3.objects() if name.endswith(".commit")] == []


def test_attempts_back_off_and_then_end(s3):
    times = []
    s3.proxy.meddle = lambda request, forward: times.append(time.monotonic()) or SLOW_DOWN
    s3.options["max_attempts"] = 5
    with pytest.raises(lakedex.Error, match=r"503 SlowDown .* 5 attempts") as caught:
        s3.open()
    assert (caught.value.kind, len(times)) == ("io", 5)
    assert times[4] - times[3] >= 0.1


def test_a_commit_without_an_answer_is_reported_as_unknown(s3):
    s3.write(row(1, "a"), key="id")
    s3.options["max_attempts"] = 2
    s3.proxy.meddle = lambda request, forward: (forward() and None) if publishes_commit(request) else forward()
    assert s3.write(row(1, "c")).instant  # It reads the commit back.
    unanswered = set()

    def meddle(request, forward):
        if publishes_commit(request):
            unanswered.add(request.path)
        return (forward() and None) if request.path in unanswered else forward()

    s3.proxy.meddle = meddle
    with pytest.raises(lakedex.Error) as caught:
        s3.write(row(1, "b"))
    unanswered.clear()
    assert (caught.value.kind, s3.rows()) == ("commit_unknown", [(1, "b")])


def test_a_failed_upload_is_aborted_and_the_next_write_recovers(s3):
    s3.write(row(1, b"a"), key="id")
    s3.options["max_attempts"] = 1
    s3.proxy.meddle = lambda request, forward: SLOW_DOWN if "partNumber=2" in request.path else forward()
    with pytest.raises(lakedex.Error, match="SlowDown"):
        s3.write(row(2, os.urandom(9 << 20)))
    assert any(request.method == "DELETE" and "uploadId" in request.path for request in s3.proxy.requests)
    s3.write(row(3, b"c"))
    assert s3.rows() == [(1, b"a"), (3, b"c")]


def test_a_server_that_ignores_conditions_is_not_written_to(s3):
    def meddle(request, forward):
        answer = forward()
        return Answer(200, b"", {"etag": '"1"'}) if answer.status == 412 else answer

    s3.proxy.meddle = meddle
    with pytest.raises(lakedex.Error, match="conditional puts") as caught:
        s3.write(row(1, "a"), key="id")
    assert (caught.value.kind, set(s3.objects()) - {LOCK}) == ("unsupported", set())


def test_a_listing_that_ends_early_is_an_error(s3):
    s3.put("1.csv", b"id\n1\n")
    s3.options["max_attempts"] = 2
    s3.proxy.meddle = lambda request, forward: Answer(200, forward().body.partition(b"<Contents>")[0], {})
    with pytest.raises(lakedex.Error, match="no whole listing"):
        s3.open()


def test_racing_writers_lose_nothing(s3):
    writers = int(os.environ.get("LAKEDEX_EFFORT", "1")) * 8
    chance = random.Random(1)
    s3.proxy.meddle = lambda request, forward: chance.choice([*FAULTS.values(), *[lambda call: call()] * 95])(forward)

    def write(number):
        s3.write(pa.table({"id": [-1, number], "value": [number] * 2}), key="id", precombine="value")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(writers)))
    assert s3.rows() == [(-1, writers - 1), *((number, number) for number in range(writers))]


def test_hudis_lease_is_honoured_until_it_lapses(s3):
    s3.write(row(1, "a"), key="id")
    assert json.loads(s3.objects()[LOCK]).items() >= {"expired": True}.items()
    s3.put(LOCK, json.dumps({"expired": False, "validUntil": int(time.time() + 300) * 1000, "owner": "spark"}).encode())
    with pytest.raises(lakedex.Error, match="holds its lock") as caught:
        s3.write(row(1, "b"), options={"hoodie.write.lock.wait_time_ms": 100})
    assert caught.value.kind == "conflict"
    s3.put(LOCK, json.dumps({"expired": False, "validUntil": int(time.time() - 2) * 1000, "owner": "spark"}).encode())
    s3.write(row(1, "c"))
    assert s3.rows() == [(1, "c")]


def start_stalled_writer(s3, tmp_path):
    """A command that has the lock, and whose data file has landed but is not answered until the event is set."""
    stalled, release = threading.Event(), threading.Event()

    def meddle(request, forward):
        answer = forward()
        if request.method == "PUT" and request.path.endswith(".parquet") and not stalled.is_set():
            stalled.set()
            release.wait(60)
        return answer

    s3.write(row(1, "a"), key="id")
    s3.proxy.meddle = meddle
    (tmp_path / "in.csv").write_text("id,value\n2,stalled\n")
    command = [COMMAND, "write", s3.uri, tmp_path / "in.csv", *s3.flags]
    writer = subprocess.Popen([*command, "-o", "lakedex.storage.lease_seconds=2"], stderr=subprocess.PIPE, text=True)
    assert stalled.wait(60)
    return writer, release


def test_a_live_writer_renews_its_lease(s3, tmp_path):
    writer, release = start_stalled_writer(s3, tmp_path)
    with pytest.raises(lakedex.Error, match="holds its lock"):
        s3.write(row(3, "c"), options={"hoodie.write.lock.wait_time_ms": 3000})
    release.set()
    writer.communicate()
    assert (writer.returncode, s3.rows()) == (0, [(1, "a"), (2, "stalled")])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_lease_that_lapses_frees_the_table_and_bars_its_owner(s3, tmp_path, ending):
    writer, release = start_stalled_writer(s3, tmp_path)
    writer.send_signal(ending)
    *_, data_file = (request.path for request in s3.proxy.requests if request.path.endswith(".parquet"))
    stalled_instant = data_file.removesuffix(".parquet").rpartition("_")[2]
    release.set()
    try:
        s3.write(row(3, "c"))
    finally:
        writer.send_signal(signal.SIGCONT)
    writer.communicate()
    s3.write(row(4, "d"))
    assert stalled_instant.isdigit()
    assert stalled_instant not in [entry.instant for entry in s3.open().history()]
    # If its heartbeat outlived its lock, it was not rolled back: it lost a race, and tried again.
    retried = [(2, "stalled")] if writer.returncode == 0 else []
    assert s3.rows() == [(1, "a"), *retried, (3, "c"), (4, "d")]


def test_ctrl_c_ends_a_request_that_hangs(s3, tmp_path):
    writer, release = start_stalled_writer(s3, tmp_path)
    writer.send_signal(signal.SIGINT)
    writer.communicate(timeout=5)
    release.set()
    assert (writer.returncode, s3.rows()) == (-signal.SIGINT, [(1, "a")])
    assert json.loads(s3.objects()[LOCK])["expired"]


def test_a_scan_that_upkeep_overtakes_starts_again(s3):
    hasty = {"hoodie.clean.fileversions.retained": 1, "hoodie.keep.min.commits": 2, "hoodie.keep.max.commits": 3}

    def write(key, value):
        s3.write(row(key, value).append_column("part", pa.array([key])), key="id", partition_by="part", options=hasty)

    for key, value in [(1, "old"), (2, "a"), (2, "b"), (2, "c")]:
        write(key, value)
    pending = [None]

    def meddle(request, forward):
        answer = forward()
        if request.path.endswith("table%2F") and "delimiter" not in request.path and pending:
            pending.clear()
            for _ in range(4):
                write(1, "new")
        return answer

    s3.proxy.meddle = meddle
    command = [COMMAND, "read", s3.uri, "--columns", "value", "--format", "jsonl", *s3.flags]
    lines = subprocess.check_output(command, text=True).splitlines()  # A new process has no file in its cache.
    assert sorted(json.loads(line)["value"] for line in lines) == ["c", "new"]
