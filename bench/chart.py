"""Draws the comparisons in docs/benchmarks.md: `python -m bench.chart > docs/benchmarks.svg`."""

import html
import math
import re
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/benchmarks.md"
WIDTH, ROW_HEIGHT = 860, 20
LABELS_END, ONE_AT, DECADE = 410, 490, 110  # In pixels
WIN, LOSS = "#2d6fb7", "#d9822b"


def compared_rows(page: str) -> list[list[str]]:
    """The rows of those tables, each table after a row that holds only its section's heading."""
    rows = []
    for section in re.split(r"^#+ ", page, flags=re.MULTILINE):
        for table in re.findall(r"^\| Work \| Against .*\n.*\n((?:\|.*\n)+)", section, re.MULTILINE):
            rows.append([section.partition("\n")[0]])
            rows += [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in table.splitlines()]
    return rows


def place(ratio: float) -> int:
    return round(ONE_AT + DECADE * math.log10(ratio))


def text(x: int, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{html.escape(words)}</text>'


def draw(rows: list[list[str]]) -> str:
    """A row starts with the work and the peer, and ends with how many times as fast lakedex is."""
    height = ROW_HEIGHT * (len(rows) + 3)
    shapes = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" style="font: 12px sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(LABELS_END, ROW_HEIGHT, "Times as fast as the peer, on a log scale", "end"),
    ]
    for tick in (1, 10, 100, 1000):
        shapes.append(f'<path d="M{place(tick)} {ROW_HEIGHT + 6}V{height - ROW_HEIGHT}" stroke="#ccc"/>')
        shapes.append(text(place(tick), ROW_HEIGHT, str(tick), "middle"))
    for number, row in enumerate(rows):
        y = ROW_HEIGHT * (number + 2)
        if len(row) == 1:
            shapes.append(f'<g font-weight="bold">{text(10, y + 4, row[0])}</g>')
            continue
        work, peer, *_, ratio = row
        end = place(float(ratio))
        shapes.append(text(LABELS_END, y + 4, f"{work}, against {peer}", "end"))
        shapes.append(f'<path d="M{ONE_AT} {y}H{end}" stroke="{WIN if end >= ONE_AT else LOSS}" stroke-width="13"/>')
        shapes.append(text(max(end, ONE_AT) + 5, y + 4, ratio))
    return "\n".join([*shapes, "</svg>\n"])


if __name__ == "__main__":
    print(draw(compared_rows(PAGE.read_text())), end="")
