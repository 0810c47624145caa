"""What holds alike for the Delta and Iceberg tables in tests/data."""

import json
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, conformance, refused

DATA = Path(__file__).parents[1] / "data"
NAMES = sorted(file.name.removesuffix(".tar.gz") for kind in ("delta", "iceberg") for file in DATA.glob(f"{kind}/*.gz"))


@pytest.mark.parametrize("name", NAMES)
def test_every_version_reads_as_its_writer_read_it(golden, name):
    root = golden(name)
    case = json.loads((root / "case.json").read_text())
    conformance.read(case, root)
    listed = [entry.instant for entry in lakedex.open(root / "table").history()]
    assert str(case["versions"][-1]["version"]) in listed


@pytest.mark.parametrize("name", NAMES)
def test_pruning_loses_no_row(golden, name):
    root = golden(name)
    rows = pq.read_table(root / "expected/final.parquet").flatten()
    table, rng = lakedex.open(root / "table"), random.Random(name)
    for column in rows.schema:
        values = rows[column.name].drop_null()
        if pa.types.is_nested(column.type) or len(values) == 0:
            continue
        names = [column.name] if column.name in table.schema.names else column.name.split(".")
        low, high = (values[rng.randrange(len(values))] for _ in range(2))
        for test in (lambda f: f.is_null(), lambda f: f == low, lambda f: f <= low, lambda f: f >= high):  # noqa: B023
            where = test(pc.field(*names))
            assert table.count_rows(where) == len(rows.filter(test(pc.field(column.name)))), str(where)


@pytest.mark.parametrize("damage", ["missing", "cut", "empty"])
@pytest.mark.parametrize(
    "name",
    [
        "delta_checkpoint_v2",
        "delta_checkpoints",
        "delta_deletion_vectors",
        "iceberg_v2_equality_deletes",
        "iceberg_v3_deletion_vectors",
    ],
)
def test_a_damaged_file_is_named_or_was_not_needed(golden, name, damage):
    root = golden(name)
    want = lakedex.open(root / "table").scan().to_arrow()
    files = sorted(file for file in (root / "table").rglob("*") if file.is_file())
    if name.startswith("delta") and damage == "missing":  # Nothing tells a lost last commit from one never made.
        files.remove(max(file for file in files if re.fullmatch(r"\d+\.json", file.name)))
    noticed = 0
    for file in files:
        content = file.read_bytes()
        file.unlink()
        if damage != "missing":
            file.write_bytes(content[: len(content) * 2 // 3 if damage == "cut" else 0])
        try:
            got = lakedex.open(root / "table").scan().to_arrow()
        except lakedex.Error as error:
            assert file.name in str(error)
            noticed += 1
        else:
            assert len(got) == len(want), file
        file.write_bytes(content)
    assert noticed >= 4
    assert_same_rows(lakedex.open(root / "table").scan().to_arrow(), want)


def test_a_failure_while_streaming_is_an_error_not_an_end(golden):
    table = golden("delta_partitioned") / "table"
    scan = lakedex.open(table).scan()
    for file in table.glob("*=*/**/*.parquet"):
        file.unlink()
    with refused(table, "is missing", kind="corrupt"):
        list(scan.to_batches())
    with pytest.raises(OSError, match="is missing"):
        pa.table(scan)
