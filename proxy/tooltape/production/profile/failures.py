"""Reads one recorded exchange as the fault that would bring it about again."""

import re
from typing import Any, NamedTuple

from tooltape.tools.call import ToolCall
from tooltape.tools.conventions import LASTING_STATUSES, PASSING_EXCEPTIONS, PASSING_STATUSES
from tooltape.tools.protocols.jsonrpc import RpcCall, replies_in
from tooltape.tools.schema.outline import as_dict
from tooltape.wire import jsontext
from tooltape.wire.message import Exchange, Response

_LONGEST_BODY = 4000
_WITH_A_DIGIT = re.compile(r"[\w-]*\d[\w-]*")


class FailureKind(NamedTuple):
    """What the failures of one rule have in common."""

    fault: str
    status: int | None
    committed: bool | None
    """False for every read; null for a write whose fate the recording cannot tell."""
    wording: str = ""
    """The body without its ids and numbers."""


class SeenFailure(NamedTuple):
    """One call that failed."""

    kind: FailureKind
    answer: dict[str, Any]
    """The rule's settings that give the tool's own words."""
    is_fault: bool
    """Else it may be a refusal of what was asked, which a cassette replays by itself."""
    may_pass: bool = False
    """Whether a retry that worked would show it to be a fault."""


def failure_of(call: ToolCall, exchange: Exchange) -> SeenFailure | None:
    """None for a call that got its answer."""
    response, ending = exchange.response, call.ending_of(exchange.response, exchange.ending)
    committed = call.is_ledger_write and call.committed(response, ending)
    if response is None or ending == "late":
        fault = "timeout" if ending in ("silence", "late") else "reset"
        return SeenFailure(FailureKind(fault, None, committed), {}, is_fault=True)
    is_whole = ending == "complete" or (ending == "silence" and response.is_event_stream)
    if not is_whole and response.status < 400:
        fault = "stall" if ending == "silence" else "truncate"
        return SeenFailure(FailureKind(fault, None, committed), {}, is_fault=True)
    status = response.status
    if status < 200 or 300 <= status < 400 or status > 599 or call.succeeded(response):
        return None

    answer = _own_words(call, response)
    words = str(answer.get("message") or call.result(response))[:_LONGEST_BODY]
    wording = " ".join("#" if _WITH_A_DIGIT.fullmatch(w) else w for w in _words_of(words))
    if "message" in answer:
        kind = FailureKind("tool_error", None, committed, wording)
    else:
        kind = FailureKind("status", status, committed, wording)
    if call.protocol in ("function", "traced"):  # an exception has no status of its own
        error = as_dict(as_dict(response.json()).get("error"))
        classes = f"{error.get('exception')} {error.get('bases')}"
        return SeenFailure(kind, answer, bool(PASSING_EXCEPTIONS.search(classes)), may_pass=True)
    if status < 300:
        is_the_servers = call.committed(response, ending) is None or call.type == "model_call"
        return SeenFailure(kind, answer, is_the_servers, may_pass=True)
    is_passing = status in PASSING_STATUSES or (status >= 500 and status not in LASTING_STATUSES)
    return SeenFailure(kind, answer, is_passing or bool(response.header("retry-after")))


def _words_of(text: str) -> list[str]:
    return re.findall(r"[\w-]{1,64}", text)


def _own_words(call: ToolCall, response: Response) -> dict[str, Any]:
    """Nothing for a body that is binary or too long: a cassette's, or a plain one, will serve."""
    if isinstance(call, RpcCall) and (replies := replies_in(response)):
        return {"body": replies[-1]} if len(str(replies[-1])) <= _LONGEST_BODY else {}
    if call.protocol == "traced" or (response.is_event_stream and response.status < 300):
        error = as_dict(as_dict(response.json()).get("error"))
        return {"message": str(error.get("message") or "The call failed.")[:_LONGEST_BODY]}
    text, value = response.text(), response.json()
    if text is None or len(text) > _LONGEST_BODY:
        return {} if response.status >= 400 else {"message": "The call failed."}
    is_data = value is not jsontext.NOT_JSON and isinstance(value, dict | list)
    is_usual = response.media_type in ("application/json" if is_data else "text/plain", "", None)
    named = {} if is_usual else {"content_type": response.media_type}
    return {"body": value if is_data else text, **named}
