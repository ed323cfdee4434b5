"""Takes one call to its run. See `protocol`."""

from __future__ import annotations

import base64
import os
import socket
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from http.client import HTTPConnection, HTTPException, HTTPResponse
from urllib.parse import SplitResult, unquote, urlsplit

from tooltape.client import idle_connections, protocol
from tooltape.client.finding import Run, is_recorder, refuse_beside_a_replay
from tooltape.errors import TooltapeError

_RECORDER_WAIT_S = 5.0
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")
_seen_recorders: set[str] = set()
_warned: set[str] = set()


class Link:
    """The connection of one call. `ask` says who answers; `close` must follow."""

    holds_writes: bool | None = None
    """Whether the recorder runs with `--block-writes`. None until it has given a ticket."""

    def __init__(self, run: Run) -> None:
        self._run, self._ticket = run, ""
        self._address = _address_of(run.url)
        self._connection: HTTPConnection | None = None
        self._socket: socket.socket | None = None
        self._is_closed, self._closing = False, threading.Lock()
        self.recorder: tuple[str, int] | None = None
        """Its address, once it has told the tool to run."""

    def ask(
        self,
        url: str,
        body: bytes,
        headers: Mapping[str, str],
        timeout: float | None = None,
        method: str = "POST",
    ) -> HTTPResponse | None:
        """The answer, with its body yet to be read. None if the tool is to run, and then `tell`.

        Raises TooltapeError if a replay cannot be reached, and what http.client raises if it
        drops the call or lets `timeout` pass.
        """
        is_recording = self._run.mode == "record" or self._run.url in _seen_recorders
        try:
            connection = idle_connections.take(self._run) or self._connect()
        except OSError as error:
            if is_recording or is_recorder(self._run):
                return self._unrecorded("cannot be reached")
            raise TooltapeError(
                f"the tool did not run, since the replay at {self._place} cannot be reached; start "
                f"it, or unset {protocol.URL_VARIABLE}. If that is a recorder, set "
                f"{protocol.MODE_VARIABLE}=record, and tools will run while it is down"
            ) from error
        self._connection, self._socket = connection, connection.sock
        self._socket.settimeout(_RECORDER_WAIT_S if is_recording else timeout)
        peer = self._socket.getpeername()[:2]
        if self._is_closed:
            self.close()
            raise ConnectionAbortedError("the call was cancelled")
        try:
            connection.request(method, url, body, {**headers, **self._credentials()})
            answer = connection.getresponse()
        except (OSError, HTTPException):
            if self._run.mode == "record" and not self._is_closed:
                return self._unrecorded("does not answer")
            raise
        if answer.status == 407:  # a replay asks for no token
            return (
                self._unrecorded("wants its token in TOOLTAPE_TOKEN") if self._may_run else answer
            )
        if not (self._may_run and (ticket := answer.getheader(protocol.TICKET_HEADER))):
            _seen_recorders.discard(self._run.url)
            self._socket.settimeout(timeout)
            return answer
        self.holds_writes = bool(answer.getheader(protocol.BLOCKING_HEADER))
        answer.read()
        _seen_recorders.add(self._run.url)
        self._ticket, self.recorder = ticket, peer
        return None

    def tell(
        self,
        status: int | None,
        body: bytes = b"",
        content_type: str = "application/json",
        ending: str = "complete",
        incomplete: str = "",
        secrets: str = "",
    ) -> None:
        """The outcome of a tool that ran. It is on disk when this returns. Never raises."""
        if not (self._ticket and self._socket and self._connection):
            return
        headers = {"Content-Type": content_type, protocol.ENDING_HEADER: ending}
        headers |= {protocol.STATUS_HEADER: str(status)} if status else {}
        headers |= {protocol.UNSTORED_HEADER: incomplete} if incomplete else {}
        headers |= {protocol.SECRETS_HEADER: secrets} if secrets else {}
        try:
            self._socket.settimeout(_RECORDER_WAIT_S)
            url = f"{protocol.OUTCOMES}/{self._ticket}"
            self._connection.request("POST", url, body, headers | self._credentials())
            self._connection.getresponse().read()
        except (OSError, HTTPException):
            if not self._is_closed:
                warn_once(f"the recorder at {self._place} did not take a tool's result")

    def pass_on(self) -> None:
        """Leave the connection to a later call, once a replay's answer has been read to its end."""
        if self._run.mode == "record":  # where a stale connection would let the tool run
            return
        with self._closing:
            if not self._is_closed and self._connection and self._connection.sock:
                idle_connections.keep(self._run, self._connection)
                self._connection = self._socket = None

    def close(self) -> None:
        """Any thread may call it, and so end a wait in `ask`."""
        with self._closing:
            self._is_closed = True
            if self._socket:
                with suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
            if self._connection:
                self._connection.close()

    def _connect(self) -> HTTPConnection:
        host, port = self._address.hostname or "", self._address.port
        connection = HTTPConnection(host, port, _RECORDER_WAIT_S)
        connection.connect()
        return connection

    @property
    def _may_run(self) -> bool:
        return self._run.mode != "replay"

    @property
    def _place(self) -> str:
        return self._address.netloc.rpartition("@")[2]

    def _credentials(self) -> dict[str, str]:
        """A recorder's token, and the name of the run, as the agent's HTTP calls give them."""
        headers = {"X-Tooltape-Token": self._run.token} if self._run.token else {}
        if not self._may_run:
            return headers
        logins = [self._address]
        for name in _PROXY_VARIABLES:
            with suppress(ValueError):
                logins.append(urlsplit(os.environ.get(name) or os.environ.get(name.upper(), "")))
        logins.sort(key=lambda login: login.username == "tooltape")  # that name is no run's
        login = next((u for u in logins if u.netloc.endswith(f"@{self._place}")), None)
        if login:
            pair = unquote(f"{login.username}:{login.password or ''}").encode()
            headers["Proxy-Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        return headers

    def _unrecorded(self, problem: str) -> HTTPResponse | None:
        refuse_beside_a_replay(self._run)  # the variables may be left over from a recording
        warn_once(f"the recorder at {self._place} {problem}; tools run unrecorded")
        return None


def warn_once(text: str) -> None:
    if text not in _warned:
        _warned.add(text)
        with suppress(OSError, ValueError):  # a closed stderr must not fail the tool
            print(f"tooltape: {text}", file=sys.stderr)


@lru_cache(maxsize=16)
def _address_of(url: str) -> SplitResult:
    with suppress(ValueError):
        address = urlsplit(url)
        if address.scheme == "http" and address.hostname and address.port:
            return address
    raise TooltapeError(f"{protocol.URL_VARIABLE}: expected a URL such as http://127.0.0.1:8080")
