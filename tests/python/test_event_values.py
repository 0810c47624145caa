"""Debezium's values arrive exactly, and the table's columns follow the source's."""

import datetime
from decimal import Decimal

import pyarrow as pa
import pytest

import lakedex
from support import read_rows, refused
from support.events import UNAVAILABLE, base64_of, decimal_field, event, feeder

UNSIZED = {"type": "struct", "name": "io.debezium.data.VariableScaleDecimal"}
LAST = datetime.datetime(9999, 12, 31, 23, 59, 59, 999999)


@pytest.fixture
def feed(path):
    return feeder(path)


def time_field(name, type_="int64"):
    return {"type": type_, "name": f"io.debezium.time.{name}"}


def array_of(items):
    return {"type": "array", "items": {"type": items} if isinstance(items, str) else items}


def unsized(text):
    sign, digits, exponent = Decimal(text).as_tuple()
    return {"scale": -exponent, "value": base64_of(int("".join(map(str, digits))) * (-1) ** sign)}


@pytest.mark.parametrize(
    ("field", "sent", "stored"),
    [
        (time_field("MicroTimestamp"), 9223372036825200000, LAST),
        (time_field("MicroTimestamp"), -9223372036832400000, datetime.datetime.min),
        (time_field("Timestamp"), 9223372036825200, LAST),
        (time_field("NanoTimestamp"), -1, datetime.datetime(1969, 12, 31, 23, 59, 59, 999999)),
        (time_field("ZonedTimestamp", "string"), "infinity", LAST.replace(tzinfo=datetime.timezone.utc)),
        (time_field("Date", "int32"), -2147472692, LAST.date()),
        (time_field("Date", "int32"), -625821272, datetime.date.min),
        ("double", "-Infinity", float("-inf")),
        ("int64", 2**63 - 1, 2**63 - 1),
        (decimal_field(50, 5), base64_of(-128), Decimal("-0.00128")),
        (array_of(decimal_field(6, 2)), [base64_of(125), None], [Decimal("1.25"), None]),
        (array_of("bytes"), ["AP8="], [b"\x00\xff"]),
        ({"type": "map", "values": {"type": "string"}}, {"k": "v"}, [("k", "v")]),
    ],
)
def test_a_value_arrives(path, feed, field, sent, stored):
    feed(event("c", 1, fields={"id": "int32", "v": field}, id=1, v=sent))
    assert read_rows(path, "v") == [(stored,)]


def test_a_number_without_a_schema_keeps_its_digits(path, feed):
    lakedex.write(path, pa.schema({"id": pa.int32(), "sum": pa.decimal128(20, 2)}).empty_table(), key="id")
    feed('{"op": "c", "after": {"id": 1, "sum": 1234567890123456.78}}')
    lakedex.write(path, [event("c", id=2**40, sum=Decimal("0.10000000000000001"))], input_format="debezium-json")
    assert read_rows(path) == [(1, Decimal("1234567890123456.78")), (2**40, Decimal("0.10000000000000001"))]


@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_unsized_numerics_are_numbers(path, feed, table_type):
    def row(key, text):
        return event("c", key, fields={"id": "int32", "v": UNSIZED}, id=key, v=unsized(text))

    texts = ["9", "10", "-3.14159265358979323846"]
    feed(*(row(key, text) for key, text in enumerate(texts)), table_type=table_type, commit_rows=1)
    assert read_rows(path, "v") == [(number,) for number in sorted(map(Decimal, texts))]
    assert read_rows(path, "id", where="v > 9.5") == [(1,)]
    for too_long in ("1e50", "1e25"):
        with refused(path, "id=5", "--type v=string"):
            feed(row(5, too_long))
    lakedex.open(path).alter(types={"v": "string"})
    feed(row(5, "1e50"))
    assert read_rows(path, "v", where="id = 5") == [("1" + "0" * 50,)]


