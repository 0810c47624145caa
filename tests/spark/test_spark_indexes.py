"""Spark skips as many files after lakedex's commits as after its own, and its statistics stay true."""

import itertools
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

import lakedex
from support import read_rows
from support.spark import TABLE_VERSION
from support.twins import KEYS, TABLE_TYPES, Twins

NAMES = (f"indexed_{number}" for number in itertools.count())
STATISTICS = {
    "hoodie.metadata.index.column.stats.enable": "true",
    "hoodie.metadata.index.bloom.filter.enable": "true",
    "hoodie.index.type": "BLOOM",
    "hoodie.bloom.index.use.metadata": "true",
    "hoodie.parquet.small.file.limit": "0",
}
RECORD_INDEX = {
    "hoodie.metadata.record.index.enable": "true",
    "hoodie.index.type": "RECORD_INDEX",
    "hoodie.metadata.record.index.min.filegroup.count": "2",
    "hoodie.metadata.record.index.max.filegroup.count": "2",
}
# Without this, Hudi 1.2.0 fails every write to a partitioned table after a CREATE INDEX of its own.
AFTER_CREATE_INDEX = {"hoodie.metadata.index.async": "true"}
# Hudi 1.x has these on by default.
SKIPPING = {
    f"hoodie.{name}": "true"
    for name in ("enable.data.skipping", "metadata.enable", "metadata.index.column.stats.enable")
}
COMPACTS = {"hoodie.metadata.compact.max.delta.commits": "1"}


def create_indexes(spark, path, indexes, job=None):
    session = spark.newSession()
    lock = {"hoodie.write.lock.provider": "org.apache.hudi.client.transaction.lock.InProcessLockProvider"}
    for option, value in (lock | {"hoodie.embed.timeline.server": "false"} | (job or {})).items():
        session.conf.set(option, value)
    name = next(NAMES)
    session.sql(f"CREATE TABLE {name} USING hudi LOCATION '{path}'")
    for index in indexes:
        session.sql("CREATE INDEX " + index.format(name))


def rows(ids, ts, shift=0):
    """Each partition has its own range of every column, unless the values are shifted."""
    numbers = [i + shift for i in ids]
    return pa.table(
        {
            "id": [f"k{i}" for i in ids],
            "ts": [ts] * len(ids),
            "part": [f"p{i // 10}" for i in ids],
            "n": pa.array(numbers, pa.int32()),
            "name": [f"Name-{n:03}" for n in numbers],
            "fare": pa.array([Decimal(n) / 4 for n in numbers], pa.decimal128(10, 2)),
            "ratio": [n / 8 for n in numbers],
            "day": [date(2026, 1, 1) + timedelta(n) for n in numbers],
            "at": [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(n) for n in numbers],
            "epoch": [1767225600 + n * 86400 for n in numbers],
            "rare": [n if n % 3 == 0 else None for n in numbers],
        }
    )


def tagged(batch):
    """Each partition spans the whole range of the new column, so that only an index on it can skip files."""
    return batch.append_column("tag", [[tag_of(n) for n in batch["n"].to_pylist()]])


def tag_of(number):
    """Hudi 1.0.2 cannot look up the characters that a secondary index escapes."""
    return f"{number % 10}t{number}" + ("$\\" if number % 10 == 3 and TABLE_VERSION == 9 else "")


def scanned(spark, path, where):
    """The keys that Spark finds, and the number of files that it reads for them."""
    frame = spark.read.format("hudi").options(**SKIPPING).load(str(path)).where(where).select("id")
    keys = sorted(row.id for row in frame.collect())
    return keys, frame._jdf.queryExecution().executedPlan().collectLeaves().head().metrics().apply("numFiles").value()


def assert_skips_alike(spark, twins, keys_by_filter):
    for where, want in keys_by_filter.items():
        keys, files = scanned(spark, twins.path, where)
        assert keys == want.split(), where
        assert files <= scanned(spark, twins.twin, where)[1] < 4, where


def hudis_view(spark, path):
    hudi = spark._jvm.org.apache.hudi
    storage = hudi.hadoop.fs.HadoopFSUtils.getStorageConfWithCopy(spark._jsc.hadoopConfiguration())
    client = hudi.common.table.HoodieTableMetaClient.builder().setBasePath(str(path)).setConf(storage).build()
    settings = hudi.common.config.HoodieMetadataConfig.newBuilder().enable(True).withMetadataIndexColumnStats(True)
    context = hudi.common.engine.HoodieLocalEngineContext(storage)
    return client, hudi.metadata.HoodieBackedTableMetadata(context, client.getStorage(), settings.build(), str(path))


