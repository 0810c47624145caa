"""Upserts splice files from any writer, and give what the streaming rewrite gives, as Arrow and DuckDB read them.

tests/cpp/format/parquet/splice_test.cc does the same at the level of pages, and checks the page indexes.
"""

import os
import random
import shutil

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows
from support.parquet import pages_of
from support.types import COLUMNS

VALUES = {name: stored for name, (_, stored) in COLUMNS.items()}
VALUES |= {"many_numbers": pa.array(range(5000)), "many_words": pa.array([f"word {i * i}" for i in range(5000)])}


def by_pyarrow(rng, rows, file):
    pq.write_table(
        rows,
        file,
        compression=rng.choice(["none", "snappy", "gzip", "zstd", "lz4", "brotli"]),
        use_dictionary=rng.random() < 0.7,
        data_page_version=rng.choice(["1.0", "2.0"]),
        **pages_of(rng.choice([30, 10_000])),
        row_group_size=rng.choice([150, 10_000]),
        write_page_index=rng.random() < 0.5,
        store_decimal_as_integer=rng.random() < 0.5,
    )


def by_duckdb(rng, rows, file):
    settings = f"COMPRESSION {rng.choice(['snappy', 'zstd'])}, PARQUET_VERSION {rng.choice(['V1', 'V2'])}"
    duckdb.from_arrow(rows).query("source", f"COPY source TO '{file}' (FORMAT parquet, {settings})")


def by_polars(rng, rows, file):
    pl.from_arrow(rows).write_parquet(file, data_page_size=rng.choice([256, 1 << 20]), row_group_size=200)


WRITERS = {"lakedex": None, "pyarrow": by_pyarrow, "duckdb": by_duckdb, "polars": by_polars}


def random_rows(rng, names, ids):
    columns = {name: VALUES[name].take([rng.randrange(len(VALUES[name])) for _ in ids]) for name in names}
    return pa.table({"id": pa.array(ids, pa.int64())} | columns)


def current_file(path):
    (group,) = lakedex.open(path).files()
    return path / group.slices[-1].base.path


@pytest.mark.parametrize("seed", range(int(os.environ.get("LAKEDEX_SEEDS", "6"))))
@pytest.mark.parametrize("writer", WRITERS)
def test_splice_equals_rewrite(tmp_path, writer, seed):
    rng = random.Random(f"{writer} {seed}")
    names = [
        *rng.sample([name for name in COLUMNS if writer != "polars" or "map" not in name], 4),
        "many_numbers",
        "many_words",
    ]
    layout = {
        "lakedex.parquet.page.rows": rng.choice([16, 100]),
        "lakedex.parquet.row.group.rows": rng.choice([170, 9999]),
    }
    spliced, rewritten = tmp_path / "spliced", tmp_path / "rewritten"
    model = random_rows(rng, names, range(400))
    lakedex.write(spliced, model, key="id", options=layout)
    if WRITERS[writer]:
        WRITERS[writer](rng, pq.read_table(current_file(spliced)), current_file(spliced))
    shutil.copytree(spliced, rewritten)

    for step in range(1, 4):
        stored = rng.sample(model["id"].to_pylist(), rng.choice([1, 5, 80]))
        batch = random_rows(rng, names, [*stored, *range(1000 * step, 1000 * step + rng.choice([0, 3, 200]))])
        deletes = pa.array([i > 0 and rng.random() < 0.2 for i in range(len(batch))])
        model = model.filter(~pc.field("id").isin(stored))
        model = pa.concat_tables([model, batch.filter(pc.invert(deletes))])
        for path in (spliced, rewritten):
            options = layout | {"lakedex.splice": path == spliced}
            commit = lakedex.write(path, batch.append_column("_hoodie_is_deleted", deletes), options=options)
            assert commit.files_spliced == (path == spliced)
            file = current_file(path)
            assert_same_rows(pq.read_table(file), model)
            assert_same_rows(
                duckdb.read_parquet(str(file)).to_arrow_table().select(model.column_names).cast(model.schema), model
            )
            # DuckDB skips by statistics and by dictionaries, so a wrong one loses this row.
            word = batch["many_words"][0].as_py()
            found = duckdb.execute("SELECT id FROM read_parquet(?) WHERE many_words = ?", [str(file), word]).fetchall()
            assert (stored[0],) in found
        assert pq.read_table(current_file(spliced))["id"] == pq.read_table(current_file(rewritten))["id"]


def test_a_small_update_copies_nearly_every_byte_and_keeps_large_chunks_aligned(path):
    rng = random.Random(1)
    rows = pa.table(
        {"id": [f"{rng.getrandbits(128):x}" for _ in range(50_000)], "fare": [rng.random() for _ in range(50_000)]}
    )
    lakedex.write(path, rows, key="id")
    before = pq.read_metadata(current_file(path)).row_group(0)
    commit = lakedex.write(path, pa.table({"id": rows["id"][7:8], "fare": [-1.0]}))
    assert commit.bytes_copied > 0.8 * commit.bytes_written

    after = pq.read_metadata(current_file(path)).row_group(0)
    for key_column in (2, 5):
        assert (after.column(key_column).data_page_offset - before.column(key_column).data_page_offset) % 4096 == 0
    for read in (pq.read_table, pl.read_parquet, lambda file: duckdb.read_parquet(str(file)).to_arrow_table()):
        assert pa.table(read(current_file(path)))["id"].to_pylist() == rows["id"].to_pylist()


def test_repeated_updates_leave_no_heap_of_unused_values(path):
    def rows(ids, version):
        return pa.table({"id": ids, "label": [f"{version} {key % 50}" for key in ids]})

    def label_bytes():
        footer = pq.read_metadata(current_file(path))
        return footer.row_group(0).column(footer.num_columns - 1).total_uncompressed_size

    lakedex.write(path, rows(range(1000), 0), key="id")
    sizes = []
    for version in range(1, 41):
        lakedex.write(path, rows(range(50), version))
        sizes.append(label_bytes())
    assert max(sizes[20:]) < 1.25 * max(sizes[:20])


def test_repeated_inserts_leave_no_crumbs(path):
    for start in range(0, 300, 10):
        lakedex.write(
            path, pa.table({"id": range(start, start + 10)}), key="id", options={"lakedex.parquet.row.group.rows": 128}
        )
    footer = pq.read_metadata(current_file(path))
    assert [footer.row_group(i).num_rows for i in range(footer.num_row_groups)] == [128, 128, 44]
