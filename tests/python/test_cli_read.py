"""lakedex read, explain and delete."""

import datetime
import decimal
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows

ROWS = pa.table(
    {
        "id": [1, 20],
        "text": ['a,"b"\n\x1b', ""],
        "fare": [float("nan"), None],
        "price": [decimal.Decimal("-1.50"), None],
        "at": [datetime.datetime(2026, 1, 2, 3, 4, 5, tzinfo=datetime.timezone.utc), None],
        "raw": [b"\0\xff", None],
        "nested": pa.array(
            [[("k", [{"ok": True}])], [("j", [None])]], pa.map_(pa.string(), pa.list_(pa.struct({"ok": pa.bool_()})))
        ),
    }
)


@pytest.fixture
def file(tmp_path):
    pq.write_table(ROWS, tmp_path / "rows.parquet")
    return tmp_path / "rows.parquet"


def test_a_table_for_people(cli, file):
    lines = cli("read", file, "--columns", "id,price,text").stdout.splitlines()
    assert lines[0] == "id  price  text"
    assert lines[1].startswith(' 1  -1.50  a,"b"\\')
    assert lines[1].isprintable()
    assert lines[2:] == ["20   NULL"]


def test_csv(cli, file):
    assert cli("read", file, "--format", "csv").stdout == (
        "id,text,fare,price,at,raw,nested\n"
        '1,"a,""b""\n\x1b",nan,-1.50,2026-01-02 03:04:05.000000Z,00ff,"{""k"":[{""ok"":true}]}"\n'
        '20,"",,,,,"{""j"":[null]}"\n'
    )


def test_csv_keeps_text_from_running_as_a_formula(cli, tmp_path):
    pq.write_table(pa.table({"s": ["=1+1", "-5", "@a"]}), tmp_path / "a.parquet")
    marked = cli("read", tmp_path, "--format", "csv")
    assert marked.stdout.split() == ["s", "'=1+1", "-5", "'@a"]
    assert "2 values" in marked.stderr
    assert cli("read", tmp_path, "--format", "csv", "--exact-text").stdout.split() == ["s", "=1+1", "-5", "@a"]


def test_json_lines(cli, file):
    first, second = map(json.loads, cli("read", file, "--format", "jsonl").stdout.splitlines())
    assert list(first.values()) == [
        1,
        'a,"b"\n\x1b',
        "nan",
        -1.5,
        "2026-01-02 03:04:05.000000Z",
        "00ff",
        {"k": [{"ok": True}]},
    ]
    assert list(second.values()) == [20, "", None, None, None, None, {"j": [None]}]


def test_parquet_and_arrow_to_pipes_and_files(cli, file, tmp_path):
    assert_same_rows(pq.read_table(pa.BufferReader(cli("read", file, "--format", "parquet", text=False).stdout)), ROWS)
    assert_same_rows(pa.ipc.open_stream(cli("read", file, "--format", "arrow", text=False).stdout).read_all(), ROWS)
    cli("read", file, "--output", tmp_path / "out.arrow", "--limit", 1)
    assert_same_rows(pa.ipc.open_file(tmp_path / "out.arrow").read_all(), ROWS[:1])


def test_a_failed_read_leaves_the_output_file_as_it_was(cli, golden, tmp_path):
    table = golden("delta_partitioned") / "table"
    for data in table.glob("*=*/**/*.parquet"):
        data.unlink()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/a.parquet").write_text("before")
    assert "is missing" in cli("read", table, "--output", tmp_path / "out/a.parquet", code=1).stderr
    assert [file.read_text() for file in (tmp_path / "out").iterdir()] == ["before"]


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    pq.write_table(pa.table({"n": range(200_000)}), tmp_path / "a.parquet")
    command = [Path(sys.executable).with_name("lakedex"), "read", tmp_path, "--format", "csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"n\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_an_error_points_at_its_place(cli, file):
    assert cli("read", file, "--where", "id > 1 AND fair = 2", code=1).stderr.splitlines()[1:] == [
        "  id > 1 AND fair = 2",
        "             ^",
    ]


def test_explain_and_delete(cli, path):
    first = lakedex.write(path, pa.table({"id": [1, 2, 3], "p": ["a", "b", "b"]}), key="id", partition_by="p")
    assert json.loads(cli("delete", path, "--where", "id > 2", "--json").stdout)["deleted"] == 1
    assert read_rows(path, "id") == [(1,), (2,)]
    found = json.loads(cli("explain", path, "--where", "p = 'b'", "--as-of", first.instant, "--json").stdout)
    assert (found["rows"], found["files_read"], found["files_skipped"], found["version"]) == (2, 1, 1, first.instant)
    assert cli("explain", path, "--no-index").stdout.startswith("2 rows from hudi version ")
