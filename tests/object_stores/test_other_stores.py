"""Stores that are read through Arrow. They are stood in for by mocks on loopback, which serve a local folder."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import pyarrow as pa
import pytest

import lakedex
from support import assert_same_rows


class Mock(BaseHTTPRequestHandler):
    """What Arrow asks of Google's JSON API under /storage, and of Azure's Blob API under /account."""

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.server.paths.append(self.path)
        (self.azure if url.path.startswith("/account") else self.google)(unquote(url.path), query)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (
            {"Content-Length": len(body), "Content-Type": "application/octet-stream"} | (headers or {})
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def send_range(self, content, headers):
        asked = re.findall(r"\d+", self.headers.get("x-ms-range") or self.headers.get("Range") or "0")
        first, last = int(asked[0]), min([len(content) - 1, *map(int, asked[1:])])
        self.answer(206, content[first : last + 1], headers | {"Content-Range": f"bytes {first}-{last}/{len(content)}"})

    def listed(self, query):
        """The objects and the folders."""
        prefix = query.get("prefix", "")
        names = sorted(name for name in self.server.objects if name.startswith(prefix))
        deep = [name for name in names if "delimiter" in query and "/" in name[len(prefix) :]]
        return [name for name in names if name not in deep], sorted(
            {name[: name.index("/", len(prefix)) + 1] for name in deep}
        )

    def google(self, path, query):
        def describe(name):
            return {"name": name, "bucket": "lake", "size": str(len(self.server.objects[name])), "generation": "1"}

        name = path.partition("/o/")[2]
        if not name:
            names, folders = self.listed(query)
            self.answer(
                200, json.dumps({"name": "lake", "items": list(map(describe, names)), "prefixes": folders}).encode()
            )
        elif name not in self.server.objects:
            self.answer(404, b"{}")
        elif query.get("alt") == "media":
            self.send_range(self.server.objects[name], {})
        else:
            self.answer(200, json.dumps(describe(name)).encode())

    def azure(self, path, query):
        time = "Thu, 01 Jan 2026 00:00:00 GMT"
        name = path.removeprefix("/account/lake").strip("/")
        headers = {"Last-Modified": time, "x-ms-creation-time": time, "ETag": '"1"', "x-ms-blob-type": "BlockBlob"}
        headers["x-ms-server-encrypted"] = "false"
        if query.get("comp") == "list":
            names, folders = self.listed(query)
            blobs = [
                f"<Blob><Name>{escape(name)}</Name><Properties><Last-Modified>{time}</Last-Modified>"
                f"<Content-Length>{len(self.server.objects[name])}</Content-Length></Properties></Blob>"
                for name in names
            ] + [f"<BlobPrefix><Name>{escape(folder)}</Name></BlobPrefix>" for folder in folders]
            self.answer(200, f"<EnumerationResults><Blobs>{''.join(blobs)}</Blobs></EnumerationResults>".encode())
        elif query.get("action") == "getAccessControl":
            self.answer(400, headers={"x-ms-error-code": "HierarchicalNamespaceNotEnabled"})
        elif name not in self.server.objects:
            self.answer(404, headers={"x-ms-error-code": "BlobNotFound"})
        elif self.command == "HEAD":
            self.answer(200, self.server.objects[name], headers)
        else:
            self.send_range(self.server.objects[name], headers)


@pytest.fixture
def mock():
    with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
        server.paths = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def address(scheme, server):
    host = f"127.0.0.1:{server.server_port}"
    if scheme == "gs":
        return "gs://lake/table", {
            "anonymous": True,
            "scheme": "http",
            "endpoint_override": host,
            "retry_limit_seconds": 2,
        }
    if scheme == "abfs":
        return f"abfs://account@{host}/lake/table", {"anonymous": True, "enable_tls": False}
    return f"hdfs://{host}/table", {}


@pytest.mark.parametrize("scheme", ["gs", "abfs"])
@pytest.mark.parametrize("name", ["v9_mor_simple", "delta_deletion_vectors"])
def test_reads_and_indexes_elsewhere(mock, golden, tmp_path, scheme, name):
    case = golden(name)
    mock.objects = {str(file.relative_to(case)): file.read_bytes() for file in case.rglob("*") if file.is_file()}
    location, options = address(scheme, mock)
    table = lakedex.open(location, storage_options=options)
    expected = lakedex.open(case / "table").scan().to_arrow()
    assert_same_rows(table.scan().to_arrow(), expected)

    column = expected.column_names[0]
    with pytest.raises(lakedex.Error, match="no atomic commit"):
        table.create_index("i", [column])
    table = lakedex.open(location, storage_options=options, index_location=tmp_path / "indexes")
    table.create_index("i", [column])
    assert_same_rows(table.scan([column], use_indexes=["i"]).to_arrow(), expected.select([column]))


@pytest.mark.parametrize("scheme", ["gs", "abfs", "hdfs"])
def test_a_write_is_refused_before_any_connection(mock, scheme):
    location, options = address(scheme, mock)
    with pytest.raises(lakedex.Error, match="no atomic commit") as caught:
        lakedex.write(location, pa.table({"id": [1]}), key="id", storage_options=options)
    assert (caught.value.kind, mock.paths) == ("unsupported", [])
