"""The write guard: the only maker of the permits without which the gateway does not dial."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from tooltape.client.protocol import is_local
from tooltape.replay.settings import ReplaySettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.conventions import REROUTING_HEADERS
from tooltape.wire import jsontext
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Request

_AMBIGUOUS_PATH = re.compile(r"(^|/)\.\.?($|/)|[\\;\x00-\x1f]")


@dataclass(frozen=True)
class Permit:
    """Leave for one request to go out."""

    request: Request
    """As the agent sent it."""
    fills_a_miss: bool = False
    is_read: bool = False
    """Whether it is known to be safe to send twice."""


@dataclass(frozen=True)
class ConnectionPermit:
    """Leave for one connection to go out, to a `tcp://` address under `sandbox`."""

    origin: str
    host: str
    port: int


class WriteGuard:
    """Decides which requests may leave a replay."""

    def __init__(self, settings: ReplaySettings) -> None:
        self.origins = frozenset([*settings.live, *settings.sandbox])
        self._sandboxes = frozenset(settings.sandbox)

    def permit(self, sent: Request, catalog: Catalog) -> Permit | None:
        """For a request to a live or sandbox origin."""
        if sent.origin in self._sandboxes:
            return Permit(sent)
        return self.permit_read(sent, catalog) if sent.origin in self.origins else None

    def permit_connection(self, hosts: Sequence[str], port: int) -> ConnectionPermit | None:
        """`hosts` are the names of the dialled address. The permit names the one that is listed."""
        hosts = [*hosts, "127.0.0.1"] if "::1" in hosts else hosts  # `localhost` leads to both
        for origin in sorted(self._sandboxes):
            listed = urlsplit(origin)
            if listed.scheme == "tcp" and listed.port == port and listed.hostname in hosts:
                return ConnectionPermit(origin, listed.hostname or "", port)
        return None

    def permit_read(self, sent: Request, catalog: Catalog) -> Permit | None:
        """Judges the very bytes that would go out, not their sanitized copy."""
        request = unwrap(sent)
        call = catalog.read(request)
        is_read = call.effect == "read" and call.declared and not is_local(sent.origin)
        return (
            Permit(sent, sent.origin not in self.origins, is_read=True)
            if is_read and not _is_ambiguous(request)
            else None
        )


def _is_ambiguous(request: Request) -> bool:
    """Whether a server could read it otherwise than tooltape does."""
    names = [name.lower() for name, _ in request.headers]
    return bool(
        REROUTING_HEADERS.intersection(names)
        or names.count("content-type") > 1
        or "#" in request.target
        or _AMBIGUOUS_PATH.search(unquote(unquote(request.path)))
        or jsontext.repeats_a_key(request.text() or "")
    )
