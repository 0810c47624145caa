"""What lakedex makes of another engine's Hudi table when it is given no options. Spark judges more in tests/spark."""

import re
import zlib

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused

PAYLOAD = "hoodie.datasource.write.payload.class"
MODEL = "org.apache.hudi.common.model."


def as_sparks(path, *without):
    """Spark's writers record whether change logs are on, and leave out some of what lakedex records."""
    file = path / ".hoodie/hoodie.properties"
    lines = [line for line in file.read_text().splitlines() if not line.startswith(without)]
    file.write_text("\n".join([*lines, "hoodie.table.cdc.enabled=false\n"]))


def changes(*rows):
    return pa.table(dict(zip(["id", "part", "Op"], zip(*rows, strict=True), strict=True)))


@pytest.mark.parametrize(
    ("payload", "want"), [("AWSDmsAvroPayload", []), ("OverwriteWithLatestAvroPayload", [(1, "D"), (2, "D")])]
)
def test_a_table_that_may_be_of_dms_asks_once(path, payload, want):
    lakedex.write(path, changes((1, "a", "I")), key="id", options={"hoodie.write.table.version": 6})
    as_sparks(path, "hoodie.compaction.payload.class")
    lakedex.write(path, changes((2, "a", "I")))
    with refused(path, "'Op'", PAYLOAD, "AWSDmsAvroPayload"):
        lakedex.write(path, changes((1, "a", "D")))
    lakedex.write(path, changes((1, "a", "D")), options={PAYLOAD: MODEL + payload})
    lakedex.write(path, changes((2, "a", "D")))
    assert read_rows(path, "id", "Op") == want


@pytest.mark.parametrize("options", [{}, {"lakedex.spill.bytes": 1}], ids=["held", "spilled"])
@pytest.mark.parametrize("batch", [[(1, "b", "U")], [(2, "a", "I"), (2, "b", "I")]], ids=["stored", "in the batch"])
def test_no_key_comes_to_a_second_partition_unasked(path, batch, options):
    lakedex.write(path, changes((1, "a", "I")), key="id", partition_by="part")
    as_sparks(path)
    with refused(path, "lakedex.key.scope"):
        lakedex.write(path, changes(*batch), options=options)
    lakedex.write(path, changes(*batch), options=options | {"lakedex.key.scope": "table"})
    lakedex.write(path, changes((batch[0][0], "c", "U")), options=options)
    assert read_rows(path, "part", where=f"id = {batch[0][0]}") == [("c",)]


@pytest.mark.parametrize(("name", "copies"), [("v9_cow_basic", 2), ("v8_cow_global_simple", 1)])
def test_the_files_show_whether_a_key_is_unique_in_the_table(golden, name, copies):
    path = golden(name) / "table"
    properties = dict(line.split("=", 1) for line in (path / ".hoodie/hoodie.properties").open() if "=" in line)
    key, partition = (properties[f"hoodie.table.{role}.fields"].strip() for role in ("recordkey", "partition"))
    stored = lakedex.open(path).scan().to_arrow()
    row = next(row for row in stored.to_pylist() if stored[key].to_pylist().count(row[key]) == 1)
    lakedex.write(path, pa.Table.from_pylist([row | {partition: "elsewhere"}], stored.schema))
    assert len(read_rows(path, where=pc.field(key) == row[key])) == copies


@pytest.mark.parametrize("name", ["v9_cow_bloom", "v6_cow_global_bloom"])
def test_a_scan_opens_no_file_that_the_column_statistics_rule_out(golden, name):
    path = golden(name) / "table"
    table = lakedex.open(path)
    row = table.scan().to_arrow()[:1]
    row = row.set_column(row.column_names.index("ts"), row.field("ts"), pa.array([10**9], row["ts"].type))
    table.upsert(row)
    stored = {file: pq.read_table(file, partitioning=None)["ts"].to_pylist() for file in path.glob("[!.]*/*.parquet")}
    others = [file for file, values in stored.items() if values and 10**9 not in values]
    assert len(others) > 1
    for file in others:
        file.write_bytes(bytes(file.stat().st_size))
    assert_same_rows(lakedex.open(path).scan(where="ts = 1000000000").to_arrow(), row)


@pytest.mark.parametrize("change", [{"rename": {"Op": "kind"}}, {"drop": "Op"}])
def test_the_column_that_marks_deletes_stays(path, change):
    lakedex.write(path, changes((1, "a", "I")), key="id", options={PAYLOAD: MODEL + "AWSDmsAvroPayload"})
    with refused(path, "'Op'", "mark the rows to delete"):
        lakedex.open(path).alter(**change)


@pytest.mark.parametrize("deletes", [True, False], ids=["by the write that cleans", "by clean"])
def test_cleaning_takes_a_value_out_of_sparks_statistics(golden, deletes):
    def holders():
        contents = {file: file.read_bytes() for file in path.glob(".hoodie/metadata/*_stats/*")}
        blocks = [
            (file, data[m.start() :]) for file, data in contents.items() for m in re.finditer(b"\x1f\x8b\x08\0", data)
        ]
        texts = [*contents.items(), *((file, zlib.decompressobj(31).decompress(block)) for file, block in blocks)]
        return {file for file, text in texts if b"zzSECRET" in text}

    path = golden("v9_cow_bloom") / "table"
    table = lakedex.open(path, options={"hoodie.clean.commits.retained": 1})
    about = table.describe()
    texts = [field.name for field in about.schema if field.type == pa.string()]
    column = next(name for name in texts if name not in about.key + about.partition_by)
    row = table.scan().to_arrow()[:1]
    table.upsert(row.set_column(row.column_names.index(column), row.field(column), pa.array(["zzSECRET"])))
    assert holders()
    table.delete(row) if deletes else table.upsert(row)
    for _ in range(3):
        table.upsert(row)
    if not deletes:
        table.clean()
    assert (holders(), table.check().ok) == (set(), True)
