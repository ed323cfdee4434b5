from collections import deque
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from tooltape.tools.conventions import NOUNS_TOO, READ_VERBS, WRITE_VERBS
from tooltape.trace.step import Step
from tooltape.wire import jsontext
from tooltape.wire.fields import snake

KEPT_REQUESTS = 256
_KEPT_VALUES = 64
_VERBS = frozenset({"get", "post", "put", "patch", "delete", "list", "api"})


class Requested(NamedTuple):
    """Where in a trace a model asked for a tool."""

    model_call: int
    position: int
    """In that step's `requested_tools`."""


@dataclass(slots=True)
class _OpenRequest:
    place: Requested
    id: Any
    name: str
    values: frozenset[int]
    names_a_write: bool
    is_served: bool = False


class Linker:
    """Links each tool call to the model call that asked for it. Its retries link too."""

    def __init__(self) -> None:
        self._open: deque[_OpenRequest] = deque(maxlen=KEPT_REQUESTS)

    def link(self, step: Step) -> Step:
        """Takes each step as it ends, and gives it back with its `parent`, if it has one."""
        if step.messages is not UNSET:
            self._note(step)
        elif step.type == "tool_call" and step.parent is UNSET and (asked := self.serve(step)):
            return replace(step, parent=asked.model_call)
        return step

    def serve(self, step: Step) -> Requested | None:
        """The open request that this tool call fits best, which counts as served from now on."""
        if (asked := self._best(step)) is None:
            return None
        asked.is_served = True
        return asked.place

    def _note(self, step: Step) -> None:
        """A request stays open until a model is shown its result."""
        answered = {str(m["tool_call_id"]) for m in step.messages or () if m.get("tool_call_id")}
        self._open = deque((r for r in self._open if str(r.id) not in answered), KEPT_REQUESTS)
        self._open.extend(
            _OpenRequest(
                Requested(step.index, position),
                tool["id"],
                snake(tool["name"]),
                _values(tool["arguments"]),
                _names_a_write(tool["name"]),
            )
            for position, tool in enumerate(step.requested_tools or ())
        )

    def _best(self, step: Step) -> _OpenRequest | None:
        if not self._open:
            return None
        name, values = snake(step.tool), _values(step.arguments)
        fits = [
            ((fit, not request.is_served, request.place.model_call), request)
            for request in self._open
            if request.place.model_call < step.index
            and not (
                request.names_a_write and step.effect == "read" and not _is_named(request, name)
            )
            and (fit := _fit(request, name, values))
        ]
        return max(fits, key=lambda pair: pair[0])[1] if fits else None


def _names_a_write(name: str) -> bool:
    """A read of order 7 has the values of `delete_order(7)`, but must not pass for it."""
    words = snake(name.rpartition("__")[2]).split("_")
    if words[0] in ("get", "list") and not {"and", "or", "then"}.intersection(words):
        return False  # as in `list_open_orders`
    reads = any(map(READ_VERBS.fullmatch, words))
    verbs = filter(WRITE_VERBS.fullmatch, words)
    return any(not (reads and NOUNS_TOO.fullmatch(verb)) for verb in verbs)


def _is_named(request: _OpenRequest, name: str) -> bool:
    """Whether the call is of the very tool requested, which may read despite its verb."""
    return f"_{request.name}".endswith(f"_{name}") and _names_a_write(name)


def _fit(request: _OpenRequest, name: str, values: frozenset[int]) -> float:
    """Zero where the call is not the one requested. A name in common outweighs any values."""
    # Clients put a server's name before a tool's: `mcp__shop__get_order`.
    is_namesake = f"_{request.name}".endswith(f"_{name}") or name.endswith(f"_{request.name}")
    shared = len(request.values & values)
    likeness = shared / len(request.values | values) if shared else 0.0
    if is_namesake:
        return 2 + likeness if shared or not (request.values and values) else 0.0
    if request.values:
        # The agent's code may add arguments, or hold some back, but it seldom changes one.
        return likeness if shared == min(len(request.values), len(values)) else 0.0
    return 0.01 if (set(request.name.split("_")) - _VERBS) & set(name.split("_")) else 0.0


def _values(arguments: Any) -> frozenset[int]:
    """Hashed, so that long texts are not kept. `1042`, `1042.0` and `"#1042"` are one value."""
    texts = (
        str(leaf).casefold().strip("# ").removesuffix(".0")
        for _, leaf in jsontext.leaves(arguments)
        if isinstance(leaf, str | int | float) and not isinstance(leaf, bool)
    )
    return frozenset(map(hash, islice(filter(None, texts), _KEPT_VALUES)))
