"""Table versions 6 and 8, and what is peculiar to 6: its names, its metadata table, and how Hudi 0.15 merges."""

import json
from dataclasses import replace

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.upserts import SETUPS, VERSION, run_model

V6 = {VERSION: 6, "hoodie.compact.inline": False}
LATER_WINS = {"hoodie.datasource.write.payload.class": "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"}
HIGHER_WINS = {"hoodie.datasource.write.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload"}


def rows(*values):
    return pa.table(dict(zip(["id", "ts", "v"], zip(*values, strict=True), strict=True)))


def properties(path):
    lines = (path / ".hoodie/hoodie.properties").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if not line.startswith("#"))


def set_properties(path, **changes):
    """Names have _ for the dot; None removes a property."""
    merged = properties(path) | {f"hoodie.{name.replace('_', '.')}": value for name, value in changes.items()}
    (path / ".hoodie/hoodie.properties").write_text("".join(f"{k}={v}\n" for k, v in merged.items() if v is not None))


def logs(path):
    return sorted(path.glob("**/.*.log.*_*[0-9]"))


@pytest.mark.parametrize(
    "setup",
    [
        replace(setup, options={VERSION: version, "hoodie.metadata.compact.max.delta.commits": 4})
        for version in (6, 8)
        for setup in SETUPS
        if setup.index != "partitioned_record" and (version == 6 or setup.table_type == "mor")
    ],
    ids=str,
)
def test_matches_the_model(path, setup):
    run_model(path, setup, seed=setup.options[VERSION], steps=15)
    assert properties(path)["hoodie.table.version"] == str(setup.options[VERSION])


def test_version_6_has_json_commits_and_names_logs_after_their_slice(path):
    first = lakedex.write(path, rows((1, 1, "a")), key="id", table_type="mor", options=V6).instant
    for value in "bc":
        last = lakedex.write(path, rows((1, 1, value)), options=V6).instant
    commit = json.loads((path / f".hoodie/{last}.deltacommit").read_text())
    assert commit["partitionToWriteStats"][""][0]["path"] == logs(path)[1].name
    assert [log.name.split("_")[1] for log in logs(path)] == [f"{first}.log.1", f"{first}.log.2"]
    assert not (path / ".hoodie/timeline").exists()
    assert read_rows(path, "v", as_of=first) == [("a",)]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_version_6_orders_a_batch_even_where_the_later_commit_wins(path, table_type):
    options = V6 | LATER_WINS
    lakedex.write(
        path, rows((1, 9, "a"), (1, 8, "b")), key="id", precombine="ts", table_type=table_type, options=options
    )
    assert read_rows(path, "v") == [("a",)]
    for ts, value in [(7, "c"), (6, "d")]:
        lakedex.write(path, rows((1, ts, value)), options=options)
        assert read_rows(path, "v") == [(value,)]


@pytest.mark.parametrize(("options", "winner"), [({}, "late"), (LATER_WINS, "late"), (HIGHER_WINS, "first")])
def test_a_write_chooses_the_payload_where_the_table_records_none(path, options, winner):
    lakedex.write(path, rows((1, 9, "first")), key="id", precombine="ts", options=V6)
    set_properties(path, compaction_payload_class=None)
    lakedex.write(path, rows((1, 1, "late")), options=options)
    assert read_rows(path, "v") == [(winner,)]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_log_that_follows_a_pending_compaction_outlives_it(golden):
    path = golden("v6_mor_pending_compaction") / "table"
    (planned,) = {file.name.split(".")[0] for file in path.glob(".hoodie/*.compaction.requested")} - {
        file.stem for file in path.glob(".hoodie/*.commit")
    }
    table = lakedex.open(path, options={"hoodie.compact.inline": False})
    stored = table.scan().to_arrow()
    before = set(logs(path))
    table.upsert(stored.set_column(stored.column_names.index("note"), "note", [["ours"] * len(stored)]))
    assert any(f"_{planned}.log." in log.name for log in set(logs(path)) - before)

    (path / f".hoodie/{planned}.compaction.inflight").touch()  # An attempt died, so the next begins with a rollback.
    table.compact()
    assert read_rows(path, "note") == [("ours",)] * len(stored)
    assert table.check().problems == []


@pytest.mark.parametrize(("index", "appended"), [("simple", False), ("record", False), ("simple", True)])
def test_a_dead_write_in_logs_stays_dead_after_archiving(path, index, appended):
    lakedex.write(path, rows((1, 1, "a"), (2, 1, "a")), key="id", table_type="mor", index=index, options=V6)
    lakedex.write(path, rows((1, 1, "b")), options=V6)
    dead = lakedex.write(path, rows((1, 1, "dead"), (3, 1, "dead")), options=V6).instant
    (path / f".hoodie/{dead}.deltacommit").unlink()
    if appended:  # As Hudi 0.x writes on HDFS.
        kept, last = sorted(path.glob(".*.log.*"))
        kept.write_bytes(kept.read_bytes() + last.read_bytes())
        last.unlink()
    assert read_rows(path, "id", "v") == [(1, "b"), (2, "a")]

    lakedex.write(path, rows((2, 1, "c")), options=V6)
    assert lakedex.open(path).check().problems == []
    last = lakedex.write(path, rows((2, 1, "d")), options=V6).instant
    for file in path.glob(".hoodie/2*"):
        if file.name < last:
            file.unlink()
    assert read_rows(path, "id", "v") == [(1, "b"), (2, "d")]


@pytest.mark.parametrize(("version", "words"), [(4, "0.14"), (7, "not 5, 6, 8 or 9"), (10, "not 5, 6, 8 or 9")])
def test_other_versions_are_refused_by_number(path, version, words):
    with refused(path, str(version), kind="unsupported"):
        lakedex.write(path, rows((1, 1, "a")), key="id", options={VERSION: version})
    lakedex.write(path, rows((1, 1, "a")), key="id", options=V6)
    set_properties(path, table_version=version)
    with refused(path, f"version {version}", words, kind="unsupported"):
        read_rows(path)


@pytest.mark.parametrize(
    ("version", "changes", "name"),
    [
        (6, {"compaction_payload_class": "com.example.Sum"}, "com.example.Sum"),
        (6, {"compaction_record_merger_strategy": "1234-abcd"}, "1234-abcd"),
        (9, {"record_merge_mode": "CUSTOM", "record_merge_strategy_id": "1234-abcd"}, "1234-abcd"),
    ],
)
def test_java_code_that_merges_rows_is_refused_by_name(path, version, changes, name):
    lakedex.write(path, rows((1, 1, "a")), key="id", table_type="mor", options={VERSION: version})
    lakedex.write(path, rows((1, 1, "b")))
    set_properties(path, **changes)
    for call in (lambda: read_rows(path), lambda: lakedex.write(path, rows((1, 1, "c")))):
        with refused(path, name, kind="unsupported"):
            call()
    assert read_rows(path, "v", read_optimized=True) == [("a",)]
