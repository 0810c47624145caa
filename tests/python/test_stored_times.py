"""Dates, times and durations as other writers store them: the legacy calendar, INT96 and ORC."""

import datetime
import random

import duckdb
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import read_rows, refused
from support.parquet import write_with_bloom_filters

DAY = datetime.date
LEGACY = {"org.apache.spark.version": "3.5.1", "org.apache.spark.legacyDateTime": ""}
# What java.sql.Date counts from 1970 for each day.
JULIAN_DAYS = {DAY(1, 1, 1): -719164, DAY(1000, 1, 1): -354280, DAY(1582, 10, 4): -141428, DAY(1582, 10, 15): -141427}
END_OF_TIME = datetime.datetime(9999, 12, 31, 23, 59, 59, 999999)


def put(file, columns, metadata=None, **settings):
    file.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(columns, metadata=metadata), file, **settings)


def column(path, name, **scan):
    return lakedex.open(path).scan([name], **scan).to_arrow()[name]


@pytest.mark.parametrize("marks", [LEGACY, {"org.apache.spark.version": "2.4.8"}])
def test_legacy_dates_are_converted(path, tmp_path, marks):
    days = pa.array(JULIAN_DAYS.values(), pa.date32())
    nested = pa.ListArray.from_arrays(range(5), days)
    put(path / "a.parquet", {"id": range(4), "day": days, "days": nested}, marks, row_group_size=1)
    want = [(i, day, [day]) for i, day in enumerate(JULIAN_DAYS)]
    assert read_rows(path) == want
    for i, day in enumerate(JULIAN_DAYS):
        assert read_rows(path, "id", where=f"day = DATE '{day}'") == [(i,)]
    lakedex.write(tmp_path / "copy", path / "a.parquet", key="id")
    assert read_rows(tmp_path / "copy") == want


def test_other_files_of_spark_are_not(path):
    put(path / "a.parquet", {"day": [DAY(1, 1, 1)]}, {"org.apache.spark.version": "3.5.1"})
    assert read_rows(path) == [(DAY(1, 1, 1),)]


def test_legacy_times_keep_the_writers_clock(path):
    # Java puts Los Angeles at -8:00 in 1880, when its offset was -7:52:58.
    seconds = int(datetime.datetime(1880, 1, 1, tzinfo=datetime.UTC).timestamp())
    stored = pa.array([(seconds + 422) * 10**6 + 5])
    columns = {"at": stored.cast(pa.timestamp("us", "UTC")), "local": stored.cast(pa.timestamp("us"))}
    put(path / "a.parquet", columns, LEGACY | {"org.apache.spark.timeZone": "America/Los_Angeles"})
    assert column(path, "at", where="at < '1880-01-01 00:00:01'").cast("int64").to_pylist() == [seconds * 10**6 + 5]
    assert column(path, "local").cast("int64").to_pylist() == stored.to_pylist()


@pytest.mark.parametrize(("day", "splices"), [(DAY(1000, 1, 1), 1), (DAY(1582, 10, 10), 0)])
def test_an_upsert_keeps_one_calendar_in_a_file(path, day, splices):
    first = {"id": range(100), "day": pa.array([JULIAN_DAYS[DAY(1, 1, 1)]] * 100, pa.date32()), "name": ["n"] * 100}
    lakedex.write(path, pa.table(first), key="id")
    (old,) = path.glob("*.parquet")
    write_with_bloom_filters(pq.read_table(old).replace_schema_metadata(LEGACY), old, {"name": True})

    commit = lakedex.open(path).upsert(pa.table({"id": [1], "day": [day], "name": ["n"]}))
    assert commit.files_spliced == splices
    assert read_rows(path, "day", where="id < 2") == [(DAY(1, 1, 1),), (day,)]
    (new,) = set(path.glob("*.parquet")) - {old}
    assert (b"org.apache.spark.legacyDateTime" in pq.read_metadata(new).metadata) == splices
    assert pq.read_metadata(new).metadata[b"org.apache.spark.version"] >= b"3.1"
    stored = pq.read_table(new)["day"][1]
    assert stored.value == JULIAN_DAYS[day] if splices else stored.as_py() == day
    if splices:
        probe = "SELECT bloom_filter_excludes FROM parquet_bloom_probe(?, 'name', ?)"
        assert [duckdb.execute(probe, [str(new), name]).fetchall() for name in "nx"] == [[(False,)], [(True,)]]


