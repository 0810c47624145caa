"""Stores a warehouse with the installed lakedex, as lakedex-VERSION.tar.gz in the current folder."""

import shutil
import tempfile
from pathlib import Path

import pyarrow as pa

import lakedex

NAME = f"lakedex-{lakedex.__version__}"
KINDS = ["covering", "zorder", "locator", "skipping", "compact", "bitmap"]
ARCHIVING = {"hoodie.keep.min.commits": 3, "hoodie.keep.max.commits": 4, "hoodie.clean.commits.retained": 2}


def event(operation, key, position):
    row = {"id": key, "v": position}
    source = {"connector": "postgresql", "db": "shop", "schema": "public", "table": "rows", "lsn": position}
    return {"op": operation, "before" if operation == "d" else "after": row, "source": source}


def store_mirrors(db):
    """In each format, a table with a ledger, a write index, a secondary index and a renamed column."""
    for format in ("hudi", "delta", "iceberg"):
        db.sql(f"""CREATE TABLE {format}_mirror (id BIGINT, v BIGINT, old BIGINT) USING {format}
            TBLPROPERTIES (primaryKey = 'id', type = 'mor')""")
        table = db.table(f"{format}_mirror")
        table.alter(rename={"old": "new"})
        batches = [[event("c", key, 1) for key in range(100)], *([event("d", key, 10)] for key in range(10))]
        for events in batches:
            lakedex.write(table.path, iter(events), input_format="debezium-json")
        table.create_index("by_v", "v")


with tempfile.TemporaryDirectory() as folder:
    db = lakedex.connect(Path(folder, NAME))
    for table_type, index in [("cow", "bloom"), ("mor", "record")]:
        db.sql(f"""CREATE TABLE {table_type} (id BIGINT, v BIGINT, part BIGINT) USING hudi PARTITIONED BY (part)
            TBLPROPERTIES (primaryKey = 'id', type = '{table_type}')""")
        table = db.table(table_type)
        rows = pa.table({"id": range(100), "v": range(100), "part": [0, 1] * 50})
        lakedex.write(table.path, rows, index=index, txn=("loader", 1))
        for key in range(8):  # The last of these is newer than the indexes.
            for kind in KINDS if key == 7 else []:
                table.create_index(kind, "v", kind=kind)
            lakedex.write(table.path, pa.table({"id": [key], "v": [-1], "part": [key % 2]}), options=ARCHIVING)
    store_mirrors(db)
    shutil.make_archive(NAME, "gztar", folder, NAME)
