"""Decodes a message down to its values, and encodes again what was changed."""

import re
from collections.abc import Collection
from itertools import chain, repeat
from typing import Any, TypeVar

from msgspec.structs import replace

from tooltape.sanitize import unread
from tooltape.sanitize.body_walker import BodyWalker
from tooltape.sanitize.formats import aws_events, encoded, graphql, links, markup, streams, tables
from tooltape.sanitize.free_text import PROTOCOL_HEADERS, is_free_text
from tooltape.sanitize.place import LONGEST_NAME, MOST_SIBLINGS, NOWHERE, Place, Uses, body_of
from tooltape.sanitize.rules import Rules, Slot
from tooltape.wire import jsontext, mime, urls
from tooltape.wire.fields import snake
from tooltape.wire.limits import TooDeepError
from tooltape.wire.message import Headers, Message, Request

M = TypeVar("M", bound=Message)

_INTEGER = re.compile(r"-?(0|[1-9][0-9]*)")
_MAX_NESTING = 12  # of formats inside formats; deeper ones are read as plain text
_MOST_WORDS_IN_A_KEY = 4
_LABEL_KEYS = {"value": ("name", "key", "field", "label"), "Value": ("Name", "Key")}
# These say how to read a body, and must agree with it.
_FRAMING_HEADERS = frozenset(
    {"content-type", "content-length", "content-encoding", "content-range", "host"}
)
_FILE_NAME = re.compile(r'(?<=filename=")[^"]+')
_NAME = re.compile(r'(?<=\bname=")[^"]+')


