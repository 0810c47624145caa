"""Puts a server at a distance: a relay on loopback that delays each HTTP request, and notes its times and sizes."""

import contextlib
import fcntl
import os
import re
import select
import socket
import socketserver
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote

PIPE_BYTES = 1 << 20
HEAD = re.compile(rb"([A-Z]+) (/\S*) HTTP/1\.1\r\n(.*?)\r\n\r\n", re.DOTALL)


@dataclass
class Exchange:
    """A request and its answer. The times are those of time.monotonic(), and the bytes include headers."""

    method: str
    path: str
    headers: dict[str, str]  # By name in lower case
    start: float
    end: float
    bytes_up: int = 0
    bytes_down: int = 0
    status: int = 0

    def describe(self) -> str:
        """The method, the key or the listed prefix, and the range or the step of an upload."""
        key, _, rest = self.path.partition("?")
        query = dict(parse_qsl(rest, keep_blank_values=True))
        if "list-type" in query:
            return f"LIST {query.get('prefix', '')}" + ("" if "delimiter" in query else " (flat)")
        copied = self.headers.get("x-amz-copy-source-range")
        step = "begin" if "uploads" in query else "end" if "uploadId" in query else ""
        step = f"part {query['partNumber']}" if "partNumber" in query else step
        words = ["COPY" if copied else self.method, unquote(key).split("/", 2)[-1], step]
        return " ".join(filter(None, [*words, copied or self.headers.get("range")]))


def round_trips(exchanges: Iterable[Exchange]) -> int:
    """The most requests of which each began after the one before had ended: no more than these waited in series."""
    count, free_from = 0, float("-inf")
    for exchange in sorted(exchanges, key=lambda exchange: exchange.end):
        if exchange.start >= free_from:
            count, free_from = count + 1, exchange.end
    return count


class Relay(socketserver.ThreadingTCPServer):
    """Bodies pass through the kernel alone. Neither a new connection nor a byte costs any delay."""

    daemon_threads = True
    request_queue_size = 512

    def __init__(self, server_port: int, delay_seconds: float = 0.025) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.port = self.server_address[1]
        self.server_port = server_port
        self.delay_seconds = delay_seconds
        self.exchanges: list[Exchange] = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Connection(socketserver.BaseRequestHandler):
    """Clients do not pipeline, so what one sends after an answer has begun is its next request."""

    server: Relay

    def handle(self) -> None:
        self.pipe_out, self.pipe_in = os.pipe()
        with contextlib.suppress(PermissionError):
            fcntl.fcntl(self.pipe_in, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        try:
            with socket.create_connection(("127.0.0.1", self.server.server_port)) as upstream:
                self._relay(self.request, upstream)
        except (EOFError, ConnectionError):
            pass
        finally:
            os.close(self.pipe_out)
            os.close(self.pipe_in)

    def _relay(self, client: socket.socket, upstream: socket.socket) -> None:
        poll = select.poll()
        for end in (client, upstream):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            poll.register(end, select.POLLIN)
        exchange = self._begin(client, upstream)
        while True:
            if upstream.fileno() in dict(poll.poll()):
                if exchange.status < 200:  # A "100 Continue" is not the answer yet.
                    exchange.status = int(upstream.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)[9:] or 0)
                count = self._take(upstream)
                exchange.bytes_down += count
                exchange.end = time.monotonic()
                self._give(client, count)
            elif exchange.status >= 200:
                exchange = self._begin(client, upstream)
            else:
                count = self._take(client)
                exchange.bytes_up += count
                self._give(upstream, count)

    def _begin(self, client: socket.socket, upstream: socket.socket) -> Exchange:
        received = b""
        while not (head := HEAD.match(received)):
            if not (more := client.recv(1 << 14)) or len(received) > 1 << 16:
                raise EOFError
            received += more
        now = time.monotonic()
        method, path, lines = (part.decode("latin-1") for part in head.groups())
        headers = {name.lower(): value for name, value in re.findall(r"([^:\r\n]+): *([^\r\n]*)", lines)}
        exchange = Exchange(method, path, headers, start=now, end=now, bytes_up=len(received))
        self.server.exchanges.append(exchange)
        time.sleep(self.server.delay_seconds)
        upstream.sendall(received)
        return exchange

    def _take(self, source: socket.socket) -> int:
        if count := os.splice(source.fileno(), self.pipe_in, PIPE_BYTES):
            return count
        raise EOFError

    def _give(self, target: socket.socket, count: int) -> None:
        while count:
            count -= os.splice(self.pipe_out, target.fileno(), count)
