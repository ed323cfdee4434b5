"""What `import` makes of a trace, which shows a tool's name but not how it was called.

POST http://traced.tooltape.invalid/refund   {"order_id": 7}     answered as a function is
POST http://turns.tooltape.invalid/user      {"content": "Hi"}   204
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import unquote

from tooltape.client.protocol import LOCAL_SUFFIX
from tooltape.tools.call import UNDECLARED, ToolCall
from tooltape.tools.conventions import (
    IDEMPOTENT_METHODS,
    PLAIN_READ_VERBS,
    SAFE_METHODS,
    WRITE_VERBS,
)
from tooltape.tools.guess import Guess, guess_effect
from tooltape.tools.protocols.mcp import content
from tooltape.tools.protocols.mcp.reader import ListedTool
from tooltape.tools.routes import Route
from tooltape.tools.schema.outline import as_dict
from tooltape.tools.settings import Effect, Tool, ToolSettings
from tooltape.wire import jsontext
from tooltape.wire.fields import snake
from tooltape.wire.message import Exchange, Message, Response, json_response

TRACED = f"http://traced{LOCAL_SUFFIX}"
TURNS = f"http://turns{LOCAL_SUFFIX}"
INCOMPLETE_HEADER = "X-Tooltape-Incomplete"
"""Why a request lacks some of its arguments, or an answer some of its result."""

_BLOCKS = {"text": "text", "image": "data", "audio": "data", "resource": "resource"}
_BLOCKS |= {"resource_link": "uri"}
"""A field that each type of MCP content must have."""
_MCP_FIELDS = {"content", "structuredContent", "isError", "_meta", "meta", "resultType"}


def gap_in(message: Message | None) -> str | None:
    """What the trace left out of it, if anything."""
    return message.header(INCOMPLETE_HEADER.lower()) if message else None


def parsed(value: Any) -> Any:
    """Tracers write a structure as JSON text."""
    inner = jsontext.parse(value) if isinstance(value, str) else None
    return inner if isinstance(inner, dict | list) else value


def mcp_outcome(value: Any) -> dict[str, Any] | None:
    """The value as an MCP result, if it is one, or a list of its blocks."""
    value = parsed(value)
    fields = {"content": value} if isinstance(value, list) else as_dict(value)
    blocks = fields.get("content")
    if not (isinstance(blocks, list) and fields.keys() <= _MCP_FIELDS):
        return None
    are_blocks = all(_BLOCKS.get(str(as_dict(b).get("type"))) in as_dict(b) for b in blocks)
    if not (are_blocks and (blocks or fields.keys() & {"isError", "structuredContent"})):
        return None
    return {name: item for name, item in fields.items() if item is not None}


def opened(value: Any) -> Any:
    """A result without what a tracer may have left around it: JSON text, or an MCP result."""
    outcome = mcp_outcome(value)
    return parsed(value) if outcome is None else content.value_of(outcome)


def error_text(response: Response) -> str:
    error = as_dict(as_dict(response.json()).get("error"))
    return str(error.get("message") or error.get("exception") or "the tool failed")


def guess_by_name(name: str) -> Guess:
    """Its verb may follow a prefix, as in `helm_list_releases` or `web_search`."""
    words = snake(name).split("_")
    if words[0] == "return":  # a shop's returns write
        return "unsure"
    guess = guess_effect("POST", "", name)
    has_write_verb = any(map(WRITE_VERBS.fullmatch, words))
    is_lookup = not has_write_verb and any(map(PLAIN_READ_VERBS.fullmatch, words))
    return "read" if guess == "unsure" and is_lookup else guess


@dataclass(kw_only=True)
class TracedCall(ToolCall):
    """A call that a trace shows. See `replay/named.py` for the calls that it answers."""

    protocol: ClassVar[str] = "traced"

    is_effect_known: bool
    """If not, `effect` is a guess. It orders the recordings, and never reaches a ledger."""

    def _is_idempotent_by_protocol(self) -> bool:
        return Route.parse(self.tool.route or "POST /").method in IDEMPOTENT_METHODS

    def result(self, response: Response) -> Any:
        return opened(response.json())

    def succeeded(self, response: Response) -> bool:
        outcome = mcp_outcome(response.json()) or {}
        return super().succeeded(response) and not outcome.get("isError")

    def whole_response(self, exchange: Exchange) -> Response | None:
        return None if gap_in(exchange.response) else super().whole_response(exchange)

    def answer_with(self, result: Any) -> Response:
        return json_response(200, result)


@dataclass(kw_only=True)
class TracedTurn(ToolCall):
    """A message of a traced conversation. Its name is the speaker's role."""

    protocol: ClassVar[str] = "turn"

    @property
    def text(self) -> str:
        return str(self.arguments.get("content") or "")


def read_traced(
    rest: ToolCall, settings: ToolSettings, listed: Iterable[ListedTool]
) -> TracedCall | TracedTurn:
    request = rest.request
    name, arguments = unquote(request.path[1:]), as_dict(request.json())
    address: tuple[str, ...] = ("POST", request.origin, name)
    common: dict[str, Any] = {"request": request, "name": name, "arguments": arguments}
    if request.origin == TURNS:
        return TracedTurn(**common, address=address, effect="read", type="housekeeping")
    tool = settings.tools.get(name, UNDECLARED)
    hints = {each.effect for each in listed if each.name == name and each.is_hinted}
    known = _declared_effect(tool) or (hints.pop() if len(hints) == 1 else None)
    return TracedCall(
        **common,
        # What is left of cut arguments must not pass for a call that has only those.
        address=(*address, "incomplete") if gap_in(request) else address,
        effect=known or ("read" if guess_by_name(name) == "read" else "write"),
        is_effect_known=known is not None,
        tool=tool,
    )


def _declared_effect(tool: Tool) -> Effect | None:
    if tool.effect or not tool.route:
        return tool.effect
    method = Route.parse(tool.route).method
    return None if method == "*" else "read" if method in SAFE_METHODS else "write"
