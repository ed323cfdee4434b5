"""What a write adds to a recorded one, in the fields that a drafted case leaves to the match.

A handler or simulation answers what the match turned down, so the step has to say why it did.
"""

from collections.abc import Iterable

from tooltape.replay.wording import Place, rewords, wording_of
from tooltape.tools.call import ToolCall
from tooltape.wire import jsontext
from tooltape.wire.fields import PLACEHOLDER


def differing(call: ToolCall, recorded: ToolCall) -> list[Place]:
    """Where two calls differ. Free text counts only if nothing else does."""
    ours, theirs = dict(jsontext.leaves(call.counted)), dict(jsontext.leaves(recorded.counted))
    places = [
        place
        for place in ours | theirs
        if place not in ours
        or place not in theirs
        or jsontext.canonical(ours[place]) != jsontext.canonical(theirs[place])
    ]
    wording = wording_of(recorded).keys() | (wording_of(call).keys() - theirs.keys())
    return [place for place in places if place not in wording] or places


def extras_of(call: ToolCall, recordings: Iterable[ToolCall]) -> list[str]:
    """As dotted paths. None if it is a recorded write, or one with another id, amount or choice."""
    found: list[Place] = []
    for recorded in (each for each in recordings if each.address == call.address):
        if rewords(call, recorded):
            return []
        wording, places = wording_of(recorded), differing(call, recorded)
        # The placeholder stands where the client made an id or read its clock.
        checked = {
            place
            for place, leaf in jsontext.leaves(recorded.counted)
            if place not in wording and leaf not in (None, "") and PLACEHOLDER not in str(leaf)
        }
        if not found and checked.isdisjoint(places):
            found = places
    said = {place for place, leaf in jsontext.leaves(call.counted) if leaf not in (None, "")}
    return [jsontext.dotted(place) for place in found if place in said]
