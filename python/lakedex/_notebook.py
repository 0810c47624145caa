"""How objects show themselves in a notebook. Every value is escaped."""

import html
from collections.abc import Iterable, Sequence

_CELL_CHARACTERS = 200


def _cell(tag: str, value: object) -> str:
    text = str(value)
    shown = text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "…"
    return f"<{tag}>{html.escape(shown)}</{tag}>"


def grid(title: str, headings: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    head = "".join(_cell("th", heading) for heading in headings)
    body = "".join(f"<tr>{''.join(_cell('td', value) for value in row)}</tr>" for row in rows)
    return f"<table>{_cell('caption', title)}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def facts(title: str, values: dict[str, object]) -> str:
    """It leaves out those that are empty."""
    shown = {name: ", ".join(value) if isinstance(value, list) else value for name, value in values.items()}
    known = {name: value for name, value in shown.items() if value not in (None, "")}
    return grid(title, list(known), [known.values()])
