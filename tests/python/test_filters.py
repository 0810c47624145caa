"""Filters as SQL and as pyarrow expressions, with DuckDB and pyarrow as the judges."""

import datetime
import decimal
import random

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import lakedex
from support import assert_same_rows, read_rows, refused
from support.parquet import pages_of

UTC = datetime.timezone.utc
NAN, INF = float("nan"), float("inf")
TEXTS = ["", "a", "ab", "abc", "b", "B", "a%", "a_c", "it's", "é", "\uff5e", "😀", "z" * 70, "z" * 70 + "a"]
PATTERNS = ["a%", "%c", "%b%", "_", "a_c", "%", "", "é%", "_%_", "z%a", "a!%", "a!_c"]


def quoted(value):
    return "'" + str(value).replace("'", "''") + "'"


def decimals(rng, scale):
    return decimal.Decimal(rng.randint(-3000, 3000)).scaleb(-scale)


def moment(rng):
    return datetime.datetime(1969, 12, 30) + datetime.timedelta(
        hours=rng.randint(0, 99), microseconds=rng.randint(0, 2)
    )


def real(value):
    return str(value) if value == value and abs(value) != INF else quoted(value)


# The type, a maker of values, and how SQL spells one.
COLUMNS = {
    "tiny": (pa.int8(), lambda rng: rng.choice([-128, 127, rng.randint(-9, 9)]), str),
    "small": (pa.int32(), lambda rng: rng.randint(-50, 50), str),
    "big": (pa.int64(), lambda rng: rng.choice([-(2**63), 2**63 - 1, 2**53 + 1, rng.randint(-999, 999)]), str),
    "huge": (pa.uint64(), lambda rng: rng.choice([2**64 - 1, 2**63, rng.randint(0, 99)]), str),
    "f32": (pa.float32(), lambda rng: rng.choice([NAN, -0.0, rng.randint(-40, 40) / 4]), real),
    "f64": (pa.float64(), lambda rng: rng.choice([NAN, INF, -INF, 0.0, *[rng.randint(-99, 99) / 10] * 9]), real),
    "money": (pa.decimal128(9, 2), lambda rng: decimals(rng, 2), str),
    "wide": (pa.decimal128(25, 3), lambda rng: decimals(rng, 3), str),
    "text": (pa.string(), lambda rng: rng.choice(TEXTS), quoted),
    "flag": (pa.bool_(), lambda rng: rng.random() < 0.5, str),
    "day": (pa.date32(), lambda rng: moment(rng).date(), lambda value: f"DATE '{value}'"),
    "moment": (pa.timestamp("us"), moment, lambda value: f"TIMESTAMP '{value}'"),
    "s.n": (pa.int64(), lambda rng: rng.randint(0, 30), str),
}
EXACT = ["tiny", "small", "money", "wide", "s.n"]
OPERATORS = ["=", "<>", "<", "<=", ">", ">="]


def random_rows(rng, count):
    columns = {}
    for name, (kind, make, _) in COLUMNS.items():
        values = [make(rng) for _ in range(count)]
        if rng.random() < 0.5:  # So that statistics have something to prune.
            values.sort(key=lambda value: (value != value, value))
        nulls = rng.choice([0, 0, 0.1, 0.9])
        values = [None if rng.random() < nulls else value for value in values]
        columns[name] = pa.array(values, kind)
    mask = pa.array([rng.random() < 0.1 for _ in range(count)])
    struct = pa.StructArray.from_arrays([columns.pop("s.n")], ["n"], mask=mask)
    return pa.table({"row": range(count), **columns, "s": struct, "items": [[i, None] for i in range(count)]})


def write_randomly(rng, rows, folder):
    folder.mkdir()
    for number, start in enumerate(range(0, len(rows), 200)):
        pq.write_table(
            rows.slice(start, 200),
            folder / f"{number}.parquet",
            row_group_size=rng.choice([70, 200]),
            **pages_of(rng.choice([9, 32, 1000])),
            use_dictionary=rng.random() < 0.5,
            dictionary_pagesize_limit=rng.choice([64, 1 << 20]),
            data_page_version=rng.choice(["1.0", "2.0"]),
            write_page_index=rng.random() < 0.7,
            write_statistics=rng.random() < 0.9,
            store_decimal_as_integer=rng.random() < 0.5,
            compression=rng.choice(["none", "snappy", "zstd"]),
        )


