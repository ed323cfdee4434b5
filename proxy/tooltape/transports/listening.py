"""Where a server listens, and what its port stands for."""

import errno
import os
import socket
from collections.abc import Container
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Self

from tooltape.errors import TooltapeError
from tooltape.wire import urls

LOOPBACK = "127.0.0.1"
ROOT_PATH = "/_tooltape/root"
"""Under `--reverse` with a path, this leads to the rest of that origin."""
NOT_A_PROXY_REQUEST = (
    "this port is an HTTP proxy; set it as the client's proxy, "
    "or start tooltape with --reverse URL to use it as a base URL"
)


def listen(port: int, host: str = LOOPBACK, *, avoid: Container[int] = ()) -> socket.socket:
    """Port 0 takes any free one but those to `avoid`, such as that of a recorded API."""
    try:
        with ExitStack() as unwanted:  # they stay open, so that none comes up again
            while True:
                listener = socket.create_server((host, port), backlog=4096)
                if port or listener.getsockname()[1] not in avoid:
                    return listener
                unwanted.enter_context(listener)
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        raise TooltapeError(
            f"cannot listen on port {port}: {why}; choose another, or leave --port out"
        ) from error


def url_of(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"


def own_origins(port: int) -> frozenset[str]:
    """How a client names this port when it sends a request for it through the proxy."""
    return frozenset(urls.origin_of("http", host, port) for host in (LOOPBACK, "localhost"))


@dataclass(frozen=True)
class Reverse:
    """The URL that the port itself stands for."""

    origin: str
    prefix: str

    @classmethod
    def parse(cls, url: str | None) -> Self | None:
        if url is None:
            return None
        try:
            origin, target = urls.split_url(url)
        except ValueError as error:
            raise TooltapeError(f"--reverse: {error}, as in https://api.shop.test") from None
        return cls(origin, target.partition("?")[0].rstrip("/"))

    def target_of(self, asked: str) -> str:
        """The API's path and query, for those that the port was asked for."""
        rest = asked.removeprefix(ROOT_PATH)
        if rest != asked and rest[:1] in ("", "/", "?"):
            return rest if rest.startswith("/") else f"/{rest}"
        return asked if asked in ("*", "/*") else self.prefix + asked  # `*` is the whole server
