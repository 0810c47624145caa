"""Real catalog servers on loopback, and a front for one that injects faults."""

import contextlib
import http.client
import json
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.jvm import fetch_jars, free_ports, listening, write_site

SERVERS = Path(__file__).parents[1] / "catalogs/servers"
JAVA = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"]


@contextlib.contextmanager
def _java(name, folder, *arguments):
    (port,) = free_ports(1)
    classes = f"{folder}:{fetch_jars(name, SERVERS / name / 'pom.xml')}/*"
    program = next((SERVERS / name).glob("*.java"))
    command = [*JAVA, "--add-opens=java.base/java.net=ALL-UNNAMED", "-cp", classes, program, str(port), *arguments]
    with listening(command, folder, port):
        yield port


@contextlib.contextmanager
def iceberg_rest(folder, *settings):
    """Iceberg's own handlers, over SQLite. It gives the URI."""
    own = [
        f"uri=jdbc:sqlite:{folder}/catalog.db",
        "clients=1",
        "jdbc.schema-version=V1",
        f"warehouse=file://{folder}/w",
    ]
    with _java("iceberg-rest", folder, "type=jdbc", *own, *settings) as port:
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def unity(folder):
    (folder / "etc/conf").mkdir(parents=True)
    (folder / "etc/conf/server.properties").write_text(
        "server.env=dev\nserver.authorization=disable\nserver.managed-table.enabled=true\n"
    )
    database = (
        "connection.driver_class=org.h2.Driver",
        "hbm2ddl.auto=update",
        "connection.url=jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1",
    )
    (folder / "etc/conf/hibernate.properties").write_text("".join(f"hibernate.{line}\n" for line in database))
    with _java("unity", folder) as port:
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def metastore(folder, major):
    """That of Hive 3.1 or 4.0."""
    settings = {
        "javax.jdo.option.ConnectionURL": f"jdbc:derby:{folder}/derby;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "metastore.schema.verification": "false",
        "metastore.warehouse.dir": f"file://{folder}/warehouse",
        "metastore.warehouse.external.dir": f"file://{folder}/external",
        "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
    }
    write_site(folder / "metastore-site.xml", settings)
    with _java(f"hive{major}", folder) as port:
        yield f"thrift://127.0.0.1:{port}"


@contextlib.contextmanager
def moto(folder):
    (port,) = free_ports(1)
    with listening([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], folder, port):
        yield f"http://127.0.0.1:{port}"


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_commit(self):
        return self.method == "POST" and b'"updates"' in self.body


class Front(ThreadingHTTPServer):
    """It relays to a server, unless `answer(request)` gives a status, a body and any headers. Status 0 hangs up."""

    def __init__(self, server, tls=None):
        super().__init__(("127.0.0.1", 0), _Relay)
        self._server = server.removeprefix("http://")
        self.requests = []
        self.answer = lambda request: None
        self.uri = f"http{'s' * bool(tls)}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def relay(self, request):
        with contextlib.closing(http.client.HTTPConnection(self._server)) as connection:
            connection.request(
                request.method, request.path, request.body, request.headers | {"content-length": str(len(request.body))}
            )
            response = connection.getresponse()
            body = response.read()
            kept = {name: value for name, value in response.getheaders() if name.lower().startswith("x-amzn")}
            return response.status, json.loads(body) if body.startswith(b"{") else body, kept

    def once(self, applies, answer):
        """For the next request that it applies to."""
        before = self.answer

        def hook(request):
            if not applies(request):
                return before(request)
            self.answer = before
            return answer(request)

        self.answer = hook

    def server_close(self):
        self.shutdown()
        super().server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        status, body, *headers = self.server.answer(request) or self.server.relay(request)
        if status == 0:
            return
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {
            "content-length": len(body),
            "content-type": "application/json",
            **(headers[0] if headers else {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_DELETE = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


def check_glue_versions(front):
    """Glue refuses an UpdateTable with an old VersionId, and moto does not."""
    turn = threading.Lock()

    def answer(request):
        if request.headers.get("x-amz-target") != "AWSGlue.UpdateTable":
            return None
        update = request.json
        wanted = json.dumps({"DatabaseName": update["DatabaseName"], "Name": update["TableInput"]["Name"]}).encode()
        with turn:
            now = front.relay(Request("POST", "/", request.headers | {"x-amz-target": "AWSGlue.GetTable"}, wanted))[1]
            if update["VersionId"] != now["Table"]["VersionId"]:
                return 400, {"__type": "ConcurrentModificationException", "Message": "Update table failed"}
            return front.relay(request)

    front.answer = answer


def certificate(folder):
    """A key, and its certificate for 127.0.0.1."""
    key, public = folder / "key.pem", folder / "certificate.pem"
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        key,
        "-out",
        public,
        "-subj",
        "/CN=test",
    ]
    subprocess.run([*command, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    return key, public
