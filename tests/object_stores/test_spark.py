"""Real Spark, through Hadoop's s3a, shares a table on S3 with lakedex."""

import os
import time

import pyarrow as pa
import pytest
from bench import s3 as services

import lakedex
from support import assert_same_rows
from support.spark import RELEASE, Hudi, fetch_jar, start_spark

LOCK = ".hoodie/.locks/table_lock.json"
SPARK_INDEXES = {
    "bloom": {"hoodie.index.type": "BLOOM"},
    "record": {
        "hoodie.index.type": "GLOBAL_RECORD_LEVEL_INDEX",
        "hoodie.metadata.global.record.level.index.enable": "true",
    },
}


@pytest.fixture(scope="module")
def hudi(server_port, tmp_path_factory):
    jars = [fetch_jar("com.amazonaws", f"aws-java-sdk-{part}", "1.12.797") for part in ("core", "s3", "dynamodb")]
    s3a = {
        "endpoint": f"http://127.0.0.1:{server_port}",
        "endpoint.region": "us-east-1",
        "path.style.access": "true",
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        "access.key": services.KEY,
        "secret.key": services.SECRET,
    }
    spark = start_spark(
        RELEASE,
        tmp_path_factory.mktemp("spark"),
        [fetch_jar("org.apache.hadoop", "hadoop-aws", "3.3.4"), *jars],
        more={f"spark.hadoop.fs.s3a.{name}": value for name, value in s3a.items()},
    )
    yield Hudi(spark, tmp_path_factory.mktemp("exchange"))
    spark.stop()


def rows(keys, turn):
    return pa.table({"id": keys, "part": [f"p{key % 2}" for key in keys], "turn": [turn] * len(keys)})


@pytest.mark.parametrize(("table_type", "index"), [("cow", "bloom"), ("mor", "record")])
def test_they_take_turns(s3, hudi, table_type, index):
    location = f"s3a://{s3.key}"
    s3.write(
        rows([1, 2, 3, 4], 1), key="id", precombine="turn", partition_by="part", table_type=table_type, index=index
    )
    s3.write(rows([2, 5], 2))
    hudi.write(location, rows([3, 5, 6], 3), SPARK_INDEXES[index])
    s3.write(rows([6, 7], 4))
    table = s3.open()
    table.delete(where="id = 4")
    assert [(key, turn) for key, _, turn in s3.rows()] == [(1, 1), (2, 2), (3, 3), (5, 3), (6, 4), (7, 4)]
    assert_same_rows(hudi.read(location), table.scan().to_arrow())
    assert table.check().problems == []


def test_spark_reads_files_that_the_server_spliced_in_splits_of_any_size(s3, hudi):
    keys = [os.urandom(200).hex() for _ in range(40_000)]
    options = {"lakedex.parquet.row.group.rows": 20_000}
    s3.write(pa.table({"id": keys, "turn": [1] * len(keys)}), key="id", options=options)
    s3.write(pa.table({"id": keys[::5000], "turn": [2] * 8}), options=options)
    assert any("x-amz-copy-source" in request.headers for request in s3.proxy.requests)
    expected = s3.open().scan().to_arrow()
    location = f"s3a://{s3.key}"
    assert_same_rows(hudi.read(location), expected)

    newest = max((name for name in s3.objects() if name.endswith(".parquet")), key=lambda name: name.split("_")[-1])
    hudi.spark.conf.set("spark.sql.files.maxPartitionBytes", 3 << 20)
    try:
        plain = hudi.spark.read.parquet(f"{location}/{newest}")
        assert plain.rdd.getNumPartitions() > 4
        assert sorted(map(tuple, plain.select("id", "turn").collect())) == s3.rows()
        assert plain.where(f"id = '{keys[35_000]}'").first()["turn"] == 2
    finally:
        hudi.spark.conf.unset("spark.sql.files.maxPartitionBytes")


def test_hudis_classes_and_ours_read_the_same_lock_file(s3, hudi):
    jvm = hudi.spark._jvm
    models = jvm.org.apache.hudi.client.transaction.lock.models
    s3.write(rows([1], 1), key="id")
    ours = models.StorageLockFile.createFromStream(jvm.java.io.ByteArrayInputStream(s3.objects()[LOCK]), "version")
    assert ours.isExpired()

    def put_lease(is_expired):
        lease = models.StorageLockData(is_expired, int(time.time() + 300) * 1000, "spark")
        s3.put(LOCK, bytes(models.StorageLockFile.toByteArray(lease)))

    put_lease(is_expired=False)
    with pytest.raises(lakedex.Error, match="holds its lock"):
        s3.write(rows([1], 2), options={"hoodie.write.lock.wait_time_ms": 100})
    put_lease(is_expired=True)
    s3.write(rows([1], 3))
    assert s3.rows() == [(1, "p1", 3)]
