"""The recordings that a replay never played. A write among them is one that the agent skipped."""

from collections.abc import Iterator, Set
from itertools import chain, islice

from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.report.brief import brief_arguments
from tooltape.text import counted
from tooltape.tools.protocols.traced import TracedCall

_SHOWN = 5
_DECODED = 100  # a recording is kept as its line, and there may be very many


def describe_unused(index: Index, played: Set[Recorded]) -> Iterator[str]:
    of_runs = (each for some in index.by_key.values() for each in some if not each.is_widened)
    unused = [each for each in of_runs if each not in played]
    histories = dict.fromkeys(recorded.history for recorded in unused)
    writes = (write for history in histories for write in history.writes if write not in played)
    first = dict.fromkeys(islice(chain(writes, unused), _DECODED))
    calls = [index.catalog.read(recorded.exchange.request) for recorded in first]
    # A client may skip a handshake or a login, and still do all that it did.
    calls = [call for call in calls if call.type != "housekeeping"]
    if not calls:
        return
    shown = sorted(calls, key=lambda call: not call.is_ledger_write)[:_SHOWN]
    yield f"{counted(len(unused), 'recording')} not used:"
    for call in shown:
        effect: str = call.effect if call.type == "tool_call" else "model"
        if isinstance(call, TracedCall) and not call.is_effect_known:
            effect = "call"
        yield f"  {effect:5} {call.name} {brief_arguments(call.arguments, 60)}".rstrip()
    if len(unused) > len(shown):
        yield f"  and {len(unused) - len(shown):,} more"
