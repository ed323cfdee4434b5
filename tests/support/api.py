"""A scriptable API on loopback that counts the connections it gets."""

import json
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Call(BaseHTTPRequestHandler):
    """What a route's function gets: the request as `seen`, and ways to answer it."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._dispatch
        raise AttributeError(name)

    def log_message(self, *_):
        pass

    def _read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _dispatch(self):
        self.seen = Seen(self.command, self.path, self.headers, self._read_body())
        self.server.seen.append(self.seen)
        routes = self.server.routes
        route = routes.get(f"{self.command} {self.path.partition('?')[0]}", routes.get("*"))
        if route is None:
            self.reply({"error": "no such route"}, 404)
        elif (answer := route(self) if callable(route) else route) is not None:
            self.reply(answer)

    def reply(self, body=b"", status=200, headers=()):
        """Bytes go as they are, anything else as JSON."""
        headers = list(headers.items() if isinstance(headers, dict) else headers)
        names = {name.lower() for name, _ in headers}
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
            headers += [] if "content-type" in names else [("Content-Type", "application/json")]
        if "content-length" not in names and status not in (204, 304):
            headers.append(("Content-Length", len(body)))
        self._head(status, headers)
        self.wfile.write(body)

    def stream(self, chunks, content_type="text/event-stream", headers=(), finish=True):
        self._head(
            200, [("Content-Type", content_type), ("Transfer-Encoding", "chunked"), *headers]
        )
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        if finish:
            self.wfile.write(b"0\r\n\r\n")

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close_connection = True

    def _head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()


class Api(ThreadingHTTPServer):
    """`routes` maps "METHOD /path", or "*", to a JSON value or to a function of a `Call`."""

    request_queue_size = 256

    def __init__(self, authority=None):
        super().__init__(("127.0.0.1", 0), Call)
        self.routes = {}
        self.seen = []
        self.connections = 0
        self._tls = None
        if authority:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            authority.issue_cert("localhost", "127.0.0.1").configure_cert(self._tls)
        self.url = f"{'https' if authority else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def process_request_thread(self, request, client_address):
        self.connections += 1
        with suppress(OSError):  # the peer left
            if self._tls:
                request = self._shake_hands(request)
            self.finish_request(request, client_address)
        request.close()

    def _shake_hands(self, request):
        with request.dup() as plain:
            try:
                return self._tls.wrap_socket(request, server_side=True)
            except ssl.SSLError:
                # Closing with bytes unread sends a reset, which can overtake the TLS alert.
                plain.settimeout(5)
                while plain.recv(65536):
                    pass
                raise

    def stop(self):
        self.shutdown()
        self.server_close()


def wait_until(condition):
    """For what another thread or process will do soon."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