class Walker(BodyWalker):
    """Visits every value of a message. Subclasses say what becomes of each."""

    def __init__(self, rules: Rules) -> None:
        super().__init__()
        self._is_syntax = False
        self._rules = rules
        self._selected: dict[Slot, str] = {}
        self._nesting = 0

    def prose(self, place: Place, text: str) -> str:
        """Edit text that has no further structure."""
        raise NotImplementedError

    def message(self, message: M, place: Place = NOWHERE) -> M:
        return self.body(message.with_headers(self.headers(message.headers)), place)

    def headers(self, headers: Headers) -> Headers:
        return tuple([(name, self.header(name, value)) for name, value in headers])

    def request(self, request: Request) -> Request:
        edited = self.message(request, body_of(request.path) if request.body else NOWHERE)
        return replace(edited, target=self.target_of(request))

    def target_of(self, request: Request) -> str:
        return self.target(request.target)

    def target(self, target: str) -> str:
        return links.edit_target(self, target)

    def segment(self, raw: str) -> str:
        """Of a URL's path."""
        return links.edit_segment(self, raw)

    def header(self, name: str, value: str) -> str:
        if name.lower() in _FRAMING_HEADERS:  # but a mail names its attachments there
            return _NAME.sub(self._file_name, value) if 'name="' in value else value
        plain = mime.decode_words(value)
        if mime.has_encoded_words(plain) and self.drops(unread.CHARSET):
            return ""
        edited = plain
        if self.uninspected and self.uninspected.free_text:
            edited = _FILE_NAME.sub(self._file_name, plain)
            self._is_syntax = PROTOCOL_HEADERS.fullmatch(name) is not None
        try:
            edited = self.value(self.enter(NOWHERE, name), edited)
        finally:
            self._is_syntax = False
        if edited == plain:
            return value
        return edited if plain == value else mime.encode_words(edited)

    def _file_name(self, found: re.Match[str]) -> str:
        return Walker.header(self, "filename", found[0])

    def enter(
        self, parent: Place, name: str, siblings: Collection[str] = (), in_url: bool = False
    ) -> Place:
        name = name[-LONGEST_NAME:]
        rule = self._rules.by_field.get(snake(name), parent.rule)
        return Place(name, parent, siblings, in_url, rule, (), parent.aliases)

    def most_telling(self, own: Place, uses: Uses, value: Any) -> Place:
        """Of the places where one value stands, the one that protects it best."""
        places = [own]
        for path, siblings in uses:
            place = Place(aliases=own.aliases)
            for name in path:
                place = self.enter(place, name, siblings)
            places.append(place)
        return next((p for p in places if p.rule), None) or max(
            places, key=lambda place: self.sensitivity(place, value)
        )

    def sensitivity(self, place: Place, value: Any) -> int:
        """How much of a value its place gives away."""
        return 0

    def _frames(self, message: Message) -> bytes | None:
        return aws_events.edit_aws_events(self, message)

    def _text_body(self, message: Message, place: Place, text: str) -> str:
        media_type = message.media_type
        if media_type == "text/event-stream":
            return streams.edit_event_stream(self, text)
        if (value := jsontext.parse(text)) is not jsontext.NOT_JSON:
            if streams.is_chunk_list(value):
                return jsontext.dump_like(streams.edit_parsed_records(self, value), text)
            # Always written anew: the parser keeps only the last of two equal keys.
            return jsontext.dump_like(self.document(place, value), text)
        if media_type == urls.FORM_MEDIA_TYPE and "=" in text and not markup.is_markup(text):
            return links.edit_form(self, place, text, message.charset)
        if media_type == graphql.MEDIA_TYPE:
            return self.value(self.enter(place, "query"), text)
        if media_type in tables.MEDIA_TYPES:
            return tables.edit_table(self, place, text)
        if jsontext.parse_container(text.partition("\n")[0]) is not None:  # one value a line
            return "\n".join(streams.edit_records(self, text.split("\n")))
        return self.value(place, text)

    def document(self, place: Place, value: Any) -> Any:
        """Edit parsed JSON from its root, where the user's JSONPaths start."""
        around, self._selected = self._selected, self._rules.select(value)
        try:
            return self.json(place, value)
        finally:
            self._selected = around

    def json(self, place: Place, value: Any) -> Any:
        if isinstance(value, str):
            return self.value(place, value)
        if isinstance(value, (dict, list)):
            if not self._levels_left:
                raise TooDeepError
            self._levels_left -= 1
            try:
                if isinstance(value, dict):
                    return self.fields(place, value)
                return self._items(place, value)
            finally:
                self._levels_left += 1
        if isinstance(value, jsontext.Number) and value.text.endswith(".0"):  # as pandas writes
            text = self.value(place, value.text[:-2])
            return jsontext.Number(text + ".0") if _INTEGER.fullmatch(text) else text
        if isinstance(value, int) and not isinstance(value, bool):
            text = self.value(place, str(value))
            if text == str(value):
                return value
            return int(text) if _INTEGER.fullmatch(text) else text
        return value

    def _items(self, place: Place, items: list[Any]) -> list[Any]:
        if place.columns and not any(isinstance(cell, list | dict) for cell in items):
            return self._row(place, items)
        return [self.json(self._with_rule(place, items, n), item) for n, item in enumerate(items)]

    def fields(self, place: Place, fields: dict[str, Any]) -> dict[str, Any]:
        edited = {}
        for key in fields:  # a comprehension would cost a frame on each of MAX_DEPTH levels
            new_key = self.key(key)
            edited[new_key] = self.field(place, fields, key)
        return edited

    def field(self, owner: Place, fields: dict[str, Any], key: str) -> Any:
        place = self._with_rule(self._enter_field(owner, fields, key), fields, key)
        return self.json(place, fields[key])

    def _enter_field(self, parent: Place, fields: dict[str, Any], key: str) -> Place:
        for label in map(fields.get, _LABEL_KEYS.get(key, ())):
            if isinstance(label, str):
                return self.enter(parent, label)  # {"name": "password", "value": ...}
        place = self.enter(parent, key, fields)
        if key in parent.aliases:
            return self.most_telling(place, parent.aliases[key], fields[key])
        if key == "value" and isinstance(system := fields.get("system"), str):  # as in FHIR
            return self.most_telling(place, [((system,), ())], fields[key])
        if key == "variables":
            return replace(place, aliases=graphql.variables_of(fields.get("query")))
        if key in tables.ROWS_FIELDS:
            return replace(place, columns=tables.columns_of(fields, key))
        return place

    def _row(self, table: Place, cells: list[Any]) -> list[Any]:
        names, siblings = chain(table.columns, repeat("")), table.columns[:MOST_SIBLINGS]
        return [
            self.json(self._with_rule(self.enter(table, name, siblings), cells, n), cells[n])
            for n, name in zip(range(len(cells)), names, strict=False)
        ]

    def _with_rule(self, place: Place, container: Any, key: str | int) -> Place:
        """With that of a JSONPath which selects this member."""
        if self._selected and (rule := self._selected.get((id(container), key))):
            return replace(place, rule=rule)
        return place

    def key(self, name: str) -> str:
        """Edit a field's name, which is data too in objects keyed by an e-mail address."""
        edited = self.prose(_KEY, name)
        is_sentence = name.count(" ") >= _MOST_WORDS_IN_A_KEY
        return self._unless_free(_KEY, name, edited) if is_sentence else edited

    def value(self, place: Place, text: str) -> str:
        """Edit a field's value, looking inside it for every format."""
        if len(text) < 6:
            return self._unless_free(place, text, self.prose(place, text))
        if self._nesting > _MAX_NESTING:
            return "" if self.drops(unread.NESTING) else self.prose(place, text)
        self._nesting += 1
        try:
            return self._formatted(place, text)
        finally:
            self._nesting -= 1

    def _formatted(self, place: Place, text: str) -> str:
        if (inner := jsontext.parse_container(text)) is not None:
            edited = self.document(place, inner)
            return text if edited == inner else jsontext.dump_like(edited, text)
        if place.name == "query" and (document := graphql.edit_document(self, text)):
            return document
        if len(text) >= 16 and (packed := encoded.edit_base64(self, place, text)) is not None:
            # A token that happens to be base64 goes whole.
            edited = self.prose(place, text)
            return edited if edited[:16] != text[:16] or packed == text else packed
        if "\n" in text and mime.MAY_BE_MESSAGE.match(text):
            inner = Message(body=text.encode(errors="surrogatepass"))
            if (body := self.unwrapped(inner, place)) is not None:
                return text if body == inner.body else body.decode(errors="replace")
        if text[0] in "/?" and links.RELATIVE_URL.fullmatch(text):
            return self.target(text)
        if "&" in text and links.FORM.fullmatch(text):
            return links.edit_form(self, place, text)
        if markup.is_markup(text):
            return markup.edit_markup(self, place, text)
        if "\n" in text and tables.is_table(text):
            return tables.edit_table(self, place, text)
        edited = encoded.edit_text_with_data_urls(self, place, text) if ";base64," in text else text
        if "://" in text:
            return self._unless_free(place, text, links.edit_text_with_urls(self, place, edited))
        return self._unless_free(place, text, self.prose(place, edited))

    def _unless_free(self, place: Place, text: str, edited: str) -> str:
        free_text = self.uninspected and self.uninspected.free_text
        if free_text and not self._is_syntax and is_free_text(place, text):
            return free_text.replace(text, edited)
        return edited


_KEY = Place("label")
