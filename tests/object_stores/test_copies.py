"""A splice leaves the chunks that do not change on the server: with faults, rivals and crashes too."""

import random
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bench.s3 import Answer

import lakedex
from support.frozen import COMMAND
from support.s3_faults import FAULTS, INSIDE_A_200, fail_each_once

ROWS, BLOB_BYTES = 2000, 10_000
LEAST_PART_BYTES = 5 << 20


def is_copy(request):
    return "x-amz-copy-source" in request.headers


def span_of(header):
    first, last = re.fullmatch(r"bytes=(\d+)-(\d+)", header).groups()
    return range(int(first), int(last) + 1)


def copied_spans(requests):
    return [
        span_of(header) for header in {request.headers.get("x-amz-copy-source-range") for request in requests} - {None}
    ]


def newest_file(s3):
    objects = s3.objects()
    return objects[max((name for name in objects if name.endswith(".parquet")), key=lambda name: name.split("_")[-1])]


class Blobs:
    """A table of one file of 20 MB, in which an update changes only `value`. It knows the rows that it should have."""

    def __init__(self, s3):
        chance = random.Random(1)
        self.s3 = s3
        self.rows = {key: (key, chance.randbytes(BLOB_BYTES), 0) for key in range(ROWS)}
        s3.write(self.as_arrow(self.rows.values()), key="id")
        s3.proxy.requests.clear()

    @staticmethod
    def as_arrow(rows):
        return pa.table(list(zip(*rows, strict=True)), names=["id", "blob", "value"])

    def update(self, key, value, **arguments):
        row = (key, self.rows.get(key, (key, b"new"))[1], value)
        self.s3.write(self.as_arrow([row]), **arguments)
        self.rows[key] = row

    def command(self, folder, key, value, flags):
        """An update in a new process, which has nothing cached."""
        pq.write_table(self.as_arrow([(key, self.rows[key][1], value)]), folder / "in.parquet")
        return [COMMAND, "write", self.s3.uri, folder / "in.parquet", *flags]

    def check(self, with_copies=True):
        assert any(map(is_copy, self.s3.proxy.requests)) == with_copies
        self.s3.proxy.meddle = lambda request, forward: forward()
        assert [row[0] for row in set(self.s3.rows()) ^ set(self.rows.values())] == []
        assert len(self.s3.open().scan(["id"]).to_arrow()) == len(self.rows)


@pytest.fixture
def blobs(s3):
    return Blobs(s3)


def test_copied_bytes_are_neither_fetched_nor_sent(s3, blobs, tmp_path):
    subprocess.run(blobs.command(tmp_path, 0, 1, s3.flags), check=True, capture_output=True)
    requests = [request for request in s3.proxy.requests if ".parquet" in request.path]
    copied = sum(map(len, copied_spans(requests)))
    assert copied > ROWS * BLOB_BYTES - LEAST_PART_BYTES - 100_000
    assert sum(request.bytes_returned for request in requests) < ROWS * BLOB_BYTES - copied + (2 << 20)
    assert sum(int(request.headers.get("content-length", 0)) for request in requests) < LEAST_PART_BYTES + (1 << 20)
    assert all(request.headers["x-amz-copy-source-if-match"] for request in requests if is_copy(request))
    blobs.rows[0] = (*blobs.rows[0][:2], 1)
    blobs.check()


