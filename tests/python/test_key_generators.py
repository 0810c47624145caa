"""Keys and partitions are spelled as the table already does, or not at all."""

import time
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused
from support.upserts import VERSION

GENERATOR = "hoodie.datasource.write.keygenerator.type"
AS_TEXT = {"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled": True}
NO_META_FIELDS = {"hoodie.populate.meta.fields": False}
MARCH = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.fixture(params=["cow", "mor"])
def table_type(request):
    return request.param


@pytest.fixture
def move_to():
    """move_to("Asia/Tokyo") makes that the zone of this process. Tables keep their timeline in UTC."""
    with pytest.MonkeyPatch.context() as patch:

        def move(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield move
    time.tzset()


def timed(**settings):
    named = {f"hoodie.keygen.timebased.{name.replace('_', '.')}": value for name, value in settings.items()}
    return {GENERATOR: "TIMESTAMP", "hoodie.table.timeline.timezone": "UTC"} | named


def keyed(path):
    return read_rows(path, "_hoodie_record_key", "v")


@pytest.mark.parametrize(("version", "is_bare", "key"), [(6, True, "7"), (6, False, "id:7"), (8, False, "id:7")])
def test_a_complex_key_of_one_field_keeps_its_form(path, table_type, version, is_bare, key):
    options = {VERSION: version, GENERATOR: "COMPLEX", "hoodie.write.complex.keygen.new.encoding": is_bare}
    lakedex.write(path, pa.table({"id": [7], "v": ["a"]}), key="id", table_type=table_type, options=options)
    table = lakedex.open(path)
    table.upsert(pa.table({"id": [7], "v": ["b"]}))
    assert keyed(path) == [(key, "b")]
    table.delete(pa.table({"id": [7]}))
    assert keyed(path) == []
    table.compact()
    assert keyed(path) == []


@pytest.mark.parametrize(("options", "text"), [({}, "1709251200000000"), (AS_TEXT, "2024-03-01 00:00:00.0")])
def test_a_timestamp_key_keeps_its_form_in_another_zone(path, table_type, move_to, options, text):
    move_to("UTC")
    first = pa.table({"id": [1], "at": [MARCH], "v": ["a"]})
    lakedex.write(path, first, key=["id", "at"], operation="bulk_insert", table_type=table_type, options=options)
    move_to("Asia/Tokyo")
    lakedex.write(path, pa.table({"id": [1], "at": [MARCH], "v": ["b"]}))
    assert keyed(path) == [(f"id:1,at:{text}", "b")]


def test_keys_in_an_unknown_zone_are_refused_until_it_is_named(path, move_to):
    rows = pa.table({"at": [MARCH, datetime(2024, 7, 1, 0, 0, 0, 120000, UTC)], "v": ["a", "a"]})
    lakedex.write(path, rows, key="at", options=AS_TEXT | {"lakedex.keygen.timezone": "America/New_York"})
    (path / ".hoodie/lakedex.properties").unlink()
    move_to("UTC")
    with refused(path, "2024-02-29 19:00:00.0", "lakedex.keygen.timezone", kind="unsupported"):
        lakedex.write(path, rows)
    assert lakedex.write(path, rows, options={"lakedex.keygen.timezone": "America/New_York"}).updated == 2
    assert keyed(path) == [("2024-02-29 19:00:00.0", "a"), ("2024-06-30 20:00:00.12", "a")]


def test_a_table_with_keys_in_two_forms_is_refused(path):
    rows = pa.table({"at": [MARCH, MARCH.replace(day=2)], "v": ["a", "a"]})
    lakedex.write(path, rows, key="at")
    (file,) = path.glob("*.parquet")
    mixed = pq.read_table(file).set_column(2, "_hoodie_record_key", [["1709251200000000", "2024-03-02 00:00:00.0"]])
    pq.write_table(mixed, file)
    with refused(path, "record keys", kind="unsupported"):
        lakedex.write(path, rows)


def numbers(kind, output, **more):
    return timed(timestamp_type=kind, output_dateformat=output, **more)


def strings(inputs, output, **more):
    return timed(timestamp_type="DATE_STRING", input_dateformat=inputs, output_dateformat=output, **more)


@pytest.mark.parametrize(
    ("value", "options", "partition"),
    [
        (1719793800, numbers("UNIX_TIMESTAMP", "yyyy/MM/dd/HH", timezone="Europe/Paris"), "2024/07/01/02"),
        (4118000400, numbers("UNIX_TIMESTAMP", "yyyy-MM-dd-HH", timezone="Europe/Paris"), "2100-06-30-03"),
        (-1, numbers("EPOCHMILLISECONDS", "yyMMdd'T'hhmmssSSa", timezone="GMT"), "691231T11595999PM"),
        (date(2021, 1, 3),
         numbers("SCALAR", "xxxx-'W'ww-e_EEE_MMMM_D", timestamp_scalar_time_unit="days", timezone="UTC"),
         "2020-W53-7_Sun_January_3"),
        ("2024-03-01T23:30:00.5-01:00", strings("yyyy-MM-dd,yyyy-MM-dd'T'HH:mm:ss.SSSZ", "yyyyMMddHH"), "2024030123"),
        ("2024-03-01T23:30:00Z", strings("yyyy-MM-dd'T'HH:mm:ssZ", "yyyyMMdd", output_timezone="GMT+8:00"), "20240302"),
        ("20240301", strings("yyyyMMdd", "MM-dd_HH", input_timezone="Asia/Kolkata", output_timezone="UTC"), "02-29_18"),
        ("1 mar 24 12:05 am", strings("d MMM yy h:mm a", "yyyy-MM-dd-HH"), "2024-03-01-00"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("version", [6, 9])
def test_the_timestamp_generator(path, version, value, options, partition):
    rows = pa.table({"id": [1], "at": [value]})
    lakedex.write(path, rows, key="id", partition_by="at", options=options | {VERSION: version})
    assert lakedex.write(path, rows).updated == 1
    assert read_rows(path, "_hoodie_partition_path", "at") == [(partition, value)]


@pytest.mark.parametrize(
    ("value", "options", "words"),
    [
        ("2024-02-30", strings("yyyy-MM-dd", "yyyy"), ["row 1", "2024-02-30"]),
        ("2024-02-03 x", strings("yyyy-MM-dd", "yyyy"), ["row 1", "yyyy-MM-dd"]),
        (1, strings("yyyy-MM-dd", "yyyy"), ["'at'", "a string"]),
        (1, numbers("UNIX_TIMESTAMP", "yyyy", timezone="Mars/Olympus"), ["Mars/Olympus"]),
        (1, timed(timestamp_type="UNIX_TIMESTAMP"), ["output.dateformat"]),
        (1, numbers("SOON", "yyyy"), ["SOON"]),
    ],
)
def test_what_names_no_partition_is_refused(path, value, options, words):
    with refused(path, *words):
        lakedex.write(path, pa.table({"id": [1], "at": [value]}), key="id", partition_by="at", options=options)


def test_a_generator_with_no_zone_goes_on_in_that_of_the_stored_partitions(path, move_to):
    move_to("UTC")
    rows = pa.table({"id": [1], "at": [1719793800]})
    lakedex.write(path, rows, key="id", partition_by="at", options=numbers("UNIX_TIMESTAMP", "yyyy-MM-dd"))
    move_to("America/New_York")
    assert lakedex.write(path, rows).updated == 1


def test_the_kind_of_time_that_version_6_omits_is_found_from_the_rows(golden):
    table = lakedex.open(golden("v6_cow_all_types") / "table")
    rows = table.scan().to_arrow()
    assert table.upsert(rows).updated == len(rows)


@pytest.mark.parametrize("version", [6, 8, 9])
def test_the_custom_generator(path, table_type, version):
    options = numbers("UNIX_TIMESTAMP", "yyyy/MM", timezone="UTC") | {
        GENERATOR: "CUSTOM",
        VERSION: version,
        "hoodie.datasource.write.hive_style_partitioning": True,
    }
    rows = pa.table({"id": [1], "shop": [7], "at": [1719793800]})
    layout = {"key": "id", "partition_by": ["shop:SIMPLE", "at:TIMESTAMP"], "table_type": table_type}
    lakedex.write(path, rows, options=options, **layout)
    assert lakedex.write(path, rows).updated == lakedex.write(path, rows, options=options, **layout).updated == 1
    assert read_rows(path, "_hoodie_record_key", "_hoodie_partition_path") == [("1", "shop=7/at=2024/07")]


def test_times_that_the_table_does_not_record_are_asked_for(path):
    options = numbers("UNIX_TIMESTAMP", "yyyy", timezone="UTC") | {GENERATOR: "CUSTOM", VERSION: 6}
    rows = pa.table({"id": [1], "at": [1719793800]})
    lakedex.write(path, rows, key="id", partition_by="at:TIMESTAMP", options=options)
    file = path / ".hoodie/hoodie.properties"  # As Hudi 0.15 leaves it.
    file.write_text("".join(line for line in file.read_text().splitlines(True) if "timebased" not in line))
    for wrong in ({}, options | {"hoodie.keygen.timebased.output.dateformat": "yy"}):
        with refused(path, "output.dateformat"):
            lakedex.write(path, rows, options=wrong)
    assert lakedex.write(path, rows, options=options).updated == 1


def test_a_partial_update_finds_its_row_under_another_time(path, table_type):
    rows = pa.table({"id": [1], "at": [1719793800], "a": ["a"], "b": [1]})
    options = numbers("UNIX_TIMESTAMP", "yyyy", timezone="UTC")
    lakedex.write(path, rows, key="id", partition_by="at", table_type=table_type, options=options)
    lakedex.write(path, pa.table({"id": [1], "at": [1719793801], "b": [2]}), partial=True)
    assert read_rows(path, "id", "a", "b") == [(1, "a", 2)]


def test_generated_keys(path, table_type):
    rows = pa.table({"n": [1, 2], "v": ["a", "a"]})
    lakedex.write(path, rows, operation="insert", table_type=table_type, partition_by="n")
    table = lakedex.open(path)
    assert table.upsert(rows).inserted == 2
    assert len({key for key, _ in keyed(path)}) == 4

    one = table.scan(where="n = 1", meta=True).to_arrow()[:1]
    assert table.upsert(one.set_column(one.column_names.index("v"), "v", [["b"]])).updated == 1
    assert table.delete(where="n = 2").deleted == 2
    assert read_rows(path) == [(1, "a"), (1, "b")]
    with refused(path, "_hoodie_record_key"):
        table.delete(rows)


@pytest.mark.parametrize("index", ["simple", "global_bloom", "bucket", "record"])
@pytest.mark.parametrize("key", [["id"], ["id", "day"]], ids="+".join)
def test_a_table_without_meta_fields(path, table_type, index, key):
    def rows(ids, value):
        return pa.table({"id": ids, "day": [date(2024, 3, 1)] * len(ids), "v": [value] * len(ids)})

    options = NO_META_FIELDS | ({"hoodie.bucket.index.num.buckets": 2} if index == "bucket" else {})
    lakedex.write(path, rows([1, 2, 3], "a"), key=key, table_type=table_type, index=index, options=options)
    table = lakedex.open(path)
    commit = table.upsert(rows([2, 4], "b"))
    assert (commit.updated, commit.inserted, table.delete(rows([1], "")).deleted) == (1, 1, 1)
    for _ in range(2):
        assert read_rows(path, "id", "v", "_hoodie_record_key") == [(2, "b", None), (3, "a", None), (4, "b", None)]
        assert read_rows(path, "v", where="id = 4") == [("b",)]
        assert table.check().problems == []
        table.compact()
