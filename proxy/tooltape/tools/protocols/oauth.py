"""Token requests: clients make them as often as they like, and they change no business data."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import EXPIRY_FIELDS, GRANTS, TOKEN_PATH
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

FAR_FUTURE = 4102444800
"""2100-01-01 as Unix time: when a replayed token expires."""


@dataclass(kw_only=True)
class TokenRequest(ToolCall):
    @cached_property
    def counted(self) -> dict[str, Any]:
        return {k: v for k, v in self.arguments.items() if k in ("grant_type", "scope", "audience")}

    def adapt(self, response: Response) -> Response:
        body = response.json()
        if not isinstance(body, dict):
            return response
        return response.with_json(
            {k: _postponed(v) if snake(k) in EXPIRY_FIELDS else v for k, v in body.items()}
        )


def _postponed(expiry: Any) -> Any:
    if isinstance(expiry, str):
        number = str(_postponed(int(expiry))) if expiry.isdecimal() else None
        return number or re.sub(r"^\d{4}", "2104", expiry)
    if isinstance(expiry, int | float):
        return FAR_FUTURE * 1000 if expiry > FAR_FUTURE else FAR_FUTURE
    return expiry


def read_token_request(rest: ToolCall) -> ToolCall | None:
    is_grant = rest.address[0] == "POST" and GRANTS.fullmatch(str(rest.arguments.get("grant_type")))
    if not (is_grant and TOKEN_PATH.search(rest.request.path)) or rest.tool.effect == "write":
        return None
    return rest.recast(
        TokenRequest, effect="read", type="auth", declared=rest.declared, tool=UNDECLARED
    )
