"""How an answer reaches the agent: when, in what pieces, and with what ending."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tooltape.wire import events
from tooltape.wire.message import Exchange, Response

LONGEST_SILENCE_S = 600.0


class Delivery(Struct, frozen=True, kw_only=True):
    """The plan for getting an answer to the agent, or failing to. A transport carries it out."""

    response: Response | None
    delay_s: float = 0.0
    """Before the status line."""
    pieces: int | None = None
    """In how many pieces the body is sent. By default a stream goes an event at a time."""
    gaps_s: tuple[float, ...] = ()
    """Before each piece."""
    share: float = 1.0
    """How much of the body is sent."""
    end: Literal["finish", "hang", "reset"] = "finish"
    """What follows the response's last byte, or stands for it if there is none."""
    hang_s: float = LONGEST_SILENCE_S
    """When a hang gives way to a reset, for clients that would wait for ever."""
    error: str | None = None
    """What is wrong with the answer, where its status does not tell."""
    canary: str | None = None

    def with_response(self, response: Response) -> "Delivery":
        return self if response is self.response else replace(self, response=response)

    def sent_part(self, response: Response) -> bytes:
        length = int(len(response.body) * self.share)
        if self.share < 1 and self.end == "hang" and response.is_event_stream:
            ends = events.event_ends(response.body)[:-1]
            length = max(
                (end for end in ends if end <= length),
                default=min(ends, default=0) if length else 0,
            )
        return response.body[:length]


def as_recorded(exchange: Exchange, *, paced: bool, late: bool = True) -> Delivery:
    """Failures replay as failures. With `late` off, an answer that came late comes at once."""
    delay_ms, gaps_ms = 0.0, []
    if paced and exchange.event_ms:
        delay_ms = exchange.event_ms[0]
        times = (delay_ms, *exchange.event_ms)
        gaps_ms = [times[i + 1] - times[i] for i in range(len(exchange.event_ms))]
    elif late if exchange.ending == "late" else paced and exchange.ending != "silence":
        delay_ms = exchange.duration_ms
    answered = exchange.ending in ("complete", "late") and exchange.response is not None
    return Delivery(
        response=exchange.response,
        delay_s=delay_ms / 1000,
        gaps_s=tuple(gap / 1000 for gap in gaps_ms),
        end="finish" if answered else "hang" if exchange.ending == "silence" else "reset",
    )
