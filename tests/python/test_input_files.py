"""Rows from CSV, JSON Lines and Parquet files."""

import datetime
import gzip
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused


@pytest.fixture
def file(tmp_path):
    def make(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return make


@pytest.mark.parametrize(
    ("texts", "want"),
    [
        (["1", "-20", ""], [1, -20, None]),
        (["1", "2.50", "1e-05", "0.30000000000000004"], [1.0, 2.5, 1e-05, 0.30000000000000004]),
        (["true", "FALSE"], [True, False]),
        (["2026-01-31"], [datetime.date(2026, 1, 31)]),
        (["2026-01-31 10:00:00.5"], [datetime.datetime(2026, 1, 31, 10, 0, 0, 500000)]),
        (["2026-01-31T10:00:00+01:00"], [datetime.datetime(2026, 1, 31, 9, tzinfo=datetime.timezone.utc)]),
        (["2026-01-31 10:00+01:00"], [datetime.datetime(2026, 1, 31, 9, tzinfo=datetime.timezone.utc)]),
        (['""', "", '"a,""b""\nc"'], ["", None, 'a,"b"\nc']),
    ],
)
def test_csv_shows_its_types(path, file, texts, want):
    lakedex.write(path, file("in.csv", "id,v\n" + "".join(f"{i},{text}\n" for i, text in enumerate(texts))), key="id")
    got = [value for _, value in read_rows(path)]
    assert (got, list(map(type, got))) == (want, list(map(type, want)))


@pytest.mark.parametrize(
    "texts",
    [
        ["1", "007"],
        ["+351", "1"],
        ["12345678901234567890"],
        ["9007199254740993", "0.5"],
        ["0.12345678901234567890"],
        ["12e3"],
        ["1.0e999"],
        ["0x1F"],
        ["10:30:00"],
        ["NA", "null"],
        ["2026-02-30"],
        ["2026-01-31 10:00:00.123456789"],
        ["2026-01-31 10:00:00", "2026-01-31 10:00:00Z"],
        ["=1+1"],
        ["1.2.2024", "10.11.2024"],
        ["2024.1.2"],
    ],
    ids=" ".join,
)
def test_csv_text_stays_text(path, file, texts):
    lakedex.write(path, file("in.csv", "id,v\n" + "".join(f"{i},{text}\n" for i, text in enumerate(texts))), key="id")
    assert read_rows(path) == list(enumerate(texts))


def test_keys_partitions_and_empty_columns_stay_text(path, file):
    lakedex.write(path, file("in.csv", "id,n,day,none\n1.10,5,2026-01-31,\n"), key="id,n", partition_by="day")
    assert read_rows(path) == [("1.10", 5, "2026-01-31", None)]
    assert lakedex.open(path).schema.field("none").type == pa.string()


def test_text_is_parsed_by_the_tables_types(path, file):
    types = {"id": pa.string(), "price": pa.decimal128(30, 2), "n": pa.int32(), "on": pa.date32()}
    lakedex.write(path, pa.schema(types).empty_table(), key="id")
    lakedex.write(path, file("in.csv", 'on,n,price,id\n2026-01-31, 007.0 ,1234567890123456789012.34,1\n,"",,02\n'))
    lakedex.write(path, file("in.jsonl", '{"id": 3.10, "price": 1234567890123456789012.35, "n": "4", "on": ""}'))
    assert read_rows(path) == [
        ("02", None, None, None),
        ("1", Decimal("1234567890123456789012.34"), 7, datetime.date(2026, 1, 31)),
        ("3.10", Decimal("1234567890123456789012.35"), 4, None),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "\ufeffid,v\r\n1,é\r\n\r\n2,b"),
        ("a.csv", 'id;"v"\n1;é\n2;b\n'),
        ("a.TSV", "id\tv\n1\té\n2\tb\n"),
        ("a.csv.gz", gzip.compress("id,v\n1,é\n2,b\n".encode())),
        ("a.jsonl", '\ufeff{"id": 1, "v": "\\u00e9"}\r\n\r\n{"v": "b", "id": 2}'),
        ("a.json", ' [\n {"id": 1,\n  "v": "é"},\n {"v": "b", "id": 2}\n]\n'),
    ],
    ids=["windows", "semicolons", "tabs", "gzip", "json", "json array"],
)
def test_dialects(path, file, name, content):
    lakedex.write(path, file(name, content), key="id")
    for table in path, path.parent / name:
        assert lakedex.open(table).scan().to_arrow().to_pylist() == [{"id": 1, "v": "é"}, {"id": 2, "v": "b"}]


