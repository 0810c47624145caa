"""Runs the examples in the README and in docs/.

An example on a reference page runs alone, in a folder that holds the files and tables that the manual speaks of. The
examples of a walkthrough run in order in one empty folder, and each must print the `output` block that follows it.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

import lakedex

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WALKTHROUGHS = [ROOT / "README.md", ROOT / "docs/splicing.md", *sorted(ROOT.glob("docs/guides/*.md"))]
# What differs from one run to the next: times, instants, the ids of file groups, and sizes.
VARYING = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z|\b\d{17}\b|[\da-f]{8}-[\da-f-]{27}|[\d.]+ [kM]?B\b")
# What shows that an example needs more than the package, and so who runs it. `make` is what runs the tests.
NEEDS = {"s3://": "s3", "thrift://": "hive", "hbase": "hbase", "spark=spark": "spark", "lakedex.spark": "spark"}
NEEDS |= {"https://host/catalog": "rest", "make ": "make", "pip install": "make", "cmake ": "make"}


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    code: str
    output: str = ""

    def __str__(self):
        return f"{self.page}:{self.line}"

    @property
    def needs(self):
        if self.language in ("cpp", "cmake"):
            return "compiler"
        return next((need for sign, need in NEEDS.items() if sign in self.code), None)


def examples_in(page):
    found = []
    text = page.read_text()
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if block[1] == "output":
            found[-1] = replace(found[-1], output=block[2])
        elif block[1] not in ("", "text"):
            found.append(Example(page.name, text.count("\n", 0, block.start()) + 1, block[1], block[2]))
    return found


def examples(needing=None):
    """The examples that run alone. A walkthrough's example is among them only if it needs more than the package."""
    pages = [page for page in PAGES if needing or page not in WALKTHROUGHS]
    chosen = [example for page in pages for example in examples_in(page) if example.needs == needing]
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


def run_shell(code, folder, stderr=subprocess.PIPE):
    stand_ins = """
        produce-rows() { cat rows.jsonl; }
        consume-topic() { echo '{"op": "c", "after": {"id": 3, "price": 1.5}}'; }
    """
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(folder)}
    command = ["bash", "-euo", "pipefail", "-c", stand_ins + code]
    streams = {"input": "", "stdout": subprocess.PIPE, "stderr": stderr}
    result = subprocess.run(command, cwd=folder, env=environment, text=True, check=False, **streams)
    assert result.returncode == 0, result.stderr or result.stdout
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


def stable_lines(output):
    """The lines in no order, since a scan gives its rows in none."""
    return Counter(" ".join(VARYING.sub("*", line).split()) for line in output.splitlines() if line.strip())


def run_walkthrough(page, folder):
    """In an `output` block, a line of three dots stands for any lines that are left out."""
    names = {}
    for example in examples_in(page):
        if example.needs:
            continue
        if example.language == "sh":
            printed = run_shell(f"CLONE='{ROOT}'\n{example.code}", folder, stderr=subprocess.STDOUT)
        else:
            assert example.language == "python"
            with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as stdout:
                exec(example.code, names)
            printed = stdout.getvalue()
        shown, real = stable_lines(example.output), stable_lines(printed)
        is_cut = shown.pop("...", 0) > 0
        assert shown <= real if is_cut else shown == real, f"{example} printed:\n{printed}"