def assert_true_statistics(spark, path, columns):
    """As Hudi's validator does, this holds the index of each live base file against what Hudi makes of the file."""
    hudi = spark._jvm.org.apache.hudi
    client, metadata = hudis_view(spark, path)
    version = hudi.metadata.HoodieIndexVersion.V2
    for file in path.glob("p*/*.parquet"):
        place = hudi.common.util.collection.Pair.of(file.parent.name, file.name)
        stored = hudi.storage.StoragePath(str(file))
        ranges = hudi.common.util.ParquetUtils().readColumnStatsFromMetadata(
            client.getStorage(), stored, columns, version
        )
        assert len(ranges) == len(columns)
        for want in ranges:
            record = metadata.getColumnStats([place], want.getColumnName()).get(place)
            got = hudi.stats.HoodieColumnRangeMetadata.fromColumnStats(record)
            assert got.equals(want), (got.toString(), want.toString())
        want = hudi.common.util.ParquetUtils().readBloomFilterFromMetadata(client.getStorage(), stored)
        got = metadata.getBloomFilter(file.parent.name, file.name).get()
        assert got.serializeToString() == want.serializeToString()


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_statistics_and_bloom_filters(spark, hudi, path, table_type):
    twins = Twins(hudi, path, KEYS | TABLE_TYPES[table_type] | STATISTICS, rows(range(40), 1))
    twins.ours(rows([1, 2, 45], 2, shift=500))
    ours = {"n = 501": "k1", "fare > 130": "k45", "ratio > 65": "k45", "at > timestamp'2027-06-01 00:00:00'": "k45"}
    assert_skips_alike(spark, twins, ours | {"name = 'Name-025'": "k25", "day = date'2026-02-05'": "k35"})
    twins.sparks(rows([2, 12, 45], 3))
    twins.ours(rows([21], 4, shift=480), options=COMPACTS)
    assert_skips_alike(spark, twins, {"n = 501": "k1 k21", "rare = 12": "k12"})
    want = twins.assert_agreement()

    table = lakedex.open(path, options={"hoodie.clean.fileversions.retained": 1})
    table.compact()
    table.clean()
    assert scanned(spark, path, "n = 501") == (["k1", "k21"], 2)
    if TABLE_VERSION == 9:
        assert_true_statistics(spark, path, want.column_names)
    scan = table.scan(["id"], where="n = 501")
    assert sorted(scan.to_arrow()["id"].to_pylist()) == ["k1", "k21"]

    table.check(mend_indexes=True)
    hudi.write(path, rows([1, 45], 5), twins.job | COMPACTS)
    assert scanned(spark, path, "n = 501")[0] == ["k21"]
    assert len(read_rows(path)) == 41


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_expression_indexes(spark, hudi, path, table_type):
    job = KEYS | TABLE_TYPES[table_type]
    hudi.write(path, tagged(rows(range(40), 1)), job)
    if table_type == "cow":
        indexes = ["column_stats(name) OPTIONS (expr = 'lower')", "bloom_filters(tag) OPTIONS (expr = 'upper')"]
        filters = ["lower(name) = 'name-502'", "upper(tag) = '2T502'"]
    else:  # Hudi cannot keep bloom filters of an expression for logs.
        indexes = ["column_stats(epoch) OPTIONS (expr = 'from_unixtime', format = 'yyyy-MM-dd')"]
        filters = ["from_unixtime(epoch, 'yyyy-MM-dd') = '2027-05-18'"]
    create_indexes(spark, path, [f"by_{number} ON {{}} USING {index}" for number, index in enumerate(indexes)])
    twins = Twins(hudi, path, job | AFTER_CREATE_INDEX)
    twins.ours(tagged(rows([1, 2, 45], 2, shift=500)))
    assert_skips_alike(spark, twins, dict.fromkeys(filters, "k2"))
    twins.sparks(tagged(rows([12], 3, shift=490)))
    twins.ours(tagged(rows([2], 4)), options=COMPACTS)
    assert_skips_alike(spark, twins, dict.fromkeys(filters, "k12"))


def assert_true_entries(spark, path, want):
    """As Hudi's validator does, this looks up each value in the index; and also those that rows have had."""
    if TABLE_VERSION < 9:
        return
    tags = spark._jvm.org.apache.hudi.common.data.HoodieListData.eager([tag_of(number) for number in range(600)])
    found = hudis_view(spark, path)[1].readSecondaryIndexDataTableRecordKeysWithKeys(tags, "secondary_index_by_tag")
    entries = sorted((pair.getKey(), pair.getValue()) for pair in found.collectAsList())
    assert entries == sorted(zip(want["tag"].to_pylist(), want["id"].to_pylist(), strict=True))


@pytest.mark.parametrize("table_type", TABLE_TYPES)
def test_secondary_indexes(spark, hudi, path, table_type):
    job = KEYS | TABLE_TYPES[table_type] | RECORD_INDEX
    hudi.write(path, tagged(rows(range(40), 1)), job)
    create_indexes(spark, path, ["by_tag ON {} (tag)"], RECORD_INDEX)
    twins = Twins(hudi, path, job | AFTER_CREATE_INDEX)
    twins.ours(tagged(rows([1, 2, 3, 45], 2, shift=500)))
    assert_skips_alike(spark, twins, {"tag = '1t501'": "k1", "tag = '1t1'": ""})
    twins.sparks(tagged(rows([2, 12], 3)))
    twins.ours(tagged(rows([25], 4)), operation="delete", options=COMPACTS)
    assert_skips_alike(spark, twins, {"tag = '2t2'": "k2", "tag = '5t25'": ""})
    want = twins.assert_agreement()
    assert_true_entries(spark, path, want)

    table = lakedex.open(path)
    scan = table.scan(["id"], where=f"tag = '{tag_of(503)}'")
    assert (scan.to_arrow()["id"].to_pylist(), scan.explain().indexes) == (["k3"], ["secondary_index_by_tag"])
    table.savepoint(saved := table.history()[-1].instant)
    table.upsert(tagged(rows([3, 46], 5, shift=100)))
    table.restore(saved)
    table.delete_savepoint(saved)
    table.compact()
    table.cluster(sort_by="n")
    assert_true_entries(spark, path, want)
    assert scanned(spark, path, "tag = '1t501'") == (["k1"], 1)
    hudi.write(path, tagged(rows([1], 6)), twins.job | COMPACTS)
    assert scanned(spark, path, "tag = '1t1'")[0] == ["k1"]
