"""The commands that write to a table and describe it."""

import dataclasses
import json

import pytest

import lakedex
from support import read_rows

TRIPS = "id,ts,city,fare\n1,10,x,1.5\n2,10,y,2.5\n"
LAYOUT = ["--key", "id", "--precombine", "ts", "--partition-by", "city"]


@pytest.fixture
def write(cli, path):
    return lambda rows, *flags, code=0: cli("write", path, "-", "--format", "csv", *flags, stdin=rows, code=code)


def test_write_tells_people_on_stderr_and_scripts_on_stdout(write, path):
    told = write(TRIPS, *LAYOUT, "--verbose")
    assert told.stdout == ""
    assert "2 inserted" in told.stderr
    assert "locate:" in told.stderr

    printed = write("id,ts,city,fare\n1,11,x,9\n2,9,y,9\n3,1,y,3\n", "--json")
    assert printed.stderr == ""
    commit = json.loads(printed.stdout)
    assert commit.keys() == {field.name for field in dataclasses.fields(lakedex.Commit)}
    assert [commit[count] for count in ("inserted", "updated", "stale")] == [1, 1, 1]
    assert read_rows(path, "id", "fare") == [(1, 9.0), (2, 2.5), (3, 3.0)]

    assert "1 deleted" in write("id,city\n2,y\n", "--operation", "delete").stderr
    assert "Nothing to commit" in write("id,city\n2,y\n", "--operation", "delete").stderr


def test_flags_may_come_before_the_files(cli, path, tmp_path):
    (tmp_path / "trips.csv").write_text(TRIPS)
    result = cli("write", "--key", "id,city", "-o", "hoodie.upsert.shuffle.parallelism=2", path, tmp_path / "trips.csv")
    assert "warning: ignored" in result.stderr
    assert read_rows(path, "_hoodie_record_key", meta=True) == [("id:1,city:x",), ("id:2,city:y",)]


def test_history_files_and_clean_agree_with_python(cli, write, path):
    write(TRIPS, *LAYOUT)
    write(TRIPS)
    table = lakedex.open(path)
    times = [
        {"time": entry.time.isoformat(timespec="milliseconds").replace("+00:00", "Z")} for entry in table.history()
    ]
    history = [dataclasses.asdict(entry) | time for entry, time in zip(table.history(), times, strict=True)]
    assert json.loads(cli("history", path, "--json").stdout) == history
    assert json.loads(cli("files", path, "--json").stdout) == list(map(dataclasses.asdict, table.files()))
    assert [line.split()[0] for line in cli("history", path).stdout.splitlines()[1:]] == [
        entry.instant for entry in table.history()
    ]
    assert [line.endswith("current") for line in cli("files", path).stdout.splitlines()[1:]] == [False, True] * 2

    assert "Nothing to clean" in cli("clean", path).stderr
    cleaned = cli("clean", path, "-o", "hoodie.clean.fileversions.retained=1", "--json")
    assert json.loads(cleaned.stdout)["files_deleted"] == 2
    assert [len(group.slices) for group in table.files()] == [1, 1]


def test_a_failure_exits_with_1_and_bad_usage_with_2(cli, write, path):
    failed = write("id\n1\n", "--key", "key", "--json", code=1)
    assert (failed.stdout, failed.stderr.startswith("error: the key column 'key' is missing")) == ("", True)
    assert "standard input" in cli("write", path, "-", "--key", "id", stdin=TRIPS, code=1).stderr
    assert "NAME=VALUE" in write(TRIPS, "-o", "fast", code=2).stderr
    assert "lakedex write --help" in cli("write", path, code=2).stderr
    assert "wirte" in cli("wirte", code=2).stderr
    assert "history" in cli(code=2).stderr
    assert not path.exists()


def test_version(cli):
    assert cli("--version").stdout == f"lakedex {lakedex.__version__}\n"


def test_a_tables_text_is_never_a_control_code(cli, write, path):
    city = "é\x9b2J\u202e"
    write(f"id,ts,city,fare\n1,10,{city},1.5\n", *LAYOUT)
    assert r"é\u009b2J\u202e" in cli("files", path).stdout
    as_json = cli("files", path, "--json").stdout
    assert (as_json.isascii(), json.loads(as_json)[0]["partition"]) == (True, city)
    assert r"\x1b[2J\nnext" in write('id,ts,city,fare\n1,10,x,"\x1b[2J\nnext"\n', code=1).stderr
