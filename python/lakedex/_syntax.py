"""DuckDB says where a query is wrong; trying other words there shows what it expected."""

from collections.abc import Callable
from typing import Any

_STOPPER = " ]"
_TRIALS = {
    "an expression": "NULL",
    "a name": '"x"',
    **{f"'{symbol}'": symbol for symbol in "(),"},
    **{word: word for word in ("SELECT", "FROM", "AS", "JOIN", "ON", "WHERE", "BY", "AND", "WHEN", "THEN", "END")},
    **{word: f"{word} 1" for word in ("GROUP BY", "ORDER BY", "LIMIT")},
}


def find_syntax_error(sql: str, parse: Callable[[str], Any]) -> tuple[int, str]:
    """The offset in bytes, and "expected ..."."""

    def failure(text: bytes) -> int:
        # An error at the end would be placed on the last word, so something that never fits there follows it.
        return int(parse(text.decode() + _STOPPER).get("position", 0))

    given = sql.encode()
    problem = parse(sql)["error_message"]
    if not problem.startswith("syntax error"):
        return 0, problem
    offset = min(failure(given), len(given))
    start = given[:offset] + b" "
    fitting = [name for name, trial in _TRIALS.items() if failure(start + trial.encode()) > len(start) + len(trial) - 1]
    if "an expression" in fitting and "a name" in fitting:
        fitting.remove("a name")
    if not parse(start.decode())["error"]:
        fitting.append("the end of the statement")
    *others, last = fitting or ["something else"]
    return offset, f"expected {', '.join(others)}{' or ' if others else ''}{last}"
