"""Under `strict`, each text of several words becomes one short stand-in.

    {"status": "in progress", "note": "she moved in with her sister"}
    {"status": "in progress", "note": "text-kqzvbhwmtrxa"}

The stand-in is one word, so it is never taken for free text again. Two hashes lead to it: that of
the text, and that of the text with its values replaced, which an agent writes in replay when it
puts a name from an answer into its own sentence.
"""

import re
from itertools import islice
from random import Random

from tooltape.sanitize.kinds.kind import Kind
from tooltape.sanitize.place import Place
from tooltape.sanitize.stand_ins import StandIns

_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_HAS_LETTER = re.compile(r"[^\W\d_]")
_OF_A_DATE = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?"
    r"|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?"
    r"|oct(?:ober)?|(?:nov|dec)(?:ember)?|gmt|utc|[ecmp][sd]t|ces?t|[ap]m|at)\b"
    r"|(?<=\d)(?:st|nd|rd|th|[TZ年月日时分秒])",
    re.IGNORECASE,
)
_ENUM_FIELD = re.compile(r"(^|_)(status|state|type|kind|priority|stage|role|level|id|model)$|状态$")
_SCHEMAS = frozenset(
    {"input_schema", "output_schema", "json_schema", "requested_schema", "response_schema"}
)
_TOOL_LISTS = frozenset({"tools", "functions", "function_declarations"})
_OF_A_TOOL = frozenset({"description", "title", "name", "enum", "default", "pattern", "const"})
PROTOCOL_HEADERS = re.compile(
    r"(accept|access-control|content|cross-origin|sec|if|x-stainless|x-ratelimit|ratelimit)(-.*)?"
    r"|(.*-)?(user-agent|authenticate|policy|control|cookie|authorization|api-client|powered-by)"
    r"|vary|allow|link|server(-timing)?|via|prefer(ence-applied)?|pragma|range|alt-svc|x-cache"
    r"|strict-transport-security|x-xss-protection|amz-sdk-request|from|to|b?cc|reply-to",
    re.IGNORECASE,
)
"""Their words are syntax, which clients parse."""


class Text(Kind):
    name = "text"

    def invent(self, value: str, random: Random) -> str:
        return "text-" + "".join(random.choices("bcdfghjklmnpqrstvwxz", k=12))

    def is_distinctive(self, value: str) -> bool:
        return False


TEXT = Text()


def is_free_text(place: Place, text: str) -> bool:
    if "%20" in text and "://" not in text:
        text = text.replace("%20", " ")
    words = text.split(maxsplit=8)
    unspaced = 0 if text.isascii() else len(list(islice(_UNSPACED.finditer(text), 9)))
    if len(words) < 2 and unspaced < 4:
        return False
    if not _HAS_LETTER.search(_OF_A_DATE.sub("", text) if len(text) < 64 else text):
        return False
    if len(words) == 2 and unspaced < 4 and not _HAS_LETTER.search(words[0]):  # 12.50 EUR
        return len(words[1]) > 4
    if len(words) <= 3 and unspaced <= 8 and _ENUM_FIELD.search(place.field):
        return False
    return not _is_in_tool_schema(place)


def _is_in_tool_schema(place: Place) -> bool:
    around = place.parent
    while around:
        if around.field in _SCHEMAS or (around.field in _TOOL_LISTS and place.field in _OF_A_TOOL):
            return True
        around = around.parent
    return False


class FreeText:
    """Gives the texts of one run their stand-ins."""

    def __init__(self, stand_ins: StandIns) -> None:
        self._stand_ins = stand_ins

    def replace(self, text: str, edited: str) -> str:
        """`edited` is the text as the detectors leave it."""
        stand_ins = self._stand_ins
        if stand_ins.is_stand_in(edited):  # all of it is one value, such as an address
            return edited
        first, second = (text, edited) if stand_ins.known(text) else (edited, text)
        stand_in = stand_ins.replace(TEXT, first)
        if first not in (second, stand_in):
            stand_ins.replace(TEXT, second, stand_in)
        return stand_in
