"""Arguments with the documents in them taken apart, so that they match by field as JSON does.

sent                                  arguments                fields
<Refund><id>7</id></Refund>           body: "<Refund>..."      Refund.id: "7"
{"id": 7} and {"id": 8}, two lines    body: '{"id": 7}...'     body[0].id: 7, body[1].id: 8
payload={"id": 7} in a form           payload: '{"id": 7}'     payload.id: 7
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tooltape.tools.conventions import MAIL_FIELDS
from tooltape.wire import embedded
from tooltape.wire.fields import snake

_MAY_OPEN = str, list, dict


def with_documents_opened(
    arguments: dict[str, Any], may_open: Callable[[str], bool] = lambda name: True
) -> dict[str, Any]:
    """The very same object if it holds none. Mail and archives open whatever `may_open` says."""
    fields = arguments
    for name, value in arguments.items():
        if not isinstance(value, _MAY_OPEN) or (name and type(value) is str and value.isdigit()):
            continue
        found = _document(value)
        if found is value or not may_open(name):
            found = _mails(name, value)
        if found is value and (name or "parts" in arguments):
            continue
        fields = dict(fields) if fields is arguments else fields
        is_root = name == "body" and isinstance(value, str) and isinstance(found, dict)
        if is_root and found and fields.keys().isdisjoint(found):
            del fields[name]
            fields |= found
        elif not name and "parts" not in fields:  # those of a batch have no names
            del fields[name]
            fields["parts"] = found
        else:
            fields[name] = found
    return fields


def _document(value: Any) -> Any:
    if isinstance(value, str):
        return embedded.fields_in(value)
    if isinstance(value, list):
        items = list(map(_document, value))
        return value if all(a is b for a, b in zip(items, value, strict=True)) else items
    if isinstance(value, dict) and value.keys() == {""}:  # multipart within multipart
        return {"parts": _document(value[""])}
    return value


def _mails(name: str, value: Any) -> Any:
    if isinstance(value, str) and (packed := embedded.packed_in(value)) is not value:
        return packed
    if not _may_hold_mail(name):
        return value
    if isinstance(value, dict):
        inner = {key: _mails(key, item) for key, item in value.items()}
        return value if all(inner[key] is item for key, item in value.items()) else inner
    return embedded.mail_in(value) if isinstance(value, str) else value


@lru_cache(maxsize=4096)
def _may_hold_mail(name: str) -> bool:
    return MAIL_FIELDS.fullmatch(snake(name)) is not None