def put_int96(file, times, unit):
    times = pa.array(times, pa.timestamp(unit))
    columns = {"id": range(len(times)), "at": times, "ats": pa.ListArray.from_arrays(range(len(times) + 1), times)}
    put(file, columns, use_deprecated_int96_timestamps=True, store_schema=False)


def test_int96_keeps_its_range(path, tmp_path):
    times = [datetime.datetime(1, 1, 1), None, END_OF_TIME]
    put_int96(path / "a.parquet", times, "us")
    lakedex.write(tmp_path / "copy", path / "a.parquet", key="id")
    assert read_rows(path) == read_rows(tmp_path / "copy") == [(i, time, [time]) for i, time in enumerate(times)]


def test_int96_keeps_its_digits(path, tmp_path):
    put_int96(path / "a.parquet", [1700000000123456789, -1], "ns")
    put_int96(path / "b.parquet", [5], "us")
    want = [1700000000123456789, -1, 5000]
    assert column(path, "at").cast("int64").to_pylist() == want
    assert column(path, "ats").cast(pa.list_(pa.int64())).to_pylist() == [[time] for time in want]
    with refused(tmp_path / "copy", "'at'", "nanoseconds", kind="unsupported"):
        lakedex.write(tmp_path / "copy", path / "a.parquet", key="id")
    put_int96(path / "c.parquet", [END_OF_TIME], "us")
    with refused(path, "c.parquet", "'at'", "2262", kind="unsupported"):
        column(path, "at")
    assert len(column(path, "id")) == 4


def test_late_nanoseconds_are_never_cut(path):
    put_int96(path / "a.parquet", [*range(0, 300_000_000, 1000), 1], "ns")
    with refused(path, "guess_from=all", kind="unsupported"):
        column(path, "at")
    table = lakedex.open(path, options={"lakedex.files.guess_from": "all"})
    assert table.scan(["at"]).to_arrow()["at"][-1].value == 1


@pytest.mark.parametrize("file_version", ["0.11", "0.12"])
@pytest.mark.parametrize("compression", ["uncompressed", "zlib", "snappy", "lz4", "zstd"])
def test_orc_times_keep_their_range(path, compression, file_version):
    pick = random.Random(1)
    last = pa.scalar(END_OF_TIME).value
    micros = [last, None, -62135596800 * 10**6, *[7] * 5, *range(0, 10**9, 10**6), *(i**3 * 10**6 for i in range(600))]
    micros += [pick.randrange(-(10**16), last) for _ in range(2000)]
    micros += [*range(0, 1000, 3), *(i * i for i in range(900)), *range(999, 0, -7)]
    micros += [pick.randrange(1, 99) if pick.random() > 0.02 else 999_999 for _ in range(2000)]
    micros += [pick.randrange(100) * 10**6 if pick.random() > 0.02 else last for _ in range(2000)]
    rows = pa.table({"id": range(len(micros)), "at": pa.array(micros, pa.timestamp("us"))})
    rows = rows.append_column("utc", rows["at"].cast(pa.timestamp("us", "UTC")))
    rows = rows.append_column(
        "nested", pa.array([{"id": 1, "ats": [at, None]} if at else None for at in rows["at"].to_pylist()])
    )
    path.mkdir()
    pa.orc.write_table(rows, path / "a.orc", compression=compression, file_version=file_version)
    pa.orc.write_table(rows.slice(3, 1), path / "b.orc")
    assert lakedex.open(path).scan().to_arrow() == pa.concat_tables([rows, rows.slice(3, 1)])


def test_orc_times_keep_their_digits(tmp_path):
    rows = pa.table({"at": pa.array([1700000000123456789], pa.timestamp("ns"))})
    pa.orc.write_table(rows, tmp_path / "a.orc")
    assert lakedex.open(tmp_path).scan().to_arrow() == rows


def test_durations_keep_their_unit(path):
    waits = [datetime.timedelta(seconds=i) for i in (1, 2)]
    for wait, unit in zip(waits, ["s", "us"], strict=True):
        columns = {
            "wait": pa.array([wait], pa.duration(unit)),
            "waits": pa.array([[wait]], pa.list_(pa.duration(unit))),
        }
        put(path / f"{unit}.parquet", columns)
    assert read_rows(path) == [(wait, [wait]) for wait in waits]
    table = lakedex.open(path)
    table.create_index("i", ["wait"], kind="covering")
    where = pa.compute.field("wait") > pa.scalar(waits[0])
    for use_indexes in [False, "i"]:
        assert read_rows(path, "wait", where=where, use_indexes=use_indexes) == [(waits[1],)]
