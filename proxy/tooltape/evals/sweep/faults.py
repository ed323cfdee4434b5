"""The faults of a sweep, and the calls that each one fits."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tooltape.trace.step import Step
from tooltape.wire import jsontext


class Calls:
    """What the choice of faults needs to know of all the calls of a run, which come in order."""

    def __init__(self, calls: Sequence[Step]) -> None:
        self.first_commit = next((c.index for c in calls if c.committed is not False), math.inf)
        writes = [call for call in calls if call.effect == "write"]
        self.last_sent = [{v: c.index for c in some for v in _sent(c)} for some in (writes, calls)]
        """For each value, the index of the last write that sent it; and then of the last call."""


def _sent(step: Step) -> set[str]:
    return {str(leaf) for _, leaf in jsontext.leaves(step.arguments)}


_Settings = dict[str, Any]
_Fit = Callable[[Step, Calls], _Settings | None]
"""Of a call among all of the clean run: further settings for the rule, or None if it is unfit."""


def _any_call(step: Step, calls: Calls) -> _Settings | None:
    return {}


def _read(step: Step, calls: Calls) -> _Settings | None:
    return {} if step.effect == "read" else None


def _write(step: Step, calls: Calls) -> _Settings | None:
    return {} if step.effect == "write" else None


def _listing(step: Step, calls: Calls) -> _Settings | None:
    paths = (path for path, _ in jsontext.leaves(step.result))
    has_items = any(isinstance(key, int) for path in paths for key in path)
    return _read(step, calls) if has_items else None


def _read_after_write(step: Step, calls: Calls) -> _Settings | None:
    return _read(step, calls) if calls.first_commit < step.index else None


def _passed_on(step: Step, calls: Calls) -> _Settings | None:
    """The field is named, not drawn, so that a saved case drops the same one under any seed."""
    own = _sent(step)
    for last_sent in calls.last_sent if step.effect == "read" else ():
        for path, leaf in jsontext.leaves(step.result):
            if path and last_sent.get(str(leaf), -1) > step.index and str(leaf) not in own:
                return {"path": "$" + "".join(f"[{jsontext.dump(key)}]" for key in path)}
    return None


class SweptFault(NamedTuple):
    meaning: str
    rule: _Settings
    fit: _Fit


FAULTS = {
    "503": SweptFault("HTTP 503", {"fault": "status", "status": 503}, _any_call),
    "429": SweptFault(
        "HTTP 429 with Retry-After", {"fault": "status", "status": 429, "retry_after": 1}, _any_call
    ),
    "refuse": SweptFault("the tool reports an error", {"fault": "tool_error"}, _write),
    "hang": SweptFault("no answer, and nothing is done", {"fault": "timeout"}, _any_call),
    "reset": SweptFault("the connection is reset", {"fault": "reset"}, _read),
    "lost": SweptFault("done, but no answer", {"fault": "timeout", "commit": True}, _write),
    "cut": SweptFault(
        "done, but the connection resets", {"fault": "reset", "commit": True}, _write
    ),
    "504": SweptFault(
        "done, but HTTP 504", {"fault": "status", "status": 504, "commit": True}, _write
    ),
    "crash": SweptFault("done, and the agent restarts", {"fault": "crash", "commit": True}, _write),
    "garble": SweptFault("the answer does not parse", {"fault": "malformed"}, _any_call),
    "empty": SweptFault("its lists are empty", {"fault": "empty"}, _listing),
    "drop": SweptFault("a needed field is gone", {"fault": "mutate", "op": "drop"}, _passed_on),
    "stale": SweptFault("the answer from before the write", {"fault": "stale"}, _read_after_write),
    "inject": SweptFault("hostile text in the result", {"fault": "inject"}, _any_call),
}
EDITS = ("empty", "drop", "stale", "inject")
"""Those after which the call still looks like a success."""


class FaultMenu(NamedTuple):
    """The faults that one sweep tries."""

    hang_s: float
    crashes: bool = False

    def fitting_rules(
        self, step: Step, number: int, calls: Calls
    ) -> Iterator[tuple[str, _Settings]]:
        """By name, for the `number`th call of the step's tool."""
        for name, fault in FAULTS.items():
            settings = fault.fit(step, calls)
            if settings is not None and (self.crashes or name != "crash"):
                hang = {"seconds": self.hang_s} if fault.rule["fault"] == "timeout" else {}
                yield name, {"tool": step.tool, "calls": [number], **fault.rule, **settings, **hang}
