"""Debezium's events, as its PostgreSQL connector spells them."""

import base64
import json

import lakedex

UNAVAILABLE = "__debezium_unavailable_value"
DECIMAL = "org.apache.kafka.connect.data.Decimal"


def event(op, lsn=None, *, fields=None, source=None, **row):
    """`fields` maps each column to its type's name or its schema; without it, the event has no schema."""
    payload = {"op": op, "before": row if op == "d" else None, "after": row if op in "rcu" else None}
    if lsn is not None or source:
        payload["source"] = {"db": "shop", "table": "orders"} | ({} if lsn is None else {"lsn": lsn}) | (source or {})
    if fields is None:
        return payload
    listed = [
        ({"type": type_} if isinstance(type_, str) else type_) | {"field": name} for name, type_ in fields.items()
    ]
    schema = {"type": "struct", "fields": [{"field": "after", "type": "struct", "fields": listed}]}
    return {"schema": schema, "payload": payload}


def tombstone(key):
    return f'{{"id": {key}}}\tnull'


def base64_of(number):
    return base64.b64encode(number.to_bytes(number.bit_length() // 8 + 1, "big", signed=True)).decode()


def decimal_field(precision, scale):
    parameters = {"scale": str(scale), "connect.decimal.precision": str(precision)}
    return {"type": "bytes", "name": DECIMAL, "parameters": parameters}


def feeder(path):
    """feed(*events, **arguments) writes them to the table at `path` from a file."""
    file = path.with_name("events")

    def feed(*events, **arguments):
        file.write_text("".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in events))
        return lakedex.write(path, file, input_format="debezium-json", **{"key": "id"} | arguments)

    return feed