def random_sql(rng, depth=0):
    if depth < 3 and rng.random() < 0.5:
        terms = [random_sql(rng, depth + 1) for _ in range(rng.randint(1, 3))]
        return rng.choice(["", "NOT "]) + "(" + rng.choice([" AND ", " OR "]).join(terms) + ")"
    name = rng.choice(list(COLUMNS))
    _, make, spell = COLUMNS[name]
    negation = rng.choice(["", "NOT "])

    def literal():
        if name in EXACT and rng.random() < 0.2:
            return str(decimals(rng, rng.randint(0, 4)))
        return "NULL" if rng.random() < 0.05 else spell(make(rng))

    return rng.choice(
        [
            *[f"{name} {rng.choice(OPERATORS)} {literal()}"] * 4,
            f"{literal()} {rng.choice(OPERATORS)} {name}",
            f"{name} {negation}IN ({', '.join(literal() for _ in range(rng.randint(1, 6)))})",
            f"{name} {negation}BETWEEN {literal()} AND {literal()}",
            f"{rng.choice([name, 's', 'items'])} IS {negation}NULL",
            f"({name} IS {negation}DISTINCT FROM {literal()})",
            f"text {negation}LIKE '{rng.choice(PATTERNS)}' ESCAPE '!'",
            f"{rng.choice(EXACT)} {rng.choice(OPERATORS)} {rng.choice([*EXACT, 'f64'])}",
            rng.choice([f"{negation}flag", f"flag IS {negation}TRUE", "day < moment"]),
        ]
    )


