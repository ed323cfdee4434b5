"""Where in a call a random id is the client's own. Anywhere else it names what exists already."""

import re
from typing import Any, Literal, NamedTuple

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import (
    CLIENT_LABELS,
    CLIENT_REFERENCES,
    CREATE_VERBS,
    ENVELOPES,
    KEY_HOLDERS,
    LIKELY_LABELS,
    LONG_LIVED_THINGS,
)
from tooltape.tools.protocols.batch import Batch
from tooltape.wire.fields import snake
from tooltape.wire.message import Response

Path = tuple[str | int, ...]

_OWN_ID = re.compile(r"(?:(?P<noun>\w+?)_?)??(?:id|uuid|guid)")
_PREPOSITIONS = frozenset({"to", "for", "on", "from", "in", "into", "by"})


class Place(NamedTuple):
    """What an id of the client's own is for."""

    role: Literal["thing", "label"]
    is_sure: bool


def names_on(path: Path) -> list[str]:
    """In snake case. An XML element's text goes by the element's name."""
    return [snake(step) for step in path if isinstance(step, str) and not step.startswith("#")]


def place_of(call: ToolCall, path: Path, leaf: str, answer: Response | None) -> Place | None:
    """`answer` is the recorded one, if there is any."""
    if isinstance(call, Batch) and len(path) > 2 and isinstance(position := path[1], int):
        place = place_of(call.members[position], path[2:], leaf, None)
        # Without the member's own answer, nothing shows that the API kept this id.
        return place and Place(place.role, place.is_sure and place.role == "label")
    *holders, name = names_on(path) or [""]
    if leaf in call.path_ids:
        return _in_path(call, leaf, answer)
    made, own = _made_by(call, answer), _OWN_ID.fullmatch(name)
    if made and own and _is_own_id(own["noun"], holders, made):
        is_linked = LONG_LIVED_THINGS.fullmatch(made) and bool(set(call.ids) - {leaf})
        if not is_linked and (own["noun"] or not _got_another_id(call, leaf, answer)):
            return Place("thing", is_sure=True)
    if any(map(ENVELOPES.fullmatch, holders)) and LIKELY_LABELS.fullmatch(name):
        return Place("label", is_sure=True)
    # Alone, or in the tool's name, it is what the call is about.
    names_more = any(value != leaf for value in call.ids)
    is_topic = _singular(name.partition("_")[0]) in map(_singular, _words(call))
    if CLIENT_LABELS.fullmatch(name) and not (is_topic and own):
        return Place("label", is_sure=True) if names_more or made or not own else None
    if call.effect == "write" and CLIENT_REFERENCES.fullmatch(name) and (names_more or made):
        return Place("label", is_sure=names_more or name.startswith(("client", "external")))
    # The client's own name for what it creates, as `credit_ref` is in POST /credits.
    if made and names_more and name in (f"{made}_{word}" for word in ("ref", "reference", "uid")):
        return Place("label", is_sure=False)
    if LIKELY_LABELS.fullmatch(name) and not is_topic and (names_more or made):
        return Place("label", is_sure=False) if call.effect == "write" else None
    return None


def _in_path(call: ToolCall, leaf: str, answer: Response | None) -> Place | None:
    if call.address[0] != "PUT" or len(call.resource) < 2 or call.resource[-1] != leaf:
        return None
    if answer and answer.status == 201:
        return Place("thing", is_sure=True)
    is_old = LONG_LIVED_THINGS.fullmatch(_singular(snake(call.resource[-2])))
    return None if is_old else Place("thing", is_sure=False)


def _made_by(call: ToolCall, answer: Response | None) -> str:
    """The noun for what the call creates, if it creates anything."""
    if call.effect != "write" or call.address[0] != "POST":
        return ""
    words = snake(call.name).split("_")
    if CREATE_VERBS.fullmatch(words[0]) and _PREPOSITIONS.isdisjoint(words):
        return _singular(words[-1])
    last = snake(call.resource[-1]) if call.resource else ""
    if last.endswith("s") and not last.endswith(("ss", "us")):
        return _singular(last.rpartition("_")[2])
    return last.rpartition("_")[2] if answer and answer.status == 201 else ""


def _is_own_id(noun: str | None, holders: list[str], made: str) -> bool:
    if noun:
        return noun.rpartition("_")[2] == made and not noun.startswith(("parent", "original"))
    return all(KEY_HOLDERS.fullmatch(holder) or _singular(holder) == made for holder in holders)


def _got_another_id(call: ToolCall, leaf: str, answer: Response | None) -> bool:
    """Then a bare `id` in the request was some other thing's."""
    result: Any = answer and call.result(answer)
    return isinstance(result, dict) and result.get("id", leaf) != leaf


def _words(call: ToolCall) -> list[str]:
    return snake(" ".join(call.resource[1:]) or call.name).split("_")


def _singular(noun: str) -> str:
    return re.sub(r"(?<=ch|sh|ss)es$|(?<!s)s$", "", re.sub(r"ies$", "y", noun))
