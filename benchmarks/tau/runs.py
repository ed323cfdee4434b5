"""Loads a tau-bench trajectory file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]
    result: str

    @property
    def status(self) -> int:
        return 400 if self.result.startswith("Error") else 200

    @property
    def media_type(self) -> str:
        return "application/json" if self.result.startswith(("{", "[")) else "text/plain"


@dataclass(frozen=True)
class Run:
    """One trial of one task, as tau-bench's agent played it."""

    task_id: int
    trial: int
    reward: float
    task: dict[str, Any]
    """The instruction, and the actions and outputs that tau-bench expects."""
    messages: list[dict[str, Any]]
    calls: list[Call]

    @property
    def name(self) -> str:
        return f"task-{self.task_id}-trial-{self.trial}"


def load_runs(path: Path) -> list[Run]:
    return [
        Run(
            run["task_id"],
            run["trial"],
            run["reward"],
            run["info"]["task"],
            run["traj"],
            _calls(run["traj"]),
        )
        for run in json.loads(path.read_bytes())
    ]


def _calls(messages: list[dict[str, Any]]) -> list[Call]:
    """Calls and results are paired by position, since some runs reuse a call's id."""
    asked = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    return [
        Call(function["name"], json.loads(function["arguments"]), result)
        for function, result in zip(asked, results, strict=True)
    ]
