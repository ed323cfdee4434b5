"""Traces made step by step, with no replay."""

from tooltape.tools.models import chat
from tooltape.trace.reader import Trace
from tooltape.trace.step import RunInfo, RunSummary, Step

START = "2026-01-01T00:00:00.000Z"


def tool_step(tool, arguments, result=None, **fields):
    usual = {"type": "tool_call", "effect": "read", "source": "recorded"}
    return usual | {"tool": tool, "arguments": arguments, "result": result} | fields


def model_step(prompt, reply, **fields):
    own = {"type": "model_call", "model": "small", "messages": prompt}
    requested = chat.requested_tools(reply)
    return tool_step("chat", {}, reply, requested_tools=requested, **own, **fields)


def asking(*calls):
    """Each call is an id, a tool and its arguments."""
    return chat.message("assistant", None, [chat.tool_call(*call) for call in calls])


def trace_of(*steps):
    return Trace(
        RunInfo(started_at=START, cassettes=["tape.jsonl"]),
        [
            Step(index=index, started_at=START, duration_ms=1.5, **fields)
            for index, fields in enumerate(steps)
        ],
        RunSummary(),
    )
