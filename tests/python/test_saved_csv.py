"""CSV as people and spreadsheets save it gives the table that the clean file does."""

import bz2
import datetime
import gzip
import io
import zipfile

import pytest

import lakedex
from support import read_rows, refused

CLEAN = """id,first_name,born,seen,fare
007,Zoë,2026-01-31,2026-01-02 15:04:00,1234.5
12345678901234567890,Al,2026-02-03,,0.25
"""
ROWS = [
    ("007", "Zoë", datetime.date(2026, 1, 31), datetime.datetime(2026, 1, 2, 15, 4), 1234.5),
    ("12345678901234567890", "Al", datetime.date(2026, 2, 3), None, 0.25),
]


def zipped(text):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
        archive.writestr("__MACOSX/._a.csv", "")
    return out.getvalue()


def dated(first, second):
    return CLEAN.replace("2026-01-31", first).replace("2026-02-03", second)


SAVED = {
    "pipes": CLEAN.replace(",", "|"),
    "hint": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234,5", "1.234,5"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,\n  \n"),
    "title": "Riders, by id,,,\nExported today\n\n" + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces in the header": CLEAN.replace("id,first_name", " ID , first_name"),
    "day first": dated("31/01/2026", "03/02/2026"),
    "month first": dated("1/31/2026", "2/3/2026"),
    "dots": dated("31.01.2026", "3.2.2026"),
    "names": dated('"Jan 31, 2026"', "3-Feb-2026").replace("2026-01-02 15:04:00", "2026/01/02 3:04 PM"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
}


@pytest.fixture
def save(tmp_path):
    def make(content):
        (tmp_path / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "a.csv"

    return make


@pytest.mark.parametrize("name", SAVED)
def test_each_makes_and_updates_the_same_table(path, save, name):
    lakedex.write(path, save(SAVED[name]), key="id")
    assert (lakedex.open(path).schema.names, read_rows(path)) == (CLEAN.split("\n")[0].split(","), ROWS)
    assert lakedex.write(path, save(SAVED[name])).inserted == 0
    assert read_rows(path) == ROWS


def test_the_table_settles_names_and_types(path, save):
    lakedex.write(path, save(CLEAN), key="id")
    lakedex.write(path, save("Fare,SEEN,Born,First Name,Id\n1,2026-01-02,20260304,1/2/2026,7\n"))
    assert read_rows(path) == [*ROWS, ("7", "1/2/2026", datetime.date(2026, 3, 4), datetime.datetime(2026, 1, 2), 1.0)]


@pytest.mark.parametrize(
    ("content", "option", "value", "words"),
    [
        (CLEAN.encode("cp1252"), "lakedex.input.encoding", "windows-1252", ["line 2"]),
        (CLEAN.encode("utf-16-le"), "lakedex.input.encoding", "UTF-16LE", ["UTF-16"]),
        (
            CLEAN.replace("2026-01-02 15:04:00", "02/01/2026 15:04"),
            "lakedex.csv.date.order",
            "dmy",
            ["'seen'", "02/01"],
        ),
        (CLEAN.replace(",", ";").replace(".5", ",500").replace(".25", ",250"), "lakedex.csv.decimal", ",", ["'fare'"]),
    ],
    ids=["encoding", "no mark", "dates", "numbers"],
)
def test_what_is_ambiguous_names_its_option(path, save, content, option, value, words):
    with refused(path, "a.csv", option, *words):
        lakedex.write(path, save(content), key="id")
    lakedex.write(path, save(content), key="id", options={option: value})
    assert read_rows(path) == ROWS


def test_a_row_above_the_header_is_no_title(path, save):
    with refused(path, "above its header"):
        lakedex.write(path, save("1,a\nid,v\n2,b\n"), key="id")


def test_points_that_could_mark_thousands(path, save):
    file = save("id;n\na;1.200\nb;3\n")
    with refused(path, "'n'", "1.200", "lakedex.csv.decimal"):
        lakedex.write(path, file, key="id")
    lakedex.write(path, file, key="id", options={"lakedex.csv.decimal": ","})
    assert read_rows(path) == [("a", 1200), ("b", 3)]


def test_a_point_that_cannot_mark_thousands_settles_the_column(path, save):
    lakedex.write(path, save("id;n\na;1.200\nb;-0.125\n"), key="id")
    assert read_rows(path) == [("a", 1.2), ("b", -0.125)]


def test_the_pieces_of_a_large_file_are_read_alike(path, save):
    in_pieces = {"key": "id", "options": {"lakedex.spill.bytes": 4_000_000}}
    start = "id,day\n" + "".join(f"{i},13/01/2026\n" for i in range(100_000))
    with refused(path, "'day'", "other text"):
        lakedex.write(path, save(start + "".join(f"-{i},01/13/2026\n" for i in range(1, 200_000))), **in_pieces)
    lakedex.write(path, save(start + "".join(f"-{i},02/01/2026\n" for i in range(1, 200_000))), **in_pieces)
    assert set(read_rows(path, "day")) == {(datetime.date(2026, 1, 13),), (datetime.date(2026, 1, 2),)}
