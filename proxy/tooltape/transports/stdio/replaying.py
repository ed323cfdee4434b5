"""Answers a client from a replay. Nothing here can start the server."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.client import HTTPResponse
from itertools import count

from tooltape.client.link import Link
from tooltape.errors import TooltapeError
from tooltape.transports.stdio import messages as rpc
from tooltape.transports.stdio.messages import Event, Message, at, key_of
from tooltape.transports.stdio.route import EVENTS, LINK_ERRORS, Route

_HEAD_START_S = 0.05
"""How long a message may keep the next one waiting, so that they reach the run in order."""
_BEFORE_LEAVING_S = 0.25
"""A write that is cancelled at once has still been sent, and must reach the ledger."""
_LAST_ANSWERS_S = 3.0

Send = Callable[[Message | None], None]
"""Takes the reply to a request, or None if that was cancelled."""


class Asking:
    """A message of the client's, on its way to its answer."""

    def __init__(self, message: Message, link: Link) -> None:
        self.message, self.link = message, link
        self.has_arrived, self.is_done = threading.Event(), threading.Event()
        self.is_cancelled = False
        self.questions: dict[str, object] = {}
        """The server's open requests in this answer: today's id, by the recorded one."""


class StandInServer:
    """The MCP server that a client meets under replay."""

    def __init__(self, route: Route) -> None:
        self._route, self._out = route, rpc.Pipe(1)
        self._changed = threading.Condition()
        self._open: list[Asking] = []
        self._questions: dict[str, object] = {}
        """The server's open requests: the recorded id, by today's."""
        self._answered_calls, self._spare_ids = 0, count(1)
        self._is_listening = False

    def serve(self) -> int:
        with suppress(KeyboardInterrupt):
            for line in sys.stdin.buffer:
                self._take_line(line)
            deadline = time.monotonic() + _LAST_ANSWERS_S
            for asking in list(self._open):
                if asking.message.get("method") != "subscriptions/listen":
                    asking.is_done.wait(deadline - time.monotonic())
        return 0

    def _take_line(self, line: bytes) -> None:
        messages = rpc.messages_in(line)
        if line.strip() and not messages:
            self._out.send(rpc.error_reply(None, rpc.PARSE_ERROR, "Parse error"))
        requests = sum(rpc.is_request(message) for message, _ in messages)
        send = self._gatherer(requests, is_batch=line.lstrip().startswith(b"["))
        for message, body in messages:
            self._take(message, body, send)

    def _gatherer(self, size: int, *, is_batch: bool) -> Send:
        """The replies to a batch go together."""
        replies: list[Message | None] = []

        def gather(reply: Message | None) -> None:
            with self._changed:
                replies.append(reply)
                is_last = len(replies) == size
            if is_last and (due := list(filter(None, replies))):
                self._out.send(due if is_batch else due[0])

        return gather

    def _take(self, message: Message, body: bytes, send: Send) -> None:
        if message.get("method") == rpc.CANCELLED:
            self._cancel(key_of(at(message, "params", "requestId")))
        elif rpc.is_reply(message) and (key := key_of(message.get("id"))) in self._questions:
            body = rpc.encoded(message | {"id": self._questions.get(key)})
        asking = Asking(message, Link(self._route.run))
        self._open.append(asking)
        threading.Thread(target=self._answer, args=(asking, body, send), daemon=True).start()
        asking.has_arrived.wait(_HEAD_START_S)
        if message.get("method") == rpc.INITIALIZED and not self._is_listening:
            self._is_listening = True
            listening = Asking({}, Link(self._route.run))
            threading.Thread(target=self._listen, args=(listening,), daemon=True).start()
            listening.has_arrived.wait(_HEAD_START_S)

    def _cancel(self, key: str) -> None:
        with self._changed:
            for asking in list(self._open):
                if rpc.is_request(asking.message) and key_of(asking.message["id"]) == key:
                    asking.is_cancelled = True
                    threading.Timer(_BEFORE_LEAVING_S, asking.link.close).start()
            self._changed.notify_all()

    def _answer(self, asking: Asking, body: bytes, send: Send) -> None:
        message = asking.message
        try:
            answer = self._route.post(asking.link, body)
            asking.has_arrived.set()
            reply = self._reply_in(answer, asking) if answer else _closed()
        except TooltapeError as error:
            reply = rpc.error_reply(None, rpc.CONNECTION_CLOSED, f"tooltape: {error}")
        except Exception:  # whatever broke, the client must not be left waiting
            reply = _closed()
        asking.link.close()
        if rpc.is_request(message):
            send(None if asking.is_cancelled else reply | {"id": message["id"]})
        with self._changed:
            if rpc.is_reply(message):
                self._questions.pop(key_of(message.get("id")), None)
            self._answered_calls += message.get("method") == "tools/call"
            self._open.remove(asking)
            self._changed.notify_all()
        asking.has_arrived.set()
        asking.is_done.set()

    def _listen(self, listening: Asking) -> None:
        with suppress(*LINK_ERRORS):
            answer = self._route.listen(listening.link)
            listening.has_arrived.set()
            if answer and answer.status == 200:
                self._reply_in(answer, listening)
        listening.link.close()

    def _reply_in(self, answer: HTTPResponse, asking: Asking) -> Message:
        """Passes on all that comes before it."""
        if answer.status >= 300:
            return _refusal(answer)
        is_garbled = False
        for event in _events_of(answer):
            messages = rpc.messages_in(event.data)
            is_garbled = is_garbled or not messages
            for message, _ in messages:
                self._await_turn(event, message, asking)
                if rpc.is_reply(message):
                    answer.close()
                    return message
                if "method" in message and not asking.is_cancelled:
                    self._pass_on(message, asking)
        # Clients skip a line that does not parse and then wait for ever, so they are told.
        if is_garbled or answer.headers.get_content_type() != EVENTS:
            return rpc.error_reply(None, rpc.PARSE_ERROR, "Parse error: the answer is not JSON-RPC")
        return _closed()

    def _await_turn(self, event: Event, message: Message, asking: Asking) -> None:
        marks = (c.removeprefix(rpc.AFTER_CALLS) for c in event.comments)
        calls = max((int(mark) for mark in marks if mark.isdigit()), default=0)
        needs_answers = "id" in message and rpc.UNPROMPTED not in event.comments

        def is_due() -> bool:
            awaited = (key_of(today) in self._questions for today in asking.questions.values())
            return self._answered_calls >= calls and not (needs_answers and any(awaited))

        with self._changed:
            self._changed.wait_for(lambda: asking.is_cancelled or is_due())

    def _pass_on(self, message: Message, asking: Asking) -> None:
        has_token = at(asking.message, "params", "_meta", "progressToken") is not None
        if message["method"] == rpc.PROGRESS and not has_token:
            return
        with self._changed:
            if rpc.is_request(message):
                today = recorded = message["id"]
                while key_of(today) in self._questions:  # one recording may answer two calls
                    today = f"tooltape-{next(self._spare_ids)}"
                self._questions[key_of(today)] = recorded
                asking.questions[key_of(recorded)] = today
                message = message | {"id": today}
            elif message["method"] == rpc.CANCELLED:
                withdrawn = key_of(at(message, "params", "requestId"))
                if (today := asking.questions.pop(withdrawn, None)) is not None:
                    message = message | {"params": message["params"] | {"requestId": today}}
        self._out.send(message)


def _events_of(answer: HTTPResponse) -> Iterator[Event]:
    if answer.headers.get_content_type() == EVENTS:
        return rpc.events_in(answer)
    return iter([Event(answer.read())])


def _closed() -> Message:
    """What the SDKs raise when a server goes away. Here the session lives on, for a retry."""
    return rpc.error_reply(None, rpc.CONNECTION_CLOSED, "Connection closed")


def _refusal(answer: HTTPResponse) -> Message:
    """An HTTP error, as a server that had met it would report it."""
    body = answer.read()
    error = at(rpc.parsed(body), "error")
    if not (type(at(error, "code")) is int and type(at(error, "message")) is str):
        text = f"HTTP {answer.status} {answer.reason}: {body.decode(errors='replace')[:500]}"
        error = {"code": rpc.CONNECTION_CLOSED, "message": text}
    data: Message = {"status": answer.status}
    if (wait := answer.getheader("Retry-After", "")).isdecimal():
        data["retry_after"] = int(wait)
        error = error | {"message": f"{error['message']}; retry after {wait} s"}
    return {"jsonrpc": "2.0", "id": None, "error": {"data": data} | error}
