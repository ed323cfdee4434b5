"""What a spec says of its own sensitive fields: formats, marks such as `x-pii`, and API keys."""

import re
from collections.abc import Iterator
from typing import Any

from tooltape.tools.schema.document import Document
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.tools.schema.spec import Spec
from tooltape.wire.fields import snake

Fields = dict[str, str | None]
"""The fields that stand together, each with its mark: `secret`, `personal` or a kind's name."""

_FORMATS = {
    "secret": "password|secret|credential|api_key",
    "email": "(idn_)?e_?mail(_address)?",
    "phone": "(tele)?phone(_number)?|tel|e_?164|msisdn|mobile",
    "ip": "ip(_?v[46])?(_address)?",
    "card": "credit_card(_number)?|card(_number)?|pan",
    "iban": "iban",
    "national_id": "ssn|national_id",
    "dob": "dob|date_of_birth|birth_?date",
    "name": "(person|full|first|last)_name|name",
    "address": "(street|postal)_address|address",
    "coordinates": "latitude|longitude|coordinates",
}
_SECRET_MARK = re.compile(r"x_(\w+_)?(secret|password|credential)")
_PERSONAL_MARK = re.compile(r"x_(\w+_)?(pii|phi|personal(_data)?|sensitive)(_(type|kind))?")
_CLASS_MARK = re.compile(r"x_(data_)?(classification|sensitivity)")
_NO = re.compile(r"false|no|none|public|internal|low|0")


def marked_fields(spec: Spec) -> Iterator[Fields]:
    """Of each object that the operations use, and of each operation's parameters."""
    document, seen = spec.document, set()
    waiting: list[Any] = []
    for operation in spec.operations:
        waiting += [operation.definition, operation.shared_parameters]
        for place, parameters in operation.parameters.items():
            fields = {name: mark_of(document, each) for name, each in parameters.items()}
            alone = place in ("path", "header")
            yield from ({name: mark} for name, mark in fields.items()) if alone else [fields]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, dict | list) or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, dict) and isinstance(reference := node.get("$ref"), str):
            waiting.append(document.target(reference))
        if properties := as_dict(as_dict(node).get("properties")):
            yield {name: mark_of(document, each) for name, each in properties.items()}
        waiting += node.values() if isinstance(node, dict) else node


def api_keys(spec: Spec) -> Iterator[tuple[str, str]]:
    """Where each stands (header, query or cookie), and its name."""
    root = spec.document.root
    schemes = as_dict(root.get("components")).get("securitySchemes")
    for given in as_dict(schemes or root.get("securityDefinitions")).values():
        scheme = spec.document.follow(given)
        if scheme.get("type") == "apiKey" and isinstance(scheme.get("name"), str):
            yield str(scheme.get("in")), scheme["name"]


def mark_of(document: Document, schema: Any) -> str | None:
    """Of a property or parameter, or of what it refers to or lists."""
    waiting, seen = [schema], set()
    marks: list[str] = []
    while waiting:
        if not (node := as_dict(waiting.pop())) or id(node) in seen:
            continue
        seen.add(id(node))
        marks += filter(None, (_read(snake(str(key)), value) for key, value in node.items()))
        waiting += [document.follow(node), node.get("schema"), node.get("items")]
        waiting += (part for key in ("allOf", "anyOf", "oneOf") for part in as_list(node.get(key)))
    return min(marks, key=lambda mark: (mark != "secret", mark == "personal"), default=None)


def _read(keyword: str, value: Any) -> str | None:
    if keyword != "format" and not keyword.startswith("x_"):
        return None
    word = snake(str(value)) if isinstance(value, str | bool) else "true" if value else "false"
    named = next((mark for mark, words in _FORMATS.items() if re.fullmatch(words, word)), None)
    if keyword == "format":
        return None if word in ("name", "address") else named  # a resource's, a wallet's
    if _NO.fullmatch(word):
        return None
    if _SECRET_MARK.fullmatch(keyword):
        return "secret"
    if _PERSONAL_MARK.fullmatch(keyword):
        return named or "personal"
    is_personal = _CLASS_MARK.fullmatch(keyword) and re.search("pii|phi|personal", word)
    return "personal" if is_personal else None
