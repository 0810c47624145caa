"""How many requests each operation on `trips` makes of S3. Each runs in a new process, and so with nothing cached."""

from collections.abc import Callable

import pyarrow.parquet as pq

import lakedex
from bench import s3
from bench.measure import Settings, in_new_process, print_table

TABLE = f"s3://{s3.BUCKET}/trips"
POINT = "rider = 'rider-1234'"

Operation = Callable[[lakedex.Table, Settings], object]
OPERATIONS: dict[str, Operation] = {
    "scan of two columns": lambda table, _: table.scan(["ts", "fare"]).to_arrow(),
    "point query, no index": lambda table, _: table.scan(["ts", "fare"], where=POINT).to_arrow(),
    "build a covering index": lambda table, _: table.create_index("by_rider", ["rider"], ["ts", "fare"]),
    "point query, covering index": lambda table, _: table.scan(["ts", "fare"], where=POINT).to_arrow(),
    "upsert of 100 rows": lambda table, settings: table.upsert(pq.read_table(settings.data / "trickle.parquet")),
}


def load(port: int, settings: Settings) -> None:
    rows = pq.read_table(settings.data / "base.parquet")
    lakedex.write(
        TABLE,
        rows,
        key="id",
        precombine="ts",
        partition_by="day",
        table_type="mor",
        index="bloom",
        storage_options=s3.storage_options(port),
    )


def run(name: str, port: int, settings: Settings) -> None:
    OPERATIONS[name](lakedex.open(TABLE, storage_options=s3.storage_options(port)), settings)


def run_requests(settings: Settings) -> None:
    lines = []
    with s3.seaweedfs(settings.work) as port, s3.Proxy(port) as proxy:
        in_new_process(load, port, settings)
        for name in OPERATIONS:
            proxy.requests.clear()
            in_new_process(run, name, proxy.port, settings)
            listings = sum("list-type" in request.path for request in proxy.requests)
            megabytes = sum(request.bytes_returned for request in proxy.requests) / 1e6
            lines.append(
                {
                    "operation": name,
                    "requests": str(len(proxy.requests)),
                    "of them listings": str(listings),
                    "MB fetched": f"{megabytes:.1f}",
                }
            )
    print_table("Requests to S3, with opening the table", lines)
