"""Finds the recorded call that a call is like, though it differs in wording or page size."""

import re
from collections.abc import Container
from functools import partial
from typing import Any, NamedTuple

from tooltape.replay.index import Index
from tooltape.replay.pages import RecordedLists
from tooltape.replay.wording import Place, beside_wording, field_of, rewords, wording_of
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import is_id_field
from tooltape.tools.field_paths import is_listed
from tooltape.wire import jsontext

THRESHOLD = 70
"""The least similarity of two wordings, from 0 to 100."""


def _split(call: ToolCall) -> tuple[bytes, str]:
    """What must be equal, ids and amounts inside the wording included; and the wording."""
    exact: list[Any] = []
    wording = []
    for path, leaf in sorted(jsontext.leaves(call.counted), key=lambda item: str(item[0])):
        is_id = is_id_field(field_of(path)) or leaf in call.path_ids
        is_loose = is_listed(path, call.tool.loose) and not is_id
        if is_loose and isinstance(leaf, str):
            wording.append(leaf)
            exact.append([path, _ids_in(leaf)])
        else:
            exact.append([path, leaf])
    return jsontext.canonical([call.address, exact]), " ".join(wording)


def _ids_in(text: str) -> list[str]:
    words = (word.strip(".-") for word in re.findall(r"[A-Za-z0-9_.@-]+", text.lower()))
    return sorted(word for word in words if re.search("[0-9@]", word))


class _Write(NamedTuple):
    """A recorded one."""

    call: ToolCall
    words: str
    is_refused: bool


def _rank(words: str, made: Container[bytes], write: _Write) -> tuple[bool, bool, float]:
    """Of two comments on one ticket, the second answers once the first is made."""
    from rapidfuzz import fuzz, utils

    score = fuzz.token_set_ratio(
        words, write.words, processor=utils.default_process, score_cutoff=THRESHOLD
    )
    return write.is_refused, write.call.key in made, -score


class LooseMatches:
    """The calls of some cassettes, by all that must be equal. Runs share it."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._wordings: dict[str, dict[bytes, dict[bytes, str]]] = {}
        self._lists = RecordedLists(index)
        self._writes: dict[str, dict[frozenset[Place], dict[bytes, dict[int, _Write]]]] = {}
        """By tool, by the places of their wording, by the rest, and by order."""

    def nearest(
        self, call: ToolCall, *, tolerant: bool = False, made: Container[bytes] = ()
    ) -> ToolCall:
        """The recorded call that it rewords, or that has a page of its list; or else itself.

        `made` holds the keys of the run's writes so far.
        """
        if not (tolerant or call.tool.loose) or call.key in self._index.by_key:
            return call
        if tolerant and call.is_ledger_write and (reworded := self._reworded(call, made)):
            return reworded
        if call.tool.loose and (similar := self._similar(call)) is not call:
            return similar
        return next(iter(self._lists.pages_like(call)), call) if tolerant else call

    def _writes_like(self, call: ToolCall) -> list[_Write]:
        """The recorded ones that it may reword, in their order."""
        if (known := self._writes.get(call.name)) is None:
            known = {}
            for order, key in enumerate(self._index.keys_by_tool.get(call.name, ())):
                free = frozenset(wording := wording_of(write := self._index.call_of(key)))
                exchanges = (each.exchange for each in self._index.by_key[key])
                is_refused = all(write.committed(e.response, e.ending) is False for e in exchanges)
                alike = known.setdefault(free, {}).setdefault(beside_wording(write, free), {})
                alike[order] = _Write(write, " ".join(wording.values()), is_refused)
            self._writes[call.name] = known
        found: dict[int, _Write] = {}
        for free, by_rest in known.items():
            found |= by_rest.get(beside_wording(call, free), {})
        return [found[order] for order in sorted(found)]

    def _reworded(self, call: ToolCall, made: Container[bytes]) -> ToolCall | None:
        """They are ranked first, since `rewords` costs far more than a rank."""
        writes = self._writes_like(call)
        if len(writes) > 1:
            writes.sort(key=partial(_rank, " ".join(wording_of(call).values()), made))
        calls = (write.call for write in writes if write.call.address == call.address)
        return next((recorded for recorded in calls if rewords(call, recorded)), None)

    def _similar(self, call: ToolCall) -> ToolCall:
        """By the fields that are declared `loose`."""
        from rapidfuzz import fuzz, utils  # most projects have no loose field

        if call.name not in self._wordings:
            groups = self._wordings[call.name] = {}
            for key in self._index.keys_by_tool.get(call.name, ()):
                exact, wording = _split(self._index.call_of(key))
                groups.setdefault(exact, {})[key] = wording
        exact, wording = _split(call)
        scorers = (fuzz.token_set_ratio, fuzz.token_sort_ratio)
        scores = {
            key: [score(wording, other, processor=utils.default_process) for score in scorers]
            for key, other in self._wordings[call.name].get(exact, {}).items()
        }
        close = [key for key, score in scores.items() if max(score) >= THRESHOLD]
        return self._index.call_of(max(close, key=lambda key: sum(scores[key]))) if close else call
