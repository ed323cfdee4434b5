from http import HTTPStatus
from typing import Annotated, Any, Literal

from msgspec.structs import replace
from pydantic import Field, NonNegativeInt

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.tools.conventions import NO_RETRY_HEADERS
from tooltape.tools.protocols.jsonrpc import RpcCall, replies_in
from tooltape.wire.message import Response, json_response, text_response

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


def error_response(context: FaultContext, status: int) -> Response:
    """With the tool's own error body, where a cassette has one."""
    phrase = _PHRASES.get(status, "Error")
    model = context.others.recorded_error(context.call, status)
    if model is None or context.call.protocol == "function":  # whose errors are its exceptions
        return context.call.http_error(status, phrase)
    return replace(
        model.without_headers({"retry-after", "retry-after-ms", *dict(NO_RETRY_HEADERS)}),
        status=status,
    )


class Status(Rule):
    """An HTTP error."""

    replaces_answer = True

    fault: Literal["status"]
    status: Annotated[int, Field(ge=200, le=599)] = 500
    """The status code."""
    retry_after: NonNegativeInt | None = None
    """Seconds, for a Retry-After header."""
    body: Any = None
    """The answer's body: text as it is, anything else as JSON."""
    content_type: str | None = None
    """Of the `body`, if it is neither plain text nor plain JSON."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        if self.body is None:
            response = error_response(context, self.status)
        elif isinstance(self.body, str):
            response = text_response(self.status, self.body)
        else:
            response = json_response(self.status, self.body)
            if isinstance(context.call, RpcCall) and replies_in(response):  # under this call's id
                response = context.call.adapt(response)
        if self.body is not None and self.content_type:
            response = response.with_header("Content-Type", self.content_type)
        if self.retry_after is not None:
            response = response.with_header("Retry-After", str(self.retry_after))
        return Delivery(response=response)
