from http import HTTPStatus
from typing import Annotated, Literal

from pydantic import Field, JsonValue, NonNegativeInt

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import Replacing, Scene
from tooltape.wire.message import Response, json_response

_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Status(Replacing):
    """An HTTP error."""

    fault: Literal["status"]
    status: Annotated[int, Field(ge=200, le=599)] = 500
    """The status code."""
    retry_after: NonNegativeInt | None = None
    """Seconds, for a Retry-After header."""
    body: JsonValue = None
    """The answer's body: text as it is, anything else as JSON."""

    def deliver(self, scene: Scene) -> Delivery:
        if isinstance(self.body, str):
            headers = (("Content-Type", "text/plain; charset=utf-8"),)
            response = Response(status=self.status, headers=headers, body=self.body.encode())
        else:
            usual = {"error": {"code": self.status, "message": _PHRASES.get(self.status, "Error")}}
            response = json_response(self.status, usual if self.body is None else self.body)
        if self.retry_after is not None:
            response = response.with_header("Retry-After", str(self.retry_after))
        return Delivery(response=response)
