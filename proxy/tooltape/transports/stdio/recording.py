"""Passes the bytes between a client and its real server, and sorts copies into exchanges.

Over HTTP a server's message travels in the answer of the call that caused it. One pipe does not
say which call that is. A progress token or a subscription's id tells; any other message goes to
the newest call that is open, or else to the stream of messages outside any call.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from urllib.parse import urlsplit

from tooltape.client.finding import Run
from tooltape.client.link import Link
from tooltape.client.protocol import SERVER_VARIABLE, URL_VARIABLE
from tooltape.transports.stdio import messages as rpc
from tooltape.transports.stdio.copier import Copier, Copy
from tooltape.transports.stdio.messages import Event, Message, at, key_of
from tooltape.transports.stdio.route import Route

_STORING_S = 2.0
"""How long a reply waits for a recorder that is stuck. Then none waits until that one is stored."""
_ADMISSION_S, _LAST_COPIES_S = 15.0, 10.0
_MOST_EVENTS = 10_000
_WORK = ("tools/call", "resources/read", "prompts/get", "tasks/result")
_OPENINGS = ("initialize", "server/discover")
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
_UNJUDGED = "tooltape: --block-writes held this back, since the recorder does not answer"


def start_server(command: Sequence[str], run: Run) -> "subprocess.Popen[bytes]":
    """Its own HTTP calls go around the recorder: they are a part of the calls that it serves."""
    port = f":{urlsplit(run.url).port}"
    environment = {
        name: value
        for name, value in os.environ.items()
        if not (name.lower().endswith("_proxy") and value.rstrip("/").endswith(port))
        and name != URL_VARIABLE  # the start-up shims would take it for the proxy
    } | {SERVER_VARIABLE: "1"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


class Relay:
    """Stands between a client and its server under `record`."""

    def __init__(
        self, route: Route, server: "subprocess.Popen[bytes]", listening: Link | None
    ) -> None:
        assert server.stdin
        self._route, self._server, self._copier = route, server, Copier(route, listening)
        self._to_client, self._to_server = rpc.Pipe(1), rpc.Pipe(server.stdin.fileno())
        self._lock = threading.Lock()
        self._open: dict[str, Copy] = {}
        self._outside = Copy({}, Link(route.run))
        self._unanswered: set[str] = set()
        """The ids of the server's open requests."""
        self._answered_calls, self._client_left = 0, False
        self._overdue: threading.Event | None = None

    def serve(self) -> int:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda number, _: self._pass_signal(number))
        threading.Thread(target=self._read_client, daemon=True).start()
        reader = threading.Thread(target=self._read_server, daemon=True)
        reader.start()
        code = self._server.wait()
        reader.join(_LAST_COPIES_S if self._client_left else 1)  # its child may hold the pipe
        with self._lock:
            for copy in self._open.values():
                is_left = self._client_left or copy.is_cancelled
                self._copier.end(
                    copy, 200 if copy.events else None, "silence" if is_left else "reset"
                )
            self._open.clear()
        self._end_listening().wait(_LAST_COPIES_S)
        return code if code >= 0 else 128 - code

    def _pass_signal(self, number: int) -> None:
        self._client_left = True
        self._server.send_signal(number)

    def _end_listening(self) -> threading.Event:
        with self._lock:
            events, self._outside.events = self._outside.events, []
        return self._copier.end_listening(events)

    def _read_client(self) -> None:
        for line in sys.stdin.buffer:
            messages = rpc.messages_in(line)
            if not messages and line.strip() and self._copier.may_hold_back():
                messages = [({}, line)]  # the server may make more of it than is made here
            passing = [body for message, body in messages if self._admit(message, body)]
            if len(passing) == len(messages):
                self._to_server.write(line)
            elif passing:
                self._to_server.write(b"[" + b",".join(passing) + b"]\n")
        self._client_left = True
        self._end_listening()  # a client kills a server that is slow to leave
        assert self._server.stdin
        self._server.stdin.close()

    def _admit(self, message: Message, body: bytes) -> bool:
        copy = Copy(message, Link(self._route.run))
        asked = self._copier.begin(copy, body)
        if self._copier.may_hold_back() and message.get("method") not in _OPENINGS:
            asked.wait(_ADMISSION_S)
            if self._copier.may_hold_back() and not copy.is_admitted:
                self._copier.end(copy, None, "unreachable")
                if rpc.is_request(message):
                    self._to_client.send(_held_back(copy))
                return False
        with self._lock:
            if rpc.is_request(message):
                self._open[key_of(message["id"])] = copy
                return True
            if rpc.is_reply(message):
                self._unanswered.discard(key_of(message.get("id")))
            elif message.get("method") == rpc.CANCELLED and (
                cancelled := self._open.get(key_of(at(message, "params", "requestId")))
            ):
                cancelled.is_cancelled = True
                self._answered_calls += cancelled.message["method"] == "tools/call"
        self._copier.end(copy, 202)
        return True

    def _read_server(self) -> None:
        assert self._server.stdout
        for line in self._server.stdout:
            with self._lock:
                stored = [self._sort(message, body) for message, body in rpc.messages_in(line)]
            for done in filter(None, stored):
                if (not self._overdue or self._overdue.is_set()) and not done.wait(_STORING_S):
                    self._overdue = done
            self._to_client.write(line)

    def _sort(self, message: Message, body: bytes) -> threading.Event | None:
        """For a reply, gives the event that says when its exchange is stored."""
        is_reply = rpc.is_reply(message)
        copy = self._open.pop(key_of(message.get("id")), None) if is_reply else self._cause(message)
        if copy is None or not (is_reply or "method" in message):
            return None
        comments = [rpc.UNPROMPTED] if copy.questions & self._unanswered else []
        if copy is self._outside and self._answered_calls:
            comments.append(rpc.AFTER_CALLS + b"%d" % self._answered_calls)
        if is_reply and copy.is_cancelled and "error" in message:
            # It only confirms the cancelling, and does not say how far the work had come.
            return self._copier.end(copy, 200 if copy.events else None, "silence")
        if is_reply or len(copy.events) < _MOST_EVENTS:
            copy.events.append(Event(body, tuple(comments)))
        if is_reply:
            self._answered_calls += copy.message["method"] == "tools/call" and not copy.is_cancelled
            return self._copier.end(copy, 200, "late" if copy.is_cancelled else "complete")
        if rpc.is_request(message):
            copy.questions.add(key_of(message["id"]))
            self._unanswered.add(key_of(message["id"]))
        return None

    def _cause(self, message: Message) -> Copy | None:
        newest_first = list(reversed(self._open.values()))
        if (subscription := at(message, "params", "_meta", _SUBSCRIPTION)) is not None:
            return self._open.get(key_of(subscription))
        if message.get("method") == rpc.PROGRESS:
            token = at(message, "params", "progressToken")
            tokens = ((c, at(c.message, "params", "_meta", "progressToken")) for c in newest_first)
            return next((copy for copy, own in tokens if own == token), None)
        if message.get("method") == rpc.CANCELLED:
            withdrawn = key_of(at(message, "params", "requestId"))
            return next((c for c in newest_first if withdrawn in c.questions), self._outside)
        working = [c for c in newest_first if c.message["method"] in _WORK and not c.is_cancelled]
        if rpc.is_request(message):  # a call that awaits one answer seldom asks for another
            working.sort(key=lambda copy: bool(copy.questions & self._unanswered))
        return working[0] if working else self._outside


def _held_back(copy: Copy) -> Message:
    reply = rpc.parsed(copy.refusal or b"")
    if isinstance(reply, dict) and "jsonrpc" in reply:
        return reply
    return rpc.error_reply(copy.message["id"], rpc.CONNECTION_CLOSED, _UNJUDGED)
