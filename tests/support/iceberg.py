"""What the tests of writing Iceberg tables share."""

import json
from pathlib import Path

import pyarrow as pa
from pyiceberg.table import StaticTable

import lakedex
from support import assert_same_rows

GOLDEN = sorted(file.name.partition(".")[0] for file in (Path(__file__).parents[1] / "data/iceberg").glob("*.tar.gz"))
NO_RETENTION = {"history.expire.max-snapshot-age-ms": "0"}
# A table type, and a format version.
KINDS = [("cow", 2), ("mor", 2), ("cow", 3), ("mor", 3)]


def create(path, rows, kind=("cow", 2), options=None, **arguments):
    options = {"format-version": kind[1]} | (options or {})
    return lakedex.write(path, rows, format="iceberg", table_type=kind[0], options=options, **arguments)


def metadata_file(path):
    return next(Path(path, "metadata").glob(f"v{Path(path, 'metadata/version-hint.text').read_text()}.*json"))


def edit_metadata(path, change):
    """As another engine's commit would."""
    file = metadata_file(path)
    metadata, version = json.loads(file.read_text()), int(file.name[1:].partition(".")[0]) + 1
    change(metadata)
    file.with_name(f"v{version}.metadata.json").write_text(json.dumps(metadata))
    file.with_name("version-hint.text").write_text(str(version))


def by_pyiceberg(path):
    return StaticTable.from_metadata(str(metadata_file(path)))


def assert_all_read(path, want):
    """lakedex and PyIceberg read these rows."""
    assert_same_rows(lakedex.open(path).scan().to_arrow(), want)
    assert_same_rows(by_pyiceberg(path).scan().to_arrow(), want)


def numbered(ids, value="a"):
    ids = list(ids)
    columns = {"id": ids, "part": [i % 2 for i in ids], "value": [value] * len(ids)}
    return pa.table(columns, pa.schema({"id": pa.int64(), "part": pa.int64(), "value": pa.string()}))
