"""Decodes a message down to its values, and encodes again what was changed."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from msgspec.structs import replace

from tooltape.sanitize.place import NOWHERE, Place
from tooltape.wire import events, jsontext, multipart, urls
from tooltape.wire.fields import snake
from tooltape.wire.message import Message, Request

M = TypeVar("M", bound=Message)

_URL = re.compile(
    r"(?<![A-Za-z0-9+.-])(?P<scheme>[A-Za-z][A-Za-z0-9+.-]{0,30}://)"
    r"(?:(?P<userinfo>[^\s/?#\"<>]{1,512})@)?(?P<host>[\w.:\[\]-]*)"
    r"(?P<target>[/?#][!#-&(-;=?-\[\]_a-z~]*(?<![.,;:)\]!]))?"
)
_RELATIVE_URL = re.compile(r"/\S*|\?\S+=\S*")
_FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)+")
_INTEGER = re.compile(r"-?[1-9][0-9]{0,99}")
# These say how to read a body, and must agree with it.
_FRAMING_HEADERS = frozenset({"content-type", "content-length", "content-encoding", "host"})


class Walker:
    """Visits every value of a message. Subclasses say what becomes of each."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = rules

    def prose(self, place: Place, text: str) -> str:
        """Edit text that has no further structure."""
        raise NotImplementedError

    def binary(self, body: bytes) -> bytes:
        return body

    def message(self, message: M, place: Place = NOWHERE) -> M:
        headers = tuple((name, self.header(name, value)) for name, value in message.headers)
        return self._body(message, place).with_headers(headers)

    def request(self, request: Request) -> Request:
        return replace(self.message(request), target=self.target(request.target))

    def header(self, name: str, value: str) -> str:
        if name.lower() in _FRAMING_HEADERS:
            return value
        return self.value(self.enter(NOWHERE, name), value)

    def enter(
        self, parent: Place, name: str, siblings: dict[str, Any] | None = None, in_url: bool = False
    ) -> Place:
        return Place(name, parent, siblings, in_url, self._rules.get(snake(name), parent.rule))

    def _body(self, message: M, place: Place) -> M:
        if not message.body:
            return message
        if (parts := multipart.split_parts(message)) is not None:
            edited = [self._part(part) for part in parts]
            return message.with_body(multipart.join_parts(message, edited))
        text = message.text("surrogateescape")
        if text is None:
            return message.with_body(self.binary(message.body))
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        new_text = mark + self._document(message, place, text.removeprefix(mark))
        return message if new_text == text else message.with_text(new_text)

    def _part(self, part: Message) -> Message:
        name, filename = multipart.disposition(part)
        return self.message(part, self.enter(NOWHERE, name) if filename is None else NOWHERE)

    def _document(self, message: Message, place: Place, text: str) -> str:
        if message.media_type == "text/event-stream":
            return self._events(text)
        if (value := jsontext.parse(text)) is not jsontext.NOT_JSON:
            # Always written anew: the parser keeps only the last of two equal keys.
            return jsontext.dump_like(self.json(place, value), text)
        if message.media_type == urls.FORM_MEDIA_TYPE and "=" in text:
            return self.form(text, message.charset)
        if "json" in message.media_type:  # one value a line
            return "\n".join(self.value(place, line) for line in text.split("\n"))
        return self.value(place, text)

    def _events(self, stream: str) -> str:
        def edit(text: str) -> str:
            return self.value(NOWHERE, text)

        return "".join(events.edit_event(e, edit, edit) for e in events.split_events(stream))

    def json(self, place: Place, value: Any) -> Any:
        if isinstance(value, str):
            return self.value(place, value)
        if isinstance(value, dict):
            return {
                self.key(key): self.json(self.enter(place, key, value), item)
                for key, item in value.items()
            }
        if isinstance(value, list):
            return [self.json(place, item) for item in value]
        if isinstance(value, int) and not isinstance(value, bool):
            text = self.value(place, str(value))
            return int(text) if _INTEGER.fullmatch(text) or text == "0" else text
        return value

    def key(self, name: str) -> str:
        """Edit a field's name, which is data too in objects keyed by an e-mail address."""
        return self.prose(NOWHERE, name)

    def value(self, place: Place, text: str) -> str:
        """Edit a field's value, looking inside for JSON, forms and URLs."""
        if (inner := jsontext.parse_container(text)) is not None:
            edited = self.json(place, inner)
            return text if edited == inner else jsontext.dump_like(edited, text)
        if text[:1] in "/?" and _RELATIVE_URL.fullmatch(text):
            return self.target(text)
        if "&" in text and _FORM.fullmatch(text):
            return self.form(text)
        if "://" not in text:
            return self.prose(place, text)
        pieces, end = [], 0
        for url in _URL.finditer(text):
            pieces += [self.prose(place, text[end : url.start()]), self._url(url)]
            end = url.end()
        return "".join([*pieces, self.prose(place, text[end:])])

    def _url(self, url: re.Match[str]) -> str:
        login = ""
        if url["userinfo"]:
            user, colon, password = url["userinfo"].partition(":")
            # With no password, what stands before the host is most often a key.
            login = self._segment(self.enter(NOWHERE, "user" if password else "secret"), user)
            login += colon + self._segment(self.enter(NOWHERE, "password"), password) + "@"
        return url["scheme"] + login + url["host"] + self.target(url["target"] or "")

    def target(self, target: str) -> str:
        target, hash_sign, fragment = target.partition("#")
        path, question_mark, query = target.partition("?")
        path = "/".join(self._segment(Place(in_url=True), part) for part in path.split("/"))
        query, fragment = (
            # In XML and HTML, a link's separators are escaped.
            "&amp;".join(self.form(piece, in_url=True) for piece in part.split("&amp;"))
            for part in (query, fragment)
        )
        return path + question_mark + query + hash_sign + fragment

    def _segment(self, place: Place, raw: str) -> str:
        if not raw:
            return raw
        text = unquote(raw, errors="surrogateescape")
        edited = self.value(place, text) if text[0] not in "/?" else self.prose(place, text)
        return raw if edited == text else quote(edited, "@:+=,;", errors="surrogateescape")

    def form(self, form: str, charset: str = "utf-8", in_url: bool = False) -> str:
        def edit(name: str, value: str) -> str:
            # `card[number]` is the field `number` of `card`.
            place = NOWHERE
            for step in re.findall(r"[^\[\]]+", name):
                if not step.isdigit():
                    place = self.enter(place, step, in_url=in_url)
            return self.value(place, value)

        return urls.edit_form(form, self.key, edit, charset) if form else form
