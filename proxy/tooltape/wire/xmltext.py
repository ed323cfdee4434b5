"""XML as a JSON value, equal for two documents that differ only in how they are written.

    <r:Refund xmlns:r="urn:shop">            {"Refund": {"#ns": "urn:shop",
      <r:order>7</r:order>                               "order": "7",
      <r:sum unit="EUR">5</r:sum>                        "sum": {"@unit": "EUR", "#text": "5"},
    </r:Refund>                                          "#order": "order,sum"}}

A repeated element gives a list. `#ns` stands where the namespace differs from the parent's.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from tooltape.wire.limits import MAX_DEPTH
from tooltape.wire.urls import group_fields

TEXT, ORDER = "#text", "#order"

_BLANKS = " \t\r\n"
_SPACE = "http://www.w3.org/XML/1998/namespace space"
_QUALIFIED_VALUES = (
    "http://www.w3.org/2001/XMLSchema-instance type",
    "http://schemas.xmlsoap.org/soap/encoding/ arrayType",
)
"""Attributes whose value is itself a name with a prefix."""
_OWN_ENTITY = re.compile(r"&(?!#|(?:lt|gt|amp|quot|apos);)")

ReadText = Callable[[str, int], Any]


def is_marker(name: object) -> bool:
    """Whether a field tells of a document's structure, and is no value that was sent."""
    return isinstance(name, str) and name.startswith(("#ns", ORDER, "#doctype"))


def parse(text: str, read_text: ReadText, depth: int = 0) -> dict[str, Any] | None:
    """None for what is broken, too deep, or has entities or processing instructions.

    `read_text` gives the value of an element's text, at a depth.
    """
    try:
        return _Builder(read_text, depth).build(text.lstrip(_BLANKS + "\ufeff"))
    except (expat.ExpatError, ValueError):
        return None


def text_of(value: Any) -> Any:
    """Of an element that has attributes or a namespace, and no children. Else the value itself."""
    signs = {str(name)[:1] for name in value} if isinstance(value, dict) else None
    return value.get(TEXT, "") if signs in ({"#"}, {"#", "@"}) else value


def without_markers(value: Any) -> Any:
    """Only the names and values, as a person would write them down."""
    if isinstance(value, list):
        return list(map(without_markers, value))
    if not isinstance(value, dict):
        return value
    kept = {name: without_markers(item) for name, item in value.items() if not is_marker(name)}
    return kept[TEXT] if kept.keys() == {TEXT} else kept


@dataclass
class _OpenElement:
    namespace: str = ""
    keeps_blanks: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    children: list[tuple[str, Any]] = field(default_factory=list)
    texts: list[list[str]] = field(default_factory=lambda: [[]])
    """The pieces of text before each child, and after the last."""


class _Builder:
    def __init__(self, read_text: ReadText, depth: int) -> None:
        self._read_text, self._depth = read_text, depth
        self._open = [_OpenElement()]
        self._prefixes: dict[str | None, list[str]] = {}
        self._doctype = ""

    def build(self, text: str) -> dict[str, Any]:
        def doctype(name: str, system: str | None, public: str | None, has_subset: int) -> None:
            if has_subset or _OWN_ENTITY.search(text):
                raise ValueError("entities are never expanded")
            self._doctype = system or name

        def instruction(target: str, data: str) -> None:
            raise ValueError("a processing instruction has no field")

        def bind(prefix: str | None, namespace: str | None) -> None:
            self._prefixes.setdefault(prefix, []).append(namespace or "")

        parser = expat.ParserCreate(namespace_separator=" ")
        parser.StartDoctypeDeclHandler, parser.ProcessingInstructionHandler = doctype, instruction
        parser.StartNamespaceDeclHandler = bind
        parser.EndNamespaceDeclHandler = lambda prefix: self._prefixes[prefix].pop()
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._text
        parser.Parse(text, True)
        return dict(self._open[0].children)

    def _text(self, piece: str) -> None:
        self._open[-1].texts[-1].append(piece)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if self._depth + len(self._open) > MAX_DEPTH:
            raise ValueError("too deep")
        parent = self._open[-1]
        keeps_blanks = attributes.get(_SPACE, "preserve" * parent.keeps_blanks) == "preserve"
        element = _OpenElement(name.rpartition(" ")[0], keeps_blanks)
        fields = element.fields
        if element.namespace != parent.namespace:
            fields["#ns"] = element.namespace
        if self._doctype and len(self._open) == 1:
            fields["#doctype"] = self._doctype
        for attribute, value in sorted(attributes.items()):
            namespace, _, local = attribute.rpartition(" ")
            key = f"@{local}"
            if namespace and (local in attributes or key in fields):
                key = f"@{{{namespace}}}{local}"
            fields[key] = value
            if attribute in _QUALIFIED_VALUES:
                prefix, _, bare = value.rpartition(":")
                if bound := self._prefixes.get(prefix or None):
                    fields[key], namespace = bare, f"{namespace},{bound[-1]}"
            if namespace:
                fields[f"#ns{key}"] = namespace
        self._open.append(element)

    def _end(self, name: str) -> None:
        element = self._open.pop()
        fields, texts = element.fields, ["".join(pieces) for pieces in element.texts]
        has_text = element.keeps_blanks or any(text.strip(_BLANKS) for text in texts)
        if element.children:
            children = group_fields(element.children)
            fields |= children
            if len(children) > 1:
                fields[ORDER] = ",".join(child for child, _ in element.children)
            if has_text:
                fields[TEXT] = texts
        elif texts[0] and (has_text or "\n" not in texts[0]):
            fields[TEXT] = self._read_text(texts[0], self._depth + len(self._open))
        value = fields.get(TEXT, "") if fields.keys() <= {TEXT} else fields
        self._open[-1].children.append((name.rpartition(" ")[2], value))
        self._open[-1].texts.append([])
