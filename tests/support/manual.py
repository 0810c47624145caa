"""Runs the examples in the README and in docs/, each in a folder of its own that holds what the manual speaks of."""

import contextlib
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import lakedex

ROOT = Path(__file__).parents[2]
# What shows that an example needs more than the package, and so who runs it. `make` is what runs the tests.
NEEDS = {"s3://": "s3", "thrift://": "hive", "hbase": "hbase", "spark=spark": "spark", "lakedex.spark": "spark"}
NEEDS |= {"https://host/catalog": "rest", "make ": "make", "pip install": "make", "cmake ": "make"}


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def needs(self):
        if self.language in ("cpp", "cmake"):
            return "compiler"
        return next((need for sign, need in NEEDS.items() if sign in self.code), None)


def examples(needing=None):
    found = []
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
            if block[1] not in ("", "text"):
                found.append(Example(page.name, text.count("\n", 0, block.start()) + 1, block[1], block[2]))
    chosen = [example for example in found if example.needs == needing]
    assert chosen, f"no example needs {needing}"
    return chosen


def trips(ids, ts):
    return pa.table(
        {
            "id": [f"t{i}" for i in ids],
            "ts": [ts] * len(ids),
            "day": [f"2026-01-0{i % 2 + 1}" for i in ids],
            "city": [["Oslo", "Lima", "Osaka"][i % 3] for i in ids],
            "rider": [f"rider-{i % 20}" for i in ids],
            "driver": list(ids),
            "fare": [i / 4 for i in ids],
        }
    )


def furnish(folder, has_table=True):
    """Writes the files and tables that examples name, and gives their variables."""
    rows = trips(range(100), 1)
    pq.write_table(rows, folder / "trips.parquet")
    for name in ("changes.csv", "monday.csv", "gone.csv"):
        pyarrow.csv.write_csv(trips(range(90, 110), 2), folder / name)
    subprocess.run("gzip < monday.csv > tuesday.csv.gz", shell=True, cwd=folder, check=True)
    rows.to_pandas().to_json(folder / "rows.jsonl", orient="records", lines=True)
    (folder / "batch-17.jsonl").write_text('{"id": 2, "price": 3.5}\n')
    (folder / "new-prices.csv").write_text("id,price\n1,4.5\n")
    lakedex.write(folder / "orders", pa.table({"id": [1], "price": [2.5]}), key="id")
    names = {"lakedex": lakedex, "pa": pa, "duckdb": duckdb, "polars": polars, "rows": rows, "keys": rows.slice(0, 2)}
    if has_table:
        commit = lakedex.write(folder / "trips", rows, key="id", precombine="ts", partition_by="day")
        names |= {"table": lakedex.open(folder / "trips"), "later": commit.instant}
    return names | {"spark_job_options": {"hoodie.datasource.write.recordkey.field": "id"}}


def run_shell(code, folder):
    stand_ins = """
        produce-rows() { cat rows.jsonl; }
        consume-topic() { echo '{"op": "c", "after": {"id": 3, "price": 1.5}}'; }
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    command = ["bash", "-euo", "pipefail", "-c", stand_ins + code]
    result = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_example(example, folder, replacing=(), **names):
    """`replacing` maps the addresses in the example to those of the test's own servers."""
    code = example.code
    for shown, real in dict(replacing).items():
        code = code.replace(shown, real)
    makes_table = example.language == "python" and re.search(r'write\(.*"trips".*key=', code)
    names |= furnish(folder, has_table=not makes_table)
    if example.language == "sh":
        run_shell(code, folder)
        return
    assert example.language == "python"
    printed = []
    with contextlib.chdir(folder):
        exec(code, names | {"print": lambda *values: printed.append(" ".join(map(str, values)))})
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert not promised or printed == promised
