"""The walker's outer half: takes the wrappings off a body, and owns up to what it cannot open."""

from collections.abc import Collection
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from tooltape.sanitize import unread
from tooltape.sanitize.formats.tables import of_contents
from tooltape.sanitize.place import NOWHERE, Place, body_of
from tooltape.wire import multipart, ranges, wrappings
from tooltape.wire.limits import MAX_DEPTH, TooDeepError
from tooltape.wire.message import Message, Request
from tooltape.wire.opened import Allowance, ExpansionError, Opened

if TYPE_CHECKING:
    from tooltape.sanitize.uninspected import Uninspected

M = TypeVar("M", bound=Message)


class BodyWalker:
    """Visits every message inside a body. `Walker` goes on with their headers and texts."""

    spare_levels = 10
    """Beyond the limit, since a trace wraps a body in levels of its own."""

    uninspected: "Uninspected | None" = None
    """Only the first pass decides on it."""

    edits_ranges = True
    """If not, a piece of a file keeps its bytes, and so still fits the others."""

    def __init__(self) -> None:
        self._levels_left = MAX_DEPTH + self.spare_levels
        self._allowance: Allowance | None = None

    def message(self, message: M, place: Place = NOWHERE) -> M:
        raise NotImplementedError

    def target(self, target: str) -> str:
        raise NotImplementedError

    def enter(
        self, parent: Place, name: str, siblings: Collection[str] = (), in_url: bool = False
    ) -> Place:
        raise NotImplementedError

    def _frames(self, message: Message) -> bytes | None:
        raise NotImplementedError

    def _text_body(self, message: Message, place: Place, text: str) -> str:
        raise NotImplementedError

    def drops(self, reason: str) -> bool:
        """Note that something cannot be inspected, and say whether it goes."""
        if self.uninspected is None:
            return False
        self.uninspected.note(reason)
        return self.uninspected.drops

    def body(self, message: M, place: Place, binary: str = unread.BINARY) -> M:
        """`binary` is the reason to give if that is what it holds."""
        if not message.body:
            return message
        span = ranges.span_of(message)
        is_piece = span is not None and not span.is_whole
        if is_piece and not self.edits_ranges:
            return message
        if is_piece or (isinstance(message, Request) and unread.is_upload_part(message)):
            if self.drops(unread.RANGE if is_piece else unread.UPLOAD_PART):
                edited = message.with_body(b"")
            else:
                edited = self._as_text(message, place, message.text("surrogateescape"))
        else:
            edited = self._whole(message, place, binary)
        return ranges.resized(edited, span) if span and edited.body != message.body else edited

    def _whole(self, message: M, place: Place, binary: str) -> M:
        if (body := self.unwrapped(message, place)) is not None:
            return message.with_body(body)
        if (frames := self._frames(message)) is not None:
            return message.with_body(frames)
        text = message.text("surrogateescape")
        doubt = unread.doubt_about(message, text)
        if doubt and self.drops(binary if doubt == unread.BINARY else doubt):
            return message.with_body(b"")
        return self._as_text(message, place, text)

    def _as_text(self, message: M, place: Place, text: str | None) -> M:
        if text is None or text.count("\0") * 4 > len(text):  # such as undeclared UTF-16
            return message
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        new_text = mark + self._text_body(message, place, text.removeprefix(mark))
        return message if new_text == text else message.with_text(new_text)

    def unwrapped(self, message: Message, place: Place) -> bytes | None:
        """The body with the messages inside it edited. None if it holds none."""
        around = self._allowance
        self._allowance = around or Allowance(message.body)
        try:
            opened = wrappings.open_body(message, self._allowance)
            return opened and self._closed(message, opened, place)
        except ExpansionError:
            return b"" if self.drops(unread.EXPANSION) else message.body
        finally:
            self._allowance = around

    def _closed(self, message: Message, opened: Opened, owner: Place) -> bytes:
        if not self._levels_left:
            raise TooDeepError
        names = dict.fromkeys(multipart.disposition(part)[0] for part in opened.parts)
        self._levels_left -= 1
        try:
            parts = [self._part(owner, part, names) for part in opened.parts]
        finally:
            self._levels_left += 1
        # A parser of multipart passes over what stands around the parts, so that must go.
        is_untouched = parts == opened.parts and not multipart.boundary_of(message)
        return message.body if is_untouched else opened.close(parts)

    def _part(self, owner: Place, part: Message, names: Collection[str]) -> Message:
        edited: Message
        if isinstance(part, Request):
            edited = replace(
                self.message(part, body_of(part.path)), target=self.target(part.target)
            )
        else:
            name, filename = multipart.disposition(part)
            place = self.enter(owner, name, names) if name else of_contents(owner)
            edited = self.message(part, place if filename is None else NOWHERE)
        length = part.header("content-length") or ""
        if edited.body == part.body or not length.isdecimal() or len(length) > 18:
            return edited
        # Line ends may follow the body, which its length does not count.
        new = str(max(int(length) + len(edited.body) - len(part.body), 0))
        headers = ((n, new if n.lower() == "content-length" else v) for n, v in edited.headers)
        return edited.with_headers(tuple(headers))
