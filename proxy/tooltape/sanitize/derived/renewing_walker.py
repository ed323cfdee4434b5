"""A walker that reports what it changes, and keeps digests and lengths true to it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from msgspec.structs import replace

from tooltape.sanitize.derived.digests import Renewal
from tooltape.sanitize.derived.renewals import Renewals
from tooltape.sanitize.formats.encoded import decode_text
from tooltape.sanitize.place import NOWHERE, Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import M, Walker
from tooltape.wire.message import Exchange, Message

T = TypeVar("T")
Edit = tuple[int, int, Callable[[str], str]]
"""A span of a text, and what makes its replacement."""

LENGTHS = frozenset(
    {"size", "Size", "bytes", "length", "size_bytes", "sizeBytes", "file_size", "fileSize"}
    | {"content_length", "contentLength", "ContentLength", "Content-Length", "ObjectSize"}
)
_CONTENTS = frozenset({"content", "body", "Body", "data", "text", "contentBytes"})
_MOST_READINGS = 4


class RenewingWalker(Walker):
    """A number is a length by its name, and by being that of a content or digest beside it."""

    def __init__(self, rules: Rules, renewals: Renewals) -> None:
        super().__init__(rules)
        self._renewals = renewals
        self._latest: tuple[Place | None, Renewal] | None = None
        """With its owner: markup is read in order, and has no record to look around in."""

    def settled(self, read: Callable[[], T]) -> T:
        """Read again while that renews a digest, which may stand before its content."""
        for _ in range(_MOST_READINGS):
            count = self._renewals.count
            result = read()
            if self._renewals.count == count:
                break
        return result

    def exchange(self, exchange: Exchange) -> Exchange:
        return self.settled(
            lambda: replace(
                exchange,
                request=self.request(exchange.request),
                response=exchange.response and self.message(exchange.response),
            )
        )

    def message(self, message: M, place: Place = NOWHERE) -> M:
        edited = super().message(message, place)
        if (body := self.as_kept(edited)) != message.body:
            self._renewals.changed(message.body, body)
        elif not message.body and (length := edited.header("content-length")):  # as for HEAD
            sizes = self._sizes(message.headers)
            if length in sizes:
                return edited.with_header("Content-Length", sizes[length])
        return edited

    def as_kept(self, message: Message) -> bytes:
        """The body that its digests must be true to."""
        return message.body

    def value(self, place: Place, text: str) -> str:
        if self._latest and place.name in LENGTHS and not place.siblings:
            owner, renewal = self._latest
            if owner is place.parent and text == str(renewal.old_size):
                return str(renewal.new_size)
        edited = super().value(place, text)
        if edited != text:
            self._renewals.changed(text, edited)
        return edited

    def renewed(self, place: Place, text: str) -> Iterator[Edit]:
        for start, end, renewal in self._renewals.find(place.name, text):
            if renewal.old_size:
                self._latest = place.parent, renewal
            yield start, end, renewal.replace

    def with_true_lengths(self, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        if LENGTHS.isdisjoint(old):
            return new
        sizes = self._sizes(_texts(old, new))
        for name in _CONTENTS.intersection(old):
            before, after = old[name], new.get(name)
            if isinstance(before, str) and isinstance(after, str) and before != after:
                for texts in ((before, after), (decode_text(before), decode_text(after))):
                    was, now = (len((text or "").encode(errors="replace")) for text in texts)
                    if was and now:
                        sizes.setdefault(str(was), str(now))
        for name in LENGTHS.intersection(new) if sizes else ():
            if type(length := new[name]) in (int, str) and str(length) in sizes:
                new[name] = type(length)(sizes[str(length)])
        return new

    def _sizes(self, fields: Iterable[tuple[str, str]]) -> dict[str, str]:
        found = (each[2] for name, text in fields for each in self._renewals.find(name, text))
        return {str(each.old_size): str(each.new_size) for each in found if each.old_size}


def _texts(old: dict[str, Any], new: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Those that changed, in a record or one level down, as in `hashes: {sha1: ...}`."""
    for name, value in old.items():
        if value != new.get(name):
            inner = value.items() if isinstance(value, dict) else [(name, value)]
            yield from (field for field in inner if isinstance(field[1], str))
