"""Reads requests as MCP or other JSON-RPC, and remembers what MCP servers say of their tools.

A call's key follows from its request alone. What was learned decides only its effect and schemas.
"""

from base64 import b64encode
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from tooltape.client.protocol import FUNCTIONS
from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.endpoints import Endpoints, as_write, is_unambiguous, url_fields
from tooltape.tools.protocols.jsonrpc import Message, RpcBatch, RpcCall, is_message
from tooltape.tools.protocols.mcp import call as mcp
from tooltape.tools.protocols.mcp.resumption import unmarked
from tooltape.tools.routes import normal_path
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.tools.settings import Effect, ToolSettings
from tooltape.wire import jsontext
from tooltape.wire.message import Request, Response

# Each method with the parameters that it may have, besides `_meta`.
_HOUSEKEEPING: dict[str, set[str]] = {
    "initialize": {"protocolVersion", "capabilities", "clientInfo"},
    "server/discover": set(),
    "ping": set(),
    "logging/setLevel": {"level"},
    "resources/subscribe": {"uri"},
    "resources/unsubscribe": {"uri"},
    "subscriptions/listen": {"notifications"},
    **{method: {"cursor"} for method in mcp.LISTS},
}
_RETRY = {"inputResponses", "requestState"}
_READS: dict[str, set[str]] = {
    "resources/read": {"uri", *_RETRY},
    "prompts/get": {"name", "arguments", *_RETRY},
    "completion/complete": {"ref", "argument", "context"},
    "tasks/get": {"taskId"},
    "tasks/result": {"taskId"},
    "tasks/list": {"cursor"},
}
_TOOL_CALL = {"name", "arguments", "task", *_RETRY}
_PROOFS = {
    "initialize": "protocolVersion",
    "server/discover": "supportedVersions",
    "tools/list": "tools",
}
"""The field of each result by which a server shows that it speaks MCP."""


class Endpoint(NamedTuple):
    """The URL of an MCP server, without the agent's credentials."""

    origin: str
    path: str
    query: str

    @classmethod
    def of(cls, request: Request) -> "Endpoint":
        query = jsontext.canonical(url_fields(request)).decode() if request.query else "{}"
        return cls(request.origin, normal_path(request.path), query)


@dataclass(frozen=True)
class ListedTool:
    """A tool as its server's `tools/list` describes it."""

    name: str
    endpoint: Endpoint
    effect: Effect
    is_hinted: bool
    """Whether the server stated the effect. If not, `write` is only the default."""
    input_schema: dict[str, Any] | None
    output_schema: dict[str, Any] | None
    is_idempotent: bool = False


