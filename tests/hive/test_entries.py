"""What lakedex writes leaves Hive 2.3's metastore true, and what that says is obeyed."""

import pytest
from pyiceberg.catalog.hive import HiveCatalog

import lakedex
from support import catalog_cases


def test_both_write_an_iceberg_table_in_turn(hive):
    theirs = HiveCatalog("c", uri=hive.uri, **{"hive.hive2-compatible": "true"})
    catalog_cases.take_turns(lakedex.connect(hive.uri), theirs, "icebergs")


def test_hive_counts_the_rows_that_we_add_and_columns_by_position_are_refused(hive):
    hive.run("""
        SET hive.stats.autogather=true;
        CREATE DATABASE counted; USE counted;
        CREATE TABLE whole (i INT) STORED AS ORC;
        CREATE TABLE parted (i INT) PARTITIONED BY (p STRING) STORED AS ORC;
        INSERT INTO parted PARTITION (p = 'a') VALUES (1);
        CREATE TABLE placed (a INT) STORED AS PARQUET TBLPROPERTIES ('parquet.column.index.access' = 'true');
    """)
    db = lakedex.connect(hive.uri)
    db.sql("USE counted; INSERT INTO whole VALUES (1), (2), (3); INSERT INTO parted VALUES (2, 'a'), (3, 'a')")
    counts = hive.ask({name: f"SELECT count(*) FROM counted.{name}" for name in ("whole", "parted")})
    assert counts == {"whole": [["3"]], "parted": [["3"]]}
    with pytest.raises(lakedex.Error, match=r"parquet\.column\.index\.access"):
        db.sql("SELECT * FROM placed")