@pytest.mark.parametrize(
    ("field", "large", "placeholder"),
    [
        ("bytes", "AP8=", "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="),
        ("string", "{}", f'{{"{UNAVAILABLE}":"{UNAVAILABLE}"}}'),
        ({"type": "map", "values": {"type": "string"}}, {"k": "v"}, {UNAVAILABLE: UNAVAILABLE}),
        (array_of("string"), ["a"], ["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]),
        (array_of(time_field("Date", "int32")), [1], list(UNAVAILABLE.encode())),
    ],
)
def test_an_unavailable_value_stays(path, feed, field, large, placeholder):
    fields = {"id": "int32", "v": field}
    feed(event("c", 1, fields=fields, id=1, v=large))
    before = read_rows(path)
    assert feed(event("u", 2, fields=fields, id=1, v=placeholder)).updated == 1
    assert read_rows(path) == before


def test_a_null_in_place_of_a_large_array_is_asked_about_once(path, feed):
    fields = {"id": "int32", "v": array_of("double")}
    feed(event("c", 1, fields=fields, id=1, v=[0.5] * 500), event("c", 2, fields=fields, id=2, v=[0.5]))
    feed(event("u", 3, fields=fields, id=2, v=None))
    with refused(path, "'v'", "lakedex.debezium.null.arrays", "REPLICA IDENTITY FULL"):
        feed(event("u", 4, fields=fields, id=1, v=None))
    feed(event("u", 4, fields=fields, id=1, v=None), options={"lakedex.debezium.null.arrays": "unchanged"})
    feed(event("u", 5, fields=fields, id=1, v=None))
    assert read_rows(path) == [(1, [0.5] * 500), (2, None)]


@pytest.mark.parametrize("commit_rows", [None, 1])
@pytest.mark.parametrize("table_type", ["cow", "mor"])
def test_columns_widen_come_and_go(path, feed, table_type, commit_rows):
    old = {"id": "int32", "n": "int32", "f": "float", "d": decimal_field(6, 2), "gone": "string"}
    wide = old | {"id": "int64", "n": "int64", "f": "double", "d": decimal_field(12, 4)}
    more = wide | {"tier": {"type": "string", "default": "std"}}
    fewer = {name: field for name, field in more.items() if name != "gone"}
    first = {"n": 1, "f": 0.5, "d": base64_of(125), "gone": "x"}
    later = {"n": 2**40, "f": 0.1, "d": base64_of(123456781234)}
    feed(
        event("c", 1, fields=old, id=1, **first),
        event("c", 3, fields=wide, id=3, gone="x", **later),
        event("c", 4, fields=more, id=4, gone="x", tier="pro", **later),
        event("c", 5, fields=fewer, id=5, tier=None, **later),
        table_type=table_type,
        commit_rows=commit_rows,
    )
    feed(event("c", 2, fields=old, id=2, **first))
    small, large = (1, 0.5, Decimal("1.25")), (2**40, 0.1, Decimal("12345678.1234"))
    tiers = [(1, *small, "std"), (2, *small, "std"), (3, *large, "std"), (4, *large, "pro"), (5, *large, None)]
    assert read_rows(path) == tiers


@pytest.mark.parametrize("has_schema", [True, False])
@pytest.mark.parametrize(("reading", "kept"), [("--rename=status=state", "new"), ("--drop=status", None)])
def test_a_column_that_goes_as_another_comes_is_asked_about(path, feed, cli, has_schema, reading, kept):
    def row(key, column):
        return event(
            "c", key, fields={"id": "int32", column: "string"} if has_schema else None, id=key, **{column: "new"}
        )

    events = [row(1, "status"), row(3, "state"), row(2, "status")]
    with pytest.raises(lakedex.Error, match=r"--rename status=state.*--drop status"):
        feed(*events)
    cli("alter", path, reading)
    feed(*events)
    assert read_rows(path) == [(1, kept), (2, kept), (3, "new")]


def test_names_are_mapped(path, feed):
    feed(event("r", 1, **{"Order Id": 1, "prix_é": 2}), key="Order Id")
    feed(event("u", 2, **{"Order Id": 1, "prix_\uffc3\uffa9": 3}), key="Order Id")
    assert lakedex.open(path).scan().to_arrow().to_pylist() == [{"Order_Id": 1, "prix__u00e9": 3}]
    with refused(path, "'Order Id'", "'Order-Id'"):
        feed(event("c", 3, **{"Order Id": 1, "Order-Id": 1}), key="Order Id")


def test_a_column_of_nulls_takes_the_type_of_its_first_value(path, feed):
    feed(event("c", 1, id=1, n=None))
    feed(event("c", 2, id=2, n=5))
    assert read_rows(path) == [(1, None), (2, 5)]


def test_empty_lists_do_not_settle_a_type(path, feed):
    feed(event("c", 1, id=1, v=[]), event("c", 2, id=2, v=[1]), commit_rows=1)
    assert read_rows(path) == [(1, []), (2, [1])]


def test_a_late_event_without_a_schema_keeps_its_columns(path, feed):
    feed(event("d", 20, id=1), event("c", 10, id=2, v="x"), commit_rows=1)
    assert read_rows(path) == [(2, "x")]


def test_text_is_not_taken_for_another_number(path, feed):
    feed(event("c", 1, fields={"id": "int32"}, id=7))
    with refused(path, '"007"'):
        feed(event("c", 2, fields={"id": "string"}, id="007"))


def test_a_time_of_day_keeps_its_unit_when_the_source_gains_digits(path, feed):
    fields = [{"id": "int32", "t": field} for field in (time_field("Time", "int32"), time_field("MicroTime"))]
    feed(event("c", 1, fields=fields[0], id=1, t=1000), event("c", 2, fields=fields[1], id=2, t=1_000_000))
    assert read_rows(path, "t") == [(1_000_000,)] * 2


def test_a_computed_default_is_not_made_up(path, feed):
    feed(event("c", 1, fields={"id": "int32"}, id=1))
    later = event("c", 2, fields={"id": "int32", "at": time_field("MicroTimestamp") | {"default": 0}}, id=2, at=1)
    with refused(path, "now()", "--add at="):
        feed(later)
    lakedex.open(path).alter(add={"at": "timestamp_ntz"})
    feed(later)
    assert read_rows(path) == [(1, None), (2, datetime.datetime(1970, 1, 1, 0, 0, 0, 1))]
