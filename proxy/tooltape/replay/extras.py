"""What a write adds to a recorded one, in the fields that a drafted case leaves to the match.

A handler or simulation answers what the match turned down, so the step has to say why it did.
"""

from tooltape.replay.dated_words import days_in, undated
from tooltape.replay.made.slots import edited
from tooltape.replay.sources import RunState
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


def extras_of(call: ToolCall, run: RunState, now: str) -> list[str]:
    """As dotted paths. None if it is a recorded write, or one with another id, amount or choice."""
    shapes = run.index.made_values.shapes_by_tool.get(call.name, ())
    days = {slot.path for shape in shapes for slot in shape if slot.kind == "day"}
    call = undated(call, now)
    found: list[Place] = []
    for recorded in run.near_misses.same_tool(call):
        if recorded.address != call.address:
            continue
        dated, wording = _on_its_day(call, recorded, days, now), wording_of(recorded)
        if rewords(dated, recorded):
            return []
        # The placeholder stands where the client made an id or read its clock.
        checked = {
            place
            for place, leaf in jsontext.leaves(recorded.counted)
            if leaf not in (None, "") and PLACEHOLDER not in str(leaf)
        }
        places = differing(dated, recorded)
        if not found and (checked - days - wording.keys()).isdisjoint(places):
            found = places
    said = {place for place, leaf in jsontext.leaves(call.counted) if leaf not in (None, "")}
    return [jsontext.dotted(place) for place in found if place in said]


def _on_its_day(call: ToolCall, recorded: ToolCall, days: set[Place], now: str) -> ToolCall:
    """With the recording's today for the call's own."""
    theirs = {place: str(leaf) for place, leaf in jsontext.leaves(recorded.counted)}
    return edited(
        call, lambda at, text: theirs.get(at, text) if at in days and days_in(text, now) else text
    )
