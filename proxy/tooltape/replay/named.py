"""A traced call answers a function tool, an MCP tool or a declared route of its name.

With `get_order {"order_id": 1042}` in a trace, each of these matches it:

    get_order(1042)                        also if the signature fills in `expand=False`
    tools/call get_order {order_id: 1042}
    GET /orders/1042                       declared as `get_order`; a path spells 1042 as text

Recordings of the call's own transport come first. `tools/protocols/named.py` dresses the answer.
"""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from tooltape.client.protocol import DEFAULTS_HEADER, EFFECT_HEADER
from tooltape.faults.delivery import as_recorded
from tooltape.replay.chooser import Choice
from tooltape.replay.index import Index
from tooltape.replay.ledger import Answer
from tooltape.replay.made.bindings import Fitted
from tooltape.tools.arguments import as_text
from tooltape.tools.call import ToolCall
from tooltape.tools.protocols.named import NamedCall, by_name, may_be_named
from tooltape.tools.protocols.traced import TracedCall, gap_in
from tooltape.tools.schema.outline import as_dict
from tooltape.trace.caveats import as_yaml
from tooltape.trace.step import Assumption, Cure, Miss

_MOST_TRIED = 8
_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", dict: "object"}
_UNDECLARED = "a trace does not show whether this tool writes"


def fit_by_name(own: Fitted, index: Index, fit: Callable[[ToolCall], Fitted]) -> Fitted:
    """`own` is the call as its own transport's recordings fit it."""
    call = own.sent
    examples = index.traced.get(call.name)
    if not examples or not may_be_named(call) or own.like.key in index.by_key:
        return own
    tried = [fit(named) for named in _spellings(call, examples)]
    found = [each for each in tried if each.like.key in index.by_key]
    if found:
        return next((each for each in found if each.like is each.call), found[0])
    has_own_recordings = call.name in index.tools_by_origin.get(call.request.origin, ())
    return own if has_own_recordings else tried[0]


def _spellings(call: ToolCall, examples: list[TracedCall]) -> Iterator[NamedCall]:
    """Its arguments as the model may have written them, after the nearest traced calls."""
    defaults = unquote(call.request.header(DEFAULTS_HEADER.lower()) or "").split(",")
    typed = as_dict(call.request.json())  # a URL or a form spells each value as text
    given = {name: as_text(value) for name, value in call.arguments.items()}

    def distance(example: TracedCall) -> int:
        return len(given.items() ^ {n: as_text(v) for n, v in example.arguments.items()}.items())

    seen = set()
    for example in sorted(examples, key=distance)[:_MOST_TRIED]:
        arguments, is_converted = {}, False
        for name, value in call.arguments.items():
            if name in example.arguments or name not in defaults:
                arguments[name] = value
            recorded = example.arguments.get(name, value)
            if type(recorded) is not type(value) and as_text(recorded) == given[name]:
                if call.protocol == "rest" and name not in typed:
                    arguments[name] = recorded
                elif call.protocol == "function" and isinstance(recorded, str):
                    arguments[name], is_converted = recorded, True
        named = by_name(call, example, arguments)
        named.is_converted = is_converted
        if named.key not in seen:
            seen.add(named.key)
            yield named


def argument_schemas(index: Index) -> dict[str, dict[str, Any]]:
    """For a `tools/list` that was never recorded, so that a live model knows what to send."""
    schemas: dict[str, dict[str, Any]] = {}
    for tool, calls in index.traced.items():
        for name, value in (item for call in calls for item in call.arguments.items()):
            schema = {"type": _TYPES[type(value)]} if type(value) in _TYPES else {}
            known = schemas.setdefault(tool, {})
            known[name] = schema if known.get(name, schema) == schema else {}
    return schemas


def from_trace(answer: Answer, call: NamedCall, choice: Choice, *, paced: bool) -> Answer:
    """The cassette's answer, with no more claimed for it than the trace holds."""
    answer.delivery = as_recorded(call.as_played(choice.exchange), paced=paced)
    if call.is_ledger_write:  # an error's dress must not settle what the trace leaves open
        answer.committed = call.committed(choice.exchange.response, choice.exchange.ending)
    is_repeat = call.is_ledger_write and choice.is_reused
    if is_repeat or call.is_converted or not call.is_held_whole(choice.exchange.response):
        answer.source = "approximate"
    if call.moves_state != call.is_ledger_write:
        answer.assumed = Assumption(_UNDECLARED, f"effect: {call.effect}")
        if call.is_ledger_write and call.request.header(EFFECT_HEADER.lower()):
            answer.is_doubtful = True  # the trace's later answers were not ordered by it
        elif call.is_ledger_write:  # named like a read, it may only lack a declaration
            answer.assumed = Assumption(f"{_UNDECLARED}, so it counted as a write", "effect: read")
    return answer


def miss_for_a_gap(call: ToolCall, like: ToolCall, index: Index) -> Miss | None:
    """If the trace may hold this call, but not whole."""
    if not isinstance(call, NamedCall):
        return None
    responses = (each.exchange.response for each in index.by_key.get(like.key, ()))
    cut_requests = (each.request for each in index.traced[call.name])
    if gap := next(filter(None, map(gap_in, responses)), None):
        reason = f"the trace holds this call, but not its whole result ({gap})"
    elif like.key not in index.by_key and (
        gap := next(filter(None, map(gap_in, cut_requests)), None)
    ):
        reason = f"the trace holds a call of this tool, but not its whole arguments ({gap})"
    else:
        return None
    stub = as_yaml([{"tool": call.name, "result": {}}])
    text = "import a trace with whole content, or write the result into a stub"
    return Miss(reason, cure=Cure(text, setting=f"stubs: {stub}"))
