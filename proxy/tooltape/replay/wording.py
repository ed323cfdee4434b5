"""Which arguments of a write are free text, and whether other words say the same.

    recorded   refund order_id=1042 amount=4200 reason=damaged note="The mug arrived broken"
    the same   note="Refunding $42.00 for order 1042"      its own amount and id
    another    note="Refunding $99.00"                     an amount that neither call has
    another    reason=late                                 a choice

The recording shows which fields hold free text. Of what the words mean, only a yes or a no is
compared.
"""

import re
from collections.abc import Container, Iterator
from typing import Any

from tooltape.replay.stated import states_no_more
from tooltape.tools import conventions as usual
from tooltape.tools.call import ToolCall
from tooltape.tools.field_paths import is_listed
from tooltape.wire import jsontext, xmltext
from tooltape.wire.fields import snake

Place = tuple[str | int, ...]
"""The keys and indexes that lead to an argument."""

_FILE_CONTENTS = ("content", "contents", "text", "body", "data")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_LINK = re.compile(r"https?://\S+|<[A-Za-z][^<>]*>")
_CODE = re.compile(
    r"(?i:^[ \t]*(select\s[^\n]*\bfrom\s|select\s+[\d*]|insert\s+into\s|update\s+\S+\s+set\s"
    r"|delete\s+from\s|(drop|alter|create|truncate)\s+(table|database|index|view|schema)\b))"
    r"|^[ \t]*(sudo|rm|ls|cd|cp|mv|cat|echo|curl|wget|git|ssh|chmod|chown|kubectl|docker|systemctl"
    r"|npm|pip|python3?|bash|sh|import|def|/[a-z]+)\s"
    r"|\s--?[a-z][\w-]*(\s|=|$)|&&|\|\||\$\(|```|[=!]=|\w=\S|\w\(\)|\w\([\"']|[{}][ \t\r]*$|^#!"
    r"|^[ \t]*[\w.]+ = ",
    re.MULTILINE,
)


def field_of(place: Place) -> str:
    """As settings name it, with dots and no indexes."""
    return ".".join(step for step in place if isinstance(step, str) and step != xmltext.TEXT)


def wording_of(call: ToolCall) -> dict[Place, str]:
    """Its free text. A write that names no thing has none, since its text is all that it says."""
    if not call.is_ledger_write:
        return {}
    leaves = dict(jsontext.leaves(call.counted))
    found = {place: text for place, text in leaves.items() if _is_free(call, place, text)}
    others = {place: leaf for place, leaf in leaves.items() if place not in found}
    if any(usual.FILE_FIELDS.fullmatch(snake(field_of(place[-1:]))) for place in others):
        found = {p: text for p, text in found.items() if _last_word(p) not in _FILE_CONTENTS}
    return found if found and _names_a_thing(call, others) else {}


def is_aside(call: ToolCall, place: Place) -> bool:
    """Whether the write does its work without this text: a refund's note, but not `add_note`'s."""
    word = _last_word(place)
    is_its_point = word.removesuffix("s") in snake(call.name)
    is_required = any(place[-1] in s.get("required", ()) for s in _schemas(call, place[:-1]))
    return bool(usual.ASIDE_FIELDS.fullmatch(word)) and not (is_its_point or is_required)


def beside_wording(call: ToolCall, free: Container[Place]) -> bytes:
    """Equal for a write and each that `rewords` it, if `free` is the places of its wording."""
    kept = [
        (str(place), leaf)
        for place, leaf in jsontext.leaves(call.counted)
        if place not in free and not usual.ASIDE_FIELDS.fullmatch(_last_word(place))
    ]
    return jsontext.canonical([call.address, dict(kept)])


def rewords(call: ToolCall, recorded: ToolCall) -> bool:
    """Whether two writes to one address differ in nothing but free text."""
    old, ours = wording_of(recorded), dict(jsontext.leaves(call.counted))
    theirs = dict(jsontext.leaves(recorded.counted))
    added = {p for p in wording_of(call) if theirs.get(p) in (None, "") and is_aside(call, p)}
    free = old.keys() | added
    rest = [{p: leaf for p, leaf in side.items() if p not in free} for side in (ours, theirs)]
    if rest[0].keys() != rest[1].keys() or any(
        jsontext.canonical(leaf) != jsontext.canonical(rest[1][p]) for p, leaf in rest[0].items()
    ):
        return False
    # A PATCH of nothing but a note does nothing without it.
    does_more = call.address[0] == "POST" or len(rest[0]) > len(call.path_ids)
    own = [(field_of(place), leaf) for place, leaf in rest[0].items()]
    for place in free:
        text = ours.get(place)
        if text is None or (isinstance(text, str) and not text.strip()):
            if not (does_more and is_aside(recorded, place)):
                return False
        elif (
            not isinstance(text, str)
            or _is_code(text)
            or _is_another_choice(place, text, old.get(place, text))
            or not states_no_more(text, "\n".join(old.values()), own)
        ):
            return False
    return True


