"""SQL uses indexes and metadata with no change to the query, and gives what DuckDB gives on the bare rows."""

import datetime
import random
from collections import Counter

import duckdb
import pyarrow as pa
import pytest

import lakedex
from lakedex._query import key_lookups

ROWS = 6000
DAY = datetime.date(2026, 1, 1)


def facts(ids, seed, ts=1):
    rng = random.Random(seed)

    def some(make):
        return [None if rng.random() < 0.05 else make() for _ in ids]

    return pa.table(
        {
            "id": list(ids),
            "ts": [ts] * len(ids),
            "part": [f"p{i % 3}" for i in ids],
            "k": pa.array(some(lambda: rng.randrange(2000)), pa.int32()),
            "s": pa.array(some(lambda: f"s{rng.randrange(900)}"), pa.string()),
            "x": pa.array(
                some(lambda: rng.choice([float("nan"), -0.0, 1.5]) if rng.random() < 0.01 else rng.gauss(0, 9)),
                pa.float64(),
            ),
            "d": pa.array(some(lambda: DAY + datetime.timedelta(rng.randrange(400))), pa.date32()),
        }
    )


def make(folder, format, table_type):
    """The tables have changed since their indexes were built. DuckDB gets the same rows."""
    db, bare = lakedex.connect(folder / "warehouse"), duckdb.connect()
    sizes = {"big": ROWS, "twin": ROWS // 2, "small": 40}
    for name, size in sizes.items():
        path = folder / name
        lakedex.write(
            path,
            facts(range(size), name),
            format=format,
            table_type=table_type,
            key="id",
            precombine="ts",
            partition_by="part",
        )
        table = lakedex.open(path)
        if name != "small":
            table.create_index("by_k", "k", ["id", "x", "s"])
            table.create_index("by_s", "s", kind="locator")
            table.create_index("by_x", "x", ["id"])
        table.upsert(facts([*range(0, size, 53), *range(size, size + 9)], 2, ts=2))
        table.delete(where="k < 9 OR x > 25")
        db.sql(f"CREATE TABLE {name} USING {format} LOCATION '{path}'")
        rows = table.scan(use_indexes=False).to_arrow()
        bare.from_arrow(rows).create(name)
    return db, bare


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return make(tmp_path_factory.mktemp("plans"), "hudi", "cow")


def bag(rows):
    return Counter(
        repr([value + 0.0 if isinstance(value, float) else value for value in row])
        for row in zip(*rows.to_pydict().values(), strict=True)
    )


def explain(db, sql, *parameters):
    return "\n".join(db.sql(f"EXPLAIN {sql}", *parameters)["Explain"].to_pylist())


def assert_same(db, bare, sql):
    got, want = db.sql(sql), bare.sql(sql).to_arrow_table()
    assert got.column_names == want.column_names, sql
    got, want = (rows.rename_columns([str(i) for i in range(rows.num_columns)]) for rows in (got, want))
    assert bag(got) == bag(want), sql


def condition(rng, alias):
    terms = [
        f"{alias}.k < {rng.randrange(300)}",
        f"{alias}.k IN ({rng.randrange(2000)}, {rng.randrange(2000)})",
        f"{alias}.s = 's{rng.randrange(900)}'",
        f"{alias}.s LIKE '%{rng.randrange(30)}'",
        f"{alias}.part = 'p{rng.randrange(4)}'",
        f"{alias}.x > {rng.randrange(-5, 20)}",
        f"{alias}.id % 7 = 1",
        f"{alias}.k IS NULL",
        f"{alias}.d BETWEEN '2026-01-05' AND DATE '2026-01-{rng.randrange(10, 29)}'",
    ]
    return rng.choice([rng.choice(terms), f"({rng.choice(terms)} {rng.choice(['AND', 'OR'])} {rng.choice(terms)})"])


def random_query(rng):
    key, column = rng.choice(["k", "s", "id", "d"]), rng.choice(["k", "s", "x", "d", "id"])
    name = rng.choice(["small", "twin", "big"])
    side = rng.choice(
        [
            name,
            name,
            f"(SELECT * FROM {name} q WHERE {condition(rng, 'q')})",
            f"(FROM {name} ORDER BY id LIMIT 30)",
            "w",
        ]
    )
    join = rng.choice(["JOIN", "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN"])
    on = rng.choice(
        [f"ON a.{key} = b.{key}", f"USING ({key})", f"ON b.{key} = a.{key} AND {condition(rng, rng.choice('ab'))}"]
    )
    first, second = rng.choice([("big", side), (side, "big")])
    shown = "a" if join in ("SEMI JOIN", "ANTI JOIN") else "b"
    where = rng.choice(["", f"WHERE {condition(rng, 'a')}", f"WHERE {condition(rng, shown)}"])
    own = rng.choice(["", f"WHERE {condition(rng, 'a')}"])
    order = f"{column} {rng.choice(['ASC', 'DESC'])} {rng.choice(['', 'NULLS FIRST', 'NULLS LAST'])}"
    negated, outer = rng.choice(["", "", "NOT"]), rng.choice(["", "LEFT"])
    other_rows = f"FROM big b WHERE b.{key} = a.{key} AND b.id <> a.id"
    limit = f"LIMIT {rng.choice([1, 10, 400])} OFFSET {rng.choice([0, 7])}"
    query = rng.choice(
        [
            *[f"SELECT count(*), sum(a.id), sum({shown}.id) FROM {first} a {join} {second} b {on} {where}"] * 3,
            f"SELECT a.id, b.id, c.id FROM small a JOIN twin b ON a.k = b.k {outer} JOIN big c ON c.s = b.s {own}",
            f"SELECT a.id, b.id FROM big a, {side} b WHERE a.{key} = b.{key} AND {condition(rng, 'b')} AND a.id < 900",
            f"SELECT id FROM big a WHERE {key} {negated} IN (SELECT {key} FROM {side} b WHERE {condition(rng, 'b')})",
            f"SELECT id FROM {name} a WHERE {condition(rng, 'a')} AND {negated} EXISTS ({other_rows})",
            f"SELECT id FROM small a WHERE a.id * 50 < (SELECT max(id) FROM big WHERE {key} = a.{key})",
            *[f"SELECT id, {column} FROM big a {own} ORDER BY {order}, id {limit}"] * 2,
            f"SELECT count(*) FROM big a {own}",
        ]
    )
    return f"WITH w AS (FROM twin q WHERE {condition(rng, 'q')}) {query}" if " w " in query else query


@pytest.mark.parametrize(
    ("format", "table_type"), [("hudi", "cow"), ("hudi", "mor"), ("delta", "mor"), ("iceberg", "mor")]
)
def test_random_queries_give_duckdbs_rows(tmp_path, caplog, format, table_type):
    db, bare = make(tmp_path, format, table_type)
    rng = random.Random(format + table_type)
    with caplog.at_level("DEBUG", logger="lakedex"):
        for _ in range(150):
            assert_same(db, bare, random_query(rng))
    assert [plan for plan in ("look up", "lead in the order", "count the rows") if plan not in caplog.text] == []
    assert "as it was given" not in caplog.text


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("SELECT big.x FROM big JOIN small ON big.k = small.k", ["values of k", "by_k"]),
        ("SELECT x FROM big WHERE s IN (SELECT s FROM small)", ["values of s", "by_s"]),
        ("SELECT b.x FROM (VALUES (17), (18)) v(n) LEFT JOIN big b ON b.k = n", ["look up 2 values of k", "by_k"]),
        ("SELECT x FROM big WHERE id IN (SELECT id FROM twin ORDER BY id LIMIT 3)", ["look up 3 values of id"]),
        ("SELECT a.id, sum(b.id) FROM big a JOIN twin b ON a.k = b.k GROUP BY ALL", ["merge the index by_k with by_k"]),
        ("SELECT k, big.s FROM big JOIN twin USING (k)", ["merge the index by_k with by_k"]),
        ("SELECT id, x FROM big ORDER BY x, id LIMIT 10", ["lead in the order of x", "by_x"]),
        ("SELECT count(*) AS n FROM big WHERE part = 'p1'", ["count the rows by metadata"]),
    ],
)
def test_explain_names_what_was_used(tables, sql, said):
    assert_same(*tables, sql)
    plan = explain(tables[0], sql)
    assert [words for words in said if words not in plan] == [], plan


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT max(id) FROM big LIMIT 1",
        "SELECT geomean(id + 1) > 100 FROM big LIMIT 1",
        "SELECT DISTINCT part FROM big ORDER BY part LIMIT 3",
        "SELECT id, count(*) OVER () FROM big ORDER BY id LIMIT 3",
        "SELECT id, -k AS k FROM big ORDER BY k, id LIMIT 3",
        "SELECT * REPLACE (-k AS k) FROM big ORDER BY k, id LIMIT 3",
        "SELECT id FROM big WHERE id % 1000 = 999 LIMIT 50",
        "SELECT count(*) FILTER (k > 5) FROM big",
        "SELECT count(*) FROM big WHERE k = 1.5 OR k > 99999999999 OR s > 'é'",
        "SELECT count(*) FROM big WHERE k > 99999999999",
        "SELECT b.id FROM big b JOIN (SELECT upper(s) COLLATE NOCASE AS s FROM small) m ON b.s = m.s",
        "SELECT b.id FROM big b JOIN (VALUES (4294967313), (18)) v(n) ON b.k = v.n",
        "SELECT b.id FROM big b JOIN (VALUES ('017'), ('18')) v(n) ON b.k = v.n",
        "SELECT (SELECT count(*) FROM small), count(*) FROM big JOIN small USING (k)",
        "WITH small AS (SELECT 17 AS k) SELECT id FROM big JOIN small USING (k)",
        "SELECT a.id, n FROM small a, LATERAL (SELECT a.k + 1 AS n) l JOIN big b ON b.k = l.n",
        "SELECT a.id FROM big a(id, ts, part, s, k) JOIN small b ON a.s = b.k",
    ],
)
def test_no_shortcut_changes_a_meaning(tables, sql):
    assert_same(*tables, sql)


