"""How often a call waits for a distant server, and what it asks. Each runs in a new process, with nothing cached."""

from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bench import s3 as services
from bench.relay import Relay, round_trips

PARTITIONS = 30
ROWS = pa.table(
    {
        "id": [f"key-{n}" for n in range(3000)],
        "ts": [1] * 3000,
        "part": [f"p{n % PARTITIONS}" for n in range(3000)],
        "rider": [f"rider-{n % 997}" for n in range(3000)],
    }
)


@pytest.fixture
def afar(s3, server_port, cli):
    """Runs the command on one thread, and gives its requests. The delay is long, so a busy machine adds no trips."""

    def run(*arguments):
        with Relay(server_port, delay_seconds=0.25) as relay:
            options = services.storage_options(relay.port).items()
            flags = [part for name, value in options for part in ("-o", f"lakedex.storage.{name}={value}")]
            cli(*arguments, "--threads", 1, *flags)
        return relay.exchanges

    return run


def most_at_once(exchanges):
    return max(sum(other.start <= one.start < other.end for other in exchanges) for one in exchanges)


def repeated_reads(exchanges):
    reads = Counter(one.describe() for one in exchanges if one.describe().startswith(("GET", "LIST")))
    return {read: count for read, count in reads.items() if count > 1}


@pytest.mark.parametrize(("table_type", "index", "trips"), [("cow", "simple", 14), ("mor", "record", 19)])
def test_an_upsert_waits_for_all_its_files_at_once(s3, afar, tmp_path, table_type, index, trips):
    s3.write(ROWS, key="id", precombine="ts", partition_by="part", table_type=table_type, index=index)
    changes = ROWS.slice(0, 100).set_column(1, "ts", [[2] * 100])
    pq.write_table(changes, tmp_path / "changes.parquet")
    exchanges = afar("write", s3.uri, tmp_path / "changes.parquet")
    assert s3.open().scan(where="ts = 2").to_arrow().num_rows == 100
    assert round_trips(exchanges) <= trips, [one.describe() for one in exchanges]
    assert most_at_once(exchanges) >= PARTITIONS
    assert len(exchanges) <= 2 * PARTITIONS + 40
    assert repeated_reads(exchanges) == {}


def test_a_scan_and_an_index_build_read_all_files_at_once(s3, afar):
    s3.write(ROWS, key="id", partition_by="part")
    for exchanges, trips in [
        (afar("explain", s3.uri), 4),
        (afar("index", "create", s3.uri, "by_rider", "--on", "rider"), 18),
    ]:
        assert most_at_once(exchanges) >= PARTITIONS
        assert round_trips(exchanges) <= trips, [one.describe() for one in exchanges]


def test_an_indexed_point_query_waits_five_times(s3, afar):
    s3.write(ROWS, key="id", partition_by="part")
    s3.open().create_index("by_rider", ["rider"], include=["ts"])
    exchanges = afar("read", s3.uri, "--columns", "ts", "--where", "rider = 'rider-7'", "--use-index", "by_rider")
    assert round_trips(exchanges) <= 5, [one.describe() for one in exchanges]
    assert not any(".parquet" in one.describe() for one in exchanges)


@pytest.mark.parametrize("is_ours", [True, False])
def test_a_reader_notices_a_partition_that_goes_between_its_listings(s3, is_ours):
    """The table has too many objects for one listing, and the partition's commit is not among the last few."""
    options = {"hoodie.clean.commits.retained": 1}
    s3.write(ROWS.slice(0, 2), key="id", partition_by="part", options=options)
    for _ in range(12):
        s3.write(ROWS.slice(0, 1))
    if not is_ours:
        s3.sdk.delete_file(f"{s3.key}/.hoodie/lakedex.files")
    pending = [s3.open()]

    def meddle(request, forward):
        if "delimiter" in request.path and "p1" in request.path and pending:
            writer = pending.pop()
            writer.overwrite(ROWS.slice(31, 1))
            for _ in range(2):
                writer.upsert(ROWS.slice(0, 1))
        if "list-type" not in request.path or "delimiter" in request.path or not pending:
            return forward()
        answer = forward()
        if b"table/p0/" in answer.body:  # The first page ends before the partitions.
            head = answer.body[: answer.body.rindex(b"<Contents>", 0, answer.body.index(b"table/p1/"))]
            more = b"<IsTruncated>true</IsTruncated><NextContinuationToken>x</NextContinuationToken>"
            answer.body = head.replace(b"<IsTruncated>false</IsTruncated>", more) + b"</ListBucketResult>"
        return answer

    s3.proxy.meddle = meddle
    assert [row[0] for row in s3.rows()] == ["key-0", "key-31"]
    assert pending == []