def _is_another_choice(place: Place, text: str, recorded: str) -> bool:
    """The opposite verdict, or one short reason for another, as if both came from a list."""
    ours, theirs = _verdicts(text), _verdicts(recorded)
    if ours and theirs and ours.isdisjoint(theirs):
        return True
    if not usual.REASON_FIELDS.fullmatch(_last_word(place)):
        return False
    new, old = (set(each.lower().split()) for each in (text, recorded))
    are_short = len(old) <= 4 and len(new) <= 5 and not _has_stop(recorded)
    return are_short and not _UNSPACED.search(recorded) and len(new & old) < 2


def _verdicts(text: str) -> set[bool]:
    return {bool(found["yes"]) != bool(found["no"]) for found in usual.VERDICTS.finditer(text)}


def _has_stop(text: str) -> bool:
    return text.rstrip().endswith(tuple(".!?。\uff01\uff1f"))


def _last_word(place: Place) -> str:
    return snake(field_of(place)).rpartition("_")[2]


def _is_code(text: str) -> bool:
    return bool(_CODE.search(_LINK.sub("link", text))) or bool(jsontext.parse_container(text))


def _is_free(call: ToolCall, place: Place, text: Any) -> bool:
    field, word = field_of(place), _last_word(place)
    if not isinstance(text, str) or text in call.path_ids or xmltext.is_marker(place[-1]):
        return False
    if any(is_listed(place[: n + 1], call.tool.match) for n in range(len(place))):
        return False
    if usual.is_id_field(field) or usual.CODE_FIELDS.search(snake(field)) or _is_code(text):
        return False
    if any(schema.keys() & {"enum", "const", "pattern"} for schema in _schemas(call, place)):
        return False
    if usual.ASIDE_FIELDS.fullmatch(word) or is_listed(place, call.tool.loose):
        return bool(text.strip())
    words, signs = text.split(), len(_UNSPACED.findall(text))
    length = max(len(words), signs // 2)
    plain = max(sum(each.islower() for each in words), signs // 2)
    if usual.PROSE_FIELDS.fullmatch(word):
        is_a_name = word == "title" and plain * 2 < length  # as a book's is
        return length > 1 and not is_a_name
    has_stop = length > 1 and _has_stop(text)
    if usual.REASON_FIELDS.fullmatch(word):
        return has_stop or length > 3
    if any(usual.EXACT_FIELDS.search(snake(step)) for step in field.split(".")):
        return False
    return plain * 2 > length and length > (3 if has_stop else 6)


def _schemas(call: ToolCall, place: Place) -> list[dict[str, Any]]:
    """All that the API has published of an argument."""
    found = list(_alternatives(call.input_schema))
    for step in place:
        inner = (
            schema.get("items") if isinstance(step, int) else schema.get("properties", {}).get(step)
            for schema in found
        )
        found = [each for schema in inner for each in _alternatives(schema, call.input_schema)]
    return found


def _alternatives(schema: Any, root: Any = None, depth: int = 0) -> Iterator[dict[str, Any]]:
    if not isinstance(schema, dict) or depth > 8:
        return
    yield schema
    root = target = root or schema
    if isinstance(reference := schema.get("$ref"), str):
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        yield from _alternatives(target, root, depth + 1)
    for part in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from _alternatives(part, root, depth + 1)


def _names_a_thing(call: ToolCall, others: dict[Place, Any]) -> bool:
    # As `general` in /channels/general/messages.
    if call.path_ids or any(segment.endswith("s") for segment in call.resource[1:-2]):
        return True
    for place, leaf in others.items():
        field = snake(field_of(place))
        if type(leaf) not in (str, int) or leaf == "" or xmltext.is_marker(place[-1]):
            continue
        if usual.OWN_ID_FIELDS.search(field):
            continue
        if (
            str(leaf) in call.ids
            or usual.THING_FIELDS.fullmatch(_last_word(place))
            or ("@" in str(leaf) and " " not in str(leaf))
        ):
            return True
    return False
