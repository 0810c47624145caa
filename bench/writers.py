"""The engines that the write suites time. Each keeps the row with the higher `ts` for an `id`."""

import subprocess
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

import lakedex


class Writer(Protocol):
    def load(self, source: Path, table: Path) -> object: ...
    def upsert(self, source: Path, table: Path) -> object: ...
    def read(self, table: Path) -> pa.Table: ...


class Lakedex:
    def __init__(
        self,
        options: dict[str, str],
        table_type: str | None = None,
        index: str | None = None,
        format: str | None = None,
        *,
        storage: dict[str, str] | None = None,
    ) -> None:
        # Hudi's default of 256 buckets a partition is meant for tables a hundred times this size.
        buckets = {"hoodie.bucket.index.num.buckets": "2"} if index and "bucket" in index else {}
        self.settings: dict[str, Any] = {
            "format": format,
            "table_type": table_type,
            "index": index,
            "options": buckets | options,
            "storage_options": storage,
        }

    def load(self, source: Path, table: Path | str) -> lakedex.Commit:
        rows = pq.read_table(source)
        layout: dict[str, Any] = {"key": "id", "precombine": "ts", "partition_by": "day"}
        return lakedex.write(table, rows, **layout, **self.settings)

    def upsert(self, source: Path, table: Path | str) -> lakedex.Commit:
        return lakedex.write(table, pq.read_table(source), **self.settings)

    def delete(self, source: Path, table: Path | str) -> lakedex.Commit:
        return lakedex.write(table, pq.read_table(source), operation="delete", **self.settings)

    def read(self, table: Path | str) -> pa.Table:
        return self.open(table).scan().to_arrow()

    def open(self, table: Path | str) -> lakedex.Table:
        return lakedex.open(table, storage_options=self.settings["storage_options"])


class DeltaRs:
    """Copy-on-write. The merge is told which partitions the batch touches."""

    def __init__(self, codec: str | None = None, *, storage: dict[str, str] | None = None) -> None:
        import deltalake

        self.delta = deltalake
        self.storage = storage
        self.files = deltalake.WriterProperties(compression=codec.upper()) if codec else None

    def load(self, source: Path, table: Path | str) -> None:
        self.delta.write_deltalake(
            table,
            pq.read_table(source),
            partition_by=["day"],
            writer_properties=self.files,
            storage_options=self.storage,
        )

    def merge(self, source: Path, table: Path | str) -> Any:
        batch = pq.read_table(source)
        days = ",".join(repr(day) for day in batch["day"].unique().to_pylist())
        condition = f"t.day IN ({days}) AND t.day = s.day AND t.id = s.id"
        return self.open(table).merge(batch, condition, "s", "t", writer_properties=self.files)

    def upsert(self, source: Path, table: Path | str) -> None:
        self.merge(source, table).when_matched_update_all("s.ts >= t.ts").when_not_matched_insert_all().execute()

    def delete(self, source: Path, table: Path | str) -> None:
        self.merge(source, table).when_matched_delete().execute()

    def read(self, table: Path | str) -> pa.Table:
        return self.open(table).to_pyarrow_table()

    def open(self, table: Path | str) -> Any:
        return self.delta.DeltaTable(table, storage_options=self.storage)


class Lance:
    """Merge-on-read, with a B-tree on the key: marks old rows deleted and appends the new ones."""

    def __init__(self) -> None:
        import lance

        self.lance = lance

    def load(self, source: Path, table: Path) -> None:
        self.lance.write_dataset(pq.read_table(source), table).create_scalar_index("id", "BTREE")

    def upsert(self, source: Path, table: Path) -> None:
        merge = self.lance.dataset(table).merge_insert("id").when_matched_update_all("source.ts >= target.ts")
        merge.when_not_matched_insert_all().execute(pq.read_table(source))

    def read(self, table: Path) -> pa.Table:
        return self.lance.dataset(table).to_table()


class HudiRs:
    """Its Python package does not write, so this runs the program in hudi_rs/, which needs cargo and protoc."""

    def __init__(self, table_type: str = "cow") -> None:
        self.table_type = table_type.upper()
        manifest, out = Path(__file__).with_name("hudi_rs") / "Cargo.toml", Path("build/hudi_rs").resolve()
        subprocess.run(
            ["cargo", "build", "-q", "--release", "--manifest-path", manifest, "--target-dir", out], check=True
        )
        self.program = out / "release/hudi-rs-peer"

    def load(self, source: Path, table: Path) -> None:
        subprocess.run([self.program, "load", self.table_type, table, source], check=True)

    def upsert(self, source: Path, table: Path) -> None:
        subprocess.run([self.program, "upsert", self.table_type, table, source], check=True)

    def read(self, table: Path) -> pa.Table:
        return lakedex.open(table).scan().to_arrow()


class PyIceberg:
    """Copy-on-write. It has no precombine, which the workload does not need."""

    def open_catalog(self, table: Path) -> Any:
        from pyiceberg.catalog.sql import SqlCatalog

        return SqlCatalog("c", uri=f"sqlite:///{table}/c.db", warehouse=f"file://{table}")

    def load(self, source: Path, table: Path) -> None:
        table.mkdir()
        rows, catalog = pq.read_table(source), self.open_catalog(table)
        catalog.create_namespace("n")
        created = catalog.create_table("n.t", rows.schema)
        with created.update_spec() as spec:
            spec.add_identity("day")
        created.append(rows)

    def upsert(self, source: Path, table: Path) -> None:
        self.open_catalog(table).load_table("n.t").upsert(pq.read_table(source), join_cols=["id"])

    def read(self, table: Path) -> pa.Table:
        return self.open_catalog(table).load_table("n.t").scan().to_arrow()


def make_writer(name: str, options: dict[str, str]) -> Writer:
    """`name` is a peer's or "lakedex", or as in "hudi-rs:mor", "lakedex:mor:record" or "lakedex:mor:key:delta"."""
    engine, *variant = name.split(":")
    if engine == "lakedex":
        return Lakedex(options, *variant)
    peers: dict[str, type[Writer]] = {"delta-rs": DeltaRs, "hudi-rs": HudiRs, "lance": Lance, "pyiceberg": PyIceberg}
    return peers[engine](*variant)
