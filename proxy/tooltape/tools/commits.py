"""Whether a write took effect, by what HTTP and custom make of its answer.

Each rule gives true, false, or None where the answer leaves doubt.
"""

import re
from collections.abc import Iterable
from typing import Any

from tooltape.tools import conventions
from tooltape.tools.schema.outline import as_dict
from tooltape.wire.message import Request, Response

_FIELDS = "|".join([*conventions.SUCCESS_FLAGS, *conventions.ERROR_CODES, conventions.ERROR_FIELD])
MAY_REPORT_FAILURE = re.compile(rf'"({_FIELDS})\\?"'.encode())
"""Spares parsing most bodies. An MCP result stands in a string, with its quotes escaped."""


def by_status(request: Request, response: Response) -> bool | None:
    """True for any 2xx, whose body has the last word."""
    status = response.status
    if status >= 500:
        is_lost = status == 503 and conventions.LOST_UPSTREAM.search(response.body)
        return False if status in conventions.UNPROCESSED_STATUSES and not is_lost else None
    if status not in (302, 303):
        return 200 <= status < 300
    target = (response.header("location") or "").partition("?")[0]
    if conventions.LOGIN_PATH.search(target):
        return None
    # 303 points to the outcome. 302 means either that or "ask elsewhere"; forms mean the first.
    is_form = request.method == "POST" and request.media_type in conventions.FORM_TYPES
    return True if status == 303 or is_form else None


def by_fields(result: Any) -> bool | None:
    """By the customary fields with which a 2xx says that nothing was done."""
    fields = as_dict(result)
    if any(fields.get(name) is False for name in conventions.SUCCESS_FLAGS):
        return False
    for name in conventions.ERROR_CODES:
        code = str(fields.get(name) or 0)
        if not conventions.NO_ERROR.fullmatch(code):
            return False if code.removeprefix("-").isdecimal() else None
    # It may be the write's refusal, or a field of the record that it made.
    is_vouched = any(fields.get(name) is True for name in conventions.SUCCESS_FLAGS)
    error = str(fields.get(conventions.ERROR_FIELD) or 0)
    return True if is_vouched or conventions.NO_ERROR.fullmatch(error) else None


def any_committed(verdicts: Iterable[bool | None]) -> bool | None:
    """Of several writes in one request."""
    found = set(verdicts)
    return True if True in found else False if found == {False} else None
