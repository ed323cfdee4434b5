"""What a tool's wording suggests of its effect. For drafts only: no guard relies on it."""

import re
from collections.abc import Iterable
from typing import Literal

from tooltape.tools.conventions import NOUNS_TOO, READ_VERBS, WRITE_VERBS
from tooltape.wire.fields import snake

Guess = Literal["read", "write", "unsure"]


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

    reads = any(map(READ_VERBS.fullmatch, actions or leading))
    # In get_refund, the second word names a thing.
    verbs = filter(WRITE_VERBS.fullmatch, words)
    writes = any(not (reads and NOUNS_TOO.fullmatch(verb)) for verb in verbs)
    if writes:
        is_thing = ends_in_id and NOUNS_TOO.fullmatch(last)
        return "unsure" if reads or is_thing else "write"
    names_things = re.search(r"[^s]s$", last) or (ends_in_id and not _PREFIX.fullmatch(last))
    is_plain_get = method != "POST" and not actions and "." not in last
    return "read" if reads or (names_things and is_plain_get) else "unsure"


def _words(text: str) -> list[str]:
    return [word for word in snake(text).split("_") if word]
