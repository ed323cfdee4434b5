"""Puts a caller's own words where the API echoed the recording's."""

import html
import re
from functools import partial
from typing import Any

from msgspec.structs import replace

from tooltape.replay.history import Recorded
from tooltape.replay.index import Index
from tooltape.replay.ledger import Answer
from tooltape.replay.made.slots import edited, replaced
from tooltape.replay.needles import Needles
from tooltape.replay.state import WriteState
from tooltape.replay.wording import Place, field_of, wording_of
from tooltape.tools.call import ToolCall
from tooltape.wire import jsontext
from tooltape.wire.content import content_of
from tooltape.wire.message import Response

_SHORTEST_PART = 12
"""A shorter text is replaced only where it is a whole value."""


def _texts(call: ToolCall) -> dict[Place, str]:
    leaves = (*jsontext.leaves(call.counted), *jsontext.leaves(call.opened_arguments))
    return {place: leaf for place, leaf in leaves if isinstance(leaf, str)}


def wording_fields(call: ToolCall, like: ToolCall) -> list[str]:
    """The dotted arguments in which a repeat of this write may differ."""
    return sorted({field_of(place) for each in (call, like) for place in wording_of(each)})


class OwnWords:
    """The rewordings of one run."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._words: dict[str, tuple[str | None, Recorded]] = {}
        """For each recorded text, the caller's, and the write that brought it."""
        self._reworded, self._needles = WriteState(), Needles(8)

    def as_recorded(self, prompt: ToolCall) -> ToolCall:
        """The recorded model call that differs only in the words it quotes, or else this one."""
        back = {new: old for old, (new, _) in self._words.items() if new and new != old}
        if not back or prompt.key in self._index.by_key:
            return prompt
        back |= {jsontext.dump(new)[1:-1]: jsontext.dump(old)[1:-1] for new, old in back.items()}
        other = edited(prompt, lambda _, text: replaced(text, back))
        return other if other.key in self._index.by_key else prompt

    def put_into(self, answer: Answer, call: ToolCall, like: ToolCall, *, commit: bool) -> Answer:
        if call.type != "tool_call" or answer.source in ("miss", "stub", "live"):
            return answer
        fresh: dict[str, tuple[str | None, Recorded]] = {}
        added: dict[str, str] = {}
        response = answer.delivery.response
        # What follows a reworded write might show its words in a form that cannot be told.
        grouped = None if self._reworded.is_untouched else self._index.recordings_of(like)
        if (
            answer.source == "recorded"
            and grouped
            and not self._reworded.is_certain(grouped.subjects)
        ):
            answer = replace(answer, source="approximate")
        if call.is_ledger_write and answer.recorded and answer.duplicate_of is None:
            ours, theirs = _texts(call), _texts(like)
            fresh = {theirs[p]: (ours.get(p), answer.recorded) for p in wording_of(like)}
            added = {field_of(p[-1:]): ours[p] for p in wording_of(call) if not theirs.get(p)}
            if commit and answer.committed is not False:
                self._words |= fresh
                for old in fresh:
                    self._needles.add(old)
                if added or any(old != new for old, (new, _) in fresh.items()):
                    self._reworded.doubt(like, response and call.result(response))
        if not response:
            return answer
        shown, maybe = answer.recorded, self._needles.maybe_in(partial(_all_text, call, response))
        words = {old: self._words[old] for old in maybe} | fresh
        changes = {
            old: new
            for old, (new, write) in words.items()
            if old != new
            and not (shown and shown.history is write.history and shown.order < write.order)
        }
        if not (changes or added):
            return answer
        if (own := _edited(call, response, changes, added)) is response:
            return answer
        source = "approximate" if answer.source == "recorded" else answer.source
        return replace(answer, delivery=answer.delivery.with_response(own), source=source)


def _all_text(call: ToolCall, response: Response) -> str:
    """In each spelling in which `_edited` may meet it."""
    leaves = jsontext.leaves([call.result(response), content_of(response)])
    text = "\n".join(leaf for _, leaf in leaves if isinstance(leaf, str))
    return f"{text}\n{html.unescape(text)}"


def _edited(
    call: ToolCall, response: Response, changes: dict[str, str | None], added: dict[str, str]
) -> Response:
    parts = {old: new or "" for old, new in changes.items() if len(old) >= _SHORTEST_PART}
    if "xml" in response.media_type or "html" in response.media_type:
        parts = {html.escape(o, quote=False): html.escape(n, quote=False) for o, n in parts.items()}
    # A text that is the caller's already may hold the recording's.
    parts = {new: new for old, new in parts.items() if old in new} | parts
    pattern = re.compile("|".join(map(re.escape, sorted(parts, key=len, reverse=True))))

    def edit(value: Any) -> Any:
        if isinstance(value, dict):
            return {k: added.get(k, v) if v in (None, "") else edit(v) for k, v in value.items()}
        if isinstance(value, list):
            return list(map(edit, value))
        if not isinstance(value, str):
            return value
        if value in changes:
            return changes[value]
        return pattern.sub(lambda found: parts[found[0]], value) if parts else value

    result = call.result(response)
    return response if edit(result) == result else call.edit_result(response, edit)
