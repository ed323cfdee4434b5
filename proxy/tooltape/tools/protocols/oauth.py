"""Token requests: clients make them as often as they like, and they change no business data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import GRANTS, TOKEN_PATH


@dataclass(kw_only=True)
class TokenRequest(ToolCall):
    """A request for an OAuth token. It matches by what it asks for, not by who asks."""

    @cached_property
    def counted(self) -> dict[str, Any]:
        return {k: v for k, v in self.arguments.items() if k in ("grant_type", "scope", "audience")}


def read_token_request(rest: ToolCall) -> ToolCall | None:
    is_grant = rest.address[0] == "POST" and GRANTS.fullmatch(str(rest.arguments.get("grant_type")))
    if not (is_grant and TOKEN_PATH.search(rest.request.path)) or rest.tool.effect == "write":
        return None
    return rest.recast(
        TokenRequest, effect="read", type="auth", declared=rest.declared, tool=UNDECLARED
    )
