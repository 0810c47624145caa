"""Holds the installed `lakedex` package against tables that the real tools wrote.

    python conformance.py CHECK [--kinds KIND,KIND] ARCHIVE_OR_FOLDER...

read     every version of the table reads as its own writer read it
replay   Hudi: the same batches and options, written by lakedex, give the same rows after each step
resume   Hudi: upserting a Spark-written table's own rows into it finds every key and adds no row
indexed  with each kind of index, filters on every version return exactly the rows a plain filter does

Ends with 'N passed, N failed'; exits 1 if any failed.
"""

import argparse
import datetime
import json
import sys
import tarfile
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import lakedex

PLACEMENT = ("_hoodie_record_key", "_hoodie_partition_path")
NO_EFFECT = {"rollback", "schedule_compaction"}
SERVICES = {"compact", "clean", "cluster"}
KINDS = "covering,locator,skipping,compact,bitmap"


class Mismatch(Exception):
    pass


def plain(value):
    if isinstance(value, datetime.datetime) and value.tzinfo:
        return value.astimezone(datetime.timezone.utc).replace(tzinfo=None)
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], tuple):  # a map: order is free
        return sorted(((key, plain(item)) for key, item in value), key=repr)
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value


def data_columns(table):
    return [name for name in table.column_names if not name.startswith("_hoodie_") or name == "_hoodie_is_deleted"]


def compare(where, got, want, meta=()):
    names = data_columns(want) + [name for name in meta if name in want.column_names]
    if missing := [name for name in names if name not in got.column_names]:
        raise Mismatch(f"{where}: no column {missing}")
    got_rows, want_rows = (Counter(repr(plain(row)) for row in t.select(names).to_pylist()) for t in (got, want))
    if got_rows != want_rows:
        lacks, adds = list(want_rows - got_rows), list(got_rows - want_rows)
        raise Mismatch(f"{where}: {len(got)} rows for {len(want)}; lacks {lacks[:1]}, adds {adds[:1]}")


def expected(case, root, step):
    """The writer's own rows, less the partition columns where Hudi's releases disagree on them.

    Spark may take those from the folder name, which differs from the stored value under a timestamp key generator and
    when a global index keeps a moved row in place. `_hoodie_partition_path` is still compared.
    """
    rows, options = pq.read_table(root / step["expected"]), case.get("options", {})
    stays = any(name.endswith("update.partition.path") and value == "false" for name, value in options.items())
    if stays or "hoodie.keygen.timebased.timestamp.type" in options:
        return rows.drop_columns(options["hoodie.datasource.write.partitionpath.field"].split(","))
    return rows


def history(case, root):
    """Yields (as_of, rows) for the current state, then for each version that can still be read."""
    yield None, expected(case, root, case)
    steps = case.get("versions") or case["steps"]
    if case["format"] == "hudi" and any((root / "table/.hoodie").glob("**/*.clean")):
        steps = steps[-1:]
    for step in steps:
        as_of = step.get("version", step.get("instant"))
        if as_of is not None and step.get("expected") and step.get("time_travel", True):
            yield as_of, expected(case, root, step)


def read(case, root):
    table = lakedex.open(root / "table")
    for as_of, want in history(case, root):
        got = table.scan(as_of=as_of, meta=case["format"] == "hudi").to_arrow()
        compare(f"as of {as_of}", got, want, (*PLACEMENT, "_hoodie_commit_time"))


def writer_options(case):
    """The case's options, with the defaults of the release that wrote it spelled out."""
    if case["writer"].startswith("Hudi 0."):
        payload = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
        return {"hoodie.write.table.version": "6", "hoodie.datasource.write.payload.class": payload} | case["options"]
    if case["writer"].startswith("Hudi 1.0"):
        return {"hoodie.write.table.version": "8"} | case["options"]
    return dict(case["options"])


def replay(case, root):
    path = root / "replayed"
    for number, step in enumerate(case["steps"]):
        operation, options = step["operation"], writer_options(case) | step["options"]
        options["lakedex.deletes.retained.hours"] = 0  # Spark remembers none.
        if "quirk" in step:  # from here on, Spark's rows follow a fault or an accident of file layout
            break
        if step.get("unfinished") or operation in NO_EFFECT:
            continue
        if operation in SERVICES:
            getattr(lakedex.open(path, options=options), operation)()
        else:
            options["hoodie.datasource.write.operation"] = operation
            rows = pq.read_table(root / step["input"]) if step["input"] else lakedex.open(path).scan().to_arrow()[:0]
            lakedex.write(path, rows, options=options)
        got = lakedex.open(path).scan(meta=True).to_arrow()
        compare(f"step {number} ({operation})", got, expected(case, root, step), PLACEMENT)


def resume(case, root):
    want = expected(case, root, case)
    options = writer_options(case) | {"hoodie.datasource.write.operation": "upsert"}
    commit = lakedex.write(root / "table", lakedex.open(root / "table").scan().to_arrow(), options=options)
    if commit.instant is None:
        raise Mismatch("nothing was committed")
    compare("after the upsert", lakedex.open(root / "table").scan(meta=True).to_arrow(), want, PLACEMENT)


def filters(rows, column):
    values = sorted(set(rows[column].drop_null().to_pylist()))
    low, mid, high = values[0], values[len(values) // 2], values[-1]
    field = pc.field(column)
    return [field == mid, field.isin([low, high]), (field > low) & (field <= mid), field.is_null(), field != mid]


def indexed(case, root, kinds):
    versions = list(history(case, root))
    latest = versions[0][1]
    usable = [
        f.name
        for f in latest.select(data_columns(latest)).schema
        if (pa.types.is_integer(f.type) or pa.types.is_string(f.type)) and latest[f.name].null_count < len(latest)
    ]
    table = lakedex.open(root / "table")
    for number, kind in enumerate(kinds):
        column = usable[number % len(usable)]
        include = [name for name in data_columns(latest) if name != column] if kind == "covering" else []
        table.create_index("i", [column], include=include, kind=kind)
        for as_of, rows in versions:
            if column in rows.column_names and rows[column].type == latest[column].type:
                for where in filters(latest, column):
                    compare(
                        f"{kind}, {where}, as of {as_of}",
                        table.scan(where=where, as_of=as_of).to_arrow(),
                        rows.filter(where),
                    )
        if table.scan(where=filters(latest, column)[0], use_indexes=["i"]).explain().indexes != ["i"]:
            raise Mismatch(f"{kind}: the index was asked for and not used")
        table.drop_index("i", purge=True)


def main(name, places, kinds):
    check = {"read": read, "replay": replay, "resume": resume, "indexed": partial(indexed, kinds=kinds.split(","))}[
        name
    ]
    passed = failed = 0
    for archive in (a for p in places for a in (sorted(p.glob("*.tar.gz")) if p.is_dir() else [p])):
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(archive) as tar:
            tar.extractall(scratch, filter="data")
            root = next(Path(scratch).iterdir())
            case = json.loads((root / "case.json").read_text())
            if name in case.get("not_for", ()):
                continue
            try:
                check(case, root)
                passed += 1
            except Exception as error:
                failed += 1
                print(f"FAIL {root.name}: {type(error).__name__}: {error}"[:700])
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", choices=["read", "replay", "resume", "indexed"])
    parser.add_argument("--kinds", default=KINDS)
    parser.add_argument("places", nargs="+", type=Path)
    sys.exit(main(**vars(parser.parse_intermixed_args())))
