"""What helps a newcomer: examples, suggestions, completion, progress and docstrings."""

import inspect
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import lakedex
from support.manual import furnish, run_shell

COMMAND = Path(sys.executable).with_name("lakedex")


def completions(line):
    environment = os.environ | {"COMP_LINE": line}
    return subprocess.check_output([COMMAND, "completion", "--answer"], env=environment, text=True).split()


def commands(line="lakedex"):
    return [line, *(below for word in completions(f"{line} ") for below in commands(f"{line} {word}"))]


@pytest.mark.parametrize("command", commands())
def test_the_example_in_the_help_runs(cli, tmp_path, command):
    example = re.search(r"Example:\s+(.*)", cli(*command.split()[1:], "--help").stdout)[1]
    assert example.startswith(command)
    table = furnish(tmp_path)["table"]
    for column in ("rider", "driver"):
        table.create_index(f"by_{column}", column)
    table.drop_index("by_driver")
    instant = table.savepoint().instant
    table.upsert(tmp_path / "changes.csv")
    run_shell(re.sub(r"\d{17}", instant, example), tmp_path)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("wirte t", "write"),
        ("index craete t", "create"),
        ("read t --colums a", "--columns"),
        ("read t --wher=a", "--where"),
    ],
)
def test_a_mistyped_word_gets_a_suggestion(cli, words, meant):
    assert f"Did you mean '{meant}'?" in cli(*words.split(), code=2).stderr


def test_bash_completes_commands_and_flags(tmp_path):
    assert "lakedex completion --answer" in run_shell(
        'eval "$(lakedex completion bash)"; complete -p lakedex', tmp_path
    )
    assert completions("lakedex index re") == ["refresh", "restore"]
    assert completions("lakedex write trips --pre") == ["--precombine"]
    assert completions("lakedex read tr") == []


def on_terminal(*command, **environment):
    """What the command writes to standard error."""
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"} | environment
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # The terminal has closed.
            os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


SLOW_ROWS = """
import sys, time, lakedex, pyarrow as pa
def batches():
    for i in range(8):
        time.sleep(0.1)
        yield pa.record_batch({"id": [i]})
rows = pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), batches())
lakedex.write(sys.argv[1], rows, key="id", options={"lakedex.spill.bytes": 1})
"""


def test_long_work_shows_progress_on_a_terminal_alone(path):
    command = [sys.executable, "-c", SLOW_ROWS, path]
    shown = on_terminal(*command)
    assert "rows: " in shown
    assert shown.endswith("\r\x1b[K")
    assert on_terminal(*command, LAKEDEX_PROGRESS="0") == ""
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""


def test_everything_public_has_a_docstring():
    public = {name: getattr(lakedex, name) for name in lakedex.__all__ if not name.startswith("_")}
    for kind in (lakedex.Table, lakedex.Scan, lakedex.Connection):
        for base in (base for base in kind.__mro__ if base.__module__.startswith("lakedex")):
            public |= {f"{kind.__name__}.{name}": member for name, member in vars(base).items() if name[0] != "_"}
    assert [name for name, member in public.items() if not inspect.getdoc(member)] == []


def test_objects_say_what_they_are(db, path):
    commit = lakedex.write(path, pa.table({"id": [1], "fare": [2.5]}), key="id")
    table = lakedex.open(path)
    assert repr(table) == f"lakedex.open('{path}')"
    assert repr(table.scan()) == "<lakedex.Scan of id, fare>"
    assert "warehouse" in repr(db)
    assert "inserted=1" in repr(commit)
