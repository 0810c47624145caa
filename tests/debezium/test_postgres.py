"""Tables follow a real PostgreSQL through a real Debezium, while either side is killed."""

import datetime
import json
import os
import random
import re
import subprocess
import sys
import time
from decimal import Decimal
from pathlib import Path

import lakedex
from support.debezium import Debezium, postgres

COMMAND = Path(sys.executable).with_name("lakedex")
SETUP = """
CREATE EXTENSION hstore;
CREATE FUNCTION noise(n int, seed int) RETURNS text LANGUAGE sql
  AS $$ SELECT string_agg(md5(seed || '-' || i), '') FROM generate_series(1, n) i $$;
CREATE TABLE orders (id int PRIMARY KEY, region text NOT NULL, status text, "Order Total" numeric(6, 2), "coût" numeric,
  qty int, ratio real, made timestamptz, due timestamp, day date, notes text, scan bytea, counts int[], refs uuid[],
  prices numeric(6, 2)[], tags hstore, spare text);
"""
VALUES = {
    "region": ["'eu'", "'us'"],
    '"Order Total"': ["1234.56", "-0.01", "NULL"],
    '"coût"': ["9", "10", "3.14159265358979323846", "-123456789012345.5"],
    "qty": ["1", "-2147483648"],
    "ratio": ["0.1", "'NaN'", "'-Infinity'"],
    "made": ["'2026-01-02 03:04:05.678901+02'", "'infinity'", "'-infinity'"],
    "due": ["'1969-12-31 23:59:59.999999'", "'infinity'", "'-infinity'"],
    "day": ["'2026-01-02'", "'infinity'", "'-infinity'"],
    "notes": ["noise(400, {seed})", "'short'", "NULL"],
    "scan": ["convert_to(noise(400, {seed}), 'utf8')", r"'\x00ff'"],
    "counts": ["(SELECT array_agg(hashint4(i + {seed})) FROM generate_series(1, 2000) i)", "'{{1}}'"],
    "refs": ["(SELECT array_agg(md5((i + {seed})::text)::uuid) FROM generate_series(1, 400) i)", "NULL"],
    "prices": ["'{{1.25,NULL}}'", "'{{}}'"],
    "tags": ["hstore('k', noise(400, {seed}))", "NULL"],
}
SCHEMA_CHANGES = [
    'ALTER TABLE orders ALTER qty TYPE bigint, ALTER ratio TYPE float8, ALTER "Order Total" TYPE numeric(12, 4)',
    "ALTER TABLE orders ADD tier text NOT NULL DEFAULT 'std'",
    "ALTER TABLE orders RENAME status TO state",
    "ALTER TABLE orders DROP spare",
]
NAMES = {"Order Total": "Order_Total", "coût": "co_u00fbt"}


class Workload:
    def __init__(self, chance):
        self.chance, self.keys, self.next_key = chance, [], 0

    def value(self, column):
        return self.chance.choice(VALUES[column]).format(seed=self.chance.randrange(10**6))

    def statement(self):
        roll, self.next_key = self.chance.random(), self.next_key + 1
        if roll < 0.3 or not self.keys:
            self.keys.append(self.next_key)
            values = ", ".join(map(self.value, VALUES))
            return f"INSERT INTO orders (id, {', '.join(VALUES)}) VALUES ({self.next_key}, {values})"
        key = self.keys.pop(self.chance.randrange(len(self.keys)))
        if roll < 0.4:
            return f"DELETE FROM orders WHERE id = {key}"
        self.keys.append(self.next_key if roll < 0.6 else key)
        column = self.chance.choice(list(VALUES))
        return f"UPDATE orders SET id = {self.keys[-1]}, {column} = {self.value(column)} WHERE id = {key}"

    def script(self, count):
        return "".join(f"BEGIN; {self.statement()}; {self.statement()}; COMMIT;\n" for _ in range(count // 2))


def follow(events, path, table_type, patience=None):
    """Sends all the events again, and kills the command if it outlasts `patience`. A rename is answered as it asks."""
    command = [COMMAND, "write", path, events, "--input-format", "debezium-json", "--key", "id", "--type", table_type]
    command += ["--partition-by", "region", "--commit-rows", "7"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=patience, check=False)
    except subprocess.TimeoutExpired:
        return
    if asked := re.search(r"`lakedex (alter \S+ --rename status=state)`", done.stderr):
        subprocess.run([COMMAND, *asked[1].split()], check=True)
        follow(events, path, table_type, patience)
    else:
        assert done.returncode == 0, done.stderr


def as_stored(column, value):
    """A value of PostgreSQL's JSON, by the rules of docs/streams.md."""
    ends = {"infinity": "9999-12-31T23:59:59.999999", "-infinity": "0001-01-01T00:00:00"}
    if value is None:
        return None
    if column in ("made", "due", "day"):
        moment = datetime.datetime.fromisoformat(ends.get(value, value))
        zone = datetime.timezone.utc if column == "made" else None
        return moment.date() if column == "day" else moment.replace(tzinfo=zone)
    if column == "scan":
        return bytes.fromhex(value[2:])
    if column == "tags":
        return json.dumps(value, separators=(",", ":"))
    return repr(float(value)) if column == "ratio" else value


def test_the_tables_equal_the_database(tmp_path):
    chance = random.Random(int(os.environ.get("LAKEDEX_SEED", "1")))
    workload = Workload(chance)
    with postgres() as database:
        database.run(SETUP + workload.script(20))
        debezium = Debezium(database, tmp_path)
        debezium.start()
        try:
            debezium.finish_snapshot()
            database.run(workload.script(10) + "TRUNCATE orders;")
            workload.keys.clear()
            for turn, change in enumerate(SCHEMA_CHANGES):
                database.run(workload.script(40) + "UPDATE orders SET status = 'new' WHERE id % 3 = 0;" * (turn == 0))
                if turn % 2 == 0:
                    time.sleep(0.3)
                    debezium.kill()
                    events = debezium.file("orders")  # Kafka would not keep half an event.
                    events.write_bytes(events.read_bytes().rpartition(b"\n")[0] + b"\n")
                    database.run(workload.script(10))
                    debezium.start()
                debezium.catch_up()
                for table_type in ("cow", "mor"):
                    follow(debezium.file("orders"), tmp_path / table_type, table_type, chance.uniform(0.05, 0.3))
                database.run(change)
            database.run(workload.script(40))
            debezium.catch_up()
        finally:
            debezium.kill()
        lines = database.run("SELECT row_to_json(orders) FROM orders ORDER BY id").splitlines()

    rows = [json.loads(line, parse_float=Decimal) for line in lines]
    expected = [{NAMES.get(name, name): as_stored(name, value) for name, value in row.items()} for row in rows]
    sent = debezium.file("orders").read_text()
    assert len(expected) > 20
    assert "__debezium_unavailable_value" in sent
    for table_type in ("cow", "mor"):
        follow(debezium.file("orders"), tmp_path / table_type, table_type)
        table = lakedex.open(tmp_path / table_type)
        found = [row | {"ratio": repr(row["ratio"])} for row in table.scan().to_arrow().sort_by("id").to_pylist()]
        assert found == expected
        assert table.check().ok
