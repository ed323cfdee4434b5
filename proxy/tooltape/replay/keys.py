"""Idempotency keys: which have been used, and what recordings show an API to do with them."""

from collections.abc import Callable, Iterable
from functools import cached_property
from hashlib import blake2b
from typing import Generic, Literal, TypeVar

from tooltape.replay.gist import settled_gist_of
from tooltape.tools.arguments import id_fields
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import REPLAY_MARKS
from tooltape.wire.fields import snake
from tooltape.wire.message import Exchange, Response

T = TypeVar("T")
KeyUse = Literal["new", "retry", "conflict"]
"""A retry sends a key with the same write again. A conflict sends it with another write."""


def place_of(call: ToolCall) -> str:
    """An API that honours `Idempotency-Key` may well ignore `X-Idempotency-Key`."""
    return call.found_key.place if call.found_key else ""


class KeyRules:
    """What a set of cassettes shows of keys. Runs share it."""

    def __init__(
        self,
        writes_by_cassette: Callable[[], Iterable[Iterable[tuple[ToolCall, Exchange]]]],
        owner: Callable[[str], str],
        changed_a_read: Callable[[int, int], bool],
    ) -> None:
        """`changed_a_read` is asked of a cassette's position and a write's order."""
        self._changed_a_read = changed_a_read
        self._writes_by_cassette, self._owner = writes_by_cassette, owner

    def deduplicates(self, call: ToolCall) -> bool | None:
        """Whether the API honours this tool's keys: as declared, else as recorded, else None."""
        if call.found_key and call.found_key.is_misplaced:
            return False
        declared = call.tool.deduplicates
        return self._honoured.get((call.name, place_of(call))) if declared is None else declared

    def digest(self, call: ToolCall, scope: bytes) -> bytes:
        """Of its key within a scope. Each caller has keys of their own."""
        owners = set(filter(None, (self._owner(mark) for _, mark in call.request.caller)))
        key = ascii([call.idempotency_key, place_of(call), *sorted(owners)]).encode()
        return blake2b(scope + key, digest_size=12).digest()

    @cached_property
    def _honoured(self) -> dict[tuple[str, str], bool]:
        """By tool and place, where a recorded retry shows it. One ignored key outweighs all."""
        honoured: dict[tuple[str, str], bool] = {}
        for cassette, writes in enumerate(self._writes_by_cassette()):
            firsts: dict[bytes, Response] = {}
            for call, exchange in writes:
                answer = call.idempotency_key and call.whole_response(exchange)
                if not answer or not call.committed(answer, "complete"):
                    continue
                if (first := firsts.setdefault(self.digest(call, call.key), answer)) is answer:
                    continue
                shown = _is_marked_as_echo(answer) or (
                    not self._changed_a_read(cassette, exchange.order)
                    and _is_echo(call, first, answer)
                )
                if shown is not None:
                    kind = call.name, place_of(call)
                    honoured[kind] = shown and honoured.get(kind, True)
        return honoured


class UsedKeys(Generic[T]):
    """The keys of the writes that took effect, or may have, in one run or one cassette.

    `like` is the recorded call that a call rewords, or else the call itself.
    """

    def __init__(self, rules: KeyRules) -> None:
        self._rules = rules
        self._used: set[bytes] = set()
        self._first_tries: dict[bytes, T] = {}
        self._unsettled: set[bytes] = set()
        """Those of the tries that are not known to have taken effect."""

    def use(self, call: ToolCall, like: ToolCall) -> KeyUse:
        if not (call.is_ledger_write and call.idempotency_key):
            return "new"
        is_used = self._rules.digest(call, call.request.origin.encode()) in self._used
        if not is_used or self._rules.deduplicates(call) is False:
            return "new"
        return "retry" if self._rules.digest(call, like.key) in self._first_tries else "conflict"

    def first_try(self, retry: ToolCall, like: ToolCall) -> T:
        return self._first_tries[self._rules.digest(retry, like.key)]

    def is_dropped(self, retry: ToolCall, like: ToolCall) -> bool:
        """Whether the API surely does nothing: it honours keys, and has done this write."""
        is_done = self._rules.digest(retry, like.key) not in self._unsettled
        return is_done and self._rules.deduplicates(retry) is True

    def add(self, call: ToolCall, like: ToolCall, this_try: T, committed: bool | None) -> None:
        if not call.idempotency_key:
            return
        self._used.add(self._rules.digest(call, call.request.origin.encode()))
        if (digest := self._rules.digest(call, like.key)) not in self._first_tries:
            self._first_tries[digest] = this_try
            self._unsettled.add(digest)
        if committed:
            self._unsettled.discard(digest)


def _is_marked_as_echo(answer: Response) -> bool:
    marks = (value for name, value in answer.headers if REPLAY_MARKS.fullmatch(snake(name)))
    return any(value.lower() == "true" for value in marks)


def _is_echo(call: ToolCall, first: Response, again: Response) -> bool | None:
    """None where two writes would have been answered alike too, as with `{"ok": true}`."""
    gists = [settled_gist_of(call.result(answer)) for answer in (first, again)]
    if gists[0] != gists[1] or first.header("location") != again.header("location"):
        return False
    # Only the id of what the tool makes: a top-up's `wallet_id` is the same each time.
    own = (
        v for name, v in id_fields(gists[1]) if snake(name).rpartition("_")[0] in snake(call.name)
    )
    return any(value not in call.ids for value in own) or None