def test_a_json_array_of_many_pieces(path, file):
    rows = [{"id": n, "v": '],\\"{[\\' * 50, "in": [[n], []]} for n in range(6000)]
    source = file("a.json", json.dumps(rows, indent=1))
    lakedex.write(path, source, key="id", options={"lakedex.spill.bytes": 4_000_000})
    assert read_rows(path) == read_rows(source) == [tuple(row.values()) for row in rows]


def test_json_adds_a_nested_field(path, file):
    lakedex.write(path, pa.table({"id": [1], "one": [{"a": 1}], "many": [[{"a": 1}]]}), key="id")
    lakedex.write(path, file("a.jsonl", '{"id": 2, "one": {"b": "x"}, "many": [{"a": 2, "new one": true}]}'))
    assert read_rows(path) == [
        (1, {"a": 1, "b": None}, [{"a": 1, "new_one": None}]),
        (2, {"a": None, "b": "x"}, [{"a": 2, "new_one": True}]),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Order ID,Order Date,Price ($),2026\n1,x,2,3\n"),
        ("a.json", '{"Order ID": 1, "Order Date": "x", "Price ($)": 2, "2026": 3}'),
    ],
)
def test_names_as_people_write_them(path, file, name, content):
    for updated in 0, 1:
        assert lakedex.write(path, file(name, content), key="Order ID", partition_by="Order Date").updated == updated
    assert lakedex.open(path).scan().to_arrow().to_pylist() == [
        {"Order_ID": 1, "Order_Date": "x", "Price": 2, "_2026": 3}
    ]


def test_json_keeps_its_own_types(path, file):
    rows = [
        {"id": 1, "at": "2026-01-31 10:00:00", "code": "7", "big": 2**64, "x": 1, "in": {"a": [1, None]}},
        {"id": 2, "x": 0.5, "in": {"b": True}, "none": None},
    ]
    lakedex.write(path, file("in.jsonl", "\n".join(map(json.dumps, rows))), key="id")
    assert read_rows(path) == [
        (1, "2026-01-31 10:00:00", "7", str(2**64), 1.0, {"a": [1, None], "b": None}, None),
        (2, None, None, None, 0.5, {"a": None, "b": True}, None),
    ]


def test_a_json_object_fills_a_map(path, file):
    lakedex.write(path, pa.schema({"id": pa.int64(), "m": pa.map_(pa.string(), pa.int32())}).empty_table(), key="id")
    lakedex.write(path, file("a.jsonl", '{"id": 1, "m": {"a": 1, "b": null}}\n{"id": 2, "m": {"c": 2}}\n{"id": 3}'))
    lakedex.write(path, file("b.jsonl", '{"id": 4, "m": {}}'))
    assert read_rows(path) == [(1, [("a", 1), ("b", None)]), (2, [("c", 2)]), (3, None), (4, [])]


@pytest.mark.parametrize("name", ["in.csv", "in.jsonl"])
def test_a_value_far_into_a_file_decides_the_type_or_is_named(path, tmp_path, file, name):
    padding = "p" * 1000
    line = '{0},"{2}\n",{1}\n' if name == "in.csv" else '{{"id": {0}, "pad": "{2}", "v": {1}}}\n'
    header = "id,pad,v\n" if name == "in.csv" else ""
    source = file(name, header + "".join(line.format(i, 0.5 if i == 4999 else 1, padding) for i in range(5000)))
    lakedex.write(path, source, key="id")
    assert read_rows(path, "id", "v")[-2:] == [(4998, 1.0), (4999, 0.5)]

    lakedex.write(tmp_path / "whole", pa.table({"id": [0], "pad": [""], "v": [1]}), key="id")
    with refused(tmp_path / "whole", name, "'v'", "row 5000", "0.5"):
        lakedex.write(tmp_path / "whole", source)


