from typing import Literal

from msgspec.structs import replace

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import FaultContext, Rule
from tooltape.wire import events, jsontext

_PAGE = b"<!DOCTYPE html>\n<html><body><h1>We'll be right back</h1></body></html>\n"


class Malformed(Rule):
    """A whole HTTP answer whose body does not parse."""

    fault: Literal["malformed"]
    mode: Literal["cut", "html", "blank"] = "cut"
    """JSON that breaks off, a maintenance page in its place, or no body at all."""

    def deliver(self, context: FaultContext, true: Delivery) -> Delivery:
        response = true.response
        if response is None:
            return true
        text = response.text() or ""
        if self.mode == "html":
            response = response.with_body(_PAGE).with_header("Content-Type", "text/html")
        elif self.mode == "blank":
            response = response.with_body(b"")
        elif response.is_event_stream:
            parts = events.split_events(text)
            response = response.with_text("".join(events.edit_event(e, _broken) for e in parts))
        else:
            response = response.with_text(_broken(text))
        return replace(true, response=response, error="malformed")


def _broken(text: str) -> str:
    half = text[: len(text) // 2]
    return half if half and jsontext.parse(half) is jsontext.NOT_JSON else half + '{"'
