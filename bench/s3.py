"""A real S3 server on loopback, and a proxy before it that counts requests and injects faults. The tests use both."""

import contextlib
import http.client
import json
import os
import random
import socket
import ssl
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import pyarrow.fs

WEED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "lakedex/seaweedfs/bin/weed")
BUCKET, KEY, SECRET = "lake", "the-access-key", "the/secret+key"


def storage_options(port: int) -> dict[str, str]:
    return {"endpoint_url": f"http://127.0.0.1:{port}", "access_key_id": KEY, "secret_access_key": SECRET}


def file_system(port: int) -> pyarrow.fs.S3FileSystem:
    """The AWS SDK's view of the server."""
    return pyarrow.fs.S3FileSystem(
        access_key=KEY,
        secret_key=SECRET,
        region="us-east-1",
        endpoint_override=f"http://127.0.0.1:{port}",
        allow_bucket_creation=True,
    )


def remove_tree(port: int, path: str) -> None:
    """Removes an object or a folder through the filer, since SeaweedFS's S3 calls leave empty folders behind."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port + 3)) as filer:
        filer.request("DELETE", f"/buckets/{quote(path)}?recursive=true")
        if (status := filer.getresponse().status) >= 300:
            raise OSError(f"cannot remove {path}: HTTP {status}")


def _free_ports() -> int:
    """The first of four ports in a row. SeaweedFS also takes each of them plus 10,000."""
    while True:
        first = random.randrange(11_000, 20_000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as taken:
            for port in [*range(first, first + 4), *range(first + 10_000, first + 10_004)]:
                taken.enter_context(socket.create_server(("127.0.0.1", port)))
            return first


def _await_bucket(server: subprocess.Popen[bytes], port: int) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            socket.create_connection(("127.0.0.1", port)).close()
            file_system(port).create_dir(f"{BUCKET}/ready")
            return
        except OSError:
            if server.poll() is not None or time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextlib.contextmanager
def seaweedfs(folder: Path) -> Iterator[int]:
    """Gives the port of a server that has BUCKET. `scripts/setup.sh services` installs it."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    port = _free_ports()
    identity = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    flags = (
        f"-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.port={port + 1} "
        f"-master.volumeSizeLimitMB=256 -volume.port={port + 2} -volume.max=100 -filer -filer.port={port + 3} "
        f"-filer.localSocket=filer.sock -s3 -s3.port={port} -s3.ip.bind=127.0.0.1 -s3.port.iceberg=0 "
        "-s3.localSocket=s3.sock -s3.config=s3.json"
    )
    command = [str(WEED), "-logtostderr", "server", *flags.split()]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            _await_bucket(server, port)
            yield port
        finally:
            server.kill()


@dataclass
class Request:
    method: str
    path: str
    headers: dict[str, str]  # By name in lower case
    body: bytes  # `meddle` may change it, and the headers, before they are forwarded.
    bytes_returned: int = 0


@dataclass
class Answer:
    status: int
    body: bytes
    headers: dict[str, str]
    is_cut: bool = False  # The connection drops halfway through the body.


Forward = Callable[[], Answer]


class Proxy(ThreadingHTTPServer):
    """`meddle` decides each answer, and may call `forward` for the server's. None drops the connection."""

    request_queue_size = 128

    def __init__(self, server_port: int, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        self.upstream_port = server_port
        self.requests: list[Request] = []
        self.meddle: Callable[[Request, Forward], Answer | None] = lambda request, forward: forward()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def handle(self) -> None:
        self.upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream_port)
        with contextlib.closing(self.upstream), contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        size = int(headers.get("content-length", 0))
        request = Request(self.command, self.path, headers, self.rfile.read(size))
        self.server.requests.append(request)
        answer = self.server.meddle(request, lambda: self._forward(request)) if len(request.body) == size else None
        request.body = b""
        self.close_connection = answer is None or answer.is_cut
        if answer is None:
            return
        request.bytes_returned = len(answer.body)
        self.send_response_only(answer.status)
        for name, value in (answer.headers | {"content-length": str(len(answer.body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body[: len(answer.body) // 2] if answer.is_cut else answer.body)

    do_PUT = do_POST = do_DELETE = do_GET

    def _forward(self, request: Request) -> Answer:
        self.upstream.request(request.method, request.path, request.body, request.headers)
        response = self.upstream.getresponse()
        headers = {name.lower(): value for name, value in response.getheaders()}
        headers.pop("transfer-encoding", None)
        return Answer(response.status, response.read(), headers)
