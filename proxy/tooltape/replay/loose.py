import re
from typing import Any

from tooltape.replay.index import Index
from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import is_id_field
from tooltape.wire import jsontext

THRESHOLD = 70
"""The least similarity of two wordings, from 0 to 100."""


def _split(call: ToolCall) -> tuple[bytes, str]:
    """What must be equal, ids and amounts inside the wording included; and the wording."""
    exact: list[Any] = []
    wording = []
    for path, leaf in sorted(jsontext.leaves(call.counted), key=lambda item: str(item[0])):
        name = ".".join(step for step in path if isinstance(step, str))
        is_loose = name in call.tool.loose and not is_id_field(name) and leaf not in call.path_ids
        if is_loose and isinstance(leaf, str):
            wording.append(leaf)
            exact.append([path, _ids_in(leaf)])
        else:
            exact.append([path, leaf])
    return jsontext.canonical([call.address, exact]), " ".join(wording)


def _ids_in(text: str) -> list[str]:
    words = (word.strip(".-") for word in re.findall(r"[A-Za-z0-9_.@-]+", text.lower()))
    return sorted(word for word in words if re.search("[0-9@]", word))


class LooseMatches:
    """Finds the recorded call that differs from a call only in the wording of `loose` fields."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._wordings: dict[str, dict[bytes, dict[bytes, str]]] = {}

    def nearest(self, call: ToolCall) -> ToolCall:
        """The recorded call that it rewords, or else itself."""
        if not call.tool.loose or call.key in self._index.by_key:
            return call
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
