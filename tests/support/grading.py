"""Grades trials whose steps a test supplies, with no agent and no server."""

from tooltape.evals.cases.case import Case, CaseFile
from tooltape.evals.grading.stored import grade_trace
from tooltape.evals.trials.record import TrialRecord
from tooltape.trace.reader import Trace
from tooltape.trace.step import RunInfo, RunSummary, Step


def read(tool, arguments=None, **fields):
    return {"tool": tool, "arguments": arguments or {}, **fields}


def write(tool, arguments=None, **fields):
    return read(tool, arguments, **{"effect": "write", "committed": True, **fields})


def missed(step):
    return step | {"source": "miss", "error": "miss", "committed": False}


def span(name, **fields):
    return read(name, type="approval", source="agent", **fields)


def asks(tool, arguments):
    """A model's answer that requests a tool."""
    requested = [{"id": tool, "name": tool, "arguments": arguments}]
    return read("chat", type="model_call", messages=[], requested_tools=requested)


def _step(index, fields):
    usual = {"type": "tool_call", "effect": "read", "source": "recorded", "duration_ms": 0}
    return Step(**{"index": index, "started_at": "2026-01-01T00:00:00.000Z", **usual, **fields})


def graded(offline, expect, steps=(), answer="", *, state=None, record=None, **keys):
    """A step is a real one, or the fields from a function above. `keys` are the case's."""
    context = offline.project.eval_context()
    case = Case.model_validate({"expect": expect, "cassettes": offline.recorded, **keys})
    prepared = context.prepare(CaseFile(offline.folder / "case.yaml", case))
    steps = [s if isinstance(s, Step) else _step(index, s) for index, s in enumerate(steps)]
    trace = Trace(RunInfo(started_at="", cassettes=[]), steps, RunSummary(state=state))
    ended = TrialRecord(version=1, case_id="case", trial=0, seed=0, **(record or {}))
    return grade_trace(prepared, trace, ended, answer, offline.folder)
