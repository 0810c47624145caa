"""Creating, refreshing, dropping and losing secondary indexes."""

import json
import random
import shutil
import signal
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import deltalake
import duckdb
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, folder_state, refused
from support.indexes import agree, trips

POINT = "rider LIKE 'rider-77%'"


def append(path, first):
    deltalake.write_deltalake(path, trips(range(first, first + 3000), first), mode="append")


@pytest.fixture
def table(path):
    append(path, 0)
    table = lakedex.open(path)
    table.create_index("ByRider", ["rider"], ["fare"])
    return table


def segments(path):
    return sorted(path.glob("_lakedex/**/*.segment"))


def answers_alone(table):
    explanation = agree(table, POINT, ["fare"])
    return (explanation.indexes, explanation.files_read) == (["ByRider"], 0)


def test_refresh_reads_only_new_files_and_optimize_reads_none(table, path):
    (first,) = path.glob("*.parquet")
    append(path, 3000)
    assert table.indexes()[0].coverage == pytest.approx(0.5, abs=0.05)
    assert agree(table, POINT, ["fare"]).files_read == 1
    first.rename(hidden := path / "_hidden")
    read = []
    assert table.refresh_index("byrider", progress=lambda *done: read.append(done)).segments == 2
    assert read[0][0] == 0 < read[-1][0] == read[-1][1]
    assert table.refresh_index("byrider").segments == 2
    assert table.optimize_index("byrider").segments == 1
    hidden.rename(first)

    assert answers_alone(table)
    assert (len(segments(path)), table.vacuum_index("byrider"), len(segments(path))) == (3, 2, 1)
    assert table.refresh_index("byrider", "full").segments == 1
    assert answers_alone(table)


def test_a_build_past_its_memory_budget_sorts_on_disk(path):
    path.mkdir()
    for start in range(0, 30_000, 10_000):
        pq.write_table(trips(range(start, start + 10_000)), path / f"{start}.parquet", row_group_size=2000)
    limits = {"lakedex.spill.bytes": 300_000}
    with pytest.raises(lakedex.Error, match="cannot spill"):
        lakedex.open(path, options=limits | {"lakedex.spill.folder": path / "none"}).create_index("i", ["rider"])
    lakedex.open(path, options=limits).create_index("i", ["rider", "driver"])
    (segment,) = segments(path)
    entries = pq.read_table(segment)
    assert len(entries) == 30_000
    keys = [(row["rider"] or "", row["driver"]) for row in entries.to_pylist()]
    assert keys == sorted(keys)


def test_drop_restore_and_vacuum(table, path):
    table.drop_index("byrider")
    assert (table.indexes()[0].state, answers_alone(table)) == ("dropped", False)
    with refused(path, "dropped"):
        table.refresh_index("byrider")
    assert (table.restore_index("byrider").state, answers_alone(table)) == ("active", True)
    table.drop_index("byrider")
    table.vacuum_index("byrider")
    assert (table.indexes(), segments(path)) == ([], [])
    with refused(path, "no index", kind="not_found"):
        table.restore_index("byrider")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("BYRIDER", ["fare"]), ["already"]),
        (("../up", ["fare"]), ["cannot name"]),
        (("i", []), ["at least one"]),
        (("i", ["ridre"]), ["ridre", "rider"]),
        (("i", ["rider"], ["rider"]), ["twice"]),
        (("i", ["rider"], ["fare"], "locator"), ["includes no"]),
        (("i", ["rider"], ["fare"], "skipping"), ["includes no"]),
        (("i", ["rider"], None, "covernig"), ["covering"]),
    ],
)
def test_bad_definitions(table, path, arguments, words):
    with refused(path, *words):
        table.create_index(*arguments)


def test_a_copied_table_keeps_its_indexes(table, path, tmp_path):
    shutil.move(path, tmp_path / "moved")
    assert answers_alone(lakedex.open(tmp_path / "moved"))


def test_an_index_location_leaves_the_table_untouched(path, tmp_path):
    append(path, 0)
    before = folder_state(path)
    table = lakedex.open(path, index_location=tmp_path / "indexes")
    table.create_index("ByRider", ["rider"], ["fare"])
    assert answers_alone(table)
    assert (folder_state(path), lakedex.open(path).indexes()) == (before, [])


@pytest.mark.parametrize("name", ["trips.parquet", "trips.csv", "*.parquet"])
def test_single_files_and_patterns(path, tmp_path, name):
    path.mkdir()
    pq.write_table(trips(range(3000)), path / "trips.parquet")
    duckdb.sql(f"COPY (FROM '{path}/trips.parquet') TO '{path}/trips.csv'")
    table = lakedex.open(path / name, index_location=tmp_path / "indexes" if "*" in name else None)
    table.create_index("ByRider", ["rider"], ["fare"])
    assert answers_alone(table)
    assert agree(table, POINT, None, ["byrider"]).rows > 0


