"""Idempotency keys: which have been used, and what recordings show an API to do with them."""

from collections.abc import Callable, Iterable
from hashlib import blake2b
from typing import Literal

from tooltape.replay.gist import gist_of
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import ANSWER_NOISE, OUTCOME_FIELDS, REPLAY_MARKS
from tooltape.wire.fields import snake
from tooltape.wire.message import Exchange, Response

KeyUse = Literal["new", "retry", "conflict"]
"""A retry sends a key with the same write again. A conflict sends it with another write."""


def digest_of_key(call: ToolCall, scope: bytes) -> bytes:
    key = (call.idempotency_key or "").encode(errors="surrogatepass")
    return blake2b(scope + key, digest_size=12).digest()


def _own_try(call: ToolCall, like: ToolCall) -> bytes:
    return digest_of_key(call, like.key + ascii(call.request.caller).encode())


class UsedKeys:
    """The keys of the writes that took effect, or may have, in one run or one cassette.

    `like` is the recorded call that a call rewords, or else the call itself.
    """

    def __init__(self, deduplicates: Callable[[ToolCall], bool | None]) -> None:
        self._deduplicates = deduplicates
        self._used: set[bytes] = set()
        self._done: set[bytes] = set()

    def use(self, call: ToolCall, like: ToolCall) -> KeyUse:
        if not (call.is_ledger_write and call.idempotency_key):
            return "new"
        is_used = digest_of_key(call, call.request.origin.encode()) in self._used
        if not is_used or self._deduplicates(call) is False:
            return "new"
        return "retry" if digest_of_key(call, like.key) in self._used else "conflict"

    def is_dropped(self, call: ToolCall, like: ToolCall) -> bool:
        """Whether the API surely does nothing: it honours keys, and has done this caller's write."""
        return _own_try(call, like) in self._done and self._deduplicates(call) is True

    def add(self, call: ToolCall, like: ToolCall, committed: bool | None) -> None:
        if call.idempotency_key:
            scopes = call.request.origin.encode(), like.key
            self._used.update(digest_of_key(call, scope) for scope in scopes)
            self._done.update([_own_try(call, like)] if committed else ())


def keys_honoured(cassettes: Iterable[Iterable[tuple[ToolCall, Exchange]]]) -> dict[str, bool]:
    """By tool, where a recorded retry shows it. One key that was ignored outweighs all others."""
    honoured: dict[str, bool] = {}
    for writes in cassettes:
        firsts: dict[bytes, Response] = {}
        for call, exchange in writes:
            response = call.idempotency_key and call.whole_response(exchange)
            if not response or not call.committed(response, "complete"):
                continue
            first = firsts.setdefault(digest_of_key(call, call.key), response)
            if first is not response and (shown := _is_echo(call, first, response)) is not None:
                honoured[call.name] = shown and honoured.get(call.name, True)
    return honoured


def _is_echo(call: ToolCall, first: Response, again: Response) -> bool | None:
    """None where two writes would have been answered alike too, as with `{"ok": true}`."""
    marks = (value for name, value in again.headers if REPLAY_MARKS.fullmatch(snake(name)))
    if any(value.lower() == "true" for value in marks):
        return True

    def may_move_on(field: str) -> bool:
        return bool(OUTCOME_FIELDS.search(field) or REPLAY_MARKS.fullmatch(field))

    places = first.header("location"), again.header("location")
    gists = [gist_of(call.result(answer), may_move_on) for answer in (first, again)]
    if gists[0] != gists[1] or places[0] != places[1]:
        return False
    ids = id_fields(call.result(again))
    new_ids = [
        v for name, v in ids if v not in call.ids and not ANSWER_NOISE.fullmatch(snake(name))
    ]
    return True if new_ids else None
