"""What a tool's wording suggests of its effect. For drafts only: no guard relies on it."""

import re
from collections.abc import Iterable
from typing import Literal

from tooltape.wire.fields import snake

Guess = Literal["read", "write", "unsure"]

ACTION_FIELDS = frozenset({"action", "cmd", "command", "do", "method", "op", "operation"})
"""Query fields in which some APIs name what to do."""

_READS = re.compile(
    "get|list|search|find|fetch|retrieve|read|query|lookup|describe|show|return|info|history"
    "|count|download|me"
)
_WRITES = re.compile(
    "(un|de|re)?(accept|ack|acknowledge|activate|add|apply|approve|archive|assign|authorize|ban"
    "|block|book|buy|cancel|capture|charge|checkout|claim|clear|close|complete|confirm|connect"
    "|consume|create|delete|deploy|destroy|disable|disconnect|drop|edit|enable|exchange|execute"
    "|expire|flush|follow|fresh|generate|grant|import|increment|insert|install|invalidate|invite"
    "|join|kick|kill|leave|lock|login|logout|mark|merge|modify|move|notify|open|pause|pay|pop"
    "|post|publish|purge|push|put|redeem|refund|register|reject|release|rename|renew|request"
    "|resume|retry|revoke|rotate|run|save|send|set|share|signin|signout|start|stop|submit"
    "|subscribe|suspend|sync|toggle|transfer|trigger|update|upload|verify|void|vote|write)"
)
_NOUNS_TOO = re.compile(
    "block|book|charge|checkout|invite|post|refund|release|request|run|transfer"
)
_PREFIX = re.compile(r"(api|rest|rpc|v\d+)?")


def guess_effect(
    method: str, path: str, name: str = "", summary: str = "", actions: Iterable[str] = ()
) -> Guess:
    """`read` needs a sign of reading and none of writing. `actions` are of ACTION_FIELDS."""
    segments = [segment for segment in path.split("/") if segment]
    last = next((segment for segment in reversed(segments) if "{" not in segment), "")
    ends_in_id = bool(segments) and "{" in segments[-1]
    verb = next(iter(_words(summary)), "").removesuffix("s")
    leading = [verb, *_words(name)[:1], *_words(last)]
    actions = [word for action in actions for word in _words(action)]
    words = [*leading, *_words(name), *actions]

    reads = any(map(_READS.fullmatch, actions or leading))
    # In get_refund, the second word names a thing.
    writes = any(
        _WRITES.fullmatch(word) and not (reads and _NOUNS_TOO.fullmatch(word)) for word in words
    )
    if writes:
        is_thing = ends_in_id and _NOUNS_TOO.fullmatch(last)
        return "unsure" if reads or is_thing else "write"
    names_things = re.search(r"[^s]s$", last) or (ends_in_id and not _PREFIX.fullmatch(last))
    is_plain_get = method != "POST" and not actions and "." not in last
    return "read" if reads or (names_things and is_plain_get) else "unsure"


def _words(text: str) -> list[str]:
    return [word for word in snake(text).split("_") if word]