def test_several_files_are_one_batch(path, tmp_path, file):
    lakedex.write(path, [file("a.csv", "id,v\n1,1\n2,2\n"), file("b.csv", "v,id\n2.5,2\n")], key="id")
    pq.write_table(pa.table({"id": [3], "v": [3]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"v": [None], "id": pa.array([4], pa.int8())}), tmp_path / "b.parquet")
    lakedex.write(path, [tmp_path / "a.parquet", tmp_path / "b.parquet"])
    assert read_rows(path) == [(1, 1.0), (2, 2.5), (3, 3.0), (4, None)]
    with refused(path, "c.csv", "'v'"):
        lakedex.write(path, [tmp_path / "a.csv", file("c.csv", "id\n5\n")])
    with refused(path, "a.csv", "a.parquet", "format"):
        lakedex.write(path, [tmp_path / "a.csv", tmp_path / "a.parquet"])


@pytest.mark.parametrize(("name", "content"), [("a.csv", "id,v"), ("a.jsonl", "\n")])
def test_a_file_without_rows_commits_nothing(path, file, name, content):
    lakedex.write(path, pa.table({"id": [1], "v": [1]}), key="id")
    assert lakedex.write(path, file(name, content)).instant is None


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "", ["empty"]),
        ("a.csv", "id,v\n1,a\n2\n", ["row 2", "1 fields"]),
        ("a.csv", 'id,v\n1,"a\n2,b\n', ["row 1", "quote"]),
        ("a.csv", "id,id\n1,2\n", ["'id'"]),
        ("a.csv", "id,\n1,2\n", ["header", "number 2"]),
        ("a.csv", "id,v\n1,é\n".encode("latin-1"), ["line 2", "UTF-8"]),
        ("a.csv", "id,v\n1,a\n".encode("utf-16-be"), ["UTF-16"]),
        ("a.jsonl", '{"id": 1}\n{"id": 2,}', ["line 2"]),
        ("a.jsonl", "7", ["line 1", "object"]),
        ("a.json", '[{"id": 1},\n\n7]', ["item 2", "object"]),
        ("a.json", '[{"id": 1}, {"id": 2}', ["never closed"]),
        ("a.jsonl", '{"id": 1, "a b": 1, "a-b": 2}', ["'a_b' twice"]),
        ("a.csv", gzip.compress(b"id,v\n1,a\n", mtime=0), ["compressed", ".gz"]),
        ("a.csv.gz", gzip.compress(b"id,v\n1,a\n", mtime=0)[:-8] + bytes(8), ["zlib"]),
        ("a.csv.zip", "id,v\n1,a\n", ["unzipped"]),
        ("a.jsonl", '{"id": 1, "id": 2}', ["line 1", "'id' twice"]),
        ("a.jsonl", '{"id": 1, "v": 1}\n{"id": 2, "v": [1]}', ["line 2", "'v'", "list"]),
        ("a.jsonl", '{"id": 1, "v": ' + "[" * 100 + "]" * 100 + "}", ["line 1", "deep"]),
        ("a.parquet", "id,v\n1,2\n3,4\n", ["Parquet"]),
        ("a.xlsx", "", ["format"]),
    ],
)
def test_a_bad_file_is_named(path, file, name, content, words):
    with refused(path, name, *words):
        lakedex.write(path, file(name, content), key="id")


@pytest.mark.parametrize("text", ["1.5", "0xFFFFFFFF", "2147483648", "1,000", "n/a"])
def test_text_that_is_not_the_tables_integer(path, file, text):
    lakedex.write(path, pa.table({"id": [1], "v": pa.array([1], pa.int32())}), key="id")
    with refused(path, "in.csv", "'v'", "row 2", text):
        lakedex.write(path, file("in.csv", f'id,v\n1,1.0\n2,"{text}"\n'))


def test_a_missing_file_is_named(path):
    with refused(path, "absent.csv", kind="not_found"):
        lakedex.write(path, "absent.csv", key="id")
