"""JSON-RPC over HTTP, answered with JSON or with events. MCP builds on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from msgspec.structs import replace

from tooltape.tools.call import ToolCall, without_retries
from tooltape.tools.protocols.batch import Batch
from tooltape.tools.schema.outline import as_dict
from tooltape.wire import events, jsontext
from tooltape.wire.message import Response, json_response

Message = dict[str, Any]

METHOD_NOT_FOUND = -32601
INTERNAL_ERROR = -32603
SERVER_ERROR = -32000


def is_message(value: Any) -> bool:
    """Whether it is a request, a notification or a reply, and nothing more."""
    if not isinstance(value, dict) or value.get("jsonrpc") not in ("1.0", "2.0"):
        return False
    if isinstance(value.get("method"), str):
        return value.keys() <= {"jsonrpc", "id", "method", "params"}
    return value.keys() in ({"jsonrpc", "id", "result"}, {"jsonrpc", "id", "error"})


def _is_reply(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "method" not in value
        and ("result" in value or ("error" in value and ("id" in value or "jsonrpc" in value)))
    )


def replies_in(response: Response) -> list[Message]:
    is_stream = response.is_event_stream
    values = events.event_values(response.text() or "") if is_stream else [response.json()]
    messages = (item for v in values for item in (v if isinstance(v, list) else [v]))
    return list(filter(_is_reply, messages))


def edit_messages(response: Response, edit: Callable[[Message], Message]) -> Response:
    def visit(value: Any) -> Any:
        if isinstance(value, list):
            return [visit(item) for item in value]
        return edit(value) if isinstance(value, dict) else value

    if response.is_event_stream:
        return response.with_text(events.edit_json_events(response.text() or "", visit))
    body = response.json()
    return response if body is jsontext.NOT_JSON else response.with_json(visit(body))


@dataclass(kw_only=True)
class RpcCall(ToolCall):
    """One JSON-RPC message."""

    protocol: ClassVar[str] = "jsonrpc"

    message: Message

    @property
    def is_request(self) -> bool:
        return "method" in self.message and "id" in self.message

    def outcome(self, response: Response) -> Message | None:
        """The reply's `result`, if it is an object."""
        value = next((reply.get("result") for reply in replies_in(response)), None)
        return value if isinstance(value, dict) else None

    def result(self, response: Response) -> Any:
        for reply in replies_in(response):
            return {"error": reply["error"]} if reply.get("error") else reply.get("result")
        return super().result(response)

    def edit_outcome(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        """Edit the reply's whole `result`."""

        def edit_reply(message: Message) -> Message:
            if not _is_reply(message) or "result" not in message:
                return message
            return message | {"result": edit(message["result"])}

        return edit_messages(response, edit_reply)

    def edit_result(self, response: Response, edit: Callable[[Any], Any]) -> Response:
        return self.edit_outcome(response, edit)

    def succeeded(self, response: Response) -> bool:
        return super().succeeded(response) and not any(r.get("error") for r in replies_in(response))

    def _by_body(self, response: Response) -> bool | None:
        replies = replies_in(response)
        if any(as_dict(reply.get("error")).get("code") == INTERNAL_ERROR for reply in replies):
            return None
        verdict = super()._by_body(response)
        # A stream starts with 200 before the work is done: only the reply tells.
        return None if verdict and self.is_request and not replies else verdict

    def has_answer(self, response: Response) -> bool:
        return self.is_request and bool(replies_in(response))

    def adapt(self, response: Response) -> Response:
        return edit_messages(response, self.fit)

    def fit(self, message: Message) -> Message:
        """One message of a recorded answer, as it would be sent to this call."""
        if _is_reply(message) and self.is_request:
            return message | {"id": self.message["id"]}
        return message

    def reply(self, **fields: Any) -> Response:
        return json_response(200, {"jsonrpc": "2.0", "id": self.message.get("id"), **fields})

    def answer_with(self, result: Any) -> Response:
        return self.reply(result=result)

    def tool_error(self, message: str) -> Response:
        return self.reply(error={"code": SERVER_ERROR, "message": message})

    def http_error(self, status: int, message: str) -> Response:
        return replace(self.reply(error={"code": SERVER_ERROR, "message": message}), status=status)

    def miss(self, reason: str) -> Response:
        return replace(without_retries(self.tool_error(f"tooltape: {reason}")), status=501)


@dataclass(kw_only=True)
class RpcBatch(Batch):
    """Several JSON-RPC messages in one request."""

    protocol: ClassVar[str] = "jsonrpc"

    @property
    def askers(self) -> Sequence[RpcCall]:
        return [call for call in self.members if isinstance(call, RpcCall) and call.is_request]

    def in_order(self, response: Response) -> list[Any]:
        """Replies come in any order. Ids that are not this call's are taken to be a counter's."""
        replies = replies_in(response)
        asked = [call.message["id"] for call in self.askers]
        if all(reply.get("id") in asked for reply in replies):
            return sorted(replies, key=lambda reply: asked.index(reply.get("id")))
        if all(str(reply.get("id")).isdecimal() for reply in replies):
            return sorted(replies, key=lambda reply: int(reply["id"]))
        return replies

    def adapt(self, response: Response) -> Response:
        ids = [reply.get("id") for reply in self.in_order(response)]
        askers = self.askers
        if len(ids) != len(askers):
            return response
        return edit_messages(
            response, lambda m: askers[ids.index(m.get("id"))].fit(m) if _is_reply(m) else m
        )
