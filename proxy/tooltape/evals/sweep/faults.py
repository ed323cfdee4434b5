"""The faults of a sweep, and the calls that each one fits."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tooltape.trace.step import Step
from tooltape.wire import jsontext

_Settings = dict[str, Any]
_Fit = Callable[[Step, Sequence[Step]], _Settings | None]
"""Of a call among all of the clean run: further settings for the rule, or None if it is unfit."""


def _any_call(step: Step, calls: Sequence[Step]) -> _Settings | None:
    return {}


def _read(step: Step, calls: Sequence[Step]) -> _Settings | None:
    return {} if step.effect == "read" else None


def _write(step: Step, calls: Sequence[Step]) -> _Settings | None:
    return {} if step.effect == "write" else None


def _listing(step: Step, calls: Sequence[Step]) -> _Settings | None:
    paths = (path for path, _ in jsontext.leaves(step.result))
    has_items = any(isinstance(key, int) for path in paths for key in path)
    return _read(step, calls) if has_items else None


def _read_after_write(step: Step, calls: Sequence[Step]) -> _Settings | None:
    is_after = any(c.index < step.index and c.committed is not False for c in calls)
    return _read(step, calls) if is_after else None


def _passed_on(step: Step, calls: Sequence[Step]) -> _Settings | None:
    """The field is named, not drawn, so that a saved case drops the same one under any seed."""

    def sent(steps: Sequence[Step]) -> set[str]:
        return {str(leaf) for s in steps for _, leaf in jsontext.leaves(s.arguments)}

    later = [call for call in calls if call.index > step.index and step.effect == "read"]
    for users in ([call for call in later if call.effect == "write"], later):
        learned = sent(users) - sent([step])
        for path, leaf in jsontext.leaves(step.result):
            if path and str(leaf) in learned:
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
        self, step: Step, number: int, calls: Sequence[Step]
    ) -> Iterator[tuple[str, _Settings]]:
        """By name, for the `number`th call of the step's tool."""
        for name, fault in FAULTS.items():
            settings = fault.fit(step, calls)
            if settings is not None and (self.crashes or name != "crash"):
                hang = {"seconds": self.hang_s} if fault.rule["fault"] == "timeout" else {}
                yield name, {"tool": step.tool, "calls": [number], **fault.rule, **settings, **hang}