def test_other_engines_pass_the_indexes_by(table, path):
    assert deltalake.DeltaTable(path).vacuum(0, dry_run=False, enforce_retention_duration=False, full=True) == []
    assert ds.dataset(path).count_rows() == 3000
    assert duckdb.sql(f"SELECT count(*) FROM '{path}/**/*.parquet'").fetchall() == [(3000,)]
    assert answers_alone(table)


def test_a_damaged_index_warns_and_the_scan_answers(table, path):
    want = table.scan(["fare"], where=POINT).to_arrow()
    (segment,) = segments(path)
    (state,) = path.glob("_lakedex/**/*.state")
    rng = random.Random(0)
    warned = 0
    for file in [segment] * 60 + [state] * 10:
        whole = file.read_bytes()
        at = rng.randrange(len(whole))
        file.write_bytes(rng.choice([whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]]))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert_same_rows(table.scan(["fare"], where=POINT).to_arrow(), want)
        warned += sum("is damaged" in str(warning.message) for warning in caught)
        file.write_bytes(whole)
    assert warned > 35  # Damage to a page that the query does not read goes unnoticed.

    segment.unlink()
    assert table.indexes()[0].state == "unusable"
    table.refresh_index("byrider")
    assert answers_alone(table)


def test_a_killed_refresh_needs_no_repair(table, path):
    append(path, 3000)
    command = ["prlimit", "--fsize=5000", "--core=0", Path(sys.executable).with_name("lakedex")]
    for arguments in (["refresh", path, "byrider"], ["create", path, "other", "--on", "id"]):
        assert subprocess.run([*command, "index", *arguments], check=False).returncode == -signal.SIGXFSZ
    assert (agree(table, POINT, ["fare"]).indexes, len(table.indexes())) == (["ByRider"], 1)
    table.refresh_index("byrider")
    table.create_index("other", ["id"])
    assert answers_alone(table)


def test_an_index_serves_queries_while_two_refresh_it(table, path):
    append(path, 3000)

    def query(*_):
        assert agree(lakedex.open(path), POINT, ["fare"]).indexes == ["ByRider"]

    with ThreadPoolExecutor(2) as pool:
        refreshed = list(pool.map(lambda _: lakedex.open(path).refresh_index("byrider", progress=query), range(2)))
    assert [index.segments for index in refreshed] == [2, 2]
    assert answers_alone(table)


def test_an_exception_from_progress_stops_the_build(table):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        table.create_index("other", ["id"], progress=interrupt)
    assert len(table.indexes()) == 1


def test_the_commands(cli, path):
    lakedex.write(path, trips(range(60_000)), key="id")
    where = ["--where", "rider = 'rider-77'", "--columns", "fare"]
    assert json.loads(cli("index", "advise", path, *where, "--json").stdout)[0]["columns"] == ["rider"]
    assert "100%" in cli("index", "create", path, "i", "--on", "rider", "--include", "fare").stderr
    lakedex.write(path, trips([5], 1))
    assert "1 of them spliced" in cli("index", "show", path, "I").stdout
    assert "take rows from i" in cli("explain", path, *where).stdout
    assert json.loads(cli("index", "refresh", path, "i", "--mode", "full", "--json").stdout)["files_spliced"] == 0
    for command in ("optimize", "drop", "restore", "vacuum"):
        cli("index", command, path, "i")
    assert cli("index", "list", path).stdout.splitlines()[1].split()[:5] == ["i", "covering", "rider", "fare", "active"]
    cli("index", "drop", path, "i", "--purge")
    assert "no index 'i'" in cli("index", "show", path, "i", code=1).stderr


def test_a_purge_deletes_only_what_an_index_owns(path, tmp_path):
    append(path, 0)
    (tmp_path / "app/log").mkdir(parents=True)
    (tmp_path / "app/log/today.txt").write_text("not ours")
    lakedex.open(path, index_location=tmp_path).drop_index("app", purge=True)
    assert (tmp_path / "app/log/today.txt").exists()


@pytest.mark.parametrize(("mode", "replaces"), [("incremental", False), ("incremental", True), ("full", False)])
def test_refreshes_leave_nothing_to_vacuum(path, mode, replaces):
    path.mkdir()
    pq.write_table(trips(range(5), 0), path / "0.parquet")
    table = lakedex.open(path)
    table.create_index("i", ["rider"])
    for i in range(1, 10):
        pq.write_table(trips(range(5), i), path / f"{0 if replaces else i}.parquet")
        table.refresh_index("i", mode)
    assert len(list(path.glob("_lakedex/**/*.state"))) == 1
    assert len(segments(path)) == (2 if replaces or mode == "full" else table.indexes()[0].segments)
