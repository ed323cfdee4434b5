"""The objects of a JSON, XML or form text, with the place of each value, for edits in place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from tooltape.wire.fields import snake

_STRING = r'(?<!\\)"((?:[^"\\]|\\.)*+)"'
_JSON_TOKEN = re.compile(rf"(?:{_STRING}\s*+:\s*+)?(?:{_STRING}|([-\w.+]++)|([\[{{]))|([\]}}])")
_XML_TAG = re.compile(r"<(/?)(?:[\w.-]++:)?([\w.-]++)([^<>]*+)>([^<]*+)")
_XML_ATTRIBUTE = re.compile(r"""(?<![\w.-])([\w.-]++)=["']([^"']*+)""")
_FORM_FIELD = re.compile(r"(?:^|&)([\w.-]++)=([^&\s]*+)")
_MOST_OWNERS = 32
"""HTML leaves tags open, so a page may seem to nest without end."""


class Value(NamedTuple):
    """A scalar as it is written, under its field's name."""

    name: str
    text: str
    start: int


@dataclass
class Record:
    """An object or an element, with the scalars directly in it."""

    owners: tuple[str, ...]
    """The fields that lead to it, in snake case."""
    values: list[Value] = field(default_factory=list)


def records_of(text: str) -> Iterator[Record]:
    if text.lstrip("\ufeff \t\r\n").startswith("<"):
        yield from _xml(text)
    elif _FORM_FIELD.match(text):
        yield Record((), [Value(f[1], f[2], f.start(2)) for f in _FORM_FIELD.finditer(text)])
    else:
        yield from _json(text)


def _json(text: str) -> Iterator[Record]:
    """Also of several documents in a row, as in an event stream."""
    stack: list[Record] = []
    for token in _JSON_TOKEN.finditer(text):
        name = token[1] or ""
        if token[4]:
            owners = stack[-1].owners[-_MOST_OWNERS:] if stack else ()
            stack.append(Record((*owners, snake(name)) if name else owners))
        elif token[5] and stack:
            yield stack.pop()
        elif stack:
            group = 3 if token[2] is None else 2
            stack[-1].values.append(Value(name, token[group], token.start(group)))


def _xml(text: str) -> Iterator[Record]:
    stack = [Record(())]
    for tag in _XML_TAG.finditer(text):
        if not tag[1]:
            if content := tag[4].strip():
                stack[-1].values.append(Value(tag[2], content, text.index(content, tag.start(4))))
            attributes = _XML_ATTRIBUTE.finditer(text, *tag.span(3))
            values = [Value(each[1], each[2], each.start(2)) for each in attributes]
            stack.append(Record((*stack[-1].owners[-_MOST_OWNERS:], snake(tag[2])), values))
        if (tag[1] or tag[3].endswith("/")) and len(stack) > 1:
            yield stack.pop()
