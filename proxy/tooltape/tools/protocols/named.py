"""A function's, an MCP tool's or a route's call, read so that it matches a trace's by name.

It keeps its protocol, so faults, stubs and handlers answer it as they would any other. Only its
address is the traced call's, and a traced answer is dressed in its protocol wherever one is read.
"""

import re
from dataclasses import dataclass, fields
from typing import Any

from msgspec.structs import replace

from tooltape.client.protocol import RETURNS_HEADER
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import IDEMPOTENT_METHODS
from tooltape.tools.protocols import traced
from tooltape.tools.protocols.functions import FunctionCall
from tooltape.tools.protocols.mcp.call import McpToolCall
from tooltape.tools.protocols.traced import TracedCall
from tooltape.wire import jsontext
from tooltape.wire.message import Ending, Exchange, Response, json_response

_BARE = "x-tooltape-bare"
_REQUEST_TIMEOUT = -32001
"""As MCP's clients report a timeout of their own."""
_SPELLED = {"null": None, "None": None, "true": True, "True": True, "false": False, "False": False}
"""As a framework tells a model of these results. As text, each would be true to the agent."""
_STATUS = re.compile(
    r"(?:http|status|error)(?:[ _]code)?\W{1,3}([45]\d\d)\b|^([45]\d\d) \w+ error", re.IGNORECASE
)


def marked_bare(exchange: Exchange) -> Exchange:
    """As the index keeps a traced call, so that its answer is dressed exactly once."""
    response = exchange.response and exchange.response.with_header(_BARE, "1")
    return replace(exchange, response=response)


@dataclass(kw_only=True)
class NamedCall(ToolCall):
    """A call that a trace may answer."""

    example: TracedCall
    """A traced call of that name."""
    is_converted: bool = False
    """Whether it matches only if a framework made a number of the model's text."""

    @property
    def opened_arguments(self) -> dict[str, Any]:
        return self.arguments

    @property
    def moves_state(self) -> bool:
        """As the trace's own calls were taken to, or no later call would find its state."""
        return self.example.is_ledger_write

    def dressed(self, response: Response) -> Response:
        if not response.header(_BARE):
            return response
        response = response.without_headers({_BARE})
        return self._error(response) if response.status >= 400 else self._success(response.json())

    def as_played(self, exchange: Exchange) -> Exchange:
        return replace(exchange, response=exchange.response and self.adapt(exchange.response))

    def is_held_whole(self, response: Response | None) -> bool:
        """Whether the trace holds all that the caller will learn from this answer."""
        return response is not None and response.status < 400

    def _success(self, value: Any) -> Response:
        return self.answer_with(traced.opened(value))

    def _error(self, response: Response) -> Response:
        return response

    def adapt(self, response: Response) -> Response:
        return super().adapt(self.dressed(response))

    def result(self, response: Response) -> Any:
        return super().result(self.dressed(response))

    def succeeded(self, response: Response) -> bool:
        return super().succeeded(self.dressed(response))

    def committed(self, response: Response | None, ending: Ending) -> bool | None:
        if response and response.header(_BARE):
            return self.example.committed(response, ending)
        return super().committed(response, ending)

    def whole_response(self, exchange: Exchange) -> Response | None:
        return self.example.whole_response(exchange)


@dataclass(kw_only=True)
class NamedRouteCall(NamedCall):
    """A call of a declared route."""

    def _is_idempotent_by_protocol(self) -> bool:
        return self.request.method in IDEMPOTENT_METHODS

    def is_held_whole(self, response: Response | None) -> bool:
        return False  # no trace has the status and headers

    def _error(self, response: Response) -> Response:
        said = _STATUS.search(message := traced.error_text(response))
        return self.http_error(int(said[1] or said[2]) if said else 500, message)


@dataclass(kw_only=True)
class NamedFunctionCall(NamedCall, FunctionCall):
    """A function's call. Tracers write a structure as JSON text, and parse JSON text."""

    def is_held_whole(self, response: Response | None) -> bool:
        is_respelled = self._returns == "text" and response and not response.body.startswith(b'"')
        told = response.json() if response and self._returns is None else None
        is_guessed = isinstance(told, str) and told in _SPELLED
        return super().is_held_whole(response) and not (is_respelled or is_guessed)

    def result(self, response: Response) -> Any:
        return traced.opened(super().result(response))

    @property
    def _returns(self) -> str | None:
        return self.request.header(RETURNS_HEADER.lower())

    def _success(self, value: Any) -> Response:
        if self._returns == "text":
            value = value if isinstance(value, str) else traced.opened(value)
            is_text = value is None or isinstance(value, str)
            return json_response(200, value if is_text else jsontext.dump(value))
        if isinstance(value, str) and value in _SPELLED:
            return json_response(200, _SPELLED[value])
        if self._returns == "number" and isinstance(value, str):
            number = jsontext.parse(value.lower())  # Python spells True so
            value = number if isinstance(number, int | float) else value
        return json_response(200, traced.parsed(value))


@dataclass(kw_only=True)
class NamedMcpCall(NamedCall, McpToolCall):
    """An MCP tool's call."""

    def as_played(self, exchange: Exchange) -> Exchange:
        if exchange.ending != "silence":
            return super().as_played(exchange)
        # It may have been the server that gave up, and a client with no timeout would hang.
        error = {"code": _REQUEST_TIMEOUT, "message": "Request timed out"}
        return replace(exchange, response=self.reply(error=error), ending="complete")

    def _success(self, value: Any) -> Response:
        outcome = traced.mcp_outcome(value)
        return self.reply(result=outcome) if outcome else super()._success(value)

    def _error(self, response: Response) -> Response:
        return self.tool_error(traced.error_text(response))


def may_be_named(call: ToolCall) -> bool:
    """A REST call has a tool's name only from a route or an OpenAPI operation."""
    return call.type == "tool_call" and type(call) in _KINDS


def by_name(call: ToolCall, example: TracedCall, arguments: dict[str, Any]) -> NamedCall:
    own = {field.name: getattr(call, field.name) for field in fields(call)}
    own.update(address=example.address[:3], arguments=arguments, path_ids=(), resource=())
    return _KINDS[type(call)](**own, example=example)


_KINDS: dict[type[ToolCall], type[NamedCall]] = {
    ToolCall: NamedRouteCall,
    FunctionCall: NamedFunctionCall,
    McpToolCall: NamedMcpCall,
}
