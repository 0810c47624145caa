"""The tables of other libraries: delta-rs's and PyIceberg's."""

import hashlib
import json
from typing import Any
from urllib.parse import unquote

# By the name that the engine knows each by: a PyIceberg catalog, and a table's identifier in it.
_ICEBERG_TABLES: dict[str, tuple[Any, tuple[str, ...]]] = {}


def is_from(library: str, value: object) -> bool:
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def delta_place(table: Any) -> tuple[str, dict[str, str]]:
    """Its location, and its storage options."""
    uri = unquote(table.table_uri)
    return uri.removeprefix("file://"), dict(getattr(table, "_storage_options", None) or {})


def has_catalog(table: Any) -> bool:
    return type(table.catalog).__name__ != "NoopCatalog"


def remember_iceberg(table: Any) -> str:
    place = f"{table.catalog.name} {table.catalog.properties.get('uri')} {table.metadata.table_uuid}"
    name = f"{'.'.join(table.name())} ({hashlib.sha256(place.encode()).hexdigest()[:16]})"
    _ICEBERG_TABLES[name] = table.catalog, table.name()
    return name


def ask_iceberg(name: str, request: str) -> tuple[str, str]:
    """How a load or a commit went ("done", "lost", "unknown" or "failed"), with the answer or the cause."""
    from pyiceberg import exceptions
    from pyiceberg.table import CommitTableRequest

    catalog, identifier = _ICEBERG_TABLES[name]
    is_sent = False
    try:
        table = loaded = catalog.load_table(identifier)
        if request:
            named = {"identifier": {"namespace": identifier[:-1], "name": identifier[-1]}}
            commit = CommitTableRequest.model_validate_json(json.dumps(json.loads(request) | named))
            is_sent = True
            loaded = catalog.commit_table(table, commit.requirements, commit.updates)
        storage = {key: value for key, value in table.io.properties.items() if isinstance(value, str)}
        answer = {
            "metadata-location": loaded.metadata_location,
            "config": storage,
            "metadata": loaded.metadata.model_dump(mode="json"),
        }
        return "done", json.dumps(answer)
    except exceptions.CommitFailedException:
        return "lost", ""
    except (NotImplementedError, exceptions.ForbiddenError, exceptions.UnauthorizedError) as error:
        return "failed", f"PyIceberg refused {name}: {error}"
    except Exception as error:
        return "unknown" if is_sent else "failed", f"PyIceberg failed for {name}: {error}"