def test_a_side_that_is_random_is_drawn_once(tables):
    sql = "SELECT count(*) FROM big WHERE id IN (SELECT id FROM big ORDER BY random() LIMIT 20)"
    assert tables[0].sql(sql)[0].to_pylist() == [20]


def test_a_limit_stops_the_scan(tables):
    assert len(tables[0].sql("SELECT * FROM big LIMIT ?", [5])) == 5
    assert "rows: 5\n" in explain(tables[0], "SELECT * FROM big LIMIT 5")


def test_duckdb_learns_the_sizes(tables, monkeypatch):
    monkeypatch.setattr(key_lookups, "_MOST_KEYS", 0)
    plan = explain(tables[0], "SELECT count(*) FROM big a JOIN twin b ON a.d = b.d")
    assert any(f"~{thousands}," in plan for thousands in (4, 5, 6, 7)), plan


def test_advice_covers_filters_and_joins(db, path):
    lakedex.write(path, facts(range(300_000), 1), format="delta", key="id")
    db.sql(f"CREATE TABLE t USING delta LOCATION '{path}'")
    queries = [
        "SELECT count(x) FROM t",
        "SELECT x FROM t JOIN (VALUES (5)) v(n) ON k = n",
        "SELECT id FROM t WHERE s = 's1'",
    ]
    assert sorted((one.columns, one.queries) for one in db.advise_indexes(queries)["t"]) == [(["k"], [1]), (["s"], [2])]


def test_results_stream(tables):
    db, bare = tables
    endless = db.stream("SELECT a.id FROM big a, big b, big c")
    assert 0 < len(endless.read_next_batch()) < 10**6
    endless.close()
    assert bag(db.stream("SELECT id FROM big WHERE k < ?", [50]).read_all()) == bag(
        bare.sql("SELECT id FROM big WHERE k < 50").to_arrow_table()
    )
    with pytest.raises(lakedex.Error, match="too late"):
        db.stream("SELECT CASE WHEN i > 5000000 THEN error('too late') END FROM range(9000000) r(i)").read_all()


def test_a_join_streams_the_pairs_of_one_key(path):
    lakedex.write(path, pa.table({"id": range(1500), "k": [1] * 1500}), key="id")
    table = lakedex.open(path)
    table.create_index("by_k", "k", "id")
    sizes = [len(batch) for batch in table.join_batches(table, "k")]
    assert (sum(sizes), max(sizes) < 300_000) == (1500**2, True)
