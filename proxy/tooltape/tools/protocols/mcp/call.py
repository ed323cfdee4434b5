"""MCP's calls and their answers, with a handshake (to 2025-11-25) and without (from 2026-07-28)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec.structs import replace

from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.jsonrpc import (
    METHOD_NOT_FOUND,
    Message,
    RpcBatch,
    RpcCall,
    replies_in,
)
from tooltape.tools.protocols.mcp import content, resumption
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.wire.message import Response

LAST_HANDSHAKE_VERSION = "2025-11-25"
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
"""The field of each list's result that holds its items."""

_CACHEABLE = frozenset({*LISTS, "resources/read"})
_VERSION = "io.modelcontextprotocol/protocolVersion"
_SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"


def _part(value: Any, name: str) -> dict[str, Any]:
    return as_dict(as_dict(value).get(name))


@dataclass(kw_only=True)
class McpCall(RpcCall):
    """A read that is not a tool's, such as `resources/read`, and the base of the others."""

    protocol: ClassVar[str] = "mcp"

    @property
    def method(self) -> str:
        return str(self.message.get("method", ""))

    @property
    def params(self) -> dict[str, Any]:
        return _part(self.message, "params")

    def fit(self, message: Message) -> Message:
        message = super().fit(message)
        meta, params = _part(self.params, "_meta"), _part(message, "params")
        if message.get("method") == "notifications/progress" and "progressToken" in meta:
            message = message | {"params": params | {"progressToken": meta["progressToken"]}}
        for name in ("params", "result"):
            if _SUBSCRIPTION in (old := _part(_part(message, name), "_meta")):
                new = old | {_SUBSCRIPTION: self.message.get("id")}
                message = message | {name: message[name] | {"_meta": new}}
        if _VERSION in meta and isinstance(result := message.get("result"), dict):
            # Required since 2026-07-28, and absent from older recordings.
            usual: dict[str, Any] = {"resultType": "complete"}
            if self.method in _CACHEABLE:
                usual |= {"ttlMs": 0, "cacheScope": "private"}
            return message | {"result": result | usual | result}
        return message

    def adapt(self, response: Response) -> Response:
        response = super().adapt(response)
        is_unfinished = self.is_request and response.is_event_stream and not replies_in(response)
        return resumption.marked(response, self.message["id"]) if is_unfinished else response

    def reply(self, **fields: Any) -> Response:
        return self.adapt(super().reply(**fields))

    def miss(self, reason: str) -> Response:
        # An HTTP error would end an mcp 1 client's whole session.
        answer = super().miss(reason)
        return replace(answer, status=200) if self.is_request else answer


@dataclass(kw_only=True)
class McpToolCall(McpCall):
    """A `tools/call`."""

    has_idempotent_hint: bool = False

    def _is_idempotent_by_protocol(self) -> bool:
        return self.has_idempotent_hint

    def result(self, response: Response) -> Any:
        outcome = self.outcome(response)
        if outcome and ("content" in outcome or "structuredContent" in outcome):
            return content.value_of(outcome)
        return super().result(response)

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        if self.outcome(response) is None:
            return response
        return self.edit_outcome(
            response, lambda outcome: content.edited(outcome, edit, self.output_schema)
        )

    def succeeded(self, response: Response) -> bool:
        return super().succeeded(response) and not (self.outcome(response) or {}).get("isError")

    def _by_body(self, response: Response) -> bool | None:
        outcome = self.outcome(response) or {}
        if outcome.get("resultType") == "input_required":
            return False  # the client asks its user, and calls again
        if outcome.get("resultType") == "task" or _part(outcome, "task"):
            return None  # only a handle: the tool's own result comes to a later call
        return super()._by_body(response)

    def answer_with(self, result: Any) -> Response:
        return self.reply(result=content.outcome_of(result, self.output_schema))

    def tool_error(self, message: str) -> Response:
        return self.reply(result=content.error_outcome(message))


@dataclass(kw_only=True)
class McpHousekeeping(McpCall):
    """A message that keeps an MCP session going, such as `initialize` or `tools/list`."""

    tool_names: Sequence[str] = ()
    """What `tools/list` offers when none is recorded."""
    tool_properties: Mapping[str, dict[str, Any]] | None = None
    """By tool, the schemas of the arguments that a trace shows."""

    def fit(self, message: Message) -> Message:
        message = super().fit(message)
        result, asked = _part(message, "result"), self.params.get("protocolVersion")
        # A client hangs up on a version that is newer than its own. Versions are dates.
        if isinstance(asked, str) and str(result.get("protocolVersion", "")) > asked:
            return message | {"result": result | {"protocolVersion": asked}}
        return message

    def without_output_schemas(self, response: Response, of: Callable[[str], bool]) -> Response:
        """So that the client library lets a changed result through to the agent."""

        def bare(tool: Any) -> Any:
            is_chosen = isinstance(name := as_dict(tool).get("name"), str) and of(name)
            return {k: v for k, v in tool.items() if k != "outputSchema"} if is_chosen else tool

        def edit(outcome: Any) -> Any:
            tools = as_list(as_dict(outcome).get("tools"))
            return outcome | {"tools": list(map(bare, tools))} if tools else outcome

        is_listing = self.method == "tools/list" and "tools" in (self.outcome(response) or {})
        return self.edit_outcome(response, edit) if is_listing else response

    def default_answer(self) -> Response | None:
        if self.type != "housekeeping":  # it only looks like MCP
            return None
        if not self.is_request:  # what follows another answer of the user's was never seen
            return None if "action" in self.arguments else Response(status=202)
        if self.method in ("server/discover", "subscriptions/listen"):
            # On this, a client falls back to `initialize`.
            return self.reply(error={"code": METHOD_NOT_FOUND, "message": "Method not found"})
        return self.reply(result=self._least_result())

    def _least_result(self) -> dict[str, Any]:
        if self.method == "initialize":
            return {
                "protocolVersion": LAST_HANDSHAKE_VERSION,
                "capabilities": {"tools": {}, "resources": {}, "prompts": {}},
                "serverInfo": {"name": "tooltape", "version": "0"},
            }
        if self.method == "tools/list" and not self.params.get("cursor"):
            known = {n: {"properties": some} for n, some in (self.tool_properties or {}).items()}
            schemas = {name: {"type": "object"} | known.get(name, {}) for name in self.tool_names}
            return {"tools": [{"name": n, "inputSchema": each} for n, each in schemas.items()]}
        return {LISTS[self.method]: []} if self.method in LISTS else {}


@dataclass(kw_only=True)
class McpSessionCall(ToolCall):
    """The GET that listens for the server's own messages, or the DELETE that ends a session."""

    protocol: ClassVar[str] = "mcp"

    awaited_id: str | int | None = None
    """Of the request whose stream this GET resumes."""

    def has_answer(self, response: Response) -> bool:
        return bool(replies_in(response))

    def adapt(self, response: Response) -> Response:
        if self.awaited_id is None:
            return response
        awaiting = {"method": self.name, "id": self.awaited_id}
        return self.recast(McpCall, effect="read", message=awaiting).adapt(response)

    def default_answer(self) -> Response | None:
        if self.awaited_id is not None:
            return None
        if self.request.method == "GET":  # "this server offers no such stream"
            return Response(status=405, headers=(("Allow", "POST, DELETE"),))
        return Response(status=200)


@dataclass(kw_only=True)
class McpBatch(RpcBatch):
    """Several MCP messages in one request."""

    protocol: ClassVar[str] = "mcp"