class McpReader:
    """Reads MCP calls by the tool lists that it knows. It never changes: see `after`."""

    def __init__(self, settings: ToolSettings) -> None:
        self._endpoints = Endpoints("mcp", "mcp", settings)
        self._tool_names = [name for name, tool in settings.tools.items() if not tool.route]
        self._servers: dict[Endpoint, dict[str, ListedTool]] = {}

    @property
    def endpoints(self) -> list[Endpoint]:
        return list(self._servers)

    @property
    def tools(self) -> list[ListedTool]:
        return [tool for server in self._servers.values() for tool in server.values()]

    def after(self, call: ToolCall, response: Response) -> Self:
        """A reader that also knows what this answer shows; itself if that is nothing new."""
        if not isinstance(call, mcp.McpHousekeeping) or call.method not in _PROOFS:
            return self
        outcome, endpoint = call.outcome(response) or {}, Endpoint.of(call.request)
        entries = (e for e in as_list(outcome.get("tools")) if type(as_dict(e).get("name")) is str)
        tools = self._servers.get(endpoint, {}) | {e["name"]: _listed(e, endpoint) for e in entries}
        if _PROOFS[call.method] not in outcome or tools == self._servers.get(endpoint):
            return self
        reader = copy(self)
        reader._servers = self._servers | {endpoint: tools}
        return reader

    def read(self, rest: ToolCall) -> ToolCall | None:
        request = rest.request
        if request.origin == FUNCTIONS:  # its arguments may look like anything
            return None
        if request.method in ("GET", "DELETE"):
            return self._session_call(rest)
        if rest.address[0] != "POST" or b'"jsonrpc"' not in request.body:
            return None
        body = request.json()
        messages = body if isinstance(body, list) else [body]
        if not all(map(is_message, messages)) or self._endpoints.yields_to_route(rest):
            return None
        is_trusted = self._is_trusted(rest)
        calls: list[ToolCall] = []
        for message in messages:
            call = self._mcp_call(request, message)
            if call is None:
                calls.append(self._other_call(rest, message))
            else:
                calls.append(call if is_trusted and _headers_agree(call) else as_write(call))
        if not isinstance(body, list):
            return calls[0]
        return (mcp.McpBatch if calls[0].protocol == "mcp" else RpcBatch).of(calls)

    def _is_trusted(self, rest: ToolCall) -> bool:
        is_endpoint = Endpoint.of(rest.request) in self._servers or (
            self._endpoints.covers(rest) and not self._endpoints.stray_fields(rest)
        )
        return is_endpoint and is_unambiguous(rest)

    def _session_call(self, rest: ToolCall) -> ToolCall | None:
        request = rest.request
        if request.method == "GET":
            fits = "text/event-stream" in (request.header("accept") or "")
        else:
            fits = bool(request.header("mcp-session-id"))
        if not fits or not self._is_trusted(rest) or self._endpoints.yields_to_route(rest):
            return None
        name = "session/listen" if request.method == "GET" else "session/end"
        event_id, awaited_id = unmarked(request.header("last-event-id") or "")
        return rest.recast(
            mcp.McpSessionCall,
            name=name,
            effect="read",
            type="housekeeping",
            declared=True,
            address=(*rest.address, event_id) if event_id else rest.address,
            awaited_id=awaited_id,
        )

    def _mcp_call(self, request: Request, message: Message) -> mcp.McpCall | None:
        params = message.get("params") or {}
        if message["jsonrpc"] != "2.0" or not isinstance(params, dict):
            return None
        params = {k: v for k, v in params.items() if k != "_meta" and v is not None}
        method = message.get("method", "reply")
        if method == "tools/call":
            return self._tool_call(request, message, params)
        common: dict[str, Any] = {
            "request": request,
            "message": message,
            "name": method,
            "effect": "read",
            "address": ("POST", *Endpoint.of(request), method),
            "declared": True,
        }
        if method in _READS and params.keys() <= _READS[method]:
            params.pop("requestState", None)
            arguments = self._endpoints.with_headers(request, params)
            tool = self._endpoints.tool(method)
            common["effect"] = tool.effect or "read"
            return mcp.McpCall(**common, arguments=arguments, tool=tool)
        is_housekeeping = (
            params.keys() <= _HOUSEKEEPING[method]
            if method in _HOUSEKEEPING
            else "method" not in message
            or (method.startswith("notifications/") and "id" not in message)
        )
        if not is_housekeeping:
            return None
        counted = {"cursor": params["cursor"]} if "cursor" in params else {}
        if "action" in (result := as_dict(message.get("result"))):
            # The user's answer to an elicitation. Its id is the server's, and says to which.
            counted = {k: result[k] for k in ("action", "content") if result.get(k)}
            counted["elicitation"] = message["id"]
        common |= {"type": "housekeeping", "tool_names": self._tool_names}
        arguments = self._endpoints.with_headers(request, counted)
        return mcp.McpHousekeeping(**common, arguments=arguments)

    def _tool_call(
        self, request: Request, message: Message, params: dict[str, Any]
    ) -> mcp.McpCall | None:
        name, arguments = params.get("name"), params.get("arguments", {})
        if not isinstance(name, str) or not isinstance(arguments, dict):
            return None
        endpoint, tool = Endpoint.of(request), self._endpoints.tool(name)
        listed = self._servers.get(endpoint, {}).get(name)
        is_exact = params.keys() <= _TOOL_CALL
        further = {k: params[k] for k in params.keys() - {"name", "arguments", "requestState"}}
        return mcp.McpToolCall(
            request=request,
            message=message,
            name=name,
            arguments=self._endpoints.with_headers(request, arguments),
            effect=(tool.effect or (listed.effect if listed else "write")) if is_exact else "write",
            address=("POST", *endpoint, "tools/call", name, further),
            declared=is_exact and bool(tool.effect or listed),
            input_schema=listed.input_schema if listed else None,
            output_schema=listed.output_schema if listed else None,
            has_idempotent_hint=bool(listed and listed.is_idempotent),
            tool=tool,
        )

    def _other_call(self, rest: ToolCall, message: Message) -> ToolCall:
        """Nothing shows that its path is a JSON-RPC endpoint, so no name makes it a read."""
        method, params = message.get("method", "reply"), message.get("params")
        named = params if isinstance(params, dict) else {"params": params} if params else {}
        return RpcCall(
            request=rest.request,
            message=message,
            name=method,
            arguments=self._endpoints.with_headers(
                rest.request, {k: v for k, v in named.items() if k != "_meta"}
            ),
            effect="write",
            address=("POST", *Endpoint.of(rest.request), method),
            tool=self._endpoints.tool(method),
        )


def _listed(entry: dict[str, Any], endpoint: Endpoint) -> ListedTool:
    def part(name: str) -> dict[str, Any] | None:
        return entry[name] if isinstance(entry.get(name), dict) else None

    annotations = part("annotations") or {}
    hint = annotations.get("readOnlyHint")
    return ListedTool(
        name=entry["name"],
        endpoint=endpoint,
        effect="read" if hint is True else "write",
        is_hinted=isinstance(hint, bool),
        input_schema=part("inputSchema"),
        output_schema=part("outputSchema"),
        is_idempotent=annotations.get("idempotentHint") is True,
    )


def _headers_agree(call: mcp.McpCall) -> bool:
    """A gateway in front of the server may route by these headers, and never read the body."""
    name = str(call.params.get("name", call.params.get("uri", call.params.get("taskId", ""))))
    spellings = {
        "mcp-method": (call.method,),
        "mcp-name": (name, f"=?base64?{b64encode(name.encode()).decode()}?="),
    }
    return all(value in spellings.get(key.lower(), (value,)) for key, value in call.request.headers)
