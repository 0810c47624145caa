"""Each refusal names its cause, and leaves the folder as it was."""

import pickle

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused

LAYOUT = {"key": "id", "precombine": "ts", "partition_by": "city"}


def trips(**changes):
    columns = {"id": ["a", "b"], "ts": [1, 2], "city": ["x", "y"], "fare": [1.5, 2.5]} | changes
    return pa.table({name: values for name, values in columns.items() if values is not None})


@pytest.fixture(params=["new", "existing"])
def either(request, path):
    if request.param == "existing":
        lakedex.write(path, trips(), **LAYOUT)
    return path


@pytest.fixture
def existing(path):
    lakedex.write(path, trips(), **LAYOUT)
    return path


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (trips(id=None), ["key", "'id'", "missing"]),
        (trips(ts=None), ["precombine", "'ts'", "missing"]),
        (trips(city=None), ["partition", "'city'", "missing"]),
        (trips(id=["a", None]), ["'id'", "row 2"]),
        (trips(id=["a", ""]), ["'id'", "row 2"]),
        (trips(ts=[1, None]), ["'ts'", "row 2", "key b"]),
        (trips(city=["x", "../outside"]), ["../outside"]),
        (trips(city=["x", ".hoodie"]), [".hoodie"]),
        (trips(city=["x", "y" * 300]), ["row 2", "'city'"]),
        (trips().append_column("fare", [[1.0, 2.0]]), ["'fare'"]),
        (trips(fare=None).append_column("id", [["c", "d"]]), ["'id'"]),
        ({"id": ["a"]}, ["dict", "__arrow_c_stream__"]),
        (None, ["NoneType"]),
        (pa.chunked_array([[1]]), ["record batches"]),
    ],
)
def test_bad_rows(either, rows, words):
    with refused(either.parent, *words):
        lakedex.write(either, rows, **LAYOUT)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (trips(fare=["1.5", "2.5"]), ["'fare'", "string", "double"]),
        (trips(id=[1, 2]), ["'id'", "int64", "string"]),
        (trips(fare=None), ["'fare'"]),
        (trips(fare=None, fares=[1.0, 2.0]), ["'fares'", "Did you mean 'fares'"]),
    ],
)
def test_rows_that_do_not_fit_the_table(existing, rows, words):
    with refused(existing, *words):
        lakedex.open(existing).upsert(rows)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"operation": "merge"}, ["'merge'", "upsert"]),
        ({"index": "blom"}, ["'blom'", "Did you mean 'bloom'"]),
        ({"table_type": "heap"}, ["HEAP"]),
        ({"options": {"hoodie.parquet.max.filesize": 1}}, ["Did you mean 'hoodie.parquet.max.file.size'"]),
        ({"options": {"hoodie.parquet.max.file.size": "big"}}, ["hoodie.parquet.max.file.size", "big"]),
        ({"options": {"lakedex.splice": "maybe"}}, ["lakedex.splice", "maybe"]),
        ({"options": {"lakedex.splice": None}}, ["lakedex.splice", "None"]),
        ({"options": {"hoodie.datasource.write.recordkey.field": "ts"}}, ["recordkey", "twice"]),
        ({"key": [1]}, ["key", "column name"]),
    ],
)
def test_bad_options(either, arguments, words):
    with refused(either, *words):
        lakedex.write(either, trips(), **LAYOUT | arguments)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"key": "ts"}, ["id", "ts"]),
        ({"precombine": "fare"}, ["ts", "fare"]),
        ({"partition_by": "id"}, ["city", "id"]),
        ({"table_type": "mor"}, ["COPY_ON_WRITE", "MERGE_ON_READ"]),
        ({"options": {"hoodie.datasource.write.hive_style_partitioning": True}}, ["hive_style_partitioning"]),
    ],
)
def test_options_that_contradict_the_table(existing, arguments, words):
    with refused(existing, *words):
        lakedex.write(existing, trips(), **arguments)


def test_a_new_table_needs_a_key(path):
    with refused(path, "key"):
        lakedex.write(path, trips())


def test_a_column_name_that_avro_lacks(path):
    with refused(path, "'trip fare'", "Rename"):
        lakedex.write(path, trips(**{"trip fare": [1, 2]}), key="id")


def test_a_folder_that_is_no_table(path):
    with refused(path, str(path), kind="not_found"):
        lakedex.open(path)
    path.mkdir()
    (path / "notes.txt").write_text("mine")
    with refused(path, str(path)):
        lakedex.write(path, trips(), key="id")
    with refused(path, "notes.txt"):
        lakedex.write(path / "notes.txt", trips(), key="id")


def test_a_feature_not_yet_handled(existing):
    with (existing / ".hoodie/hoodie.properties").open("a") as properties:
        properties.write("hoodie.bootstrap.base.path=elsewhere\n")
    with refused(existing, "hoodie.bootstrap.base.path", kind="unsupported"):
        lakedex.write(existing, trips())


def test_a_stream_that_fails_midway(either):
    def batches():
        yield from trips().to_batches()
        raise RuntimeError("the source is gone")

    with refused(either, "the source is gone"):
        lakedex.write(either, pa.RecordBatchReader.from_batches(trips().schema, batches()), **LAYOUT)


def test_a_damaged_base_file(existing):
    file = next((existing / "x").glob("*.parquet"))
    file.write_bytes(file.read_bytes()[:-4] + b"oops")
    with refused(existing, file.name, kind="corrupt"):
        lakedex.write(existing, trips())


def test_a_timeline_that_has_lost_the_schema(existing):
    next(existing.glob(".hoodie/timeline/*_*.commit")).write_bytes(b"{}")
    with refused(existing, "schema", kind="corrupt"):
        lakedex.write(existing, trips())


def test_an_option_that_only_tunes_spark_warns_at_the_call(existing):
    with pytest.warns(UserWarning, match="hoodie.upsert.shuffle.parallelism") as caught:
        lakedex.write(existing, trips(fare=[3.0, 4.0]), options={"hoodie.upsert.shuffle.parallelism": 4})
    assert caught[0].filename == __file__
    assert read_rows(existing, "fare") == [(3.0,), (4.0,)]


def test_an_error_crosses_processes(path):
    with pytest.raises(lakedex.Error) as caught:
        lakedex.open(path)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.kind, str(copy)) == ("not_found", str(caught.value))
