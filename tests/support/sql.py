"""What the tests of SQL share."""

import datetime
import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

SERDES = "org.apache.hadoop.hive.serde2"
STORAGES = {
    "parquet": "STORED AS PARQUET",
    "orc": "STORED AS ORC",
    "text": "STORED AS TEXTFILE",
    "piped": r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' ESCAPED BY '\\' COLLECTION ITEMS TERMINATED BY ','"
    " MAP KEYS TERMINATED BY '=' NULL DEFINED AS 'nil' STORED AS TEXTFILE",
    "sequence": "STORED AS SEQUENCEFILE",
    "binary_sequence": f"ROW FORMAT SERDE '{SERDES}.lazybinary.LazyBinarySerDe' STORED AS SEQUENCEFILE",
    "rc": "STORED AS RCFILE",
    "text_rc": f"ROW FORMAT SERDE '{SERDES}.columnar.ColumnarSerDe' STORED AS RCFILE",
}

EVERY_TYPE = """id INT, yes BOOLEAN, tiny TINYINT, small SMALLINT, big BIGINT, single FLOAT, wide DOUBLE,
    price DECIMAL(20,4), note STRING, short VARCHAR(5), bytes BINARY, born DATE, seen TIMESTAMP, items ARRAY<BIGINT>,
    tags MAP<STRING,INT>, place STRUCT<city:STRING,zips:ARRAY<INT>>"""
EVERY_VALUE = [
    (
        *(1, True, -128, -32768, -(2**63), 1.5, 1e-300, Decimal("-1234567890123456.7891"), "é|,=\\ x", "abcde"),
        *(b"\x00\xff", datetime.date(1969, 12, 31), datetime.datetime(1950, 1, 2, 3, 4, 5), [1, None, 2**40]),
        *([("a", 1), ("b", None)], {"city": "Oslo", "zips": [1, 2]}),
    ),
    (
        *(2, False, 127, 300, 2**63 - 1, -0.25, 12345.678, Decimal("0.5000"), "", "z", b"abc"),
        *(
            datetime.date(2026, 1, 31),
            datetime.datetime(2100, 1, 31, 10, 0, 0, 678900),
            [-200],
            [("c", 3)],
            {"city": "x", "zips": [7]},
        ),
    ),
    (3, *[None] * 15),
]


def rows_of(table):
    return [tuple(column[row].as_py() for column in table.columns) for row in range(len(table))]


def ask(connection, sql):
    """The rows as sorted tuples."""
    return sorted(rows_of(connection.sql(sql)), key=lambda row: [(value is not None, str(value)) for value in row])


def explain(connection, sql):
    return "\n".join(connection.sql(f"EXPLAIN {sql}")["Explain"].to_pylist())


def indexes_used(connection, sql):
    return sorted(set(", ".join(re.findall(r"indexes: (.*)", explain(connection, sql))).split(", ")) - {"none"})


def fill_with_every_value(connection, table, scratch):
    schema = connection.table(table).schema
    pq.write_table(pa.table(list(zip(*EVERY_VALUE, strict=True)), schema), scratch / "values.parquet")
    connection.sql(f"INSERT INTO {table} SELECT * FROM '{scratch}/values.parquet'")
