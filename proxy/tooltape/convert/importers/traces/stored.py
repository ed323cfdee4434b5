"""A trace's timeline as exchanges, not yet sanitized.

POST http://traced.tooltape.invalid/refund   {"order_id": 7}      200 the result, or 500 the error
POST http://turns.tooltape.invalid/user      {"content": "..."}   204
"""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from tooltape.convert.importers.entries import milliseconds, timestamp
from tooltape.convert.importers.traces.calls import SightedCall
from tooltape.convert.importers.traces.conversation import SightedTurn
from tooltape.convert.importers.traces.timeline import TraceTimeline
from tooltape.convert.importers.traces.values import (
    ABSENT,
    as_text,
    flaw_of,
    whole_part,
    without_cut_words,
)
from tooltape.tools.protocols.traced import INCOMPLETE_HEADER, TRACED, TURNS
from tooltape.wire.message import Exchange, Request, Response, json_response

_PLAIN_ID = re.compile(
    r"(?=.*[a-f])[0-9a-f]{16}|[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){4}[0-9a-f]{8}"
)
_FINAL_ANSWER = re.compile(r"final_answer|final_result(_[A-Z]\w*)?|set_model_response")
_HAND_OFF = re.compile(r"transfer_to_agent|handoff_to_agent|[Hh]andoff( .*)?")
_TRANSFER = re.compile(r"transfer_(back_)?to_\w+")
_TRANSFERRED = re.compile(
    r'\{"assistant": |Successfully transferred (back )?to \D|Multiple handoffs detected'
)


@dataclass
class ImportedTrace:
    """One trace as exchanges, and what is to be said of it."""

    name: str
    """Safe for a file, and the same at each import."""
    exchanges: list[Exchange] = field(default_factory=list)
    calls: int = 0
    gaps: list[tuple[Request, str]] = field(default_factory=list)
    """What single calls lack. The request is not yet sanitized."""
    notes: Counter[str] = field(default_factory=Counter)
    """What else was left out, in words that quote nothing."""


def store(trace_id: str, timeline: TraceTimeline) -> ImportedTrace:
    digest = hashlib.sha256(trace_id.encode(errors="replace")).hexdigest()[:16]
    trace = ImportedTrace(trace_id if _PLAIN_ID.fullmatch(trace_id) else digest)
    for entry in timeline.entries:
        if isinstance(entry, SightedTurn):
            exchange = _turn(entry, trace)
        elif _is_hand_off(entry):
            trace.notes["hand-offs between agents, which are not stored"] += 1
            continue
        elif _FINAL_ANSWER.fullmatch(entry.name):
            if entry.arguments is ABSENT:
                continue
            text = _final_answer(entry.arguments)
            exchange = _turn(SightedTurn("assistant", text, entry.time), trace)
        else:
            exchange = _call(entry, trace)
            trace.calls += 1
        trace.exchanges.append(replace(exchange, order=len(trace.exchanges)))
    trace.notes["spans whose producer dropped attributes or events"] = timeline.spans_with_drops
    trace.notes["model calls whose messages were cut short"] = timeline.unread_prompts
    trace.notes["messages of no known role or call, which are not stored"] = timeline.strays
    trace.notes = +trace.notes
    return trace


def _final_answer(arguments: Any) -> str:
    match arguments:
        case [only] | {"answer": only} if len(arguments) == 1:
            return as_text(only)
    return as_text(arguments)


def _is_hand_off(call: SightedCall) -> bool:
    """By its name alone, `transfer_to_savings` would be one."""
    told = "" if call.result is ABSENT else as_text(call.result)
    is_transfer = _TRANSFER.fullmatch(call.name) and (
        _TRANSFERRED.match(told) or not (told or call.span or call.arguments)
    )
    values = call.arguments.values() if isinstance(call.arguments, dict) else ()
    has_amount = any(type(value) in (int, float) for value in values)
    return bool((is_transfer and not has_amount) or _HAND_OFF.fullmatch(call.name))


def _post(origin: str, name: str, body: Any, flaw: str) -> Request:
    message = _json(200, body, flaw)
    target = f"/{quote(name, safe='', errors='replace')}"
    return Request(
        method="POST", origin=origin, target=target, headers=message.headers, body=message.body
    )


def _json(status: int, value: Any, flaw: str = "") -> Response:
    """Half an emoji, as cut by JavaScript, becomes U+FFFD, as it does in a recording."""
    units = json.dumps(value, ensure_ascii=False).encode("utf-16", "surrogatepass")
    mark = ((INCOMPLETE_HEADER, flaw),) if flaw else ()
    return json_response(status, json.loads(units.decode("utf-16", "replace")), mark)


def _turn(turn: SightedTurn, trace: ImportedTrace) -> Exchange:
    if flaw := "cut short" if turn.is_cut else flaw_of(turn.text):
        trace.notes[f"messages that were {flaw}"] += 1
    text = without_cut_words(turn.text, at_limit=turn.is_cut)
    request = _post(TURNS, turn.role, {"content": text}, flaw and f"the text was {flaw}")
    return Exchange(request=request, response=Response(status=204), started_at=timestamp(turn.time))


def _call(call: SightedCall, trace: ImportedTrace) -> Exchange:
    span, raised = call.span, call.raised
    lacks = call.arguments_flaw and f"the arguments were {call.arguments_flaw}"
    arguments = whole_part(call.arguments, at_limit=call.arguments_at_limit)
    if not isinstance(arguments, dict):
        arguments = {} if arguments is None else {"input": arguments}
    request = _post(TRACED, call.name, arguments, lacks)
    response: Response | None = None
    if call.timed_out:
        gap = "it timed out, and is stored with no answer"
    elif raised:
        error = {"exception": raised.exception, "message": without_cut_words(raised.message)}
        response, gap = _json(500, {"error": error}), ""
    elif span and span.start and not span.end and call.result is ABSENT:
        gap = "it never ended, and is stored with no answer"
    else:
        gap = call.result_flaw and f"the result was {call.result_flaw}"
        if not (span or call.is_answered):
            gap = "the call was requested and never answered"
        result = whole_part(call.result, at_limit=call.result_at_limit)
        response = _json(200, result, gap)
    trace.gaps += [(request, text) for text in (lacks, gap) if text]
    took = span.end - span.start if span and span.start and span.end else 0
    return Exchange(
        request=request,
        response=response,
        ending="complete" if response else "silence",
        started_at=timestamp(call.time),
        duration_ms=milliseconds(took * 1000),
    )
