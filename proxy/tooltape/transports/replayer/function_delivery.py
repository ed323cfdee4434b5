"""A function has no timeout of its own, so the replay tells it when a silence is one."""

from tooltape.client.protocol import ENDING_HEADER
from tooltape.faults.delivery import LONGEST_SILENCE_S, Delivery
from tooltape.wire.message import json_response

_SILENCE_S = 1.0
_HEAD = json_response(504, {}).with_header(ENDING_HEADER, "silence")


def for_a_function(delivery: Delivery) -> Delivery:
    if delivery.end != "hang":
        return delivery
    hang_s = _SILENCE_S if delivery.hang_s == LONGEST_SILENCE_S else delivery.hang_s
    return Delivery(response=_HEAD, delay_s=delivery.delay_s, share=0, end="hang", hang_s=hang_s)