def test_other_readers_take_files_whose_keys_come_last(s3, tmp_path):
    """Neither copy of the key is long enough to be copied alone."""
    chance = random.Random(2)
    keys = [chance.randbytes(100).hex() for _ in range(70_000)]
    options = {"lakedex.parquet.row.group.rows": 35_000, "hoodie.parquet.compression.codec": "none"}
    s3.write(pa.table({"id": keys, "value": [0] * len(keys), "other": range(len(keys))}), key="id", options=options)
    expected = {key: (key, 0, other) for other, key in enumerate(keys)}
    for turn in range(3):
        if turn:
            s3.proxy.requests.clear()
            changed = [(key, turn, expected[key][2]) for key in chance.sample(keys, 40)]
            s3.write(pa.table(list(zip(*changed, strict=True)), names=["id", "value", "other"]), options=options)
            expected |= {row[0]: row for row in changed}
            assert len(copied_spans(s3.proxy.requests)) == 2
        (tmp_path / "file.parquet").write_bytes(newest_file(s3))
        file = pq.ParquetFile(tmp_path / "file.parquet", page_checksum_verification=True)
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            chunks = map(group.column, range(group.num_columns))
            stored = [chunk.path_in_schema for chunk in sorted(chunks, key=lambda chunk: chunk.data_page_offset)]
            assert (stored[0], stored[-2:]) == ("_hoodie_commit_time", ["_hoodie_record_key", "id"])
        rows = sorted(expected.values())
        assert sorted(zip(*file.read(["id", "value", "other"]).to_pydict().values(), strict=True)) == rows
        assert duckdb.sql(f"SELECT id, value, other FROM '{tmp_path}/file.parquet' ORDER BY id").fetchall() == rows
        assert s3.rows() == rows
    assert s3.open().check().problems == []


def test_every_part_but_the_last_is_as_long_as_s3_demands(s3):
    """The widths put runs on each side of the least part, and of the longest copy."""
    chance = random.Random(3)
    widths = {"a": 3_000, "b": 5_300, "c": 8_000, "d": 36_000}
    columns = {name: [chance.randbytes(width) for _ in range(1000)] for name, width in widths.items()}
    rows = pa.table({"id": range(1000)} | columns)
    s3.write(rows, key="id")
    for name in widths:
        columns[name][5] = b"changed"
        rows = pa.table({"id": range(1000)} | columns)
        s3.proxy.requests.clear()
        s3.write(rows.slice(5, 1))
        sizes = {
            int(number[1]): sum(map(len, copied_spans([request]))) + int(request.headers["content-length"])
            for request in s3.proxy.requests
            if (number := re.search(r"partNumber=(\d+)", request.path))
        }
        assert sorted(sizes) == list(range(1, len(sizes) + 1))
        assert min(sizes[number] for number in range(1, len(sizes))) >= LEAST_PART_BYTES
        assert copied_spans(s3.proxy.requests)
    assert s3.open().scan().to_arrow().sort_by("id").equals(rows)


def test_new_rows_start_a_row_group_when_the_last_is_worth_copying(s3, blobs):
    for key in (ROWS, ROWS + 1):
        s3.proxy.requests.clear()
        blobs.update(key, 1)
        blobs.check()
    metadata = pq.read_metadata(pa.BufferReader(newest_file(s3)))
    assert [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)] == [ROWS, 2]


def test_the_parts_of_a_splice_go_side_by_side(s3, blobs):
    """Neither the part before the copy nor the one after it is answered until all three have been asked for."""
    all_asked = threading.Barrier(3, timeout=15)

    def meddle(request, forward):
        if "partNumber" in request.path:
            all_asked.wait()
        return forward()

    s3.options["max_attempts"] = 1
    s3.proxy.meddle = meddle
    blobs.update(0, 1)
    assert sum("upload" in request.path for request in s3.proxy.requests) == 5
    blobs.check()


@pytest.mark.parametrize(("status", "code"), [(501, "NotImplemented"), (400, "InvalidArgument"), (403, "AccessDenied")])
def test_a_server_that_will_not_copy_is_asked_once(s3, blobs, status, code):
    refusal = Answer(status, f"<Error><Code>{code}</Code></Error>".encode(), {})
    s3.proxy.meddle = lambda request, forward: refusal if is_copy(request) else forward()
    blobs.update(0, 1)
    blobs.update(1, 2)
    assert sum(map(is_copy, s3.proxy.requests)) == 1
    blobs.check()


@pytest.mark.parametrize("encrypts", [(True, True), (True, False), (False, True)])
def test_a_copy_that_the_server_did_not_encrypt_is_not_trusted(s3, encrypts):
    plain = s3.options
    old, new = (plain | {"server_side_encryption": "AES256"} if each else plain for each in encrypts)
    s3.options = old
    blobs = Blobs(s3)
    s3.options = new
    blobs.update(0, 1)
    blobs.check()


