"""`lakedex sql` and `lakedex update`. The native command has checked the flags, and passes them by position."""

import contextlib
import dataclasses
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from lakedex import _native
from lakedex._connection import Connection, Outcome, connect
from lakedex._errors import Error
from lakedex._printing import FORMATS, in_pieces, printable
from lakedex._query.engine import Script
from lakedex._table import open as open_table

_HISTORY_LINES = 1000


def _tell(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr, flush=True)


def _rows(count: int) -> str:
    return f"{count} row{'' if count == 1 else 's'}"


class Shell:
    def __init__(self, connection: Connection, format: str, *, is_timed: bool) -> None:
        self._connection = connection
        self._lines_of = FORMATS[format]
        self._is_timed = is_timed
        self._started = 0.0

    def run(self, script: str) -> bool:
        """Whether every statement succeeded."""
        self._started = time.perf_counter()
        try:
            self._connection._run(script, Script(streams=True), self._show)
        except Error as error:
            _tell(f"error: {error}")
            return False
        return True

    def converse(self) -> None:
        """Until the end of input, `quit;` or `exit;`."""
        history = _History()
        script = ""
        while True:
            try:
                script += input("    ...> " if script else "lakedex> ") + "\n"
                if script.strip().rstrip(";").lower() in ("quit", "exit"):
                    return
                if _native.ends_statement(script.encode(errors="replace").decode()):
                    history.add(script.strip())
                    whole, script = script, ""
                    self.run(whole)
            except KeyboardInterrupt:
                script = ""
                _tell("")
            except EOFError:
                print()
                return

    def _show(self, outcome: Outcome) -> None:
        for message in outcome.warnings:
            _tell(f"warning: {message}")
        rows, summary, sizes = outcome.rows, "OK", []
        if rows is not None and outcome.is_summary:
            summary = (
                ", ".join(f"{count} {name}" for name, count in rows.read_all().to_pylist()[0].items() if count)
                or "0 rows"
            )
        elif rows is not None:

            def counted() -> Iterator[pa.Table]:
                for piece in in_pieces(rows):
                    sizes.append(len(piece))
                    yield piece

            sys.stdout.writelines(f"{line}\n" for line in self._lines_of(counted(), outcome.has_header))
            sys.stdout.flush()
            summary = _rows(sum(sizes))
        if self._is_timed:
            _tell(f"{summary} ({time.perf_counter() - self._started:.3f} s)")
        self._started = time.perf_counter()


class _History:
    """Whole statements, kept between sessions in a file that only its owner can read."""

    def __init__(self) -> None:
        import readline

        self._readline = readline
        self._file = Path(os.environ.get("LAKEDEX_HISTORY") or Path.home() / ".lakedex_history")
        readline.set_auto_history(False)
        readline.set_history_length(_HISTORY_LINES)
        with contextlib.suppress(OSError):
            readline.read_history_file(self._file)

    def add(self, statement: str) -> None:
        if not statement or "lakedex.storage." in statement:  # It may hold a secret.
            return
        # On one line, a comment would swallow the rest.
        self._readline.add_history(statement if "--" in statement else statement.replace("\n", " "))
        with contextlib.suppress(OSError):
            self._file.touch(mode=0o600)
            self._readline.write_history_file(self._file)


def _read_script(flag: str, argument: str) -> str:
    if flag == "-e":
        return argument
    try:
        return (sys.stdin.buffer.read() if argument in ("", "-") else Path(argument).read_bytes()).decode("utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise Error(f"cannot read the script {argument}: {error}") from error


def run_sql(catalog: str, format: str, flag: str, argument: str, *options: str) -> int:
    def run() -> int:
        with connect(catalog, options=_by_name(options)) as connection:
            is_interactive = not flag and sys.stdin.isatty()
            shell = Shell(connection, format, is_timed=is_interactive or sys.stderr.isatty())
            if is_interactive:
                shell.converse()
                return 0
            return 0 if shell.run(_read_script(flag, argument)) else 1

    return _as_command(run)


def run_update(path: str, format: str, change: str, output: str, *options: str) -> int:
    def run() -> int:
        arguments = json.loads(change)
        commit = open_table(path, format=format, options=_by_name(options)).update(**arguments)
        if output == "json":
            print(json.dumps(dataclasses.asdict(commit)))
        elif arguments["dry_run"]:
            _tell(f"Would update {_rows(commit.updated)}")
        else:
            _tell(f"Committed {commit.instant}: {commit.updated} updated" if commit.instant else "Nothing to commit")
        return 0

    return _as_command(run)


def _by_name(options: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(options[::2], options[1::2], strict=True))


def _as_command(run: Callable[[], int]) -> int:
    warnings.showwarning = lambda message, *place, **more: _tell(f"warning: {message}")
    try:
        return run()
    except Error as error:
        _tell(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Lest the flush at exit fail too.
        return 1
