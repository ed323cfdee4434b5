"""One server's way to its run."""

import json
import os
from collections.abc import Sequence
from http.client import HTTPException, HTTPResponse
from itertools import chain

from tooltape.client.finding import Run
from tooltape.client.link import Link
from tooltape.errors import TooltapeError
from tooltape.tools.protocols.mcp.stdio import PATH
from tooltape.transports.stdio.naming import origin_of, secrets_of
from tooltape.wire.fields import PLACEHOLDER

JSON, EVENTS = "application/json", "text/event-stream"
LINK_ERRORS = (OSError, HTTPException, TooltapeError)
_PROBE_WAIT_S = 5.0


class Route:
    """Sends one server's messages to its run, less the secrets that only this process knows."""

    def __init__(self, run: Run, command: Sequence[str], name: str | None) -> None:
        self.run, self._url = run, origin_of(command, name) + PATH
        self._secrets = {secret: _spellings(secret) for secret in secrets_of(command)}

    def post(self, link: Link, message: bytes) -> HTTPResponse | None:
        headers = {"Content-Type": JSON, "Accept": f"{JSON}, {EVENTS}"}
        return link.ask(self._url, self.redacted(message), headers)

    def listen(self, link: Link, timeout: float | None = None) -> HTTPResponse | None:
        """The GET whose answer holds what the server says outside any call."""
        return link.ask(self._url, b"", {"Accept": EVENTS}, timeout, "GET")

    def probe(self) -> Link | None:
        """Settles the mode of a run that named none. With a recorder, gives the open GET."""
        link = Link(self.run)
        try:
            is_recorder = self.listen(link, _PROBE_WAIT_S) is None
        except LINK_ERRORS:
            is_recorder = False
        self.run = self.run._replace(mode="record" if is_recorder else "replay")
        if is_recorder:
            return link
        link.close()
        return None

    def redacted(self, body: bytes) -> bytes:
        for spelling in chain.from_iterable(self._secrets.values()):
            body = body.replace(spelling, PLACEHOLDER.encode())
        return body

    def tell(self, link: Link, status: int | None, body: bytes, kind: str, ending: str) -> None:
        """The recorder learns only those secrets that the agent has now seen."""
        seen = [s for s, spellings in self._secrets.items() if any(x in body for x in spellings)]
        secrets = json.dumps(seen) if seen else ""
        link.tell(status, self.redacted(body), kind, ending, secrets=secrets)


def _spellings(secret: str) -> list[bytes]:
    """As it is, in a JSON string, and in JSON inside a string. Longest first."""
    found = {secret}
    for _ in range(2):
        found |= {json.dumps(s, ensure_ascii=flag)[1:-1] for s in found for flag in (True, False)}
    return sorted(map(os.fsencode, found), key=len, reverse=True)
