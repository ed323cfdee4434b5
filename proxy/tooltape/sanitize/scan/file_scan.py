"""The scan of one file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tooltape import jsonlines
from tooltape.jsonlines.unfolding import own_part
from tooltape.sanitize.callers import MARK
from tooltape.sanitize.formats import graphql, streams
from tooltape.sanitize.free_text import TEXT
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.place import NOWHERE, Place, body_of
from tooltape.sanitize.scan.inspector import Inspector
from tooltape.sanitize.scan.located import Located
from tooltape.sanitize.scan.sources import CassetteFile
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.wire import jsontext
from tooltape.wire.message import Message
from tooltape.wire.wholes import Joiner, Released

TOO_DEEP = "too deep"
_BODY_KEYS = frozenset({"url", "headers", "json", "events", "text", "base64"})
# These repeat what the step's arguments and URL say, or name hosts, which always stay.
_NAMES_HOSTS = ("tool", "miss", "ledger", "cassettes")


class Leak(NamedTuple):
    """A place where a file holds what the sanitizer would replace."""

    path: Path
    line: int | None
    field: str
    kind: str


class FileScan:
    def __init__(
        self, path: Path, settings: SanitizeSettings, accepted: Pairs, *, is_handwritten: bool
    ) -> None:
        self.findings: dict[Leak, None] = {}
        self._path = path
        self._inspector = Inspector(settings, accepted, self._note, is_handwritten=is_handwritten)
        self._line, self._part = 1, ""
        self._is_traffic = False
        self._last: tuple[str, int, int] = ("", 0, 0)
        self._joiner = Joiner()
        self._lines: dict[int, int] = {}
        """Of the exchanges that the joiner holds, by their ids."""

    def _note(self, field: str, kind: str, value: str) -> None:
        if kind == TEXT.name and not self._is_traffic:  # people and tooltape write prose too
            return
        if kind != "ip" or self._part not in _NAMES_HOSTS:
            field = ".".join(filter(None, [self._part, field]))
            self.findings[Leak(self._path, self._line_of(value) or None, field, kind)] = None

    def _line_of(self, value: str) -> int:
        text = next((t for _, t in self._inspector.visiting if isinstance(t, Located)), None)
        if text is None:
            return self._line
        # Findings come in the text's order, so the search goes on from the last.
        _, start, line = self._last if self._last[0] is text else (text, 0, text.line)
        if (found := text.find(value, start)) >= 0:
            line += text.count("\n", start, found)
            self._last = text, found + 1, line
        return line

    @contextmanager
    def _within(self, part: str) -> Iterator[Inspector]:
        self._part = part
        try:
            yield self._inspector
        except RecursionError:
            self._note("", TOO_DEEP, "")
        finally:
            self._part = ""

    def document(self, value: Any, part: str = "", place: Place = NOWHERE) -> None:
        with self._within(part) as inspector:
            inspector.document(place, value)

    def file(self, content: bytes) -> None:
        """Scan a file that is no text, but may be an archive of some."""
        self._line = 0
        with self._within("") as inspector:
            inspector.message(Message(body=content))

    def lines(self, kind: str, cassette: type[CassetteFile]) -> None:
        """Scan JSON Lines: a `cassette`, a `run`'s trace, or any other."""
        for number, stored in jsonlines.numbered_lines(self._path):
            # What a line repeats is reported where it stands.
            self._line, line = number, own_part(stored) if kind in ("cassette", "run") else stored
            with self._within(""):
                record = jsontext.parse(jsontext.without_lone_surrogates(line))
                if not isinstance(record, dict):
                    self.document(line.decode(errors="replace"))
                elif kind == "run":
                    self._trace_line(record)
                elif kind == "cassette":
                    self._cassette_line(line, record, cassette)
                else:
                    self.document(record)
        self._exchanges(self._joiner.rest())

    def _exchanges(self, released: Iterable[Released]) -> None:
        line, self._is_traffic = self._line, True
        for exchange, whole in released:
            self._line = self._lines.pop(id(exchange))
            with self._within("request") as inspector:
                inspector.request(exchange.request)
            answer = exchange.response
            if whole and answer:  # it is read once, with the first of its ranges
                answer = (
                    answer.with_body(b"") if whole.edited else whole.as_answer(exchange).response
                )
                whole.edited = answer
            if answer:
                with self._within("response") as inspector:
                    inspector.message(answer, graphql.answer_to(exchange.request))
        self._line, self._is_traffic = line, False

    def _cassette_line(self, line: bytes, record: dict[str, Any], file: type[CassetteFile]) -> None:
        pairs = record.get("stand_ins")
        if isinstance(pairs, list):  # without the hashes, which can look like anything
            record["stand_ins"] = [p[1:2] if isinstance(p, list) else p for p in pairs]
        try:
            exchange, _ = file.decode(line)
        except (ValueError, msgspec.DecodeError):  # the header, or a damaged line
            self.document(record | {"key": None})
            return
        self._lines[id(exchange)] = self._line
        self._exchanges(self._joiner.add(exchange))
        if login := exchange.request.origin.rpartition("@")[0]:
            self.document(f"{login}@host", "request")
        for side in ("request", "response"):
            stored = record.get(side) or {}
            # Replay reads one form of a body, but the file may show several.
            shown = [key for key in ("base64", "json", "text", "events") if key in stored]
            record[side] = {k: v for k, v in stored.items() if k not in _BODY_KEYS - {*shown[1:]}}
        record["request"]["caller"] = [  # without the marks, which are hashes too
            text for pair in exchange.request.caller for text in pair if not MARK.fullmatch(text)
        ]
        self.document(record)

    def _trace_line(self, record: dict[str, Any]) -> None:
        path = str(record.get("url", "")).partition("://")[2].partition("/")[2].partition("?")[0]
        for part in ("result", "withheld"):
            if streams.has_pieces(record.get(part)):
                with self._within(part) as inspector:
                    streams.edit_parsed_records(inspector, record.pop(part))
        for part in ("request_headers", "response_headers"):
            if isinstance(record.get(part), dict):
                with self._within(part) as inspector:
                    inspector.headers(tuple((k, str(v)) for k, v in record.pop(part).items()))
        for part in ("arguments", "result", "withheld"):
            self.document(record.pop(part, None), part, body_of(path))
        for part in _NAMES_HOSTS:
            self._repeated(record.pop(part, None), part)
        if isinstance(listed := record.get("stand_ins"), dict):
            record["stand_ins"] = list(listed.values())
        self.document(record)

    def _repeated(self, value: Any, part: str) -> None:
        """Arguments that a ledger or a near miss repeats, each under its own field again."""
        if isinstance(value, list):
            for item in value:
                self._repeated(item, part)
        elif not isinstance(value, dict):
            self.document(value, part)
        elif isinstance(field := value.get("field"), str):
            for side in value.values():
                for step in reversed(field.split(".")) if side is not field else ():
                    side = {step.partition("[")[0]: side}  # noqa: PLW2901
                self.document(side, part)
        else:
            for name, item in value.items():
                (self.document if name == "arguments" else self._repeated)(item, part)