def random_expression(rng, depth=0):
    if depth < 3 and rng.random() < 0.5:
        left, right = random_expression(rng, depth + 1), random_expression(rng, depth + 1)
        return rng.choice([left & right, left | right, ~left, pc.if_else(left, right, pc.field("flag"))])
    name = rng.choice(list(COLUMNS))
    kind, make, _ = COLUMNS[name]
    field, value = pc.field(*name.split(".")), pa.scalar(make(rng), kind)
    listed = pa.array([*(make(rng) for _ in range(3)), *[None] * rng.randint(0, 1)], kind)
    return rng.choice(
        [
            *(field == value, field != value, field < value, field <= value, field > value, field >= value),
            field.is_null(nan_is_null=True) if pa.types.is_floating(kind) else field.isin(listed),
            field.is_valid(),
            pc.starts_with(pc.field("text"), "a"),
            pc.utf8_length(pc.field("text")) > 1,
            pc.field("small") + pc.field("tiny") > 3,
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_random_sql_on_random_tables_matches_duckdb(path, seed):
    rng = random.Random(seed)
    rows = random_rows(rng, 600)
    write_randomly(rng, rows, path)
    database = duckdb.connect()
    database.from_arrow(rows).create("copied")
    table = lakedex.open(path)
    skipped = matched = 0
    for turn in range(120):
        where = random_sql(rng)
        want = [row for (row,) in database.sql(f"SELECT row FROM copied WHERE {where} ORDER BY row").fetchall()]
        assert table.scan(["row"], where=where).to_arrow()["row"].to_pylist() == want, where
        matched += 0 < len(want) < len(rows)
        if turn % 10 == 0:
            assert_same_rows(table.scan(where=where).to_arrow(), rows.take(pa.array(want, pa.int64())))
        if turn % 3 == 0:
            skipped += table.scan([], where=where).explain().row_groups_skipped
    assert matched > 50
    assert skipped > 0


@pytest.mark.parametrize("seed", range(3))
def test_random_expressions_match_pyarrow(path, seed):
    rng = random.Random(seed)
    rows = random_rows(rng, 400)
    write_randomly(rng, rows, path)
    for _ in range(100):
        where = random_expression(rng)
        got = lakedex.open(path).scan(["row"], where=where).to_arrow()
        assert got["row"].to_pylist() == rows.filter(where)["row"].to_pylist(), str(where)


@pytest.fixture
def trips(tmp_path):
    rows = {
        "id": [1, 2, None],
        "city": ["Oslo", "Lima", "it's"],
        "odd name": pa.array([0.1, 0.2, 0.3], pa.float32()),
        "at": pa.array([datetime.datetime(2026, 1, day, 12, tzinfo=UTC) for day in (1, 2, 3)]),
        "clock": [datetime.time(hour) for hour in (1, 2, 3)],
        "raw": [b"\x00\xff", b"a", b""],
        "place": [{"zip": 1}, None, {"zip": 3}],
    }
    pq.write_table(pa.table(rows), tmp_path / "trips.parquet")
    return tmp_path / "trips.parquet"


@pytest.mark.parametrize(
    ("where", "cities"),
    [
        ("NOT (id = 1)", ["Lima"]),
        ("id IN (1, NULL)", ["Oslo"]),
        ("id NOT IN (1, NULL)", []),
        ("1 = 1 AND ID = '2'", ["Lima"]),
        ("1 > 2 OR id > 1.5e0", ["Lima"]),
        ("id < 1e400 AND id > -99999999999999999999999999999999999999999", ["Lima", "Oslo"]),
        ('"odd name" = 0.1', ["Oslo"]),
        ("`odd name` > 0.25", ["it's"]),
        ("at = '2026-01-02T14:00:00+02:00'", ["Lima"]),
        ("at < DATE '2026-01-02'", ["Oslo"]),
        ("at > TIMESTAMP '2026-01-02 12:00:00.000000001'", ["it's"]),
        ("clock = TIME '02:00'", ["Lima"]),
        ("id = 1 /* or 2 */ -- The first\n OR id=.2e1", ["Lima", "Oslo"]),
        ("at = '2026-1-2 13:00 +0100' OR at = '2026-01-01 11:06:32-00:53:28'", ["Lima", "Oslo"]),
        ("at = '2026-01-02 12:00:00.000 UTC' AND at < '12026-01-01' AND at > '-0044-03-15'", ["Lima"]),
        ("id < 3 -- A lone return ends it.\rAND id = 2", ["Lima"]),
        ("id = 1 /* a /* b */ OR id = 2 -- */", ["Oslo"]),
        (pc.field("odd name").isin([0.1]), ["Oslo"]),
        (~pc.field("odd name").isin([0.1]), ["Lima", "it's"]),
        ("raw = X'00ff'", ["Oslo"]),
        ("place.zip IS NULL", ["Lima"]),
    ],
)
def test_spellings(trips, where, cities):
    assert read_rows(trips, "city", where=where) == [(city,) for city in cities]


@pytest.mark.parametrize(
    ("where", "count"), [(pc.scalar(1) + 1 == 3, 0), (pc.field("part") + 1 == 2, 1), ("name LIKE '%b'", 1)], ids=str
)
def test_a_count_applies_what_does_not_prune(path, where, count):
    lakedex.write(
        path, pa.table({"id": [1, 2], "part": [0, 1], "name": ["a", "b"]}), key="id", partition_by="part,name"
    )
    assert lakedex.open(path).scan(where=where).count_rows() == count


def test_lists_of_100000_values(tmp_path):
    pq.write_table(pa.table({"n": range(1000), "s": [f"k{i}" for i in range(1000)]}), tmp_path / "a.parquet")
    numbers = range(0, 300_000, 3)
    want = [(n,) for n in range(0, 1000, 3)]
    assert read_rows(tmp_path, "n", where=f"n IN ({','.join(map(str, numbers))})") == want
    assert read_rows(tmp_path, "n", where=pc.field("s").isin([f"k{n}" for n in numbers])) == want
    assert read_rows(tmp_path, "n", where=" OR ".join(f"n = {n}" for n in numbers[:5000])) == want


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (
            "id = 1 AND citty = 'x'",
            ["character 12", "Did you mean 'city'?", "\n  id = 1 AND citty = 'x'\n             ^"],
        ),
        ("place.zap = 1", ["'place' has no field 'zap'", "'zip'"]),
        ("city = 5", ["character 8", "'city' is string", "a number"]),
        ("id IN (1, 'x')", ["character 11", "'x'"]),
        ("city = 'Oslo", ["never closed"]),
        ("", ["the filter ends"]),
        ("id", ["expected a comparison"]),
        ("id + 1 = 2", ["character 4", "found +"]),
        ("id = 1; DROP TABLE t", ["character 7"]),
        ("lower(city) = 'oslo'", ["lower() is a function"]),
        ("at > DATE '2026-02-30'", ["no valid DATE"]),
        *(
            (f"at > TIMESTAMP '{text}'", ["no valid TIMESTAMP"])
            for text in ["26-01-02", "67562-01-02", "2026-01-02 24:00", "2026-01-02 3"]
        ),
        *((f"at > TIMESTAMP '2026-01-02 03:04{end}'", ["no valid TIMESTAMP"]) for end in [":60", "+130", "+", " CET"]),
        ("at > '01/02/2026'", ["no date or time", "2026-01-02"]),
        (pc.field(0) == 1, ["by name"]),
        ("id = 1st", ["character 6", "runs into a word"]),
        ("place = 1", ["IS NULL"]),
        ("id LIKE 'a'", ["LIKE needs text"]),
        ("(" * 5000, ["nest"]),
        (pc.field("citty") == "x", ["Did you mean 'city'?"]),
        (pc.field("id") + 1, ["no condition"]),
        (7, ["SQL text or"]),
        ("\ud800", ["not valid text"]),
    ],
    ids=lambda value: ascii(value)[:45],
)
def test_a_bad_filter_is_explained(trips, where, words):
    with refused(trips, *words):
        lakedex.open(trips).scan(where=where)