def test_a_copy_that_the_server_encrypted_is_kept(s3, blobs):
    """The proxy says of every object that it is encrypted, as AWS does."""

    def meddle(request, forward):
        answer = forward()
        answer.headers["x-amz-server-side-encryption"] = "AES256"
        return answer

    s3.proxy.meddle = meddle
    blobs.update(0, 1)
    assert sum("partNumber" in request.path for request in s3.proxy.requests) == 3
    blobs.check()


def test_without_copies_the_parts_have_one_size(s3, blobs):
    s3.options["server_side_copy"] = False
    blobs.update(0, 1)
    sizes = sorted(
        int(request.headers["content-length"]) for request in s3.proxy.requests if "partNumber" in request.path
    )
    assert sizes[1:] == [8 << 20] * 2
    blobs.check(with_copies=False)


def test_a_source_that_was_replaced_is_not_copied(s3, blobs):
    (name,) = (name for name in s3.objects() if name.endswith(".parquet"))
    content = s3.objects()[name]

    def meddle(request, forward):
        if is_copy(request):
            s3.put(name, bytes(len(content)))
        return forward()

    s3.proxy.meddle = meddle
    with pytest.raises(lakedex.Error, match="was replaced"):
        blobs.update(0, 1)
    s3.put(name, content)
    assert any(request.method == "DELETE" and "uploadId" in request.path for request in s3.proxy.requests)
    blobs.check()


@pytest.mark.parametrize("fault", FAULTS)
def test_every_request_of_a_splice_may_fail_once(s3, blobs, fault):
    s3.proxy.meddle = fail_each_once(FAULTS[fault])
    blobs.update(0, 1)
    blobs.check()


@pytest.mark.parametrize("body", INSIDE_A_200)
def test_a_copy_may_fail_inside_a_200(s3, blobs, body):
    fail = fail_each_once(lambda forward: Answer(200, INSIDE_A_200[body], {}))
    s3.proxy.meddle = lambda request, forward: fail(request, forward) if is_copy(request) else forward()
    blobs.update(0, 1)
    assert sum(map(is_copy, s3.proxy.requests)) == 2
    blobs.check()


def test_a_copy_that_keeps_failing_fails_the_write_alone(s3, blobs):
    s3.options["max_attempts"] = 2
    s3.proxy.meddle = lambda request, forward: FAULTS["503"](forward) if is_copy(request) else forward()
    with pytest.raises(lakedex.Error, match="SlowDown"):
        blobs.update(0, 1)
    assert any(request.method == "DELETE" and "uploadId" in request.path for request in s3.proxy.requests)
    blobs.check()
    blobs.update(1, 2)
    blobs.check()


def test_racing_splices_lose_nothing(s3, blobs):
    chance = random.Random(4)
    s3.proxy.meddle = lambda request, forward: chance.choice([*FAULTS.values(), *[lambda call: call()] * 95])(forward)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: blobs.update(key, 1), range(4)))
    assert sum(map(is_copy, s3.proxy.requests)) >= 4
    blobs.check()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
@pytest.mark.parametrize("moment", ["copy", "completion"])
def test_a_writer_that_ends_amid_a_splice_changes_nothing(s3, blobs, tmp_path, ending, moment):
    stalled, release = threading.Event(), threading.Event()

    def meddle(request, forward):
        answer = forward()
        completes = request.method == "POST" and "uploadId" in request.path
        if (is_copy(request) if moment == "copy" else completes) and not stalled.is_set():
            stalled.set()
            release.wait(60)
        return answer

    s3.proxy.meddle = meddle
    flags = [*s3.flags, "-o", "lakedex.storage.lease_seconds=2"]
    with subprocess.Popen(blobs.command(tmp_path, 0, 1, flags), stderr=subprocess.DEVNULL) as writer:
        assert stalled.wait(60)
        writer.send_signal(ending)
        assert writer.wait(10) == -ending
    release.set()
    blobs.check()
    blobs.update(1, 2)
    blobs.check()
