"""A delete with a precombine value outranks the older rows of later commits."""

import time

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.events import event, feeder

KEY = "a-key-to-look-for"
LEDGER = ".hoodie/lakedex.ledger"


def row(ts, deletes=False, key=KEY, day="a"):
    return pa.table({"id": [key], "ts": [ts], "day": [day]} | ({"_hoodie_is_deleted": [True]} if deletes else {}))


def create(path, **arguments):
    lakedex.write(path, row(5), key="id", precombine="ts", partition_by="day", **arguments)
    return lakedex.open(path, options=arguments.get("options"))


@pytest.mark.parametrize("options", [{}, {"lakedex.spill.bytes": 1}, {"lakedex.write.partial": True}], ids=str)
@pytest.mark.parametrize("index", ["simple", "record", "bucket"])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_a_late_row_stays_deleted(path, table_type, index, options):
    table = create(path, table_type=table_type, index=index, options=options | {"lakedex.mor.check.stored.bytes": 0})
    table.upsert(row(9, deletes=True))
    table.upsert(row(9, deletes=True, key="never stored"))
    table.compact()
    assert [table.upsert(row(3, key=key)).stale for key in (KEY, "never stored")] == [1, 1]
    assert read_rows(path) == []
    table.upsert(row(3, day="b"))
    assert read_rows(path, "day") == ([] if index == "record" else [("b",)])
    table.upsert(row(9))
    assert read_rows(path, "ts", where="day = 'a'") == [(9,)]


def test_the_record_holds_no_key_and_costs_other_tables_nothing(path):
    table = create(path)
    table.delete(row(5))
    assert not (path / LEDGER).exists()
    feeder(path)(event("c", 1, id=KEY, ts=1, day="a"), event("d", 2, id=KEY))
    files = list((path / LEDGER).iterdir())
    assert len(files) == 3
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def test_it_follows_rollback_and_restore(path):
    table = create(path)
    table.rollback(table.upsert(row(9, deletes=True, key="x")).instant)
    assert table.upsert(row(1, key="x")).inserted == 1
    saved = table.upsert(row(9, deletes=True, key="y")).instant
    table.savepoint(saved)
    for number in range(40):
        table.upsert(row(9, deletes=True, key=f"z{number}"))
    table.restore(saved)
    assert [table.upsert(row(1, key=key)).inserted for key in ("y", "z0")] == [0, 1]


def test_it_outlives_archiving_in_few_files(path):
    table = create(path)
    for number in range(70):
        table.upsert(row(9, deletes=True, key=str(number)))
        table.upsert(row(number))
    assert table.upsert(pa.concat_tables([row(1, key=str(number)) for number in range(70)])).stale == 70
    assert len(list((path / LEDGER).iterdir())) < 40


def test_it_lasts_as_long_as_the_table_or_the_environment_says(path, monkeypatch):
    table = create(path)
    table.upsert(row(9, deletes=True))
    monkeypatch.setenv("LAKEDEX_DELETES_RETAINED_HOURS", "0")
    assert table.upsert(row(3)).inserted == 1
    lakedex.write(path, row(9, deletes=True), options={"lakedex.deletes.retained.hours": 1})
    assert table.upsert(row(3)).stale == 1
    time.sleep(0.01)
    assert lakedex.write(path, row(3), options={"lakedex.deletes.retained.hours": 1e-6}).inserted == 1
    with refused(path, "lakedex.deletes.retained.hours"):
        lakedex.write(path, row(3), options={"lakedex.deletes.retained.hours": -1})


def test_a_damaged_record_is_named(path):
    table = create(path)
    table.upsert(row(9, deletes=True))
    (file,) = (path / LEDGER).glob("*.deletes")
    file.write_bytes(file.read_bytes()[:-1])
    with refused(path, file.name, "damaged", kind="corrupt"):
        table.upsert(row(3))
