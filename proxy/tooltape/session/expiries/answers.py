"""Which answers have their expiries moved, and from what time they count."""

from tooltape.replay.index import Index
from tooltape.session.expiries.shifter import ExpiryShifter
from tooltape.session.pending_call import PendingCall
from tooltape.wire.message import Response

_FROM_RECORDINGS = ("recorded", "approximate", "simulated", "handler", "fault")


def with_fresh_expiries(
    response: Response, pending: PendingCall, shifter: ExpiryShifter, index: Index
) -> Response:
    """A model's words stay: what it quotes is the recording's, and matches as it is."""
    call, answer = pending.call.value, pending.answer
    if answer.source not in _FROM_RECORDINGS or call.type == "model_call":
        return response
    if not shifter.may_move(response):
        return response
    recorded = answer.recorded
    if not (recorded or response.header("date")):  # it was made from a recording of its tool
        keys = [call.key] if call.key in index.by_key else index.keys_by_tool.get(call.name)
        recorded = index.by_key[keys[0]][0] if keys else None
    then = recorded.exchange.started_at if recorded else None
    return shifter.shifted(response, call, then, pending.stopwatch.started_at)
