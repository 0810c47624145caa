"""Spark's clock and its retention hold on a table that it shares with lakedex."""

import os
import subprocess
import sys

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows, read_rows

KEYS = {"hoodie.datasource.write.recordkey.field": "id", "hoodie.datasource.write.precombine.field": "ts"}


def row(ts):
    return pa.table({"id": ["a"], "ts": [ts]})


def test_a_write_from_tokyo_hides_none_of_sparks(hudi, path):
    hudi.write(path, row(1), KEYS)
    write = "import lakedex, pyarrow, sys; lakedex.write(sys.argv[1], pyarrow.table({'id': ['a'], 'ts': [2]}))"
    subprocess.run([sys.executable, "-c", write, path], env=os.environ | {"TZ": "Asia/Tokyo"}, check=True)
    hudi.write(path, row(3))
    assert_same_rows(hudi.read(path), row(3))


def test_spark_in_tokyo_follows_the_zones_of_our_table(spark, hudi, path):
    by_day = {
        "hoodie.datasource.write.keygenerator.type": "TIMESTAMP",
        "hoodie.keygen.timebased.timestamp.type": "UNIX_TIMESTAMP",
        "hoodie.keygen.timebased.output.dateformat": "yyyy-MM-dd",
    }
    rows = pa.table({"id": ["a"], "ts": [1], "at": [1767225600 + 23 * 3600]})
    first = lakedex.write(path, rows, key="id", precombine="ts", partition_by="at", options=by_day).instant
    zones = spark._jvm.java.util.TimeZone
    usual = zones.getDefault()
    zones.setDefault(zones.getTimeZone("Asia/Tokyo"))
    try:
        hudi.write(path, rows.set_column(1, "ts", [[2]]))
    finally:
        zones.setDefault(usual)
    assert read_rows(path, "ts", "_hoodie_partition_path") == [(2, "2026-01-01")]
    assert lakedex.open(path).history()[-1].instant < lakedex.write(path.with_name("now"), rows, key="id").instant
    assert lakedex.open(path).history()[0].instant == first


@pytest.mark.parametrize(
    ("retention", "versions"),
    [({"hoodie.clean.commits.retained": "1"}, 2), ({"hoodie.clean.fileversions.retained": "2"}, 2)],
)
def test_we_retain_what_sparks_cleans_show(hudi, path, retention, versions):
    for ts in range(3):
        hudi.write(path, row(ts), KEYS | retention | {"hoodie.metadata.enable": "false"})
    assert len(list(path.glob("*.parquet"))) == versions
    for ts in range(3, 8):
        lakedex.write(path, row(ts))
    assert len(list(path.glob("*.parquet"))) == versions


def test_spark_cannot_load_a_key_twice_under_a_record_index(hudi, path):
    """A scan relies on that when it asks the index of a table that only Spark has written."""
    options = KEYS | {
        "hoodie.metadata.record.index.enable": "true",
        "hoodie.datasource.write.partitionpath.field": "ts",
    }
    with pytest.raises(Exception, match=r"(?i)same (record )?key|duplicate"):
        hudi.write(path, pa.concat_tables([row(1), row(2)]), options, operation="bulk_insert")
