"""Turns what a handler returned or refused with into an answer of the call's protocol."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from tooltape.replay.index import Index
from tooltape.tools.call import ToolCall
from tooltape.wire import jsontext
from tooltape.wire.message import Response, json_response, text_response

_RECORDINGS_READ = 50


class Reply(NamedTuple):
    """A tool's result, or its refusal."""

    result: Any
    refused: int | None = None
    """The status of a refusal."""

    @classmethod
    def of(cls, call: ToolCall, response: Response) -> "Reply":
        return cls(call.result(response), None if call.succeeded(response) else response.status)

    @classmethod
    def from_message(cls, message: dict[str, Any]) -> "Reply":
        return cls(message["result"], message.get("refused"))

    def as_message(self) -> dict[str, Any]:
        return {"result": self.result} | ({"refused": self.refused} if self.refused else {})


class HandlerResponses:
    """Dresses a reply as that tool's recordings are dressed. Runs share it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._seen: dict[str, list[Response]] = {}

    def _recorded(self, tool: str) -> list[Response]:
        def responses() -> Iterator[Response]:
            for key in self._index.keys_by_tool.get(tool, ()):
                yield from filter(None, (r.exchange.response for r in self._index.by_key[key]))

        if tool not in self._seen:
            self._seen[tool] = list(islice(responses(), _RECORDINGS_READ))
        return self._seen[tool]

    def make(self, call: ToolCall, reply: Reply) -> Response:
        if call.protocol == "rest":
            return self._plain(call, reply)
        if not reply.refused:
            return call.answer_with(call.as_asked(reply.result, ""))
        body = reply.result
        if call.protocol == "graphql" and isinstance(body, dict) and "errors" in body:
            response = json_response(200, body)
        elif call.protocol == "jsonrpc" and isinstance(body, dict) and "error" in body:
            response = call.tool_error("")
            response = response.with_json(response.json() | {"error": body["error"]})
        else:
            response = call.tool_error(body if isinstance(body, str) else jsontext.dump(body))
        # These protocols refuse in the body, unless this API was seen to use the status too.
        is_used = any(seen.status == reply.refused for seen in self._recorded(call.name))
        return replace(response, status=reply.refused) if is_used else response

    def _plain(self, call: ToolCall, reply: Reply) -> Response:
        seen, result = self._recorded(call.name), reply.result
        good = [each for each in seen if each.status < 300 and call.succeeded(each)]
        alike = [each for each in good if bool(each.body) == (result is not None)]
        statuses = Counter(e.status for e in alike or good if e.status != 204 or result is None)
        status = reply.refused or max(statuses, key=statuses.__getitem__, default=200)
        seen = sorted(seen, key=lambda each: each.status != status)
        if result is None and not any(e.status == status and e.body == b"null" for e in seen):
            return Response(status=status)
        is_text = isinstance(result, str)
        for model in (each for each in seen if each.body and not each.is_event_stream):
            is_json = (value := model.json()) is not jsontext.NOT_JSON
            if is_text == (isinstance(value, str) or not is_json) and model.text() is not None:
                kind = tuple(h for h in model.headers if h[0].lower() == "content-type")
                made = replace(model, status=status, headers=kind)
                return made.with_json(result) if is_json else made.with_text(result)
        return text_response(status, result) if is_text else json_response(status, result)
