"""`lakedex sql`, and syntax errors."""

import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import lakedex


@pytest.fixture
def shell(cli, tmp_path):
    return lambda *arguments, **more: cli("sql", "--warehouse", tmp_path / "warehouse", *arguments, **more)


def test_output_is_aligned_and_text_stays_text(shell):
    done = shell("-e", "SELECT * FROM (VALUES (1, '日本', [1]), (200, 'a' || chr(27), NULL)) t(id, name, items)")
    assert done.stdout.splitlines() == [" id  name   items", "  1  日本   [1]", "200  a\\x1b  NULL"]
    done = shell("--format", "jsonl", "-e", "SELECT 1.50 AS a, 'x;' AS `b c`")
    assert json.loads(done.stdout) == {"a": "1.50", "b c": "x;"}


def test_a_script_stops_at_its_first_error(shell, tmp_path):
    script = "-- it's a start;\nCREATE TABLE a (id INT);;\nSHOW TABLES; /* ; */ DROP TABLE b;\nCREATE TABLE c (id INT)"
    (tmp_path / "script.sql").write_text(script)
    done = shell("-f", tmp_path / "script.sql", code=1)
    assert (done.stdout.split(), done.stderr.startswith("error: there is no table default.b")) == (
        ["tab_name", "a"],
        True,
    )
    assert (
        shell(stdin="SET hive.exec.parallel=true; SHOW TABLES").stderr
        == "warning: hive.exec.parallel has no effect in lakedex\n"
    )
    assert "absent.sql" in shell("-f", "absent.sql", code=1).stderr
    shell("-e", "SELECT 1", "-f", "script.sql", code=2)


@pytest.mark.parametrize(
    ("sql", "place", "words"),
    [
        ("CREAT TABLE t", "line 1, column 1", ["CREATE TABLE", "SELECT", "found CREAT"]),
        ("SHOW TABLES;\nCREATE INDEX i\n  ON t (a)", "line 3, column 6", ["expected TABLE", "found t"]),
        ("CREATE INDEX i ON TABLE t (a) AS COMPACT", "line 1, column 34", ["a handler in quotes"]),
        ("CREATE INDEX i ON TABLE t (a) AS 'é' WITH DEFERED REBUILD", "line 1, column 43", ["DEFERRED REBUILD"]),
        ("CREATE INDEX i ON TABLE t (a b)", "line 1, column 30", ["','", "')'"]),
        ("DROP INDEX i", "line 1, column 13", ["expected ON", "the end"]),
        ("SELECT 'open", "line 1, column 8", ["closed"]),
        ("SELECT 'é',\n  (1 + 2 FROM t", "line 2, column 10", ["syntax error", "FROM"]),
        ("SELECT * FROM t WHERE", "line 1, column 17", ["syntax error", "WHERE"]),
        ("UPDATE t SET v = 1 +\nWHERE id = 1", "line 2, column 1", ["syntax error"]),
    ],
)
def test_a_syntax_error_says_where_and_what(db, sql, place, words):
    db.sql("CREATE TABLE t (id INT, v INT) USING hudi TBLPROPERTIES (primaryKey='id')")
    with pytest.raises(lakedex.Error) as caught:
        db.sql(sql)
    assert [word for word in [f"{place}:", *words] if word not in str(caught.value)] == [], str(caught.value)


@pytest.mark.parametrize(
    "values",
    ["1 -- a\r, 2", "1 /* a /* b */ , 2 -- */", "$$a;'b$$, $x$ $$ -- $x$", r"E'a\';b', e'c''\\', 3", "1.e2, .5, 1_000"],
)
def test_a_query_is_split_into_words_as_duckdb_splits_it(db, values):
    (row,) = zip(*db.sql(f"SELECT {values}").to_pydict().values(), strict=True)
    assert [row] == duckdb.sql(f"SELECT {values}").fetchall()


def test_an_unknown_option_is_not_set(db):
    with pytest.raises(lakedex.Error, match=r"hoodie\.foo"):
        db.sql("SET hoodie.foo=1")
    assert len(db.sql("SET")) == 0


def test_two_escapes_make_one_character(db):
    db.sql(r"SET hive.note='\u00e9\ud83d\ude00\101'")
    assert db.sql("SET hive.note")["value"].to_pylist() == ["é😀A"]


def converse(tmp_path, *lines):
    """Types each line at a prompt of a shell on a terminal, and gives all that it showed."""
    ours, theirs = pty.openpty()
    command = [Path(sys.executable).with_name("lakedex"), "sql"]
    environment = os.environ | {"LAKEDEX_HISTORY": str(tmp_path / "history"), "TERM": "dumb"}
    shown = b""
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stdin=theirs, stdout=theirs, stderr=theirs
    ) as process:
        for line in lines:
            fresh = b""
            while not fresh.endswith(b"> "):
                assert select.select([ours], [], [], 60)[0], shown + fresh
                fresh += os.read(ours, 4096)
            shown += fresh
            os.write(ours, line.encode() + b"\n")
        assert process.wait(60) == 0
    os.close(ours)
    os.close(theirs)
    return shown.decode()


def test_the_shell_has_history_timing_and_statements_of_many_lines(tmp_path):
    shown = converse(tmp_path, "SELECT nope;", "SELECT 6 *", "7 AS answer;", "quit")
    assert [words in shown for words in ("error: ", "...> ", "    42", "1 row (")] == [True] * 4
    assert "    42" in converse(tmp_path, "\x1b[A", "exit;")
