"""APIs with one URL for many operations, where a header or an `Action` field names the one meant.

POST /  with  X-Amz-Target: DynamoDB_20120810.GetItem       is the action GetItem
POST /  with the form  Action=SendMessage&QueueUrl=...      is the action SendMessage
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from tooltape.tools.conventions import ACTION_HEADERS, ACTION_PARAMETER
from tooltape.wire import urls
from tooltape.wire.message import Request

_QUALIFIER_END = re.compile(r"[./#:]")
_SOAP_12_ACTION = re.compile(r';\s*action="?([^";\s]+)', re.IGNORECASE)
_SOAP_OPERATION = re.compile(r"<(?:[\w.-]+:)?Body\b[^<>]*>\s*<(?:[\w.-]+:)?([\w.-]+)")
_NAME_WITH_ACTION = re.compile(r"([A-Z]+ [^/ ]+/\S*) (.+)")


def actions_of(request: Request, query: dict[str, Any], fields: dict[str, Any]) -> list[str]:
    """Each action that it names. With more than one, nobody knows which the server takes."""
    named = [value.strip('"') for name, value in request.headers if name.lower() in ACTION_HEADERS]
    media_type = request.media_type
    if media_type == "application/soap+xml":
        named += _SOAP_12_ACTION.findall(request.header("content-type") or "")
    # In JSON, `Action` is data, as in a policy.
    for source in (query, fields) if media_type == urls.FORM_MEDIA_TYPE else (query,):
        value = source.get(ACTION_PARAMETER, [])
        named += map(str, value if isinstance(value, list) else [value])
    return list(dict.fromkeys(filter(None, named)))


def short_name(action: str) -> str:
    """`GetItem` for `DynamoDB_20120810.GetItem`, and `Pay` for `http://shop.test/Pay`."""
    return _QUALIFIER_END.split(action)[-1] or action


def body_agrees(request: Request, action: str) -> bool:
    """A SOAP server may go by the first element of the body, whatever the header says."""
    if "xml" not in request.media_type:
        return True
    elements = _SOAP_OPERATION.findall(request.text() or "")
    name = short_name(action).lower().removesuffix("request")
    return [element.lower().removesuffix("request") for element in elements] == [name]


@lru_cache(maxsize=4096)
def spellings(tool: str) -> Sequence[str]:
    """`POST sqs.test/ SendMessage` also answers to `POST sqs.test/` and to `SendMessage`."""
    parts = _NAME_WITH_ACTION.fullmatch(tool)
    return (tool, parts[1], short_name(parts[2])) if parts else (tool,)
