"""All that an exchange says, as texts for a person. The sanitizer's own walker decodes it."""

from collections import Counter
from dataclasses import dataclass, field

import msgspec

from tooltape.production.erasure.terms import WORD
from tooltape.sanitize import unread
from tooltape.sanitize.free_text import PROTOCOL_HEADERS, is_free_text
from tooltape.sanitize.place import Place
from tooltape.sanitize.rules import Rules
from tooltape.sanitize.walker import Walker
from tooltape.web.viewer.review.marking import unescapings
from tooltape.wire.message import Exchange, Message, Request, Response


@dataclass
class Contents:
    """The texts of one exchange."""

    parts: dict[str, str] = field(default_factory=dict)
    """By their titles."""
    free_texts: list[str] = field(default_factory=list)
    uninspected: Counter[str] = field(default_factory=Counter)

    def holds(self, sought: str) -> bool:
        sought, texts = sought.lower(), [*self.parts.values(), *self.free_texts]
        return any(sought in form.lower() for text in texts for form in _forms(text))


class _Reader(Walker):
    def __init__(self, contents: Contents) -> None:
        super().__init__(Rules())
        self.contents = contents
        self.values: list[tuple[str, str]] = []
        self._is_protocol = False

    def header(self, name: str, value: str) -> str:
        self._is_protocol = PROTOCOL_HEADERS.fullmatch(name) is not None
        super().header(name, value)
        self._is_protocol = False
        return value

    def prose(self, place: Place, text: str) -> str:
        self.values.append((place.name, text))
        if not self._is_protocol and is_free_text(place, text):
            self.contents.free_texts.append(text)
        return text

    def drops(self, reason: str) -> bool:
        self.contents.uninspected[reason] += 1
        return False


def _forms(text: str) -> list[str]:
    return [text, *(layer.text for layer in unescapings(text))]


def _body_text(message: Message) -> str:
    if (text := message.text()) is None:
        return f"[{len(message.body):,} bytes that are no text]"
    try:
        return msgspec.json.format(text, indent=2)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return text


def _read(contents: Contents, side: str, message: Message) -> None:
    reader = _Reader(contents)
    shown = {
        "URL": message.url if isinstance(message, Request) else "",
        f"{side} headers": "\n".join(f"{name}: {value}" for name, value in message.headers),
        f"{side} body": _body_text(message),
    }
    try:
        reader.request(message) if isinstance(message, Request) else reader.message(message)
    except (RecursionError, ValueError):
        reader.drops(unread.NESTING)
    # What was wrapped, or came in pieces, is not to be read in the stored form.
    seen = set(WORD.findall("\n".join(form for text in shown.values() for form in _forms(text))))
    is_stream = isinstance(message, Response) and message.is_event_stream
    shown[f"{side}, decoded"] = "\n".join(
        f"{name}: {text}" if name else text
        for name, text in reader.values
        if (is_stream and not name and text) or not seen.issuperset(WORD.findall(text))
    )
    contents.parts |= {title: text for title, text in shown.items() if text}


def contents_of(exchange: Exchange) -> Contents:
    contents = Contents()
    _read(contents, "Request", exchange.request)
    if exchange.response:
        _read(contents, "Answer", exchange.response)
    return contents
