"""Stops the HTTP requests of this process that would go around tooltape.

A client that was made before a replay started knows nothing of its proxy, and may have a connection
open already. So requests are stopped where they are written to a socket. That also tells them from
a database's traffic, which passes.
"""

import errno
import os
import re
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest.mock import patch

from cryptography import x509

from tooltape.client.finding import barred
from tooltape.embed.background import THREAD_NAME
from tooltape.embed.proxy import Proxy
from tooltape.transports import certificates
from tooltape.transports.listening import LOOPBACK, url_of
from tooltape.wire.limits import MAX_HEADER_BYTES

_SENDERS = (
    (socket.socket, ("send", "sendall", "sendmsg")),
    (ssl.SSLSocket, ("send", "write")),
    (ssl.SSLObject, ("write",)),
)
_REQUEST_LINE = re.compile(rb"([A-Z-]{3,20}) (\S+) HTTP/\d\.\d\r\n")
_HOST = re.compile(rb"\r\nhost: *([\w.:\[\]-]+)", re.IGNORECASE)
_FORBIDDEN = b"HTTP/1.1 403 Held back by tooltape\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"


class DirectCallGuard:
    """A bar on HTTP requests that go to no proxy of tooltape's, and a list of those it stopped."""

    def __init__(self, allowed_hosts: Sequence[str]) -> None:
        self._allowed_hosts = [host.lower() for host in allowed_hosts]
        self._stopped: list[str] = []
        self._dead_end: socketserver.TCPServer | None = None

    def take_stopped(self) -> list[str]:
        """Each as a method and a host. A path could hold a secret."""
        stopped, self._stopped = self._stopped, []
        return list(dict.fromkeys(stopped))

    @contextmanager
    def on(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.enter_context(barred(lambda: self._stopped.append("a function tool")))
            for owner, names in _SENDERS:
                for name in names:
                    checked = self._checked(getattr(owner, name), takes_many=name == "sendmsg")
                    stack.enter_context(patch.object(owner, name, checked))
            yield

    def dead_end_variables(self) -> dict[str, str]:
        """For child processes, whose sockets are out of reach: a proxy that refuses everything."""
        if self._dead_end is None:
            self._dead_end = socketserver.ThreadingTCPServer((LOOPBACK, 0), self._refuse)  # type: ignore[arg-type]
            self._dead_end.daemon_threads = True
            threading.Thread(target=self._dead_end.serve_forever, args=[0.05], daemon=True).start()
        url = url_of(self._dead_end.server_address[1])
        variables = dict.fromkeys(("http_proxy", "https_proxy", "all_proxy"), url)
        variables["no_proxy"] = ",".join(self._allowed_hosts)
        return (
            variables | {n.upper(): v for n, v in variables.items()} | {"NODE_USE_ENV_PROXY": "1"}
        )

    def close(self) -> None:
        if self._dead_end:
            self._dead_end.shutdown()
            self._dead_end.server_close()

    def _refuse(self, connection: socket.socket, *_: object) -> None:
        with suppress(OSError):
            if head := connection.recv(MAX_HEADER_BYTES):
                self._stopped.append(" to ".join(_request_in(head) or ["a request"]))
                connection.sendall(_FORBIDDEN)

    def _checked(self, send: Callable[..., Any], *, takes_many: bool) -> Callable[..., Any]:
        def checked(connection: Any, data: Any, *more: Any, **options: Any) -> Any:
            data = list(data) if takes_many else data
            # tooltape's own thread dials only what its gateway permits.
            if threading.current_thread().name != THREAD_NAME:
                self._check(connection, b"".join(data[:1]) if takes_many else data)
            return send(connection, data, *more, **options)

        return checked

    def _check(self, connection: Any, data: Any) -> None:
        request = _request_in(bytes(memoryview(data)[:MAX_HEADER_BYTES]))
        is_tls = isinstance(connection, ssl.SSLSocket | ssl.SSLObject)
        if is_tls and not connection.server_side and connection.selected_alpn_protocol() == "h2":
            request = "an HTTP/2 request", connection.server_hostname or ""
        if request is None or _is_harmless(connection):
            return
        method, host = request
        if not {host, re.sub(r":\d+$", "", host)}.intersection(self._allowed_hosts):
            self._stopped.append(f"{method} to {host}")
            raise PermissionError(errno.EACCES, f"tooltape held back {method} to {host}")


def _request_in(head: bytes) -> tuple[str, str] | None:
    """The method and the host, if an HTTP request starts here."""
    if not (line := _REQUEST_LINE.match(head)):
        return None
    host = _HOST.search(b"\r\nhost:" + line[2] if line[1] == b"CONNECT" else head)
    return line[1].decode(), host[1].decode().lower() if host else "an unnamed host"


def _is_harmless(connection: socket.socket | ssl.SSLObject) -> bool:
    """Whether it leads to a proxy of tooltape's, or to a Unix socket such as Docker's."""
    if isinstance(connection, ssl.SSLObject):  # it has no address, only the peer's certificate
        peer = connection.getpeercert(binary_form=True)
        ours = x509.load_pem_x509_certificate(certificates.authority_certificate().read_bytes())
        return peer is not None and ours.subject.public_bytes() in peer
    if connection.family == socket.AF_UNIX:
        return True
    host, port = connection.getpeername()[:2]
    return host == LOOPBACK and url_of(port) in {*Proxy.open_urls, os.environ.get("TOOLTAPE_URL")}
